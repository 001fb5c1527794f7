package array

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

// cachedElements is the size below which an operand stays in a card's first cache, so that the order in which
// it is read does not matter.
const cachedElements = 1 << 12

// A dimensionOrder lists dimensions, starting with the one along which neighbouring threads should lie.
type dimensionOrder []int

// memoryOrder returns the dimensions by ascending stride in the first view. The later views break ties. A
// dimension of size 1, or along which a view repeats, comes last.
func memoryOrder(shape []int, views ...View) dimensionOrder {
	order := collect(len(shape), func(i int) int { return len(shape) - 1 - i })
	distance := func(v View, d int) int {
		if shape[d] == 1 || v.Strides[d] == 0 {
			return math.MaxInt
		}
		return abs(v.Strides[d])
	}
	slices.SortStableFunc(order, func(a, b int) int {
		for _, v := range views {
			if c := cmp.Compare(distance(v, a), distance(v, b)); c != 0 {
				return c
			}
		}
		return 0
	})
	return order
}

// leading returns the dimensions that one warp covers if the threads follow the order.
func (order dimensionOrder) leading(shape []int) dimensionOrder {
	n := 1
	for i, d := range order {
		if n *= shape[d]; n >= warpSize {
			return order[:i+1]
		}
	}
	return order
}

// scatters reports whether threads that follow the order would read o from scattered places, when another order
// would keep them closer together.
func (order dimensionOrder) scatters(o *Operand, shape []int) bool {
	if o.Source != FromTensor || distinctElements(o.View, shape) < cachedElements {
		return false
	}
	for i, d := range order.leading(shape) {
		closer := func(later int) bool {
			return shape[later] > 1 && o.Strides[later] != 0 && abs(o.Strides[later]) < abs(o.Strides[d])
		}
		if shape[d] > 1 && slices.ContainsFunc(order[i+1:], closer) {
			return true
		}
	}
	return false
}

// dense returns the view without gaps whose dimensions lie in the order. A dimension of size 1 has the stride 0.
func (order dimensionOrder) dense(shape []int) View {
	strides, step := make([]int, len(shape)), 1
	for _, d := range order {
		if shape[d] > 1 {
			strides[d], step = step, step*shape[d]
		}
	}
	return View{Strides: strides}
}

// tensorViews returns the views of e's tensor operands for which keep returns true, the largest first.
func (e *Expression) tensorViews(keep func(o *Operand) bool) (views []View) {
	for i := range e.Operands {
		if o := &e.Operands[i]; o.Source == FromTensor && keep(o) {
			views = append(views, o.View)
		}
	}
	slices.SortStableFunc(views, func(a, b View) int { return distinctElements(b, e.Shape) - distinctElements(a, e.Shape) })
	return views
}

// writeOrder returns the order of the output. The reduced dimensions come last.
func (e *Expression) writeOrder() dimensionOrder { return memoryOrder(e.Shape, e.Out) }

// readOrder returns the order in which to read the operands that the write order does not suit. In a reduction
// those are all of them.
func (e *Expression) readOrder() dimensionOrder {
	written := e.writeOrder()
	views := e.tensorViews(func(o *Operand) bool { return e.Reduction != NoReduction || written.scatters(o, e.Shape) })
	return memoryOrder(e.Shape, append(views, e.Out)...)
}

// copyScattered queues a copy, in the read order, of each operand that suits none of the orders in which e's
// kernel will go through the elements. It returns the expression that reads the copies, and its inputs.
func copyScattered(g kernels.GPU, e Expression, in []kernels.Region) (Expression, []kernels.Region) {
	read, written := e.readOrder(), e.writeOrder()
	e.Operands = slices.Clone(e.Operands)
	for i := range e.Operands {
		if o := &e.Operands[i]; read.scatters(o, e.Shape) && (e.Reduction != NoReduction || written.scatters(o, e.Shape)) {
			*o, in = store(g, Expression{Code: copyCode(o.Type), Shape: e.Shape, Operands: []Operand{*o}}, o.Type, read, in)
		}
	}
	return e, in
}

// reordered returns an equivalent expression whose last kept and last reduced dimensions are those along which
// neighbouring threads should lie.
func (e Expression) reordered() Expression {
	kept := len(e.keptShape())
	var leading, reduced []int
	if e.Reduction != NoReduction {
		read := e.readOrder()
		leading = slices.DeleteFunc(slices.Clone(read.leading(e.Shape)), func(d int) bool { return d >= kept })
		reduced = slices.DeleteFunc(read, func(d int) bool { return d < kept })
	}
	others := slices.DeleteFunc(e.writeOrder(), func(d int) bool { return d >= kept || slices.Contains(leading, d) })
	from := slices.Concat(reduced, leading, others)
	slices.Reverse(from)
	e.Shape, e.Out.Strides, e.Operands = picked(e.Shape, from, 1), picked(e.Out.Strides, from, 0), slices.Clone(e.Operands)
	for i := range e.Operands {
		if o := &e.Operands[i]; o.Source != FromNumber {
			o.Strides = picked(o.Strides, from, 0)
		}
	}
	return e
}

// picked returns the values at the given positions, and otherwise for a position of −1.
func picked(values, positions []int, otherwise int) []int {
	return collect(len(positions), func(i int) int {
		if positions[i] < 0 {
			return otherwise
		}
		return values[positions[i]]
	})
}
