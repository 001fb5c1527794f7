package array

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	ops "github.com/gpukit-go/gpukit/kernels/array"
)

// KeepDims may be given among the axes of a reduction. The reduced axes then stay in the
// result with size 1, so that the result broadcasts against the original array.
const KeepDims = math.MinInt32

// Sum adds along the axes, or along all if none is given. As in NumPy, signed integers and
// bools give Int64, and unsigned integers give Uint64.
func (a *Array) Sum(axes ...int) *Array { return a.reduce("sum", ops.Sum, elementKind.sumKind, axes) }

// Prod multiplies the elements along the axes. The result has the same element type as that of Sum.
func (a *Array) Prod(axes ...int) *Array {
	return a.reduce("prod", ops.Product, elementKind.sumKind, axes)
}

// Mean averages along the axes. Integers give Float64.
func (a *Array) Mean(axes ...int) *Array {
	return a.reduce("mean", ops.Mean, elementKind.quotientKind, axes)
}

// Min returns the least element along the axes, or NaN if any element is NaN.
func (a *Array) Min(axes ...int) *Array { return a.reduce("min", ops.Min, unchanged, axes) }

// Max returns the greatest element along the axes, or NaN if any element is NaN.
func (a *Array) Max(axes ...int) *Array { return a.reduce("max", ops.Max, unchanged, axes) }

// ArgMin returns the index of the first least element, as an Int64. A NaN counts as the
// least. Along several axes, the index counts their elements in row-major order.
func (a *Array) ArgMin(axes ...int) *Array { return a.reduce("argmin", ops.ArgMin, unchanged, axes) }

// ArgMax is like ArgMin, for the greatest element. A NaN counts as the greatest, as in NumPy
// and in [gpukit.Session.Argmax].
func (a *Array) ArgMax(axes ...int) *Array { return a.reduce("argmax", ops.ArgMax, unchanged, axes) }

// Std returns the population standard deviation along the axes: it divides by the number of
// elements.
func (a *Array) Std(axes ...int) *Array { return a.variance("std", 0, axes).Sqrt() }

// Var returns the variance along the axes. It divides by the number of elements less ddof.
func (a *Array) Var(ddof float64, axes ...int) *Array { return a.variance("var", ddof, axes) }

func (a *Array) variance(name string, ddof float64, axes []int) *Array {
	mean := a.reduce(name, ops.Mean, elementKind.quotientKind, append([]int{KeepDims}, axes...))
	if mean.err != nil {
		return mean
	}
	squares := fuse(elementwiseOp{name: name, in: mean.kind, out: mean.kind, apply: func(b *exprBuilder, v []value) value {
		distance := b.do(ir.Sub, v[0], v[1])
		return b.do(ir.Mul, distance, distance)
	}}, []*Array{a, mean})
	defer mean.discard()
	defer squares.discard()
	if ddof == 0 {
		return squares.Mean(axes...)
	}
	return squares.Sum(axes...).Div(max(0, float64(a.Len()/max(1, mean.Len()))-ddof))
}

// reducedAxes interprets the axes of a reduction. It returns all of a's axes with those that are kept
// first, the number of those, and the shape of the result.
func (a *Array) reducedAxes(given []int) (order []int, kept int, shape []int, err error) {
	keep := slices.Contains(given, KeepDims)
	if keep {
		given = slices.DeleteFunc(slices.Clone(given), func(axis int) bool { return axis == KeepDims })
	}
	reduced, err := a.axes(given...)
	order, shape = make([]int, 0, len(a.shape)), make([]int, 0, len(a.shape))
	for d, size := range a.shape {
		if len(given) > 0 && !slices.Contains(reduced, d) {
			order, shape = slices.Insert(order, kept, d), append(shape, size)
			kept++
		} else if order = append(order, d); keep {
			shape = append(shape, 1)
		}
	}
	return order, kept, shape, err
}

// reduce applies a reduction along the given axes. choose receives a's element type, and returns
// the type to compute in.
func (a *Array) reduce(name string, reduction ops.Reduction, choose func(elementKind) elementKind, given []int) *Array {
	a = a.typedOrFailed()
	if a.err != nil {
		return a
	}
	order, kept, shape, err := a.reducedAxes(given)
	if err != nil {
		return a.scope.failf("%s of %v: %w", name, a, err)
	}
	in, n := choose(a.kind), 1
	for _, d := range order[kept:] {
		n *= a.shape[d]
	}
	out := in
	if reduction == ops.ArgMin || reduction == ops.ArgMax {
		out = int64Kind
	}
	switch {
	case n == 0 && reduction != ops.Sum && reduction != ops.Mean && reduction != ops.Product:
		err = errors.New("there are no elements to choose from")
	case n > math.MaxInt32 && (reduction == ops.ArgMin || reduction == ops.ArgMax):
		err = fmt.Errorf("%d elements are over the limit of %d", n, math.MaxInt32)
	}
	if err != nil {
		return a.scope.failf("%s of %v: %w", name, a, err)
	}
	// A result that keeps its axes is about to be combined with a, as in softmax. Storing a costly a
	// saves computing it a second time.
	if slices.Contains(given, KeepDims) && a.pending() && a.lazy.costly() {
		if a = a.computed(); a.err != nil {
			return a
		}
	}
	ordered := a
	if !slices.IsSorted(order) {
		ordered = a.permuted(order)
	}
	a.storage.uses++
	view := ops.View{Strides: appendDenseStrides(make([]int, 0, len(order)), ordered.shape[:kept])[:len(order)]}
	call := ops.Expression{Shape: ordered.shape, Reduction: reduction, ReducedDims: len(order) - kept, Out: view, OutType: out.element()}
	return ordered.evaluate(call, in.element().RegisterType(), out, shape)
}

// lines describes a as the set of one-dimensional lines that run along axis: their length,
// and the element counts of the dimensions before and after axis.
func (a *Array) lines(axis int) ops.Lines {
	return ops.Lines{Type: a.kind.element(), Outer: ops.Count(a.shape[:axis]), Length: a.shape[axis], Inner: ops.Count(a.shape[axis+1:])}
}

// summable converts a to the element type of its sum (see sumKind), and evaluates the result.
func (a *Array) summable() *Array {
	if a.kind.sumKind() != a.kind {
		a = a.AsType(a.kind.sumKind().dtype)
	}
	return a.Eval()
}

// Cumsum returns the cumulative sums along an axis. The result has the same element type as
// that of Sum.
func (a *Array) Cumsum(axis int) *Array { return a.cumulative("cumsum", axis, false) }

// Cumprod returns the cumulative products along an axis, with the same element type as Prod.
func (a *Array) Cumprod(axis int) *Array { return a.cumulative("cumprod", axis, true) }

func (a *Array) cumulative(name string, axis int, multiply bool) *Array {
	a = a.typedOrFailed()
	if a.err != nil {
		return a
	}
	axes, err := a.axes(axis)
	if err != nil {
		return a.scope.failf("%s of %v: %w", name, a, err)
	}
	a = a.summable()
	if a.err != nil {
		return a
	}
	return a.scope.run(ops.Cumsum.With(ops.CumsumParams{Lines: a.lines(axes[0]), Multiply: multiply}), a.kind, a.shape, a)
}
