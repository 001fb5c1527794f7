package primer

// An End says which end of a read may cut a match short.
type End int

// The ends.
const (
	// Start is for a primer that opens a read. The read may lack its first bases.
	Start End = iota
	// Finish is for a primer that a read runs into, and may stop within.
	Finish
)

// The bases of a primer that a match cut short by each end must keep.
const leastAtStart, leastAtFinish = 10, 3

// MostErrorRate bounds the error rate. Up to it, no later match can displace an
// exact one, which the search relies on.
const MostErrorRate = 0.25

// A Pattern is a primer prepared for searching. It is safe for concurrent use.
type Pattern struct {
	sets []baseSet
	end  End
	// allowed[n] is the most errors in a match of n bases of the primer, or -1.
	allowed []int
	// mostErrors is the most that any match has.
	mostErrors int
	// equal has, for each letter of a read, a bit for each position that it matches.
	equal [256]uint64
	seeds seeds
}

// A Match is the place of a primer in a read.
type Match struct {
	From, To int
	// Score counts 1 for a matching base, -1 for a mismatch and -2 for a gap.
	Score int
	// Bases is how much of the primer is aligned.
	Bases int
}

// Compile prepares a primer that [Clean] returned. A match may have errorRate
// errors for each aligned base of the primer other than N, rounded down.
func Compile(primer string, end End, errorRate float64) *Pattern {
	n := len(primer)
	p := &Pattern{end: end, allowed: make([]int, n+1)}
	for i := range n {
		p.sets = append(p.sets, setOf(primer[i]))
		for letter, set := range readSet {
			if set&p.sets[i] != 0 {
				p.equal[letter] |= 1 << i
			}
		}
	}
	least, known := leastAtFinish, 0
	if end == Start {
		least = min(leastAtStart, n)
	}
	p.allowed[0] = -1
	for length := 1; length <= n; length++ {
		added := primer[length-1]
		if end == Start {
			added = primer[n-length]
		}
		if added != 'N' {
			known++
		}
		p.allowed[length] = int(float64(known) * errorRate)
		if length < least {
			p.allowed[length] = -1
		}
	}
	p.mostErrors = p.allowed[n]
	p.seeds.cut(p.sets, p.mostErrors+1)
	return p
}

// Find returns the first match in a read, at its best-scoring placement.
//
// Three searches of rising cost decide it. Exact seeds rule out most of the
// read; Myers's bit-vector algorithm (1999, J ACM 46:395) gives the edit distance
// at each remaining position; and only where that is small, but the match is not
// exact, is an alignment filled in.
func (p *Pattern) Find(read []byte) (best Match, found bool) {
	n := len(p.sets)
	reach := n + p.mostErrors
	// Bit i of rises or falls says that the distance changes from row i to i+1.
	rises, falls, distance := ^uint64(0), uint64(0), n
	// Up to until, every position is tried.
	until := 0
	if p.end == Start {
		// An exact match this near the start displaces whatever ends before it.
		end := p.firstExactEnd(read[:min(len(read), n+n/2)])
		if end > 0 {
			return Match{From: end - n, To: end, Score: n, Bases: n}, true
		}
		rises, distance, until = 0, 0, reach
	}
	var a alignment
	last := uint(n-1) & 63
	for j := 1; j <= len(read); j++ {
		if j > until {
			// A whole match ends within reach of a seed, so skip to just before the next.
			seed := max(0, j-1-reach)
			seed += p.seeds.first(read[seed:])
			if seed == len(read) && p.end == Start {
				break
			}
			until = seed + stride + reach
			if seed-reach >= j {
				j, rises, falls, distance = seed-reach+1, ^uint64(0), 0, n
			}
		}
		equal := p.equal[read[j-1]]
		vertical := equal | falls
		horizontal := (((equal & rises) + rises) ^ rises) | equal
		up, down := falls|^(horizontal|rises), rises&horizontal
		distance += int(up>>last&1) - int(down>>last&1)
		up, down = up<<1, down<<1
		rises, falls = down|^(vertical|up), up&vertical
		if distance > p.mostErrors || distance > p.allowed[min(n, j+distance)] {
			continue
		}
		if !found && p.endsExactly(read, j+distance) {
			return Match{From: j + distance - n, To: j + distance, Score: n, Bases: n}, true
		}
		if found && best.Bases == n && j > best.From+n/2+reach {
			return best, true
		}
		a.advance(p, read, j)
		best, found = p.better(best, found, &a, n)
	}
	if p.end == Start {
		return best, found
	}
	// The last column holds the primer's beginnings that end with the read.
	longest := 0
	distance = 0
	for i := 1; i < n; i++ {
		distance += int(rises&1) - int(falls&1)
		rises, falls = rises>>1, falls>>1
		if distance <= p.allowed[i] {
			longest = i
		}
	}
	if longest > 0 {
		a.advance(p, read, len(read))
	}
	for i := longest; i > 0; i-- {
		best, found = p.better(best, found, &a, i)
	}
	return best, found
}

