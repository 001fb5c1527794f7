package array

import (
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/kernels/program"
)

// elementwise applies a function to a and the others, in the kind that choose makes of
// their common one.
func (a *Array) elementwise(name string, choose func(kind) kind, apply func(*builder, []value) value, others ...any) *Array {
	args, failed := a.with(others...)
	if failed != nil {
		return failed
	}
	k := promote(args...)
	if !k.isFloat() && choose(k).isFloat() && !slices.ContainsFunc(args, func(a *Array) bool { return !a.kind.plain }) {
		k = float32Kind
	}
	return fuse(rule{name: name, in: choose(k), out: choose(k), apply: apply}, args)
}

func unchanged(k kind) kind { return k }

func just(op program.Op) func(*builder, []value) value {
	return func(b *builder, v []value) value { return b.do(op, v...) }
}

// orLogic is op for numbers, and logical for the results of comparisons.
func orLogic(op, logical program.Op) func(*builder, []value) value {
	return func(b *builder, v []value) value {
		if b.typeOf(v[0]) == program.Bool {
			return b.do(logical, v...)
		}
		return b.do(op, v...)
	}
}

// Add returns a + x. Of two comparisons it is their or.
func (a *Array) Add(x any) *Array {
	return a.elementwise("add", unchanged, orLogic(program.Add, program.Or), x)
}

// Sub returns a − x.
func (a *Array) Sub(x any) *Array {
	return a.elementwise("subtract", kind.counted, just(program.Sub), x)
}

// Mul returns a · x, element by element. Of two comparisons it is their and.
func (a *Array) Mul(x any) *Array {
	return a.elementwise("multiply", unchanged, orLogic(program.Mul, program.And), x)
}

// Div returns a / x. Integers give Float64.
func (a *Array) Div(x any) *Array { return a.elementwise("divide", kind.divided, just(program.Div), x) }

// FloorDiv returns a / x rounded down. An integer divided by zero gives 0.
func (a *Array) FloorDiv(x any) *Array {
	return a.elementwise("floor_divide", kind.counted, floorDivide, x)
}

// Mod returns the remainder of FloorDiv, which has the sign of x.
func (a *Array) Mod(x any) *Array { return a.elementwise("remainder", kind.counted, remainder, x) }

// truncated returns the remainder with the dividend's sign, and whether that is not the
// divisor's.
func truncated(b *builder, x, y value) (rest, wrongSign value) {
	rest, zero := b.do(program.Rem, x, y), b.like(x, 0)
	differ := b.do(program.Xor, b.do(program.Less, rest, zero), b.do(program.Less, y, zero))
	return rest, b.do(program.And, differ, b.do(program.NotEqual, rest, zero))
}

func remainder(b *builder, v []value) value {
	rest, wrongSign := truncated(b, v[0], v[1])
	result := b.do(program.Select, wrongSign, b.do(program.Add, rest, v[1]), rest)
	if !b.typeOf(rest).IsFloat() {
		return result
	}
	zero := b.like(rest, 0)
	signed := b.do(program.Select, b.do(program.Less, v[1], zero), b.like(rest, math.Copysign(0, -1)), zero)
	return b.do(program.Select, b.do(program.Equal, rest, zero), signed, result)
}

func floorDivide(b *builder, v []value) value {
	x, y := v[0], v[1]
	rest, wrongSign := truncated(b, x, y)
	quotient, lower := b.do(program.Div, x, y), b.convert(wrongSign, b.typeOf(x))
	if !b.typeOf(x).IsFloat() {
		return b.do(program.Sub, quotient, lower)
	}
	// This is a whole number but for rounding, and agrees with the exact remainder.
	near := b.do(program.Sub, b.do(program.Div, b.do(program.Sub, x, rest), y), lower)
	floor, zero := b.do(program.Floor, near), b.like(x, 0)
	roundUp := b.do(program.Less, b.like(x, 0.5), b.do(program.Sub, near, floor))
	result := b.do(program.Add, floor, b.convert(roundUp, b.typeOf(x)))
	result = b.do(program.Select, b.do(program.Equal, near, zero), b.do(program.Mul, quotient, zero), result)
	return b.do(program.Select, b.do(program.Equal, y, zero), quotient, result)
}

// Pow returns a to the power x. For integers a negative plain x is an error, and a
// negative element of an array gives the power rounded towards zero.
func (a *Array) Pow(x any) *Array {
	args, failed := a.with(x)
	if failed != nil {
		return failed
	}
	k, exponent := promote(args...).counted(), args[1]
	switch {
	case exponent.kind.plain && exponent.number == 2:
		square := func(b *builder, v []value) value { return b.do(program.Mul, v[0], v[0]) }
		return fuse(rule{name: "power", in: k, out: k, apply: square}, args[:1])
	case k.isFloat():
		return fuse(rule{name: "power", in: k, out: k, apply: just(program.Pow)}, args)
	case exponent.kind.plain && exponent.number < 0:
		return a.scope.failf("%s: an integer has no negative power; convert it to a float first", describe("power", args))
	}
	bits := 32
	if exponent.kind.dtype == gpukit.Uint8 || exponent.kind.plain && exponent.number <= math.MaxUint8 {
		bits = 8
	}
	return fuse(rule{name: "power", in: k, out: k, apply: func(b *builder, v []value) value { return integerPower(b, v[0], v[1], bits) }}, args)
}

