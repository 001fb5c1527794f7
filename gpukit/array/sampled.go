package array

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
)

// The functions in this file treat an array as samples of a function.

// Diff returns each element along an axis minus the one before it. Bools give whether the two differ.
func (a *Array) Diff(axis int) *Array {
	return a.along("diff", axis, func(a *Array, axis int) (*Array, error) {
		later, earlier := a.Slice(axis, 1, a.shape[axis]), a.Slice(axis, 0, -1)
		if a.kind.isBool() {
			return later.NotEqual(earlier), nil
		}
		return later.Sub(earlier), nil
	})
}

// steps returns the distances between the samples along an axis, shaped to broadcast against
// a.Diff(axis). spacing is one distance, or a vector with the coordinate of each sample.
func (a *Array) steps(spacing *Array, axis int) (*Array, error) {
	n, shape := a.shape[axis], slices.Repeat([]int{1}, len(a.shape))
	shape[axis] = max(0, n-1)
	switch {
	case len(spacing.shape) == 0:
		return spacing.BroadcastTo(shape...), nil
	case slices.Equal(spacing.shape, []int{n}):
		return spacing.Diff(0).Reshape(shape...), nil
	case len(spacing.shape) == len(a.shape) && spacing.shape[axis] == n:
		return spacing.Diff(axis), nil
	}
	return nil, fmt.Errorf("want one distance, or %d coordinates", n)
}

// Gradient estimates the derivative along an axis, by central differences inside and one-sided ones at
// the ends. spacing is the distance between samples, or a vector of their coordinates.
func (a *Array) Gradient(spacing any, axis int) *Array {
	return a.floats().derive("gradient", func(args []*Array) (*Array, error) {
		return args[0].along("gradient", axis, func(a *Array, axis int) (*Array, error) {
			n := a.shape[axis]
			if n < 2 {
				return nil, errors.New("want at least two samples")
			}
			steps, err := a.steps(args[1].floats(), axis)
			if err != nil {
				return nil, err
			}
			even := len(args[1].shape) == 0
			central := func(previous, here, next, before, after *Array) *Array {
				if even {
					return next.Sub(previous).Div(args[1].Mul(2).Ravel())
				}
				// Each slope counts in proportion to the other's step.
				return here.Sub(previous).Div(before).Mul(after).Add(next.Sub(here).Div(after).Mul(before)).Div(before.Add(after))
			}
			// The ends of short rows lie scattered through all the memory, so one expression computes the whole rows.
			if a.hasShortRows(axis) {
				inner := a.lines(axis).Inner
				padded := a.Ravel().Pad(0, inner, inner, 0)
				shifted := func(by int) *Array { return padded.Slice(0, by*inner, by*inner+a.Len()).Reshape(a.shape...) }
				previous, here, next := shifted(0), shifted(1), shifted(2)
				before, after := steps.Slice(axis, 0, 1), steps.Slice(axis, 0, 1)
				if !even {
					before, after = steps.Pad(axis, 1, 0, 1), steps.Pad(axis, 0, 1, 1)
				}
				position := a.scope.positions(n, len(a.shape)-1-axis)
				later := position.Equal(n-1).Where(here.Sub(previous).Div(before), central(previous, here, next, before, after))
				return position.Equal(0).Where(next.Sub(here).Div(after), later).as(a.kind.dtype), nil
			}
			slopes := a.Diff(axis).Div(steps)
			inside := central(a.Slice(axis, 0, n-2), a.Slice(axis, 1, n-1), a.Slice(axis, 2, n), steps.Slice(axis, 0, -1), steps.Slice(axis, 1, n))
			return Concatenate(axis, slopes.Slice(axis, 0, 1), inside, slopes.Slice(axis, -1, n)).as(a.kind.dtype), nil
		}), nil
	}, spacing)
}

// Trapezoid integrates along an axis by the trapezoidal rule. spacing is as in Gradient.
func (a *Array) Trapezoid(spacing any, axis int) *Array {
	return a.floats().derive("trapezoid", func(args []*Array) (*Array, error) {
		return args[0].along("trapezoid", axis, func(a *Array, axis int) (*Array, error) {
			steps, err := a.steps(args[1], axis)
			if err != nil {
				return nil, err
			}
			return a.Slice(axis, 1, a.shape[axis]).Add(a.Slice(axis, 0, -1)).Mul(steps).Div(2).Sum(axis), nil
		}), nil
	}, spacing)
}

// Interp evaluates, at each element of a, the polyline through the points (xs[i], ys[i]). xs ascends.
// Beyond its ends, the result is the first or the last of ys.
func (a *Array) Interp(xs, ys any) *Array {
	return a.derive("interp", func(args []*Array) (*Array, error) {
		x, xs, ys := args[0].as(gpukit.Float64), args[1].as(gpukit.Float64), args[2].as(gpukit.Float64)
		n := args[1].Len()
		if !slices.Equal(args[1].shape, []int{n}) || !slices.Equal(args[2].shape, []int{n}) || n == 0 {
			return nil, errors.New("want the points as two vectors of one length")
		}
		next := xs.SearchSorted(x, Right)
		low, high := next.Sub(1).Maximum(0).Eval(), next.Minimum(n-1).Eval()
		x0, y0 := xs.Take(low, 0), ys.Take(low, 0)
		line := ys.Take(high, 0).Sub(y0).Div(xs.Take(high, 0).Sub(x0)).Mul(x.Sub(x0)).Add(y0)
		return x.IsNaN().Where(x, low.Equal(high).Or(x.Equal(x0)).Where(y0, line)), nil
	}, xs, ys)
}

// An Overlap says at which shifts Convolve evaluates.
type Overlap int

// The overlaps.
const (
	Full  Overlap = iota // wherever the vectors overlap at all
	Same                 // the middle of those, as many as the longer vector has elements
	Valid                // wherever the shorter vector lies within the longer
)

// Convolve returns the convolution of two vectors.
func (a *Array) Convolve(x any, overlap Overlap) *Array {
	return a.derive("convolve", func(args []*Array) (*Array, error) {
		long, short := args[0].AtLeast(1), args[1].AtLeast(1)
		if long.Len() < short.Len() {
			long, short = short, long
		}
		n := short.Len()
		if len(long.shape) != 1 || len(short.shape) != 1 || n == 0 {
			return nil, errors.New("want two vectors that are not empty")
		}
		switch overlap {
		case Full:
			long = long.Pad(0, n-1, n-1, 0)
		case Same:
			long = long.Pad(0, n/2, (n-1)/2, 0)
		}
		return long.Eval().Windows(n, 0).MatMul(short.Flip().Eval()), nil
	}, x)
}

// Correlate returns the cross-correlation of two vectors, which is their convolution with x reversed.
func (a *Array) Correlate(x any, overlap Overlap) *Array {
	return a.derive("correlate", func(args []*Array) (*Array, error) {
		if args[0].Len() < args[1].Len() { // NumPy centres the overlap Same as if the vectors were exchanged
			return args[1].Convolve(args[0].Flip(), overlap).Flip(), nil
		}
		return args[0].Convolve(args[1].Flip(), overlap), nil
	}, x)
}

// Polyval evaluates a polynomial at each element of a. Its coefficients start with the highest power's.
func (a *Array) Polyval(coefficients any) *Array {
	return a.derive("polyval", func(args []*Array) (*Array, error) {
		parts, err := args[1].Unstack(0)
		y := a.scope.Zeros(args[0].kind.dtype, args[0].shape...)
		for _, c := range parts {
			y = y.Mul(args[0]).Add(c)
		}
		return y, err
	}, coefficients)
}
