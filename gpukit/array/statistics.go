package array

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	ops "github.com/gpukit-go/gpukit/kernels/array"
)

// asRows applies a reduction along the given axes, as Sum takes them. f receives a matrix with a row
// for each result. The last axis of its result must run over those rows.
func (a *Array) asRows(name string, given []int, f func(rows *Array, length int) (*Array, error)) *Array {
	return a.with(name, func(a *Array) (*Array, error) {
		order, kept, shape, err := a.reducedAxes(given)
		if err != nil {
			return nil, err
		}
		length := ops.Count(picked(a.shape, order[kept:]))
		result, err := f(a.permuted(order).Reshape(ops.Count(shape), length), length)
		if err != nil || result.err != nil {
			return result, err
		}
		return result.Reshape(slices.Concat(result.shape[:len(result.shape)-1], shape)...), nil
	})
}

// Reduce combines the elements along the axes with f, which must be associative and commutative. It
// combines them in pairs, in log₂ n passes.
func (a *Array) Reduce(f func(*Array, any) *Array, axes ...int) *Array {
	return a.asRows("reduce", axes, func(rows *Array, n int) (*Array, error) {
		if n == 0 {
			return nil, errors.New("there are no elements to combine")
		}
		const shortRow = 64
		axis, startsShort := 1, n < shortRow
		var odd []*Array // the elements that were left without a partner
		for ; n > 1; n /= 2 {
			// Halves of short rows would lie scattered in memory, so those rows become columns.
			if axis == 1 && rows.err == nil && (startsShort || rows.hasShortRows(1)) {
				rows, odd, axis = rows.T().Eval(), mapped(odd, (*Array).T), 0
			}
			if n%2 == 1 {
				odd = append(odd, rows.Slice(axis, n-1, n))
			}
			rows = f(rows.Slice(axis, 0, n/2), rows.Slice(axis, n/2, n/2*2)).Eval()
		}
		for _, last := range odd {
			rows = f(rows, last)
		}
		return rows.Copy().Ravel(), nil
	})
}

// Accumulate returns the running results of f along an axis. f must be associative. It takes log₂ n
// passes, by Sklansky's method: each joins neighbouring runs in pairs, by combining the last result of the first
// run with every result of the second.
func (a *Array) Accumulate(f func(*Array, any) *Array, axis int) *Array {
	return a.along("accumulate", axis, func(a *Array, axis int) (*Array, error) {
		l := a.lines(axis)
		if l.Length < 2 || a.Len() == 0 {
			return a.Copy(), nil
		}
		padded := 1 << bits.Len(uint(l.Length-1))
		results := a.Reshape(l.Outer, l.Length, l.Inner).Pad(1, 0, padded-l.Length, 0)
		for run := 1; run < padded; run *= 2 {
			previous := results
			results = previous.with("accumulate", func(a *Array) (*Array, error) {
				pairs := a.Reshape(-1, 2*run, l.Inner)
				isSecond := a.scope.positions(2*run, 1).GreaterEqual(run)
				return isSecond.Where(f(pairs.Slice(1, run-1, run), pairs), pairs).Eval(), nil
			})
			previous.discard()
		}
		return results.Reshape(l.Outer, padded, l.Inner).Slice(1, 0, l.Length).Copy().Reshape(a.shape...), nil
	})
}

// Any is true if some element along the axes is not zero.
func (a *Array) Any(axes ...int) *Array {
	if a.Err() == nil && a.Len() == 0 {
		return a.Sum(axes...).NotEqual(0)
	}
	truth := a.AsType(gpukit.Bool)
	defer truth.discard()
	return truth.Max(axes...)
}

// All is true if no element along the axes is zero.
func (a *Array) All(axes ...int) *Array {
	zeros := a.Not()
	defer zeros.discard()
	return zeros.Any(axes...).Not()
}

// CountNonzero counts the elements along the axes that are not zero.
func (a *Array) CountNonzero(axes ...int) *Array { return a.AsType(gpukit.Bool).Sum(axes...) }

// withoutNaN returns a with value in place of each NaN.
func (a *Array) withoutNaN(value float64) *Array {
	if a.Err() != nil || !a.kind.isFloat() {
		return a
	}
	return a.IsNaN().Where(value, a)
}

func (a *Array) countNumbers(axes []int) *Array {
	return a.IsNaN().Not().Sum(axes...).AsType(a.floats().kind.dtype)
}

// NaNSum is Sum of the elements that are not NaN.
func (a *Array) NaNSum(axes ...int) *Array { return a.withoutNaN(0).Sum(axes...) }

