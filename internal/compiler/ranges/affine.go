package ranges

import (
	"cmp"
	"math"
	"slices"
	"unique"
)

// A term is coefficient·⌊index/divisor⌋, where index is the invocation's number. Sums of terms
// describe the usual ways to turn an index into a position: index%w, for example, is
// index − w·⌊index/w⌋.
type term struct{ divisor, coefficient int64 }

// A termSum holds the terms in the order of their divisors, followed by zeros. Three terms are
// enough for a grid of three dimensions.
type termSum [3]term

// maxFactor limits divisors and coefficients, so that the product of two cannot overflow.
const maxFactor = math.MaxInt32

// An affine describes an integer as a sum of terms plus an offset. The offset may differ between
// invocations, but it lies in a known interval.
type affine struct {
	terms  unique.Handle[termSum] // the zero Handle if there are no terms
	offset Interval               // a bound at the limit of int64 means "unbounded"
	// multiple is a number that the offset is always a multiple of. It is 0 if the offset is 0.
	multiple uint64
}

var noTerms unique.Handle[termSum]

func (a affine) list() []term {
	if a.terms == noTerms {
		return nil
	}
	all := a.terms.Value()
	return slices.DeleteFunc(all[:], func(t term) bool { return t.divisor == 0 })
}

// newAffine returns the affine form with the given parts, merging terms that have the same divisor. It
// reports false if there are too many terms, or their factors are too large.
func newAffine(terms []term, offset Interval, multiple uint64) (affine, bool) {
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.divisor, b.divisor) })
	var sum termSum
	n := 0
	for i, t := range terms {
		if i+1 < len(terms) && terms[i+1].divisor == t.divisor {
			terms[i+1].coefficient += t.coefficient
			continue
		}
		if t.coefficient == 0 {
			continue
		}
		if n == len(sum) || t.divisor > maxFactor || magnitude(t.coefficient) > maxFactor {
			return affine{}, false
		}
		sum[n] = t
		n++
	}
	a := affine{offset: offset, multiple: multiple}
	if n > 0 {
		a.terms = unique.Make(sum)
	}
	return a, a.bounded()
}

func (a affine) bounded() bool { return a.offset.Lo > math.MinInt64 && a.offset.Hi < math.MaxInt64 }

func (a affine) plus(b affine) (affine, bool) {
	if !a.bounded() || !b.bounded() {
		return affine{}, false
	}
	return newAffine(append(a.list(), b.list()...), a.offset.plus(b.offset), gcd(a.multiple, b.multiple))
}

func (a affine) times(factor int64) (affine, bool) {
	if !a.bounded() || magnitude(factor) > maxFactor {
		return affine{}, false
	}
	terms, multiple := a.list(), a.multiple
	for i := range terms {
		terms[i].coefficient *= factor
	}
	if multiple <= maxFactor {
		multiple *= magnitude(factor)
	}
	return newAffine(terms, a.offset.times(point(factor)), multiple)
}

// divide returns a/divisor, or a%divisor if remainder is set. It reports false unless a is ⌊index/d⌋
// for some d, and divisor is positive.
func (a affine) divide(divisor int64, remainder bool) (affine, bool) {
	terms := a.list()
	if len(terms) != 1 || terms[0].coefficient != 1 || a.offset != point(0) || divisor < 1 || divisor > maxFactor {
		return affine{}, false
	}
	both := terms[0].divisor * divisor
	if remainder {
		return newAffine(append(terms, term{both, -divisor}), point(0), 0)
	}
	return newAffine([]term{{both, 1}}, point(0), 0)
}

// termRange returns an interval for the sum of a's terms over the given indices.
func (a affine) termRange(indices Interval) (sum Interval) {
	for _, t := range a.list() {
		sum = sum.plus(Interval{indices.Lo / t.divisor, indices.Hi / t.divisor}.times(point(t.coefficient)))
	}
	return sum
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
