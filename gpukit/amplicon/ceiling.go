package amplicon

import (
	"math"

	"github.com/gpukit-go/gpukit/kernels/align"
)

// Most comparisons are dismissed without computing λ, by a ceiling: an upper
// bound on the logarithm of the product of the rates of their substitutions. The
// factors left out are at most 1 and rounding is monotonic, so it bounds the
// float64 λ too. Each unique has a floor, and a comparison whose ceiling is not
// above it would not be stored.

// A level is a base-2 logarithm in sixteenths.
type level = int16

const (
	levelsPerBit = 16
	// lowestCeiling lies far below the smallest float64.
	lowestCeiling = -2000 * levelsPerBit
	// noFloor dismisses nothing, and locked everything.
	noFloor, locked level = math.MinInt16, math.MaxInt16
)

func ceilingOf(sum int) level { return level(min(max(sum, lowestCeiling), 0)) }

// matrixRow returns the row of an error matrix that an [align.Cell] belongs to.
func matrixRow(cell int) int { return (cell>>2^cell)&3<<2 | cell>>2&3 }

// byCell lays an error matrix out by [align.Cell], with the last column repeated.
func (e Errors) byCell() []float64 {
	rates := make([]float64, align.RateCells)
	for cell := range rates {
		row := e[matrixRow(cell)]
		rates[cell] = row[min(cell>>4, len(row)-1)]
	}
	return rates
}

// ceilings holds an error matrix's rates as levels, rounded up.
type ceilings struct {
	// byCell covers the substitutions at the qualities that a sample has. The rest are lowestCeiling.
	byCell [align.RateCells]level
	// worst is the highest at each quality or a higher one.
	worst [align.RateCells>>4 + 1]level
	// underflow is the floor at or below which λ is sure to be 0.
	underflow level
}

func newCeilings(rates []float64, present *[256]bool) *ceilings {
	c := &ceilings{underflow: noFloor}
	highest := 0.0
	c.worst[len(c.worst)-1] = lowestCeiling
	for cell := align.RateCells - 1; cell >= 0; cell-- {
		quality, rate := cell>>4, rates[cell]
		c.byCell[cell] = lowestCeiling
		if present[quality] && !isDiagonal(matrixRow(cell)) && rate > 0 {
			c.byCell[cell] = ceilingOf(int(math.Ceil(levelsPerBit*logOf(rate)/math.Ln2 + 1e-6)))
			highest = max(highest, rate)
		}
		if cell&15 == 15 {
			c.worst[quality] = c.worst[quality+1]
		}
		c.worst[quality] = max(c.worst[quality], c.byCell[cell])
	}
	// Among subnormal numbers each product can round up by 2⁻¹⁰⁷⁵. With rates up to
	// 1/3, what earlier roundings bring to the last product is at most 2⁻¹⁰⁷⁶. So if
	// the exact product is at most 2⁻¹⁰⁷⁷, the last one rounds to 0.
	if highest <= 1.0/3 {
		c.underflow = -1077 * levelsPerBit
	}
	return c
}

// floor returns a level up to which λ·total cannot exceed threshold.
func (c *ceilings) floor(threshold, total float64) level {
	ratio := threshold / total
	if ratio < 0x1p-1000 { // roundings are no longer small beside it
		return c.underflow
	}
	// A float64's exponent and leading bits are a logarithm that errs low. One level more covers all rounding.
	return level(int(math.Float64bits(ratio)>>(52-4)) - 1023*levelsPerBit - 1)
}

// of returns the ceiling of a query's substitutions.
func (c *ceilings) of(set *align.ReadSet, query int32, changes align.Changes) level {
	return ceilingOf(set.Sum(&c.byCell, query, changes))
}

// ofAny returns the ceiling of n substitutions, wherever they fall.
func (c *ceilings) ofAny(n uint16) level { return ceilingOf(int(n) * int(c.worst[0])) }

// riseSince returns the most that any substitution's level has risen, which may
// be negative. A ceiling from the earlier rates holds if it rises that much per substitution.
func (c *ceilings) riseSince(earlier *ceilings) int {
	rise := lowestCeiling
	for cell, now := range c.byCell {
		if now > lowestCeiling {
			rise = max(rise, int(now)-int(earlier.byCell[cell]))
		}
	}
	return rise
}

// lowScores are a query's lowest quality, and those with 1, 2, 4, … bases before
// them in rising order.
type lowScores [11]byte

func newLowScores(scores []byte) (low lowScores) {
	var counts [256]int
	for _, q := range scores {
		counts[q]++
	}
	k, passed := 0, 0
	for q, n := range counts {
		passed += n
		for ; k < len(low) && passed > 1<<k>>1; k++ {
			low[k] = byte(q)
		}
	}
	return low
}

// atLeast returns the ceiling of any n or more substitutions in a query. At best
// they fall on its lowest qualities.
func (c *ceilings) atLeast(n int, low *lowScores) level {
	sum := 0
	for k := 0; k < len(low) && n > 0; k++ {
		count := min(n, max(1, 1<<k>>1))
		sum += count * int(c.worst[low[k]])
		n -= count
	}
	return ceilingOf(sum)
}
