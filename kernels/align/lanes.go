package align

import (
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

// The tuned path aligns 64 pairs at once, one in each byte of a vector.
//
// Add to H(i, j) the gap penalties of the first i centre letters and the first j
// query letters. Gaps then cost nothing, and the diagonal move gains its score
// plus two penalties. Scores never fall along a row or a column, and the steps
// between neighbours are at most the largest gain, so the steps fit in bytes at
// any length. With across the step that ends above a cell and down the step
// that ends on its left, the cell is
//
//	best = max(gain, across, down)
//	across, down = best − down, best − across
//
// The move is up if best equals across, or else left if it equals down.
//
// A cell with gain 0 only passes its neighbours' scores on. That is how cells
// outside a lane's band behave, and the pads put before a shorter sequence so
// that all lanes end in one corner. The last row and column are filled with
// ordinary gaps; their free gaps are settled afterwards from the steps.

const laneCount = 64

// maxTurnBytes bounds the moves that a worker holds. A larger matrix is filled a
// second time, block by block, as the traceback needs it. Tests lower it.
var maxTurnBytes = 96 << 20

type (
	vec [laneCount]byte
	// A line is a row or column of the matrix. For each lane it holds the letter,
	// or 0 for a pad, and the step computed last.
	line struct{ letter, step vec }
	// turns has a bit for each lane whose move in a cell is not diagonal.
	turns struct{ up, left uint64 }
)

func (v *vec) words() *[laneCount / 8]uint64 { return (*[laneCount / 8]uint64)(unsafe.Pointer(v)) }

// bias is added to the match and mismatch scores so that neither is negative.
func (s Scoring) bias() int32 { return max(0, -min(s.Match, s.Mismatch)) }

// fitsLanes reports whether no gap scores above zero and every gain fits in a byte.
func (s Scoring) fitsLanes() bool {
	return max(s.Gap, s.HomoGap) <= 0 && max(s.Match, s.Mismatch)+s.bias()-2*min(s.Gap, s.HomoGap) <= 255
}

// A lane is one alignment of a batch. Its pads and limits are set by load.
type lane struct {
	c, u []byte
	Scoring

	padRows, padColumns, lo, hi int
}

// A batch aligns up to laneCount pairs whose scoring fitsLanes. Its rows and
// columns count from 1, and its diagonals from lo to hi cover every lane's.
type batch struct {
	// scores holds the gains of a match and of a mismatch. With runs it holds
	// both scores plus the bias, and then the bias. With shared it is instead a
	// table for each centre base, from a query's base to the gain.
	scores *[4]vec
	lanes  []lane
	// shared says that the lanes are records with one centre and one scoring.
	shared bool
	// paths has a path of stride words for each lane.
	paths  []uint32
	stride int

	n, m, lo, hi int
	width        int  // cells stored per row
	runs         bool // some lane has a homopolymer gap
	banded       bool // the lanes' bands differ
	paddedRows   int  // later rows meet no pad
	penalties    vec  // of each lane's ordinary gap
	maxPenalty   int

	rows, columns         []line
	rowCosts, columnCosts []line // with runs, the gap penalties as letters
	band                  []vec  // by diagonal, 255 in the lanes that have it
	staging               []byte
	turns                 []turns
	at, topEdge           []uint64 // by diagonal: the lanes on it, and those whose hi it is
}

// carve takes n elements from the front of memory, which stays aligned. With
// nil memory it only counts.
func carve[T any](memory []byte, used *int, n int) []T {
	var zero T
	start, size := *used, n*int(unsafe.Sizeof(zero))
	*used += (size + 63) &^ 63
	if memory == nil {
		return nil
	}
	return kernels.As[T](memory[start : start+size])
}

// newBatch returns a batch with room for any pairs within s.
func newBatch(h *kernels.Host, s Shape) *batch {
	b := &batch{lanes: make([]lane, 0, laneCount), stride: s.PathWords()}
	// Every lane's band includes the corner's diagonal, so their union is less than
	// twice as wide as the widest.
	diagonals := 2*s.Width + 8
	cells := max(s.M, min(s.N*min(diagonals, s.M), maxTurnBytes/16))
	lay := func(memory []byte) (used int) {
		if scores := carve[[4]vec](memory, &used, 1); scores != nil {
			b.scores = &scores[0]
		}
		// The vector routines run up to 16 elements past an array, or 4 before it.
		b.rows, b.columns = carve[line](memory, &used, s.N+17), carve[line](memory, &used, s.M+17)
		b.band = carve[vec](memory, &used, diagonals)
		clear(carve[uint64](memory, &used, 4))
		b.at, b.topEdge = carve[uint64](memory, &used, diagonals), carve[uint64](memory, &used, diagonals)
		b.paths = carve[uint32](memory, &used, laneCount*b.stride+16)
		b.staging = carve[byte](memory, &used, laneCount*stagingStride(max(s.N, s.M)))
		b.turns = carve[turns](memory, &used, cells)
		b.rowCosts, b.columnCosts = carve[line](memory, &used, s.N+17), carve[line](memory, &used, s.M+17)
		return used
	}
	lay(h.Scratch(lay(nil)))
	return b
}

// stagingStride is an odd multiple of 16, so that lanes spread over the cache's sets.
func stagingStride(n int) int { return (n+15)&^15 | 16 }

func (b *batch) path(k int) []uint32 { return b.paths[k*b.stride:][:b.stride] }

// align finds every lane's path.
func (b *batch) align() {
	clear(b.paths[:len(b.lanes)*b.stride])
	b.load()
	blockRows := len(b.turns) / b.width
	if blockRows >= b.n {
		b.fill(1, b.n)
		t := b.startTrace(1)
		t.follow(1, b.n)
		return
	}
	// Saving the steps at the start of a block of rows lets it be filled again later.
	var entries [][]vec
	down := steps(b.rows[:b.n+1])
	for first := 1; first <= b.n; first += blockRows {
		entries = append(entries, steps(b.span(first, first+blockRows-1)))
		b.fill(first, min(first+blockRows-1, b.n))
	}
	t := b.startTrace((len(entries)-1)*blockRows + 1)
	setSteps(b.rows, down)
	for block := len(entries) - 1; block >= 0; block-- {
		first, last := block*blockRows+1, min((block+1)*blockRows, b.n)
		if last < b.n {
			setSteps(b.span(first, last), entries[block])
			b.fill(first, last)
		}
		t.follow(first, last)
	}
}

// span returns the columns that rows first to last touch.
func (b *batch) span(first, last int) []line {
	return b.columns[max(1, first+b.lo) : min(b.m, last+b.hi)+1]
}

func steps(lines []line) []vec {
	saved := make([]vec, len(lines))
	for i := range lines {
		saved[i] = lines[i].step
	}
	return saved
}

func setSteps(lines []line, saved []vec) {
	for i := range saved {
		lines[i].step = saved[i]
	}
}

// load lays the lanes out for fill.
func (b *batch) load() {
	b.measure()
	b.loadScores()
	centre, query := func(l *lane) []byte { return l.c }, func(l *lane) []byte { return l.u }
	if b.shared && !b.runs {
		for i := range b.n + 1 {
			b.rows[i].step = vec{}
		}
	} else {
		b.spread(b.rows, b.n, centre, false)
	}
	b.spread(b.columns, b.m, query, false)
	if b.runs {
		b.spread(b.rowCosts, b.n, centre, true)
		b.spread(b.columnCosts, b.m, query, true)
	}
	b.loadBorders()
}

func (b *batch) measure() {
	b.n, b.m, b.runs = 0, 0, false
	for k := range b.lanes {
		l := &b.lanes[k]
		b.n, b.m, b.runs = max(b.n, len(l.c)), max(b.m, len(l.u)), b.runs || l.HomoGap != l.Gap
	}
	b.lo, b.hi, b.banded = b.m-b.n, b.m-b.n, false
	padRows, padColumns := 0, 0
	for k := range b.lanes {
		l := &b.lanes[k]
		l.padRows, l.padColumns = b.n-len(l.c), b.m-len(l.u)
		lo, hi := limits(len(l.c), len(l.u), int(l.Band))
		l.lo, l.hi = lo+l.padColumns-l.padRows, hi+l.padColumns-l.padRows
		b.lo, b.hi = min(b.lo, l.lo), max(b.hi, l.hi)
		b.banded = b.banded || l.lo != b.lanes[0].lo || l.hi != b.lanes[0].hi
		padRows, padColumns = max(padRows, l.padRows), max(padColumns, l.padColumns)
	}
	b.width, b.paddedRows = min(b.hi-b.lo+1, b.m), padRows
	if padColumns > 0 {
		b.paddedRows = max(padRows, padColumns-b.lo)
	}
}

// gains returns what a match and a mismatch gain. Below zero a gain loses to a
// gap, as it does at zero.
func (s Scoring) gains() (hit, miss byte) {
	return byte(max(0, s.Match-2*s.Gap)), byte(max(0, s.Mismatch-2*s.Gap))
}

func (b *batch) loadScores() {
	if b.shared && !b.runs {
		hit, miss := b.lanes[0].gains()
		for base := range b.scores {
			table := [16]byte{4: miss, miss, miss, miss}
			table[4+base] = hit
			for at := 0; at < laneCount; at += len(table) {
				copy(b.scores[base][at:], table[:])
			}
		}
		return
	}
	for k := range b.lanes {
		if l := &b.lanes[k]; b.runs {
			b.scores[0][k], b.scores[1][k], b.scores[2][k] = byte(l.Match+l.bias()), byte(l.Mismatch+l.bias()), byte(l.bias())
		} else {
			b.scores[0][k], b.scores[1][k] = l.gains()
		}
	}
}

// spread sets the letters of lines 1 to n to a sequence of each lane, or to its
// gap penalties, and zeroes their steps.
func (b *batch) spread(lines []line, n int, sequence func(*lane) []byte, costs bool) {
	stride := stagingStride(n)
	for k := range b.lanes {
		l := &b.lanes[k]
		seq, row := sequence(l), b.staging[k*stride:][:n]
		if pad := n - len(seq); pad > 0 {
			clear(row[:pad])
			row = row[pad:]
		}
		if costs {
			penalties(row, seq, byte(-l.Gap), byte(-l.HomoGap))
		} else {
			copy(row, seq)
		}
	}
	transpose(lines[1:], b.staging, stride, n, len(b.lanes))
}

func penalties(dst, seq []byte, gap, homoGap byte) {
	for i := range seq {
		dst[i] = gap
		if i >= 2 && (seq[i]^seq[i-1])|(seq[i]^seq[i-2]) == 0 {
			dst[i-2], dst[i-1], dst[i] = homoGap, homoGap, homoGap
		}
	}
}

// loadBorders sets the band, and the steps along each lane's row 0 and column 0:
// a gap penalty inside the band and zero outside. Each is a range per lane, so
// it marks the two ends and takes a running XOR.
func (b *batch) loadBorders() {
	diagonals := b.hi - b.lo + 1
	clear(b.band[:diagonals+1])
	clear(b.topEdge[:diagonals])
	lastRow, lastColumn := 0, 0
	b.maxPenalty = 0
	for k := range b.lanes {
		l := &b.lanes[k]
		b.penalties[k], b.maxPenalty = byte(-l.Gap), max(b.maxPenalty, int(-l.Gap), int(-l.HomoGap))
		row, column := l.padColumns-l.lo+1, l.padRows+l.hi+1 // the first outside the band
		b.rows[l.padRows+1].step[k] ^= 255
		b.rows[row].step[k] ^= 255
		b.columns[l.padColumns+1].step[k] ^= 255
		b.columns[column].step[k] ^= 255
		b.band[l.lo-b.lo][k], b.band[l.hi-b.lo+1][k] = 255, 255
		b.topEdge[l.hi-b.lo] |= 1 << k
		lastRow, lastColumn = max(lastRow, row), max(lastColumn, column)
	}
	sweep := func(lines, costs []line) {
		var inside [laneCount / 8]uint64
		for i := 1; i < len(lines); i++ {
			step, cost := lines[i].step.words(), b.penalties.words()
			if b.runs {
				cost = costs[i].letter.words()
			}
			for w := range inside {
				inside[w] ^= step[w]
				step[w] = inside[w] & cost[w]
			}
		}
	}
	sweep(b.rows[:min(lastRow, b.n)+1], b.rowCosts)
	sweep(b.columns[:min(lastColumn, b.m)+1], b.columnCosts)
	for d := 1; d < diagonals; d++ {
		mask, before := b.band[d].words(), b.band[d-1].words()
		for w := range mask {
			mask[w] ^= before[w]
		}
	}
}
