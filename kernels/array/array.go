// Package array holds the operations behind array expressions: a fused elementwise program
// with an optional reduction, cumulative sums, take, segment sums and sorting.
package array

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// The limits on one expression. A GPU splits an expression that is over its own, lower limits.
const (
	// MaxTensors is the most operands that are not plain numbers.
	MaxTensors = 12
	// MaxWords is the most 32-bit words of launch arguments that the operands may take
	// together. See [Operand.Words].
	MaxWords = 96
)

// crossover is the work from which auto prefers a GPU. It is high because
// uploading the operands usually takes longer than a few passes over them on
// the CPU.
const crossover = 1 << 28

// A View says where an array's elements lie in a tensor: element (i, j, …) is the tensor's
// element Offset + i·Strides[0] + j·Strides[1] + …. A stride may be negative.
type View struct {
	Offset  int
	Strides []int
}

// Dense returns the view of a whole row-major tensor.
func Dense(shape []int) View {
	strides, step := make([]int, len(shape)), 1
	for d, n := range slices.Backward(shape) {
		strides[d] = step
		step *= n
	}
	return View{Strides: strides}
}

// extent returns the offset of the view's lowest element in the tensor, and the offset after its
// highest. The shape must have elements.
func (v View) extent(shape []int) (low, high int) {
	low, high = v.Offset, v.Offset+1
	for d, size := range shape {
		low, high = low+min(0, (size-1)*v.Strides[d]), high+max(0, (size-1)*v.Strides[d])
	}
	return low, high
}

// end returns the least number of elements in a tensor that holds the view.
func (v View) end(shape []int) int {
	_, high := v.extent(shape)
	return high
}

func abs(n int) int { return max(n, -n) }

// Count returns the number of elements in a shape.
func Count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// Source says where an operand's values come from.
type Source uint8

// The sources.
const (
	FromTensor   Source = iota // the input tensor numbered Tensor
	FromNumber                 // the value Bits, for every element
	FromPosition               // the element's offset in the view, as an Int32
)

// An Operand supplies one scalar of an expression's program.
type Operand struct {
	Source Source
	Type   ir.Type
	Tensor int
	Bits   uint64
	View
}

// Words returns the number of words that the operand counts towards MaxWords. A plain number takes
// its own size, and any other operand takes five words for its offset and strides.
func (o *Operand) Words() int {
	if o.Source == FromNumber {
		return max(1, o.Type.Size()/4)
	}
	return 5
}

// A Reduction combines many values into one.
type Reduction uint8

// The reductions. A NaN counts as both the least and the greatest value. Among equal values,
// the first wins.
const (
	NoReduction Reduction = iota
	Sum
	Mean // of floats
	Min
	Max
	ArgMin // the index among the reduced elements, as an Int64
	ArgMax
	Product
)

var reductionNames = [...]string{Sum: "sum", Mean: "mean", Min: "min", Max: "max", ArgMin: "argmin", ArgMax: "argmax", Product: "prod"}

// String returns NumPy's name for the reduction, or "" for NoReduction.
func (f Reduction) String() string { return reductionNames[f] }

func (f Reduction) findsIndex() bool { return f == ArgMin || f == ArgMax }

// op returns the operation that combines two values.
func (f Reduction) op() ir.Op {
	switch f {
	case Min, ArgMin:
		return ir.Min
	case Max, ArgMax:
		return ir.Max
	case Product:
		return ir.Mul
	}
	return ir.Add
}

// identity returns the value that leaves a reduction's result unchanged.
func (f Reduction) identity(t ir.Type) uint64 {
	switch f.op() {
	case ir.Min:
		return t.Bits(math.Inf(1))
	case ir.Max:
		return t.Bits(math.Inf(-1))
	case ir.Mul:
		return t.Bits(1)
	}
	return 0
}

// An Expression applies a program to each element of its operands. It then reduces the last
// ReducedDims dimensions, and writes the result to the one output tensor.
type Expression struct {
	// Code is a pure function of the operands. It has one result, which is not a Bool.
	Code        ir.Code
	Shape       []int
	Operands    []Operand
	Reduction   Reduction
	ReducedDims int
	// Out has a stride for each dimension of Shape. A reduced dimension has the stride 0.
	Out     View
	OutType ir.Type
}

