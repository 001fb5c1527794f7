// Package programtest holds edge-case operands for the operations of package ir, and the
// error bounds within which a back end must agree with ir.Eval.
package programtest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A TypedOp is an ALU operation with the types of its result and its operands.
type TypedOp struct {
	Op       ir.Op
	To, From ir.Type
}

// Operations lists every ALU operation on operands of type from.
func Operations(from ir.Type) (forms []TypedOp) {
	for op := ir.Move; op.IsALU(); op++ {
		switch {
		case !op.Accepts(from):
		case op == ir.Convert || op == ir.Bitcast:
			for _, to := range ir.RegisterTypes {
				if op.Accepts(to) && to != from && (op == ir.Convert || to.Size() == from.Size()) {
					forms = append(forms, TypedOp{op, to, from})
				}
			}
		case op.IsComparison():
			forms = append(forms, TypedOp{op, ir.Bool, from})
		default:
			forms = append(forms, TypedOp{op, from, from})
		}
	}
	return forms
}

// Pairs returns operand pairs of type t, as bits: every pair from a list of edge cases, followed by
// n random pairs. If subnormal is set, the edge cases include subnormal numbers, and values whose
// exp is subnormal.
func Pairs(t ir.Type, random *rand.Rand, n int, subnormal bool) (pairs [][2]uint64) {
	special := []float64{0, 1, -1, 2, -2, 3, -7, 31, 32, 33, 255, 1 << 31, -1 << 31, 1<<32 - 1, 1<<24 + 1}
	if t.IsFloat() {
		special = append(special, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1),
			0.1, 0.5, -0.5, 1e-10, 88.7, -87, 709.7, -708, 1e30, -1e30, math.Pi, 1<<32, 1<<63, -1<<63, 1<<64)
	}
	if subnormal {
		special = append(special, 1e-40, 1e-310, -103, -744)
	}
	var edges []uint64
	for _, v := range special {
		edges = append(edges, t.Bits(v))
	}
	if t.IsInteger64() {
		// The last two values round to the wrong float32 if they are first rounded to a float64.
		edges = append(edges, 63, 64, 65, 1<<32, 1<<32+1, 1<<53+1, 1<<63-1, 1<<63, 1<<64-1, 1<<60+1<<36+1, 1<<63+1<<39+1)
	}
	for _, a := range edges {
		for _, b := range edges {
			pairs = append(pairs, [2]uint64{a, b})
		}
	}
	draw := func() uint64 {
		if t == ir.Bool || t.IsFloat() {
			return t.Bits(math.Ldexp(random.NormFloat64(), []int{0, 0, 2, 5, random.IntN(50) - 25}[random.IntN(5)]))
		}
		if t.IsInteger64() {
			return uint64(int64(random.Uint64()) >> random.IntN(64))
		}
		return uint64(uint32(int32(random.Uint32()) >> random.IntN(32)))
	}
	for range n {
		pairs = append(pairs, [2]uint64{draw(), draw()})
	}
	return pairs
}

// Ulps is the error allowed in a math function, in units in the last place. docs/arrays.md
// gives the same bound.
const Ulps = 4

// CheckBits is Check for a result that is given as its bits. It compares integers exactly, which
// Check cannot do beyond 2⁵³.
func (f TypedOp) CheckBits(got, a, b, c uint64, gpu bool) error {
	if f.To.IsFloat() {
		return f.Check(f.To.Value(got), a, b, c, gpu)
	}
	if want := ir.Eval(f.Op, f.To, f.From, a, b, c); got != want {
		return fmt.Errorf("%v of %v %#x and %#x to %v is %#x; want %#x", f.Op, f.From, a, b, f.To, got, want)
	}
	return nil
}

// Check returns an error unless got, a back end's result for the operands a, b and c, agrees
// with ir.Eval. If gpu is set, it allows flushed subnormal numbers, less exact division and
// square roots, and a zero of the wrong sign.
func (f TypedOp) Check(got float64, a, b, c uint64, gpu bool) error {
	want := f.To.Value(ir.Eval(f.Op, f.To, f.From, a, b, c))
	x, y := f.From.Value(a), f.From.Value(b)
	ulp, tiny := 0x1p-23, 0x1p-126
	if f.To == ir.Float64 {
		ulp, tiny = 0x1p-52, 0x1p-1022
	}
	bound := 0.0
	switch f.Op {
	case ir.Exp, ir.Log, ir.Log1p, ir.Tanh:
		bound = Ulps * ulp * max(math.Abs(want), tiny)
	case ir.Sin, ir.Cos:
		bound = Ulps * ulp
		if gpu && math.Abs(x) > ir.TrigLimit(f.From) {
			bound = 2
		}
	case ir.Pow:
		if math.IsInf(want, 0) && !math.IsInf(got, 0) && math.Abs(y*math.Log2(math.Abs(x))) < 1025 {
			want = math.Copysign(4/tiny*(1-ulp/2), want) // ir.Eval overflowed, but a back end may round to the largest finite value
			want = min(max(want, -math.MaxFloat64), math.MaxFloat64)
		}
		bound = Ulps * ulp * max(math.Abs(want), tiny) * (1 + max(math.Abs(y*math.Log(math.Abs(x))), math.Abs(y)))
	case ir.Div, ir.Sqrt:
		if gpu && f.To.IsFloat() {
			bound = Ulps * ulp * math.Abs(want)
		}
	}
	same := got == want && (gpu || math.Signbit(got) == math.Signbit(want)) || math.IsNaN(got) && math.IsNaN(want)
	flushed := gpu && f.To.IsFloat() && got == 0 && math.Abs(want) < tiny
	if same || flushed || got != want && !math.IsInf(want, 0) && math.Abs(got-want) <= bound && !math.IsInf(bound, 0) {
		return nil
	}
	return fmt.Errorf("%v of %v %v and %v to %v is %v; want %v", f.Op, f.From, x, y, f.To, got, want)
}
