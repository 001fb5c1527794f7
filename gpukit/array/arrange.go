package array

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	ops "github.com/gpukit-go/gpukit/kernels/array"
)

// The functions in this file copy elements into a new arrangement.

func mapped(arrays []*Array, f func(*Array) *Array) []*Array {
	results := make([]*Array, len(arrays))
	for i, a := range arrays {
		results[i] = f(a)
	}
	return results
}

// Stack joins arrays of one shape along a new axis.
func Stack(axis int, arrays ...*Array) *Array {
	for _, a := range arrays {
		if a.Err() == nil && arrays[0].Err() == nil && !slices.Equal(a.shape, arrays[0].shape) {
			return a.scope.failf("stack of %v and %v: the shapes differ", arrays[0], a)
		}
	}
	return Concatenate(axis, mapped(arrays, func(a *Array) *Array { return a.ExpandDims(axis) })...)
}

// hasShortRows reports whether a slice along the axis would lie scattered through all the memory of a
// large array on a GPU. A CPU copies such a slice faster than it could pick the elements one by one.
func (a *Array) hasShortRows(axis int) bool {
	const shortRow, large = 256, 1 << 14
	row := ops.Count(a.shape[axis:])
	if !a.pending() {
		stride := a.layout.Strides[axis]
		row = min(row, a.shape[axis]*max(stride, -stride))
	}
	return row <= shortRow && a.Len() >= large && slices.Contains([]string{"cuda", "webgpu"}, a.scope.session.Info().Device)
}

// Roll moves the elements along an axis by shift places. Those that leave one end enter at the other.
func (a *Array) Roll(shift, axis int) *Array {
	return a.along("roll", axis, func(a *Array, axis int) (*Array, error) {
		n := a.shape[axis]
		cut := (n - shift%max(n, 1)) % max(n, 1)
		if a.hasShortRows(axis) { // copying two pieces of each would go through all the memory twice
			return a.Take(a.scope.positions(n, 0).Add(cut-n), axis), nil
		}
		return Concatenate(axis, a.Slice(axis, cut, n), a.Slice(axis, 0, cut)), nil
	})
}

// Tile repeats the whole of a, the given number of times along each of the last axes.
func (a *Array) Tile(times ...int) *Array {
	return a.with("tile", func(a *Array) (*Array, error) {
		var single, spread, shape []int
		for back := max(len(a.shape), len(times)); back > 0; back-- {
			size, n := 1, 1
			if back <= len(a.shape) {
				size = a.shape[len(a.shape)-back]
			}
			if back <= len(times) {
				n = times[len(times)-back]
			}
			single, spread, shape = append(single, 1, size), append(spread, n, size), append(shape, n*size)
		}
		return a.Reshape(single...).BroadcastTo(spread...).Copy().Reshape(shape...), checkShape(spread)
	})
}

// Repeat repeats each element along an axis. times is a number, or a vector with a count for each
// element. A vector's total is read back.
func (a *Array) Repeat(times any, axis int) *Array {
	return a.along("repeat", axis, func(a *Array, axis int) (*Array, error) {
		counts := a.scope.asArray(times).typedOrFailed().Ravel()
		n, err := counts.Int64s()
		switch {
		case err != nil:
			return nil, err
		case len(n) != 1 && len(n) != a.shape[axis]:
			return nil, fmt.Errorf("want one count or %d, not %d", a.shape[axis], len(n))
		case slices.ContainsFunc(n, func(n int64) bool { return n < 0 }):
			return nil, errors.New("a count is negative")
		case len(n) == 1:
			shape := a.Shape()
			shape[axis] *= int(n[0])
			return a.ExpandDims(axis + 1).BroadcastTo(slices.Insert(a.Shape(), axis+1, int(n[0]))...).Copy().Reshape(shape...), nil
		}
		total := 0
		for _, count := range n {
			total += int(count)
		}
		return a.Take(counts.AsType(gpukit.Int64).Cumsum(0).SearchSorted(a.scope.positions(total, 0), Right), axis), nil
	})
}

// Pad adds elements that equal value before and after the others along an axis.
func (a *Array) Pad(axis, before, after int, value any) *Array {
	return a.along("pad", axis, func(a *Array, axis int) (*Array, error) {
		border := func(n int) *Array {
			shape := a.Shape()
			shape[axis] = n
			return a.scope.asArray(value).AsType(a.kind.dtype).BroadcastTo(shape...)
		}
		return Concatenate(axis, border(before), a, border(after)), checkWidths(before, after)
	})
}

func checkWidths(before, after int) error {
	if min(before, after) < 0 {
		return fmt.Errorf("the widths %d and %d may not be negative", before, after)
	}
	return nil
}

// An Extension says how Extend continues an axis beyond its ends.
type Extension int

// The extensions, each shown on the elements 1 2 3.
const (
	Edge      Extension = iota // 1 1 | 1 2 3 | 3 3
	Wrap                       // 2 3 | 1 2 3 | 1 2
	Reflect                    // 3 2 | 1 2 3 | 2 1
	Symmetric                  // 2 1 | 1 2 3 | 3 2
)

