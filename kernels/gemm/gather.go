package gemm

import (
	"math"

	"github.com/gpukit-go/gpukit/kernels"
)

// Gather is the float32 product with argmax for sparse operands, as the naive Bayes classifier needs
// it. A is a matrix of counts, so each row of A is given as its picks: a list of the rows of B to add
// up. B has up to 65536 rows, and most elements in each of its columns have that column's default
// value. The inputs are:
//
//	0 entries  []Entry         the elements of B that differ from the default, by column block
//	1 fill     [Cols]f32       each column's default value
//	2 used     [Used]u32       the rows of B that this call needs, ascending
//	3 picks    [Rows][Len]u16  indices into used; the value Used is padding and adds 0
//	4 salts    [Rows]u32       seeds for breaking ties
//
// The outputs are each row's best column (int32) and its score. Scores must be finite. Terms are added
// in the order of picks, and among equal scores the greatest TieRank wins, so every device gives the
// same bits.
var Gather = kernels.Define(kernels.Op[Sparse]{
	Name:      "gemm.gather",
	Reference: gatherGo,
	CPU:       gatherFast,
	WebGPU:    planGather,
	Programs: func(c kernels.Caps) []kernels.Program {
		return []kernels.Program{program(c, "spread", false), program(c, "scatter", false), program(c, "gather", false)}
	},
	Work:      func(p Sparse) float64 { return float64(p.Rows) * float64(p.Len) * float64(p.Cols) },
	Crossover: 1 << 30,
	StartUp:   1 << 34,
})

// Sparse holds the parameters of Gather. None of its sizes may be zero.
type Sparse struct {
	Rows int
	Len  int // even, and at most MaxPicks
	Used int // at most MaxPicks
	Cols int
	// Starts[b] is the index of the first entry of column block b, which begins at column b·BlockCols.
	// A final element marks the end of the last block.
	Starts []int
}

const (
	// BlockCols is the number of columns in a block, whose entries are stored together.
	BlockCols = 32
	// MaxPicks is the most picks in one row of A. It keeps the loop that adds them within
	// kernels.LoopBudget.
	MaxPicks = 50000
)

// An Entry is one element of a sparse B. No two entries have the same row and column.
type Entry struct {
	Row   uint16
	Col   uint16 // modulo 65536; the entry's block determines the high bits
	Value float32
}

// TieRank puts the columns in a pseudo-random order that differs for each salt. It applies the
// finaliser of MurmurHash3, which is a bijection, so no two columns have the same rank.
func TieRank(salt uint32, col int32) uint32 {
	x := salt + uint32(col)*0x9e3779b9
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// bestColumns holds the best column so far for each row of a Gather.
type bestColumns struct {
	col   []int32
	score []float32
	salts []uint32
}

func (l bestColumns) reset() {
	for r := range l.col {
		l.col[r], l.score[r] = 0, float32(math.Inf(-1))
	}
}

func (l bestColumns) offer(r int, col int32, score float32) {
	if score > l.score[r] || score == l.score[r] && TieRank(l.salts[r], col) > TieRank(l.salts[r], l.col[r]) {
		l.col[r], l.score[r] = col, score
	}
}

// A sparseB is the right operand of a Gather on the host.
type sparseB struct {
	Sparse
	entries []Entry
	fill    []float32
	// place maps a row number of B to the row's index in the input "used" (see
	// Gather), or to Used+1 if the row is not listed there.
	place *[1 << 16]uint16
}

func newSparseB(h *kernels.Host, p Sparse) sparseB {
	b := sparseB{p, kernels.As[Entry](h.In[0]), kernels.As[float32](h.In[1]), (*[1 << 16]uint16)(kernels.Scratch[uint16](h, 1<<16))}
	for row := range b.place {
		b.place[row] = uint16(p.Used + 1)
	}
	for i, row := range kernels.As[uint32](h.In[2]) {
		b.place[row] = uint16(i)
	}
	return b
}

// A strip is the BlockCols elements that one row of B has in one block of columns.
type strip = [BlockCols]float32

// expand writes one block of columns to table as dense strips, one for each used row. Two more strips
// follow: a strip of zeros, which padding picks add, and a strip that receives the entries of unused
// rows. Columns past the last one hold -Inf.
func (b sparseB) expand(table []strip, block int) {
	var common strip
	for c := copy(common[:], b.fill[block*BlockCols:]); c < BlockCols; c++ {
		common[c] = float32(math.Inf(-1))
	}
	for i := range b.Used {
		table[i] = common
	}
	table[b.Used] = strip{}
	place := b.place
	for _, e := range b.entries[b.Starts[block]:b.Starts[block+1]] {
		table[place[e.Row]][e.Col%BlockCols] = e.Value
	}
}

func sumGo(table []strip, picks []uint16) (sums strip) {
	for _, i := range picks {
		for c, v := range &table[i] {
			sums[c] += v
		}
	}
	return sums
}

func gatherGo(h *kernels.Host, p Sparse) error {
	b, picks := newSparseB(h, p), kernels.As[uint16](h.In[3])
	best := bestColumns{kernels.As[int32](h.Out[0]), kernels.As[float32](h.Out[1]), kernels.As[uint32](h.In[4])}
	best.reset()
	table := make([]strip, p.Used+2)
	for block := range len(p.Starts) - 1 {
		if err := h.Ctx.Err(); err != nil {
			return err
		}
		b.expand(table, block)
		for r := range p.Rows {
			sums := sumGo(table, picks[r*p.Len:][:p.Len])
			for c := range min(BlockCols, p.Cols-block*BlockCols) {
				best.offer(r, int32(block*BlockCols+c), sums[c])
			}
		}
	}
	return nil
}
