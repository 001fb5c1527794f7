package ranges

import (
	"math"
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// An Interval holds the integers from Lo to Hi, both included. An unsigned value is tracked as
// the signed integer of the same size that has the same bits.
type Interval struct{ Lo, Hi int64 }

var (
	anyInt32 = Interval{math.MinInt32, math.MaxInt32}
	anyInt64 = Interval{math.MinInt64, math.MaxInt64}
)

// limits returns the interval of all values of type t.
func limits(t ir.Type) Interval {
	if t.Size() == 8 {
		return anyInt64
	}
	return anyInt32
}

// Empty reports whether a holds no integer.
func (a Interval) Empty() bool { return a.Lo > a.Hi }

// Meet returns the intersection of a and b.
func (a Interval) Meet(b Interval) Interval { return Interval{max(a.Lo, b.Lo), min(a.Hi, b.Hi)} }

func (a Interval) join(b Interval) Interval { return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi)} }
func (a Interval) within(b Interval) bool   { return a.Lo >= b.Lo && a.Hi <= b.Hi }
func (a Interval) isPoint() bool            { return a.Lo == a.Hi }

func point(x int64) Interval { return Interval{x, x} }

// bitsOf returns the interval that holds only the integer of type t with the given bits.
func bitsOf(t ir.Type, bits uint64) Interval {
	if t.Size() == 8 {
		return point(int64(bits))
	}
	return point(ir.Int32.Int(bits))
}

// The methods plus, minus and times give anyInt64 if the result could overflow.

func (a Interval) plus(b Interval) Interval {
	sum := Interval{a.Lo + b.Lo, a.Hi + b.Hi}
	if (sum.Lo < a.Lo) != (b.Lo < 0) || (sum.Hi < a.Hi) != (b.Hi < 0) {
		return anyInt64
	}
	return sum
}

func (a Interval) minus(b Interval) Interval { return a.plus(b.times(point(-1))) }

func (a Interval) times(b Interval) Interval {
	overflows := false
	product := corners(a, b, func(x, y int64) int64 {
		high, low := bits.Mul64(magnitude(x), magnitude(y))
		overflows = overflows || high != 0 || low > math.MaxInt64
		return x * y
	})
	if overflows {
		return anyInt64
	}
	return product
}

func magnitude(x int64) uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

// corners returns the range of f over a and b. f must be monotonic in each argument.
func corners(a, b Interval, f func(x, y int64) int64) Interval {
	p, q, r, s := f(a.Lo, b.Lo), f(a.Lo, b.Hi), f(a.Hi, b.Lo), f(a.Hi, b.Hi)
	return Interval{min(p, q, r, s), max(p, q, r, s)}
}

// arithmetic returns an interval for the result of op on integers of type t that lie in a and b. If
// the result may wrap around, or nothing is known, the interval exceeds t's range or is anyInt64.
func arithmetic(op ir.Op, t ir.Type, a, b Interval) Interval {
	switch op {
	case ir.Neg:
		return a.times(point(-1))
	case ir.Not:
		return Interval{^a.Hi, ^a.Lo}
	case ir.Add:
		return a.plus(b)
	case ir.Sub:
		return a.minus(b)
	case ir.Mul:
		return a.times(b)
	case ir.And, ir.Or, ir.Xor:
		return bitwise(op, a, b)
	case ir.Shl:
		if b.within(Interval{0, int64(8*t.Size() - 2)}) {
			return a.times(Interval{1 << b.Lo, 1 << b.Hi})
		}
		return anyInt64
	}
	// The other operations depend on the sign. Unsigned ones agree with signed ones where no
	// operand has its top bit set.
	if t.IsSigned() || a.Lo >= 0 && (op == ir.Abs || b.Lo >= 0) {
		return signed(op, a, b)
	}
	switch {
	case (op == ir.Rem || op == ir.Min) && b.Lo >= 0:
		return Interval{0, b.Hi}
	case op == ir.Shr && b.Lo > 0:
		return Interval{0, limits(t).Hi >> (b.Lo - 1)}
	}
	return anyInt64
}

func bitwise(op ir.Op, a, b Interval) Interval {
	switch {
	case op == ir.And && a.Lo >= 0 && b.Lo >= 0:
		return Interval{0, min(a.Hi, b.Hi)}
	case op == ir.And && a.Lo >= 0:
		return Interval{0, a.Hi}
	case op == ir.And && b.Lo >= 0:
		return Interval{0, b.Hi}
	}
	// The result needs no more bits than the operands do.
	both := a.join(b)
	ones := int64(uint64(1)<<bits.Len64(uint64(max(both.Hi, ^both.Lo))) - 1)
	if both.Lo >= 0 {
		return Interval{0, ones}
	}
	return Interval{^ones, ones}
}

func signed(op ir.Op, a, b Interval) Interval {
	switch op {
	case ir.Abs:
		if a.Lo == math.MinInt64 {
			return anyInt64
		}
		return Interval{max(a.Lo, -a.Hi, 0), max(a.Hi, -a.Lo)}
	case ir.Min:
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case ir.Max:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case ir.Shr:
		if b.Lo < 0 {
			b = Interval{0, 64}
		}
		return corners(a, b, func(x, y int64) int64 { return x >> y })
	case ir.Div:
		switch {
		case b.Lo > 0:
			return corners(a, b, func(x, y int64) int64 { return x / y })
		case b.Lo == 0:
			return a.join(point(0))
		}
		return a.join(a.times(point(-1)))
	case ir.Rem:
		if a.Lo >= 0 && b.Lo > 0 && b.isPoint() && a.Lo/b.Lo == a.Hi/b.Lo {
			return Interval{a.Lo % b.Lo, a.Hi % b.Lo}
		}
		largest := int64(max(magnitude(b.Lo), magnitude(b.Hi), 1) - 1)
		return a.join(point(0)).Meet(Interval{-largest, largest})
	}
	return anyInt64
}
