package vector

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// This file holds the plain Go versions of the assembly loops.

type integer interface {
	int32 | uint32 | int64 | uint64
}

type number interface {
	float32 | float64 | integer
}

func slice[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }

func portable(f typedOp) Loop {
	var loop Loop
	switch f.from {
	case ir.Float32:
		loop = arithmetic[float32](f)
	case ir.Float64:
		loop = arithmetic[float64](f)
	case ir.Int32:
		loop = integerArithmetic[int32, uint32](f)
	case ir.Uint32:
		loop = integerArithmetic[uint32, uint32](f)
	case ir.Int64:
		loop = integerArithmetic[int64, uint64](f)
	case ir.Uint64:
		loop = integerArithmetic[uint64, uint64](f)
	case ir.Bool:
		if f.op == ir.Convert && f.to.IsInteger64() {
			loop = unary(func(dst []uint64, a []uint32) {
				for i := range dst {
					dst[i] = uint64(a[i] & 1)
				}
			})
		}
	}
	if loop == nil {
		return interpreted(f)
	}
	return loop
}

// interpreted returns a loop that calls ir.Eval for each element. It is slow, but covers
// every operation.
func interpreted(f typedOp) Loop {
	types := [3]ir.Type{f.from, f.from, f.from}
	if f.op == ir.Select {
		types[0] = ir.Bool
	}
	return func(dst, a, b, c unsafe.Pointer, n int) {
		blocks, out := [3]unsafe.Pointer{a, b, c}, slice[byte](dst, n*f.to.Size())
		for i := range n {
			var v [3]uint64
			for k := range f.op.Arity() {
				v[k] = types[k].Load(slice[byte](blocks[k], n*types[k].Size()), i)
				if types[k] == ir.Bool {
					v[k] &= 1
				}
			}
			bits := ir.Eval(f.op, f.to, f.from, v[0], v[1], v[2])
			if f.to == ir.Bool {
				bits = -bits
			}
			f.to.Store(out, i, bits)
		}
	}
}

// arithmetic returns a Go loop specialised for f on elements of type T, or nil if f is not one of the
// common operations that have such a loop.
func arithmetic[T number](f typedOp) Loop {
	switch f.op {
	case ir.Add:
		return binary(add[T])
	case ir.Sub:
		return binary(subtract[T])
	case ir.Mul:
		return binary(multiply[T])
	case ir.Div:
		return binary(divide[T])
	case ir.Convert:
		return conversion[T](f)
	case ir.Equal:
		return binary(equal[T])
	case ir.NotEqual:
		return binary(notEqual[T])
	case ir.Min:
		return binary(smaller[T])
	case ir.Max:
		return binary(larger[T])
	case ir.Less:
		return binary(less[T])
	case ir.LessEqual:
		return binary(lessEqual[T])
	case ir.Select:
		return choose[T]
	case ir.Sqrt:
		return root[T]
	}
	return nil
}

// integerArithmetic is like the function arithmetic, for the integer type T. U is the unsigned type of
// the same size.
func integerArithmetic[T, U integer](f typedOp) Loop {
	switch f.op {
	case ir.Div:
		return binary(quotient[T])
	case ir.Rem:
		return binary(remainder[T])
	case ir.And:
		return binary(and[T])
	case ir.Or:
		return binary(or[T])
	case ir.Xor:
		return binary(xor[T])
	case ir.MulHigh:
		if f.from == ir.Uint32 {
			return binary(highProduct32)
		}
		return binary(highProduct64)
	case ir.Shl:
		return binary(shiftLeft[T, U])
	case ir.Shr:
		return binary(shiftRight[T, U])
	}
	return arithmetic[T](f)
}

// conversion returns a typed loop for a Convert, or nil if Go's conversion between the two types
// differs from the one that package ir defines.
func conversion[From number](f typedOp) Loop {
	switch {
	case f.to == ir.Float32:
		return unary(convert[float32, From])
	case f.to == ir.Float64:
		return unary(convert[float64, From])
	case f.to == ir.Bool || f.from.IsFloat():
		return nil
	case f.to.IsInteger64():
		return unary(convert[uint64, From])
	}
	return unary(convert[uint32, From])
}

