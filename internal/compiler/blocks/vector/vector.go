// Package vector applies the ALU operations of package ir to blocks of elements. Running a
// program one operation at a time, on blocks that fit in the L1 cache, needs no compiler and
// comes close to the speed of memory.
//
// A block holds one register's values for many invocations, side by side. A Bool takes 32
// bits, which are all set or all clear.
package vector

import (
	"math"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// Lanes is the granularity of blocks: every block's length is a multiple of it.
const Lanes = 32

// Padded rounds a number of elements up to a multiple of Lanes, which is what the loops read and write.
func Padded(n int) int { return (n + Lanes - 1) &^ (Lanes - 1) }

// A Loop applies one operation to n elements of the operands a, b and c, and writes the results to
// dst. It ignores the operands that its operation does not take. n is a positive multiple of Lanes.
// dst may be the same block as an operand whose elements have the same size.
//
// The loop of a math function such as Exp uses c differently: c is a block to prefetch, or nil. Such a
// loop is bound by computation, so the memory bus would otherwise be idle.
type Loop func(dst, a, b, c unsafe.Pointer, n int)

// A typedOp is an operation with the types of its result and its operands.
type typedOp struct {
	op       ir.Op
	to, from ir.Type
}

// The assembly loops for this processor, if it has any. The generated files set these maps
// in their init functions.
var (
	assembly           map[typedOp]Loop
	assemblyReductions map[typedOp]Loop
	assemblyFills      map[int]Loop // the Broadcast loops, keyed by element size in bytes
)

// LoopFor returns the fastest loop for an ALU operation. to is the result's type, and from
// is the type that [ir.Program.OperandType] gives.
func LoopFor(op ir.Op, to, from ir.Type) Loop {
	switch {
	case op == ir.Bitcast && from.Size() == 8:
		op, from = ir.Move, ir.Int64
	case op == ir.FMA && assembly != nil: // the assembly for MulAdd is fused
		op = ir.MulAdd
	}
	if from.IsInteger64() && (op == ir.Move || op == ir.Select || op == ir.Convert && to.IsInteger64()) {
		// These operations only copy 64-bit values, so they can use the loops for Float64.
		if op == ir.Convert {
			op = ir.Move
		}
		to, from = ir.Float64, ir.Float64
	}
	f := typedOp{op, to, from}
	fast := assembly[f]
	switch {
	case f == typedOp{ir.Pow, ir.Float32, ir.Float32} && assembly != nil:
		return viaFloat64(LoopFor(op, ir.Float64, ir.Float64))
	case fast == nil:
		return portable(f)
	case op == ir.Sin || op == ir.Cos:
		return withTrigFallback(f, fast)
	}
	return fast
}

// Reduce returns a loop that reduces n elements of a and Lanes elements of b to one value,
// which it stores in dst[0]. op is Add, Mul, Min or Max, and n may be 0. Element i goes to
// running total i mod Lanes, and the totals are then combined in pairs.
func Reduce(op ir.Op, t ir.Type) Loop {
	f := typedOp{op, t, t}
	if fast := assemblyReductions[f]; fast != nil {
		return fast
	}
	return portableReduction(f)
}

// Broadcast returns a loop that sets n elements of dst to the first element of a.
func Broadcast(t ir.Type) Loop {
	if fast := assemblyFills[t.Size()]; fast != nil {
		return fast
	}
	if t.Size() == 8 {
		return broadcast[uint64]
	}
	return broadcast[uint32]
}

// Fill sets the n elements of a block to the value with the given bits.
func Fill(dst unsafe.Pointer, t ir.Type, bits uint64, n int) {
	switch t {
	case ir.Float64, ir.Int64, ir.Uint64:
		*(*uint64)(dst) = bits
	case ir.Bool:
		*(*uint32)(dst) = -uint32(bits)
	default:
		*(*uint32)(dst) = uint32(bits)
	}
	Broadcast(t)(dst, dst, nil, nil, n)
}

// A scratchChunk holds the intermediate values of viaFloat64.
type scratchChunk [256]float64

// viaFloat64 turns a float64 loop of two operands into a float32 loop, which widens the operands,
// calls loop and rounds the results.
func viaFloat64(loop Loop) Loop {
	widen, narrow := LoopFor(ir.Convert, ir.Float64, ir.Float32), LoopFor(ir.Convert, ir.Float32, ir.Float64)
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		pieces := new([2]scratchChunk)
		x, y := unsafe.Pointer(&pieces[0]), unsafe.Pointer(&pieces[1])
		for i := 0; i < n; i += len(scratchChunk{}) {
			count := min(n-i, len(scratchChunk{}))
			widen(x, unsafe.Add(a, 4*i), nil, nil, count)
			widen(y, unsafe.Add(b, 4*i), nil, nil, count)
			loop(x, x, y, nil, count)
			narrow(unsafe.Add(dst, 4*i), x, nil, nil, count)
		}
	}
}

// withTrigFallback wraps the fast loop for Sin or Cos. Elements beyond ir.TrigLimit, where
// that loop loses accuracy, are computed by ir.Eval instead.
func withTrigFallback(f typedOp, fast Loop) Loop {
	t, limit := f.from, ir.TrigLimit(f.from)
	largest, smallest := Reduce(ir.Max, t), Reduce(ir.Min, t)
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		in, out := unsafe.Slice((*byte)(a), n*t.Size()), unsafe.Slice((*byte)(dst), n*t.Size())
		// The reductions below overwrite dst[0]. That element is saved and restored, because dst may
		// be the same block as the input.
		first, within := t.Load(in, 0), true
		for _, fold := range [...]Loop{largest, smallest} {
			fold(dst, a, a, nil, n)
			within = within && math.Abs(t.Value(t.Load(out, 0))) <= limit
			t.Store(out, 0, first)
		}
		if within {
			fast(dst, a, nil, nil, n)
			return
		}
		exact := map[int]uint64{}
		for i := range n {
			if x := t.Load(in, i); math.Abs(t.Value(x)) > limit {
				exact[i] = ir.Eval(f.op, t, t, x, 0, 0)
			}
		}
		fast(dst, a, nil, nil, n)
		for i, bits := range exact {
			t.Store(out, i, bits)
		}
	}
}