// Extend is like Pad, but takes the new elements from a.
func (a *Array) Extend(axis, before, after int, how Extension) *Array {
	return a.along("pad", axis, func(a *Array, axis int) (*Array, error) {
		n := a.shape[axis]
		border := func(from, to int) *Array {
			i := a.scope.Arange(gpukit.Int64, float64(from), float64(to), 1)
			switch how {
			case Edge:
				i = i.Clip(0, n-1)
			case Wrap:
				i = i.Mod(n)
			case Reflect:
				i = i.Add(n - 1).Mod(max(1, 2*n-2)).Sub(n - 1).Abs()
			case Symmetric:
				i = i.Mod(2 * n)
				i = i.Minimum(i.Neg().Add(2*n - 1))
			}
			return a.Take(i, axis)
		}
		return Concatenate(axis, border(-before, 0), a, border(n, n+after)), checkWidths(before, after)
	})
}

// Tril sets the elements above a diagonal of the last two axes to zero. The main diagonal is 0, and
// those above it are positive.
func (a *Array) Tril(diagonal int) *Array { return a.triangle("tril", (*Array).LessEqual, diagonal) }

// Triu is like Tril, for the elements below the diagonal.
func (a *Array) Triu(diagonal int) *Array { return a.triangle("triu", (*Array).GreaterEqual, diagonal) }

func (a *Array) triangle(name string, keeps func(*Array, any) *Array, diagonal int) *Array {
	return a.with(name, func(a *Array) (*Array, error) {
		rank := len(a.shape)
		if rank == 0 {
			return nil, errors.New("want a matrix")
		}
		return keeps(a.scope.diagonals(a.shape[max(0, rank-2)], a.shape[rank-1]), diagonal).Where(a, a.scope.Zeros(a.kind.dtype)), nil
	})
}

// Diag returns a diagonal of a matrix, or the square matrix that has a vector on that diagonal.
func (a *Array) Diag(diagonal int) *Array {
	return a.with("diag", func(a *Array) (*Array, error) {
		if len(a.shape) == 2 {
			return a.Diagonal(diagonal, 0, 1), nil
		} else if len(a.shape) != 1 {
			return nil, errors.New("want a vector or a matrix")
		}
		n := a.Len() + max(diagonal, -diagonal)
		byColumn := a.Pad(0, max(0, diagonal), max(0, -diagonal), 0)
		return a.scope.diagonals(n, n).Equal(diagonal).Where(byColumn, a.scope.Zeros(a.kind.dtype)), nil
	})
}

// TakeAlongAxis picks, for each element of index, the element at that index along an axis and at the
// same position along the others. index has as many axes as a. It undoes ArgSort and ArgMax.
func (a *Array) TakeAlongAxis(index any, axis int) *Array {
	return a.derive("take_along_axis", func(args []*Array) (*Array, error) {
		a, index := args[0], args[1]
		axes, err := a.axes(axis)
		if err != nil {
			return nil, err
		} else if len(index.shape) != len(a.shape) {
			return nil, errors.New("the indices need as many axes as the array")
		}
		// Taking from a list of positions checks each index, and makes a negative one count from the end.
		flat, stride := a.scope.Zeros(gpukit.Int64), 1
		for d, size := range slices.Backward(a.shape) {
			i := a.scope.positions(size, len(a.shape)-1-d)
			if d == axes[0] {
				i = i.Ravel().Take(index, 0)
			}
			flat, stride = flat.Add(i.Mul(stride)), stride*size
		}
		return a.Ravel().Take(flat, 0), nil
	}, index)
}

// Delete leaves out the elements at some indices along an axis. The number left is read back.
func (a *Array) Delete(index any, axis int) *Array {
	return a.along("delete", axis, func(a *Array, axis int) (*Array, error) {
		dropped, n := a.scope.asArray(index).Ravel(), a.shape[axis]
		if dropped.Err() == nil && !dropped.kind.isBool() {
			dropped = a.scope.Ones(gpukit.Int64, dropped.Len()).SegmentSum(a.scope.positions(n, 0).Take(dropped, 0), n)
		} else if dropped.Err() == nil && dropped.Len() != n {
			return nil, fmt.Errorf("the mask has %d elements, not %d", dropped.Len(), n)
		}
		return a.Take(dropped.Not().FlatNonzero(), axis), nil
	})
}

// AddedAt returns a with values added at some indices, as NumPy's add.at adds them in place. An index that
// occurs several times receives all its values. There is an array of indices for each leading axis.
func (a *Array) AddedAt(values any, indices ...*Array) *Array {
	return a.derive("add.at", func(args []*Array) (*Array, error) {
		a := args[0]
		if len(indices) > len(a.shape) {
			return nil, fmt.Errorf("%d indices are too many", len(indices))
		}
		row, rows, rest := a.scope.Zeros(gpukit.Int64), 1, a.shape[len(indices):]
		for d, index := range indices {
			if index.Err() == nil && index.kind.isBool() {
				return nil, errors.New("the indices must be integers, not a mask")
			}
			row, rows = row.Mul(a.shape[d]).Add(a.scope.positions(a.shape[d], 0).Take(index, 0)), rows*a.shape[d]
		}
		added := args[1].BroadcastTo(slices.Concat(row.shape, rest)...).Reshape(slices.Concat([]int{row.Len()}, rest)...)
		return a.Add(added.SegmentSum(row.Ravel(), rows).Reshape(a.shape...).as(a.kind.dtype)), nil
	}, values)
}