// firstExactEnd returns where the first exact match ends, or 0.
func (p *Pattern) firstExactEnd(read []byte) int {
	matched, whole := uint64(0), uint64(1)<<(len(p.sets)-1)
	for j, letter := range read {
		matched = (2*matched + 1) & p.equal[letter]
		if matched >= whole {
			return j + 1
		}
	}
	return 0
}

func (p *Pattern) endsExactly(read []byte, end int) bool {
	if end < len(p.sets) || end > len(read) {
		return false
	}
	for i, letter := range read[end-len(p.sets) : end] {
		if readSet[letter]&p.sets[i] == 0 {
			return false
		}
	}
	return true
}

// better returns the match that ends in a row of the alignment's column, if it
// is acceptable and displaces best. For that it must score higher, and either
// cover more of the primer or lie in the same place.
func (p *Pattern) better(best Match, found bool, a *alignment, row int) (Match, bool) {
	c := a.column[row]
	start := int(c.start)
	m := Match{From: max(start, 0), To: a.at, Score: int(c.score), Bases: row + min(start, 0)}
	if int(c.errors) > p.allowed[m.Bases] {
		return best, found
	}
	bestStart := best.From
	if p.end == Start {
		bestStart -= len(p.sets) - best.Bases
	}
	if !found || m.Score > best.Score && (m.Bases > best.Bases || start <= bestStart+len(p.sets)/2) {
		return m, true
	}
	return best, found
}

// A cell is the alignment with the fewest errors that ends at one place. A
// negative start counts the primer's bases that lie before the read.
type cell struct {
	start         int32
	errors, score int16
}

// An alignment is one column of the table of a primer against a read.
type alignment struct {
	column [Longest + 1]cell
	at     int
	begun  bool
}

// advance moves to the column after base j. It skips the bases that are too far
// back to be part of a match.
func (a *alignment) advance(p *Pattern, read []byte, j int) {
	column := a.column[:len(p.sets)+1]
	from := max(0, j-len(p.sets)-p.mostErrors-1)
	if !a.begun || a.at < from {
		a.begun, a.at = true, from
		for i := range column {
			column[i] = cell{start: int32(from), errors: int16(i), score: int16(-2 * i)}
			if p.end == Start && from == 0 {
				column[i] = cell{start: int32(-i)}
			}
		}
	}
	for ; a.at < j; a.at++ {
		letter := readSet[read[a.at]]
		diagonal := column[0]
		column[0].start++
		for i, set := range p.sets {
			above, left := column[i], column[i+1]
			switch {
			case set&letter != 0:
				column[i+1] = cell{diagonal.start, diagonal.errors, diagonal.score + 1}
			case diagonal.errors <= min(above.errors, left.errors):
				column[i+1] = cell{diagonal.start, diagonal.errors + 1, diagonal.score - 1}
			case above.errors <= left.errors:
				column[i+1] = cell{above.start, above.errors + 1, above.score - 2}
			default:
				column[i+1] = cell{left.start, left.errors + 1, left.score - 2}
			}
			diagonal = left
		}
	}
}