func unary[To, From any](f func(dst []To, a []From)) Loop {
	return func(dst, a, _, _ unsafe.Pointer, n int) { f(slice[To](dst, n), slice[From](a, n)) }
}

func convert[To, From number](dst []To, a []From) {
	for i := range dst {
		dst[i] = To(a[i])
	}
}

func binary[To, From any](f func(dst []To, a, b []From)) Loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) { f(slice[To](dst, n), slice[From](a, n), slice[From](b, n)) }
}

func add[T number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subtract[T number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func multiply[T number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func highProduct32(dst, a, b []uint32) {
	for i := range dst {
		dst[i], _ = bits.Mul32(a[i], b[i])
	}
}

func highProduct64(dst, a, b []uint64) {
	for i := range dst {
		dst[i], _ = bits.Mul64(a[i], b[i])
	}
}

func divide[T number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func quotient[T number](dst, a, b []T) {
	for i := range dst {
		var q T
		if b[i] != 0 {
			q = a[i] / b[i]
		}
		dst[i] = q
	}
}

func remainder[T number](dst, a, b []T) {
	for i := range dst {
		var r T
		if b[i] != 0 {
			r = a[i] - a[i]/b[i]*b[i]
		}
		dst[i] = r
	}
}

func and[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] & b[i]
	}
}

func or[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

func xor[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] ^ b[i]
	}
}

func shiftLeft[T, U integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] << U(b[i])
	}
}

func shiftRight[T, U integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] >> U(b[i])
	}
}

func equal[T number](dst []int32, a, b []T) {
	for i := range dst {
		dst[i] = mask(a[i] == b[i])
	}
}

func notEqual[T number](dst []int32, a, b []T) {
	for i := range dst {
		dst[i] = mask(a[i] != b[i])
	}
}

func smaller[T number](dst, a, b []T) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

func larger[T number](dst, a, b []T) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func mask(b bool) int32 {
	if b {
		return -1
	}
	return 0
}

func less[T number](dst []int32, a, b []T) {
	for i := range dst {
		dst[i] = mask(a[i] < b[i])
	}
}

func lessEqual[T number](dst []int32, a, b []T) {
	for i := range dst {
		dst[i] = mask(a[i] <= b[i])
	}
}

func choose[T number](dst, a, b, c unsafe.Pointer, n int) {
	out, yes, no := slice[T](dst, n), slice[T](b, n), slice[T](c, n)
	for i, m := range slice[int32](a, n) {
		if m != 0 {
			out[i] = yes[i]
		} else {
			out[i] = no[i]
		}
	}
}

func root[T number](dst, a, _, _ unsafe.Pointer, n int) {
	out := slice[T](dst, n)
	for i, x := range slice[T](a, n) {
		out[i] = T(math.Sqrt(float64(x)))
	}
}

func broadcast[T any](dst, a, _, _ unsafe.Pointer, n int) {
	out, v := slice[T](dst, n), *(*T)(a)
	for i := range out {
		out[i] = v
	}
}

func portableReduction(f typedOp) Loop {
	switch f.from {
	case ir.Float32:
		return reduce[float32](f.op)
	case ir.Float64:
		return reduce[float64](f.op)
	case ir.Int32:
		return reduce[int32](f.op)
	case ir.Int64:
		return reduce[int64](f.op)
	case ir.Uint64:
		return reduce[uint64](f.op)
	}
	return reduce[uint32](f.op)
}

func reduce[T number](op ir.Op) Loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		totals, x := *(*[Lanes]T)(b), slice[T](a, n)
		for ; len(x) > 0; x = x[Lanes:] {
			combine(op, totals[:], x)
		}
		for half := Lanes / 2; half > 0; half /= 2 {
			combine(op, totals[:half], totals[half:])
		}
		*(*T)(dst) = totals[0]
	}
}

func combine[T number](op ir.Op, totals, x []T) {
	switch op {
	case ir.Add:
		add(totals, totals, x)
	case ir.Mul:
		multiply(totals, totals, x)
	case ir.Min:
		smaller(totals, totals, x)
	default:
		larger(totals, totals, x)
	}
}