// NaNMean is Mean of the elements that are not NaN.
func (a *Array) NaNMean(axes ...int) *Array { return a.NaNSum(axes...).Div(a.countNumbers(axes)) }

// NaNVar is Var of the elements that are not NaN.
func (a *Array) NaNVar(ddof float64, axes ...int) *Array {
	distance := a.Sub(a.NaNMean(append([]int{KeepDims}, axes...)...))
	freedom := a.countNumbers(axes).Sub(ddof)
	return freedom.Greater(0).Where(a.IsNaN().Where(0, distance.Square()).Sum(axes...).Div(freedom), math.NaN())
}

// NaNMin is Min of the elements that are not NaN, or NaN if there are none.
func (a *Array) NaNMin(axes ...int) *Array {
	return a.orNaN(a.withoutNaN(math.Inf(1)).Min(axes...), axes)
}

// NaNMax is like NaNMin, for Max.
func (a *Array) NaNMax(axes ...int) *Array {
	return a.orNaN(a.withoutNaN(math.Inf(-1)).Max(axes...), axes)
}

// orNaN returns a reduction's result, or NaN where all the reduced elements of a are NaN.
func (a *Array) orNaN(result *Array, axes []int) *Array {
	if result.err != nil || !a.kind.isFloat() {
		return result
	}
	return a.IsNaN().All(axes...).Where(math.NaN(), result)
}

// Quantile returns the quantiles q, which lie from 0 to 1, along the axes. It interpolates linearly
// between elements. The result has a first axis that runs over q. A NaN among the elements gives NaN.
func (a *Array) Quantile(q []float64, axes ...int) *Array { return a.quantile(q, false, axes) }

// NaNQuantile is Quantile of the elements that are not NaN.
func (a *Array) NaNQuantile(q []float64, axes ...int) *Array { return a.quantile(q, true, axes) }

// Median returns the middle element along the axes, or the mean of the middle two.
func (a *Array) Median(axes ...int) *Array { return a.Quantile([]float64{0.5}, axes...).Squeeze(0) }

func (a *Array) quantile(q []float64, skipNaN bool, axes []int) *Array {
	return a.asRows("quantile", axes, func(rows *Array, n int) (*Array, error) {
		if i := slices.IndexFunc(q, func(q float64) bool { return !(q >= 0 && q <= 1) }); i >= 0 {
			return nil, fmt.Errorf("the quantile %v is not from 0 to 1", q[i])
		}
		sorted := rows.floats().Sort(1)
		if n == 0 {
			sorted = sorted.Pad(1, 0, 1, math.NaN())
		}
		if sorted.err != nil {
			return sorted, nil
		}
		count := sorted.IsNaN().Not().Sum(1, KeepDims)
		position := count.Sub(1).Maximum(0).Mul(a.scope.Upload(q))
		floor := position.Floor()
		starts := a.scope.positions(sorted.shape[0], 1).Mul(sorted.shape[1])
		at := func(i *Array) *Array { return sorted.Ravel().Take(starts.Add(i.AsType(gpukit.Int64)), 0) }
		low, high, t := at(floor), at(position.Ceil()), position.Sub(floor).AsType(sorted.kind.dtype)
		result := low.Equal(high).Where(low, low.Mul(t.Neg().Add(1)).Add(high.Mul(t)))
		if !skipNaN {
			result = count.Less(n).Where(math.NaN(), result)
		}
		return result.T(), nil
	})
}

// Cov returns the covariance matrix of the variables in the rows of a. A vector is one variable. It
// divides by the number of observations less ddof.
func (a *Array) Cov(ddof float64) *Array {
	return a.with("cov", func(a *Array) (*Array, error) {
		if len(a.shape) > 2 {
			return nil, errors.New("want a vector or a matrix")
		}
		x := a.floats().AtLeast(2)
		// Centring in the order in which the elements lie spares a transposed copy.
		var centred *Array
		if len(a.shape) == 2 && a.T().isContiguous() {
			centred = x.T().Sub(x.Mean(1)).Eval().T()
		} else {
			centred = x.Sub(x.Mean(1, KeepDims)).Eval()
		}
		return centred.MatMul(centred.T()).Div(max(0, float64(a.AtLeast(2).shape[1])-ddof)), nil
	})
}

// CorrCoef returns the matrix of Pearson's correlations between the rows of a.
func (a *Array) CorrCoef() *Array {
	cov := a.Cov(1).Eval()
	deviations := cov.Diagonal(0, 0, 1).Sqrt()
	return cov.Div(deviations.ExpandDims(1)).Div(deviations).Clip(-1, 1)
}
