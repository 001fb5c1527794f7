package array

import (
	"cmp"
	"math"

	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// An accumulator reduces values one at a time. It sums floats in float64 with compensated
// summation: error collects the rounding error of each addition.
type accumulator struct {
	reduction    Reduction
	kind         ir.Type
	value, error float64 // the sum of floats
	bits         uint64  // the sum of integers, the product, or the least or the greatest value
	index        int     // where the least or the greatest value was found
}

func newAccumulator(reduction Reduction, t ir.Type) accumulator {
	return accumulator{reduction: reduction, kind: t, bits: reduction.identity(t), index: math.MaxInt}
}

// order returns a positive number if bits beats the least or the greatest value so far, zero
// if the two tie, and otherwise a negative number. A NaN beats every number.
func (t *accumulator) order(bits uint64) int {
	a, b := bits, t.bits
	if t.reduction.op() == ir.Max {
		if t.kind.IsFloat() { // cmp.Compare puts NaN first, so compare the negated values
			return cmp.Compare(-t.kind.Value(b), -t.kind.Value(a))
		}
		a, b = b, a
	}
	switch {
	case t.kind.IsFloat():
		return cmp.Compare(t.kind.Value(b), t.kind.Value(a))
	case t.kind.IsSigned():
		return cmp.Compare(t.kind.Int(b), t.kind.Int(a))
	}
	return cmp.Compare(b, a)
}

// add accumulates a value, whose position among the reduced elements is index. A tie goes to
// the lower index.
func (t *accumulator) add(bits uint64, index int) {
	switch {
	case t.reduction == Product:
		t.bits = ir.Eval(ir.Mul, t.kind, t.kind, t.bits, bits, 0)
	case t.reduction.op() != ir.Add:
		if order := t.order(bits); order > 0 || order == 0 && index < t.index {
			t.bits, t.index = bits, index
		}
	case t.kind.IsFloat():
		v := t.kind.Value(bits)
		sum := t.value + v
		taken := sum - t.value
		t.error += (t.value - (sum - taken)) + (v - taken)
		t.value = sum
	default:
		t.bits = t.kind.IntBits(int64(t.bits + bits))
	}
}

// partial returns the result so far, as bits that another accumulator's add accepts.
func (t *accumulator) partial() uint64 {
	if t.reduction.op() == ir.Add && t.kind.IsFloat() {
		return t.kind.Bits(t.corrected())
	}
	return t.bits
}

func (t *accumulator) corrected() float64 {
	if math.IsNaN(t.error) || t.error == 0 { // NaN means that the sum is not finite
		return t.value
	}
	return t.value + t.error
}

// result returns the final result, given that n values were added.
func (t *accumulator) result(n int) uint64 {
	switch {
	case t.reduction.findsIndex():
		return uint64(t.index)
	case t.reduction == Mean:
		return t.kind.Bits(t.corrected() / float64(n))
	}
	return t.partial()
}

// elementsPerCheck is the number of elements between checks for cancellation.
const elementsPerCheck = 1 << 16

func evaluateReference(h *kernels.Host, e Expression) error {
	p, err := e.programOn(h)
	if err != nil {
		return err
	}
	m := interpreter.New(h.Ctx, p)
	m.Scalars = make([]uint64, len(e.Operands))
	value := func(i int) uint64 {
		if i%elementsPerCheck == 0 && h.Ctx.Err() != nil {
			panic(kernels.Abort{Err: h.Ctx.Err()})
		}
		for k := range e.Operands {
			switch o := &e.Operands[k]; o.Source {
			case FromNumber:
				m.Scalars[k] = o.Bits
			case FromPosition:
				m.Scalars[k] = uint64(o.Offset + offsetOf(i, e.Shape, o.Strides))
			case FromTensor:
				m.Scalars[k] = o.Type.Load(h.In[o.Tensor], o.Offset+offsetOf(i, e.Shape, o.Strides))
			}
		}
		_ = m.Run(0) // ALU operations cannot fail
		return m.Result(0)
	}
	n := Count(e.reducedShape())
	for i := range Count(e.keptShape()) {
		at := e.Out.Offset + offsetOf(i, e.keptShape(), e.Out.Strides)
		if e.Reduction == NoReduction {
			e.OutType.Store(h.Out[0], at, value(i))
			continue
		}
		t := newAccumulator(e.Reduction, p.Registers[p.Results[0]])
		for j := range n {
			t.add(value(i*n+j), j)
		}
		e.OutType.Store(h.Out[0], at, t.result(n))
	}
	return nil
}
