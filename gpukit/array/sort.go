package array

import (
	"errors"
	"fmt"
	"math"

	"github.com/gpukit-go/gpukit/gpukit"
	ops "github.com/gpukit-go/gpukit/kernels/array"
)

// Sort returns the elements in ascending order along an axis, with NaNs last.
func (a *Array) Sort(axis int) *Array { return a.sort("sort", axis, false) }

// ArgSort returns the Int64 indices that sort a along an axis. Equal elements keep their order.
func (a *Array) ArgSort(axis int) *Array { return a.sort("argsort", axis, true) }

func (a *Array) sort(name string, axis int, indices bool) *Array {
	return a.along(name, axis, func(a *Array, axis int) (*Array, error) {
		length, out := a.shape[axis], a.kind
		if length > ops.MaxSortLength {
			return nil, fmt.Errorf("axis %d is longer than the limit of %d", axis, ops.MaxSortLength)
		}
		if indices {
			out = int64Kind
		}
		rows := a.moveAxis(axis, -1).Eval()
		if rows.err != nil {
			return rows, nil
		}
		call := ops.Sort.With(ops.SortParams{Type: a.kind.element(), Rows: a.Len() / max(length, 1), Length: length, Indices: indices})
		return a.scope.run(call, out, rows.Shape(), rows).moveAxis(-1, axis), nil
	})
}

// A Side says where SearchSorted places a value among the elements that equal it.
type Side int

// The sides.
const (
	Left  Side = iota // before them
	Right             // after them
)

// SearchSorted returns, for each of values, the Int64 index at which inserting it would keep the vector
// a sorted.
func (a *Array) SearchSorted(values any, side Side) *Array {
	return a.derive("searchsorted", func(args []*Array) (*Array, error) {
		a, x := args[0], args[1]
		if len(a.shape) != 1 {
			return nil, errors.New("want a sorted vector")
		}
		k := promote(a, x)
		if k == float64Kind && !a.kind.isFloat() && !x.kind.isFloat() { // no type holds both a signed integer and a Uint64
			found := a.SearchSorted(x.AsType(a.kind.dtype), side)
			if x.kind.isSigned() {
				return x.Less(0).Where(0, found), nil
			}
			return x.Greater(x.AsType(a.kind.dtype).Maximum(0)).Where(a.Len(), found), nil
		}
		call := ops.Search.With(ops.SearchParams{Type: k.element(), Length: a.Len(), Count: x.Len(), Right: side == Right})
		a, x = a.as(k.dtype).Eval(), x.as(k.dtype).Eval()
		if failed := firstFailed(a, x); failed != nil {
			return failed, nil
		}
		return a.scope.run(call, int64Kind, x.Shape(), a, x), nil
	}, values)
}

// FlatNonzero returns the Int64 positions of the elements that are not zero, in row-major order. Their
// number is read back.
func (a *Array) FlatNonzero() *Array {
	return a.with("nonzero", func(a *Array) (*Array, error) {
		if a.Len() > math.MaxInt32 {
			return nil, fmt.Errorf("%d elements are over the limit of %d", a.Len(), math.MaxInt32)
		}
		mask := a.as(gpukit.Bool).Eval()
		counted, err := mask.Sum().Int64s()
		if err != nil {
			return nil, err
		}
		n := int(counted[0])
		return a.scope.run(ops.Nonzero.With(ops.NonzeroParams{Length: a.Len(), Count: n}), int64Kind, []int{n}, mask), nil
	})
}

// Nonzero returns a vector for each axis, with the indices of the elements that are not zero.
func (a *Array) Nonzero() []*Array { return a.FlatNonzero().Unravel(a.AtLeast(1).shape...) }

// Unravel converts positions in row-major order to an index along each axis of shape. The positions
// are not checked.
func (a *Array) Unravel(shape ...int) []*Array {
	indices := make([]*Array, max(1, len(shape)))
	for d := len(shape) - 1; d > 0; d-- {
		indices[d], a = a.Mod(shape[d]), a.FloorDiv(shape[d])
	}
	indices[0] = a
	return indices
}

// Uniques describes the distinct elements of an array. All NaNs count as one value.
type Uniques struct {
	Values  *Array // in ascending order
	Indices *Array // the position at which each value first occurs, in row-major order
	Counts  *Array // how often each value occurs
}

// Unique finds the distinct elements. Their number is read back. u.Values.SearchSorted(a, Left) gives
// each element's index among them.
func (a *Array) Unique() Uniques {
	flat := a.Ravel()
	order := flat.ArgSort(0)
	sorted := flat.Take(order, 0)
	previous := sorted.Slice(0, 0, -1)
	starts := sorted.Slice(0, 1, a.Len()).NotEqual(previous).And(previous.IsNaN().Not()).Pad(0, min(1, a.Len()), 0, 1).FlatNonzero()
	return Uniques{Values: sorted.Take(starts, 0), Indices: order.Take(starts, 0), Counts: starts.Pad(0, 0, 1, a.Len()).Diff(0)}
}

// IsIn is true for each element of a that is among values.
func (a *Array) IsIn(values any) *Array {
	return a.derive("isin", func(args []*Array) (*Array, error) {
		a, sorted := args[0], args[1].Ravel().Sort(0)
		if args[1].Len() == 0 {
			return a.scope.Zeros(gpukit.Bool, a.shape...), nil
		}
		return sorted.Take(sorted.SearchSorted(a, Left).Minimum(args[1].Len()-1), 0).Equal(a), nil
	}, values)
}
