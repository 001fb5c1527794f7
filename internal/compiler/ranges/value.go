package ranges

import (
	"math"
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A value is what is known about an integer: an interval, and an affine form. If the form has no
// terms, its offset is the interval.
type value struct {
	Interval
	form affine
}

// between returns a value that is known only to lie within bounds.
func between(bounds Interval) value {
	v := value{bounds, affine{offset: bounds, multiple: 1}}
	if bounds.isPoint() {
		v.form.multiple = magnitude(bounds.Lo)
	}
	return v
}

// join returns a value that includes both v and w.
func (v value) join(w value) value {
	both := v.Interval.join(w.Interval)
	if v.form.terms != w.form.terms {
		return between(both)
	}
	return value{both, affine{v.form.terms, v.form.offset.join(w.form.offset), gcd(v.form.multiple, w.form.multiple)}}
}

// tighten narrows v's interval using its affine form, and then the form's offset using the interval.
func (v value) tighten(indices Interval) value {
	terms := v.form.termRange(indices)
	v.form.offset = v.form.offset.multiplesOf(v.form.multiple)
	if v.form.bounded() || v.form.terms == noTerms {
		v.Interval = v.Meet(terms.plus(v.form.offset))
	}
	v.form.offset = v.form.offset.Meet(v.minus(terms))
	return v
}

// multiplesOf returns the smallest interval that holds the multiples of m in a. A counter that steps by 16
// and is below 2048, for example, is at most 2032. A bound beyond 32 bits is left as it is.
func (a Interval) multiplesOf(m uint64) Interval {
	if m < 2 || m > maxFactor {
		return a
	}
	below := func(x int64) int64 { return x - (x%int64(m)+int64(m))%int64(m) }
	if point(a.Lo).within(anyInt32) {
		a.Lo = -below(-a.Lo)
	}
	if point(a.Hi).within(anyInt32) {
		a.Hi = below(a.Hi)
	}
	return a
}

func (v value) impossible() bool { return v.Empty() || v.form.offset.Empty() }

// widen returns v joined with next, the value one loop iteration later. If a bound has moved, widen
// replaces it with the matching bound of ceiling, so that the analysis of a loop converges quickly.
func (v value) widen(next value, ceiling Interval) value {
	jump := func(before, after, to Interval) Interval {
		if after.Lo < before.Lo {
			before.Lo = to.Lo
		}
		if after.Hi > before.Hi {
			before.Hi = to.Hi
		}
		return before
	}
	w := v.join(next)
	w.Interval = jump(v.Interval, next.Interval, ceiling)
	if w.form.terms == noTerms {
		w.form.offset = w.Interval
	} else {
		w.form.offset = jump(v.form.offset, next.form.offset, anyInt64)
	}
	return w
}

// convert returns the value v of an integer of type from, converted to the integer type to. same is
// true if the conversion leaves the tracked number as it is.
func (v value) convert(to, from ir.Type) (_ value, same bool) {
	switch {
	case from == ir.Uint32 && to.IsInteger64() && v.Lo < 0:
		return between(Interval{0, math.MaxUint32}), false
	case !v.within(limits(to)):
		return between(limits(to)), false
	}
	return v, true
}

// compute returns the result of an ALU operation on the integers a and b of type t.
func compute(op ir.Op, t ir.Type, a, b value) value {
	bounds := arithmetic(op, t, a.Interval, b.Interval)
	if bounds == anyInt64 || !bounds.within(limits(t)) {
		return between(limits(t))
	}
	if form, ok := formOf(op, a, b); ok && (form.terms != noTerms || !bounds.isPoint()) {
		return value{bounds, form}
	}
	return between(bounds)
}

// formOf returns the affine form of the result of an operation that does not wrap.
func formOf(op ir.Op, a, b value) (affine, bool) {
	switch {
	case op == ir.Neg:
		return a.form.times(-1)
	case op == ir.Add:
		return a.form.plus(b.form)
	case op == ir.Sub:
		if negated, ok := b.form.times(-1); ok {
			return a.form.plus(negated)
		}
	case op == ir.Mul && a.isPoint():
		return b.form.times(a.Lo)
	case !b.isPoint():
	case op == ir.Mul:
		return a.form.times(b.Lo)
	case op == ir.Shl:
		return a.form.times(1 << b.Lo)
	case op == ir.Div, op == ir.Rem:
		return a.form.divide(b.Lo, op == ir.Rem)
	case op == ir.Shr && b.Lo >= 0:
		return a.form.divide(1<<b.Lo, false)
	case op == ir.And && bits.OnesCount64(uint64(b.Lo+1)) == 1:
		return a.form.divide(b.Lo+1, true)
	}
	return affine{}, false
}