// integerPower squares x for each of the low bits of y.
func integerPower(b *builder, x, y value, bits int) value {
	zero, one := b.like(x, 0), b.like(x, 1)
	product, square, left := one, x, y
	for range bits {
		odd := b.do(program.Equal, b.do(program.And, left, one), one)
		product = b.do(program.Select, odd, b.do(program.Mul, product, square), product)
		square, left = b.do(program.Mul, square, square), b.do(program.Shr, left, one)
	}
	fraction := b.do(program.And, b.do(program.Less, y, zero), b.do(program.NotEqual, b.do(program.Abs, x), one))
	return b.do(program.Select, fraction, zero, product)
}

// Maximum returns the greater of a and x, or NaN if either is.
func (a *Array) Maximum(x any) *Array {
	return a.elementwise("maximum", unchanged, orLogic(program.Max, program.Or), x)
}

// Minimum returns the lesser of a and x, or NaN if either is.
func (a *Array) Minimum(x any) *Array {
	return a.elementwise("minimum", unchanged, orLogic(program.Min, program.And), x)
}

// Clip returns a held between low and high.
func (a *Array) Clip(low, high any) *Array {
	return a.elementwise("clip", kind.counted, func(b *builder, v []value) value {
		return b.do(program.Min, b.do(program.Max, v[0], v[1]), v[2])
	}, low, high)
}

// Neg returns −a.
func (a *Array) Neg() *Array { return a.elementwise("negative", kind.counted, just(program.Neg)) }

// Abs returns |a|.
func (a *Array) Abs() *Array { return a.elementwise("abs", kind.counted, just(program.Abs)) }

// Floor returns a rounded down.
func (a *Array) Floor() *Array {
	if a.Err() != nil || !a.kind.isFloat() {
		return a
	}
	return a.elementwise("floor", unchanged, just(program.Floor))
}

func (a *Array) function(op program.Op) *Array {
	return a.elementwise(op.String(), kind.real, just(op))
}

// Exp returns eᵃ.
func (a *Array) Exp() *Array { return a.function(program.Exp) }

// Log returns the natural logarithm.
func (a *Array) Log() *Array { return a.function(program.Log) }

// Log1p returns ln(1 + a), accurately even for a tiny a.
func (a *Array) Log1p() *Array { return a.function(program.Log1p) }

// Sqrt returns the square root.
func (a *Array) Sqrt() *Array { return a.function(program.Sqrt) }

// Tanh returns the hyperbolic tangent.
func (a *Array) Tanh() *Array { return a.function(program.Tanh) }

// Sin returns the sine.
func (a *Array) Sin() *Array { return a.function(program.Sin) }

// Cos returns the cosine.
func (a *Array) Cos() *Array { return a.function(program.Cos) }

// compare gives a op x, or x op a if swapped.
func (a *Array) compare(name string, op program.Op, swapped bool, x any) *Array {
	args, failed := a.with(x)
	if failed != nil {
		return failed
	}
	k := promote(args...).counted()
	for _, wide := range []kind{int32Kind, float64Kind} { // for a number that the type cannot hold
		outside := func(a *Array) bool { return a.kind.plain && k.holds(a.number) != nil }
		if slices.ContainsFunc(args, outside) {
			k = wider(k, wide)
		}
	}
	return fuse(rule{name: name, in: k, out: truthKind, apply: func(b *builder, v []value) value {
		if swapped {
			return b.do(op, v[1], v[0])
		}
		return b.do(op, v[0], v[1])
	}}, args)
}

// Less returns 1 where a < x, and 0 elsewhere.
func (a *Array) Less(x any) *Array { return a.compare("less", program.Less, false, x) }

// LessEqual returns 1 where a ≤ x.
func (a *Array) LessEqual(x any) *Array { return a.compare("less_equal", program.LessEqual, false, x) }

// Greater returns 1 where a > x.
func (a *Array) Greater(x any) *Array { return a.compare("greater", program.Less, true, x) }

// GreaterEqual returns 1 where a ≥ x.
func (a *Array) GreaterEqual(x any) *Array {
	return a.compare("greater_equal", program.LessEqual, true, x)
}

// Equal returns 1 where a = x.
func (a *Array) Equal(x any) *Array { return a.compare("equal", program.Equal, false, x) }

// NotEqual returns 1 where a ≠ x, which holds for a NaN.
func (a *Array) NotEqual(x any) *Array { return a.compare("not_equal", program.NotEqual, false, x) }

// IsNaN returns 1 where a is a NaN.
func (a *Array) IsNaN() *Array { return a.compare("isnan", program.NotEqual, false, a) }

// Where returns yes where a is not zero, and no elsewhere.
func (a *Array) Where(yes, no any) *Array {
	args, failed := a.with(yes, no)
	if failed != nil {
		return failed
	}
	k := promote(args[1:]...)
	return fuse(rule{name: "where", in: k, out: k, tested: true, apply: just(program.Select)}, args)
}

// AsType converts a. A float is truncated and held to the range of Int32 or Uint32, with
// 0 for NaN. An integer wraps, and Uint8 takes the low byte of an Int32.
func (a *Array) AsType(dtype gpukit.DType) *Array {
	if failed := a.failure(); failed != nil {
		return failed
	}
	to := kind{dtype: dtype}
	switch {
	case dtype.Size() == 0:
		return a.scope.failf("astype of %v: unknown element type %v", a, dtype)
	case a.kind.plain:
		return a.scope.Full(dtype, a.number)
	case a.kind == to:
		return a
	}
	return fuse(rule{name: "astype", in: a.kind, out: to, apply: func(b *builder, v []value) value {
		if dtype == gpukit.Uint8 {
			v[0] = b.convert(v[0], program.Int32)
		}
		return b.convert(v[0], to.register())
	}}, []*Array{a})
}