// Evaluate computes an expression in one pass over its operands. Sums are added in
// an order that depends on the device and the shape, but not on the thread count. On the CPU, and
// without a reduction, an operand may be the very view that is written.
var Evaluate = kernels.Define(kernels.Op[Expression]{
	Name:      "array.evaluate",
	Revision:  2,
	Reference: evaluateReference,
	CPU:       evaluateCPU,
	WebGPU:    planEvaluate,
	CUDA:      planEvaluate,
	Work: func(e Expression) float64 {
		p, err := e.Code.Program()
		if err != nil {
			return 0
		}
		return float64(Count(e.Shape)) * float64(cost(p)) / 8
	},
	Crossover: crossover,
	StartUp:   1 << 31,
})

// cost estimates how many simple operations p takes for one element.
func cost(p *ir.Program) int {
	const function = 24
	n := 4
	for _, in := range p.Body {
		n++
		if in.Op.IsMathFunction(p.Registers[in.Dst]) {
			n += function
		}
	}
	return n
}

func (e *Expression) keptShape() []int    { return e.Shape[:len(e.Shape)-e.ReducedDims] }
func (e *Expression) reducedShape() []int { return e.Shape[len(e.Shape)-e.ReducedDims:] }

// program decodes the expression's program, and checks that every view stays within its
// tensor. in and out give the tensors' sizes in bytes. The CPU's loops rely on this check
// and have none of their own.
func (e *Expression) program(in func(tensor int) int, out int) (*ir.Program, error) {
	p, err := e.Code.Program()
	if err != nil {
		return nil, err
	}
	impure := slices.ContainsFunc(p.Body, func(in ir.Instr) bool { return in.Op > ir.Scalar })
	if impure || len(p.Results) != 1 || len(p.Scalars) != len(e.Operands) {
		return nil, errors.New("the program is not a pure function of the operands")
	}
	fits := func(v View, shape []int, t ir.Type, size int) bool {
		low, high := v.extent(shape)
		return Count(shape) == 0 || low >= 0 && high*t.Size() <= size
	}
	views := 0
	for i, o := range e.Operands {
		if o.Source != FromNumber {
			views++
		}
		if o.Type.RegisterType() != p.Scalars[i] || o.Source == FromTensor && !fits(o.View, e.Shape, o.Type, in(o.Tensor)) {
			return nil, fmt.Errorf("operand %d does not fit its tensor", i)
		}
	}
	if views > MaxTensors {
		return nil, fmt.Errorf("%d operands are over the limit of %d", views, MaxTensors)
	}
	result := p.Registers[p.Results[0]]
	if e.Reduction.findsIndex() {
		result = ir.Int64
	}
	if e.OutType.RegisterType() != result || !fits(e.Out, e.keptShape(), e.OutType, out) {
		return nil, errors.New("the result does not fit the output")
	}
	return p, nil
}

func (e *Expression) programOn(h *kernels.Host) (*ir.Program, error) {
	return e.program(func(i int) int { return len(h.In[i]) }, len(h.Out[0]))
}

// simplified returns an equivalent expression with as few dimensions as possible. It drops
// dimensions of size 1, and merges two neighbouring dimensions if every view is contiguous
// across them.
func (e Expression) simplified() Expression {
	e.Operands = slices.Clone(e.Operands)
	views := []*View{&e.Out}
	for i := range e.Operands {
		if e.Operands[i].Source != FromNumber {
			views = append(views, &e.Operands[i].View)
		}
	}
	kept, previous := len(e.keptShape()), -1
	var shape, from []int // from[d] is the innermost original dimension that was merged into shape[d]
	e.ReducedDims = 0
	for d, size := range e.Shape {
		if size == 1 {
			continue
		}
		apart := previous < 0 || (previous < kept) != (d < kept) ||
			slices.ContainsFunc(views, func(v *View) bool { return v.Strides[previous] != size*v.Strides[d] })
		if apart {
			shape, from = append(shape, 1), append(from, 0)
			if d >= kept {
				e.ReducedDims++
			}
		}
		shape[len(shape)-1] *= size
		from[len(from)-1], previous = d, d
	}
	for _, v := range views {
		strides := make([]int, len(from))
		for i, d := range from {
			strides[i] = v.Strides[d]
		}
		v.Strides = strides
	}
	e.Shape = shape
	return e
}

// offsetOf returns the offset, under the given strides, of the element that comes ith in the
// shape's row-major order.
func offsetOf(i int, shape, strides []int) (offset int) {
	if len(shape) == 0 {
		return 0
	}
	for d := len(shape) - 1; d > 0; d-- {
		offset += i % shape[d] * strides[d]
		i /= shape[d]
	}
	return offset + i*strides[0]
}
