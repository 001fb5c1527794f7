package repl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
)

// This file has the reductions, and the functions that sort and count.

func init() {
	defineReductions()
	defineSpreads()
	defineRunningResults()
	defineSorting()
	defineCounting()
}

const axesHelp = "\naxis is a number, a tuple of them, or None for all. keepdims leaves those axes with size 1."

// skippingNaN returns a search for an index that takes each NaN as the given value.
func skippingNaN(find func(arr, ...int) arr, value float64) func(arr, ...int) arr {
	return func(a arr, axes ...int) arr {
		if none, err := truthOf(a.IsNaN().All(axes...).Not()); err != nil || !none {
			return array.Failed(cmp.Or(err, errors.New("all the elements along an axis are NaN")))
		}
		return find(a.IsNaN().Where(value, a), axes...)
	}
}

func defineReductions() {
	for _, f := range []struct {
		names, doc    string
		apply         func(arr, ...int) arr
		method, dtype bool
	}{
		{"sum", "Add up the elements along an axis.", arr.Sum, true, true},
		{"prod", "Multiply the elements along an axis.", arr.Prod, true, true},
		{"mean", "Average the elements along an axis.", arr.Mean, true, true},
		{"min|amin", "Find the least element along an axis, or NaN if there is one.", arr.Min, true, false},
		{"max|amax", "Find the greatest element along an axis, or NaN if there is one.", arr.Max, true, false},
		{"argmin", "Find the first index of the least element along an axis. A NaN wins.", arr.ArgMin, true, false},
		{"argmax", "Find the first index of the greatest element along an axis. A NaN wins.", arr.ArgMax, true, false},
		{"all", "Tell whether no element along an axis is zero.", arr.All, true, false},
		{"any", "Tell whether some element along an axis is not zero.", arr.Any, true, false},
		{"count_nonzero", "Count the elements along an axis that are not zero.", arr.CountNonzero, false, false},
		{"ptp", "Give the greatest element along an axis minus the least.", peakToPeak, false, false},
		{"median", "Find the middle element along an axis, or the mean of the middle two.", arr.Median, false, false},
		{"nansum", "Add up the elements that are not NaN.", arr.NaNSum, false, true},
		{"nanmean", "Average the elements that are not NaN.", arr.NaNMean, false, true},
		{"nanmin", "Find the least element that is not NaN.", arr.NaNMin, false, false},
		{"nanmax", "Find the greatest element that is not NaN.", arr.NaNMax, false, false},
		{"nanargmin", "Find the index of the least element that is not NaN.", skippingNaN(arr.ArgMin, math.Inf(1)), false, false},
		{"nanargmax", "Find the index of the greatest element that is not NaN.", skippingNaN(arr.ArgMax, math.Inf(-1)), false, false},
		{"nanmedian", "Find the median of the elements that are not NaN.", func(a arr, axes ...int) arr { return a.NaNQuantile([]float64{0.5}, axes...).Squeeze(0) }, false, false},
	} {
		params, fn := "(a, axis=None, *, keepdims=False)", any(func(_ *call, a ndarray, axes axisList, keep bool) arr { return axes.reduce(a.Array, keep, f.apply) })
		if f.dtype {
			params, fn = "(a, axis=None, dtype=None, *, keepdims=False)", func(_ *call, a ndarray, axes axisList, dtype *gpukit.DType, keep bool) arr {
				return asType(axes.reduce(asType(a.Array, dtype), keep, f.apply), dtype)
			}
		}
		if defined := defineNumPy(f.names+params, f.doc+axesHelp, fn).computing(); f.method {
			defined.andMethod()
		}
	}
	defineNumPy("average(a, axis=None, weights=None, *, keepdims=False)", "Average the elements along an axis, with weights.", average)
	define(topicArrays, "segment_sum(x, index, n)", `Add the rows of x into n rows: row i goes to row index[i].
    centres = segment_sum(x, nearest, k) / segment_sum(ones(x.shape[0], 1), nearest, k)`,
		func(_ *call, x, index arr, n int) arr { return x.SegmentSum(index, n) })
}

func average(_ *call, a ndarray, axes axisList, weights *ndarray, keep bool) (arr, error) {
	if weights == nil {
		return axes.reduce(a.Array, keep, arr.Mean), nil
	}
	w := weights.Array
	if !slices.Equal(w.Shape(), a.Shape()) {
		if len(axes.list) != 1 || w.Rank() != 1 {
			return nil, fmt.Errorf("the weights, %v, must have the shape of %v, or run along one axis that is given", w, a.Array)
		}
		w = w.BroadcastTo(a.SwapAxes(axes.list[0], -1).Shape()...).SwapAxes(axes.list[0], -1)
	}
	return axes.reduce(a.Mul(w), keep, arr.Sum).Div(axes.reduce(w, keep, arr.Sum)), nil
}

func defineSpreads() {
	const divisor = ", dividing by the number of elements less ddof."
	for prefix, variance := range map[string]func(arr, float64, ...int) arr{"": arr.Var, "nan": arr.NaNVar} {
		spread := func(_ *call, a ndarray, axes axisList, dtype *gpukit.DType, ddof float64, correction *float64, keep bool) arr {
			return axes.reduce(asType(a.Array, dtype), keep, func(a arr, axes ...int) arr { return variance(a, *cmp.Or(correction, &ddof), axes...) })
		}
		const params = "(a, axis=None, dtype=None, *, ddof=0, correction=None, keepdims=False)"
		square := defineNumPy(prefix+"var"+params, "Give the variance along an axis"+divisor+axesHelp, spread).computing()
		root := defineNumPy(prefix+"std"+params, "Give the standard deviation along an axis"+divisor+axesHelp,
			func(c *call, a ndarray, axes axisList, dtype *gpukit.DType, ddof float64, correction *float64, keep bool) arr {
				return spread(c, a, axes, dtype, ddof, correction, keep).Sqrt()
			}).computing()
		if prefix == "" {
			square.andMethod()
			root.andMethod()
		}
	}
	for prefix, quantiles := range map[string]func(arr, []float64, ...int) arr{"": arr.Quantile, "nan": arr.NaNQuantile} {
		for name, whole := range map[string]int{"quantile": 1, "percentile": 100} {
			defineNumPy(prefix+name+"(a, q, axis=None, *, keepdims=False)", fmt.Sprintf("Give the %ss q, from 0 to %d, by linear interpolation.", name, whole),
				func(_ *call, a, q ndarray, axes axisList, keep bool) (arr, error) {
					fractions, err := q.AsType(gpukit.Float64).Div(whole).Float64s()
					if err != nil {
						return nil, err
					}
					result, err := checked(axes.reduce(a.Array, keep, func(a arr, axes ...int) arr { return quantiles(a, fractions, axes...) }))
					if err != nil {
						return nil, err
					} else if q.Rank() > 0 {
						result = result.AsType(array.ResultType(result, q.Array))
					}
					return result.Reshape(slices.Concat(q.Shape(), result.Shape()[1:])...), nil
				})
		}
	}
	defineNumPy("cov(m, y=None, rowvar=True, bias=False, ddof=None)", "Give the covariances between the variables in the rows of m and y.",
		func(_ *call, m ndarray, y *ndarray, inRows, biased bool, ddof *float64) arr {
			if ddof == nil {
				ddof = new(map[bool]float64{false: 1}[biased])
			}
			return variables(m, y, inRows).Cov(*ddof).Squeeze()
		})
	defineNumPy("corrcoef(x, y=None, rowvar=True)", "Give Pearson's correlations between the variables in the rows of x and y.",
		func(_ *call, x ndarray, y *ndarray, inRows bool) arr {
			return variables(x, y, inRows).CorrCoef().Squeeze()
		})
}

// variables returns a float64 matrix with a row for each variable of x and of y.
func variables(x ndarray, y *ndarray, inRows bool) arr {
	rows := x.AsType(gpukit.Float64)
	if !inRows {
		rows = rows.T()
	}
	if y == nil {
		return rows.AtLeast(2)
	}
	return array.Concatenate(0, rows.AtLeast(2), variables(*y, nil, inRows))
}

func defineRunningResults() {
	for _, f := range []struct {
		name, standard, noun string
		apply                func(arr, int) arr
		initial              int
	}{{"cumsum", "cumulative_sum", "sums", arr.Cumsum, 0}, {"cumprod", "cumulative_prod", "products", arr.Cumprod, 1}} {
		running := func(_ *call, a ndarray, axis *int, dtype *gpukit.DType) arr {
			return asType(f.apply(orFlat(asType(a.Array, dtype), axis)), dtype)
		}
		doc := "Give the running " + f.noun + " along an axis, or of all elements in row order."
		if defined := defineNumPy(f.name+"(x, axis=None, dtype=None)", doc, running).andMethod(); f.name == "cumsum" {
			defined.andBare()
		}
		defineNumPy(f.standard+"(x, *, axis=None, dtype=None, include_initial=False)", doc,
			func(c *call, a ndarray, axis *int, dtype *gpukit.DType, withInitial bool) (arr, error) {
				if axis == nil && a.Rank() > 1 {
					return nil, fmt.Errorf("give an axis of %v", a.Array)
				} else if withInitial {
					return running(c, a, axis, dtype).Pad(*cmp.Or(axis, new(0)), 1, 0, f.initial), nil
				}
				return running(c, a, axis, dtype), nil
			})
	}
}

func defineSorting() {
	const params = "axis=-1, kind=None, *, stable=None, descending=False)"
	sorted := func(_ *call, x ndarray, axis *int, _ *string, _ *bool, descending bool) arr {
		a, at := orFlat(x.Array, axis)
		if descending {
			return a.Sort(at).Flip(at)
		}
		return a.Sort(at)
	}
	defineNumPy("sort(a, "+params, "Give the elements in ascending order along an axis, with NaNs last.", sorted)
	define(topicArrays, "tensor.sort(axis=-1, kind=None)", "Sort along an axis, in place.", func(c *call, t *tensor, axis int, _ *string) error {
		a, err := c.arrayOf(t)
		if err != nil {
			return err
		}
		return c.assign(t, a.Sort(axis))
	})
	argsort := func(_ *call, x ndarray, axis *int, _ *string, _ *bool, descending bool) (arr, error) {
		a, at := orFlat(x.Array, axis)
		if !descending {
			return a.ArgSort(at), nil
		}
		n, err := axisSize(a, at)
		return a.Flip(at).ArgSort(at).Flip(at).Neg().Add(n - 1), err
	}
	defineNumPy("argsort(a, "+params, "Give the indices that sort an array along an axis. Equal elements keep their order.", argsort).andMethod()
	defineNumPy("partition(a, kth, axis=-1)", "Put element kth in its sorted place. This sorts all the elements.",
		func(c *call, a ndarray, _ shape, axis *int) arr { return sorted(c, a, axis, nil, nil, false) })
	defineNumPy("argpartition(a, kth, axis=-1)", "Give the indices for partition. This sorts all the elements.",
		func(c *call, a ndarray, _ shape, axis *int) (arr, error) { return argsort(c, a, axis, nil, nil, false) })
	defineNumPy("lexsort(keys)", "Give the indices that sort by the last key, then by the one before it, and so on.", func(_ *call, keys arrayList) (arr, error) {
		if len(keys) == 0 || slices.ContainsFunc(keys, func(key arr) bool { return !slices.Equal(key.Shape(), keys[0].Shape()) }) {
			return nil, errors.New("want keys of one shape")
		}
		order := keys[0].ArgSort(-1)
		for _, key := range keys[1:] {
			order = order.TakeAlongAxis(key.TakeAlongAxis(order, -1).ArgSort(-1), -1)
		}
		return order, nil
	})
	defineNumPy("searchsorted(a, v, side='left', sorter=None)", "Give the indices at which inserting v keeps a vector sorted.",
		func(_ *call, a, v ndarray, name string, sorter *ndarray) (arr, error) {
			side, err := oneOf(name, map[string]array.Side{"left": array.Left, "right": array.Right})
			if sorter != nil {
				a.Array = a.Take(sorter.Array, 0)
			}
			return a.SearchSorted(v.Array, side), err
		}).andMethod()
	defineNumPy("digitize(x, bins, right=False)", "Give the bin of each element, for edges that ascend or descend.", func(_ *call, x, edges ndarray, right bool) (arr, error) {
		side := map[bool]array.Side{false: array.Right, true: array.Left}[right]
		for _, descending := range []bool{false, true} {
			if sorted, err := truthOf(edges.Slice(0, 1, edges.Len()).GreaterEqual(edges.Slice(0, 0, -1))); err != nil || sorted && !descending {
				return edges.SearchSorted(x.Array, side), err
			} else if sorted {
				return edges.SearchSorted(x.Array, side).Neg().Add(edges.Len()), nil
			}
			edges.Array = edges.Flip()
		}
		return nil, errors.New("the bins neither ascend nor descend")
	})
	defineNumPy("nonzero(a)", "Give a vector for each axis, with the indices of the elements that are not zero.",
		func(c *call, a ndarray) (starlark.Value, error) { return c.tupleOf(a.Nonzero()...) }).andMethod()
	defineNumPy("flatnonzero(a)", "Give the positions, in row order, of the elements that are not zero.", func(_ *call, a ndarray) arr { return a.FlatNonzero() })
	defineNumPy("argwhere(a)", "Give a row of indices for each element that is not zero.", func(_ *call, a ndarray) arr { return array.Stack(1, a.Nonzero()...) })
	defineNumPy("unravel_index(indices, shape)", "Convert positions in row order to an index along each axis.", func(c *call, sc *array.Scope, a ndarray, dims shape) (starlark.Value, error) {
		if within, err := truthOf(a.GreaterEqual(0).And(a.Less(sc.Zeros(gpukit.Bool, dims...).Len()))); err != nil || !within || isFloat(a.DType()) {
			return nil, cmp.Or(err, fmt.Errorf("want integers that are positions in the shape %v", dims))
		}
		return c.tupleOf(a.Copy().Unravel(dims...)...)
	})
	defineSets()
}

func defineSets() {
	parts := func(a arr, names []string) (list []arr) {
		u := a.Unique()
		for _, name := range names {
			if name == "inverse_indices" {
				list = append(list, u.Values.SearchSorted(a, array.Left))
			} else {
				list = append(list, map[string]arr{"values": u.Values, "indices": u.Indices, "counts": u.Counts}[name])
			}
		}
		return list
	}
	all := []string{"values", "indices", "inverse_indices", "counts"}
	defineNumPy("unique|unique_values(ar, return_index=False, return_inverse=False, return_counts=False)", "Give the distinct elements in ascending order.",
		func(c *call, a ndarray, index, inverse, counts bool) (starlark.Value, error) {
			wanted := map[string]bool{all[0]: true, all[1]: index, all[2]: inverse, all[3]: counts}
			return c.oneOrTuple(parts(a.Array, slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !wanted[name] }))...)
		})
	for name, fields := range map[string][]string{"all": all, "counts": {all[0], all[3]}, "inverse": {all[0], all[2]}} {
		defineNumPy("unique_"+name+"(x)", fmt.Sprintf("Give %v of the distinct elements.", fields),
			func(c *call, a ndarray) (starlark.Value, error) { return c.named(fields, parts(a.Array, fields)...) })
	}
	defineNumPy("isin(element, test_elements, *, invert=False)", "Tell which elements are among the test elements.", func(_ *call, a, values ndarray, invert bool) arr {
		if invert {
			return a.IsIn(values.Array).Not()
		}
		return a.IsIn(values.Array)
	})
	defineNumPy("union1d(ar1, ar2)", "Give the distinct elements of either array, sorted.",
		func(_ *call, a, b ndarray) arr { return array.Concatenate(0, a.Ravel(), b.Ravel()).Unique().Values })
	defineNumPy("intersect1d(ar1, ar2)", "Give the distinct elements that both arrays have, sorted.",
		func(_ *call, a, b ndarray) arr {
			return a.At(a.IsIn(b.Array)).AsType(array.ResultType(a.Array, b.Array)).Unique().Values
		})
	defineNumPy("setdiff1d(ar1, ar2)", "Give the distinct elements that only the first array has, sorted.",
		func(_ *call, a, b ndarray) arr { return a.At(a.IsIn(b.Array).Not()).Unique().Values })
}

func (a *ndarray) orNil() arr {
	if a == nil {
		return nil
	}
	return a.Array
}

func defineCounting() {
	defineNumPy("bincount(x, weights=None, minlength=0)", "Count how often each of 0, 1, 2 and so on occurs, or add up their weights.",
		func(_ *call, x ndarray, weights *ndarray, minLength int) arr {
			return x.Bincount(weights.orNil(), minLength)
		})
	const params = "bins=10, range=None, density=None, weights=None)"
	defineNumPy("histogram(a, "+params, "Count the elements in each bin, and give the counts and the edges. bins is a number or the edges.",
		func(c *call, a ndarray, bins starlark.Value, limits []float64, density *bool, weights *ndarray) (starlark.Value, error) {
			counts, edges, err := c.histogram([]arr{a.Array}, []starlark.Value{bins}, [][]float64{limits}, density, weights)
			if err != nil {
				return nil, err
			}
			return c.tupleOf(counts, edges[0])
		})
	defineNumPy("histogram2d(x, y, "+params, "Count the points in each bin of a grid, and give the counts and the edges along x and y.",
		func(c *call, x, y ndarray, bins starlark.Value, limits [][]float64, density *bool, weights *ndarray) (starlark.Value, error) {
			both := []starlark.Value{bins, bins}
			if list, ok := bins.(starlark.Indexable); ok && list.Len() == 2 {
				both = []starlark.Value{list.Index(0), list.Index(1)}
			}
			if limits == nil {
				limits = make([][]float64, 2)
			}
			counts, edges, err := c.histogram([]arr{x.Array, y.Array}, both, limits, density, weights)
			if err != nil {
				return nil, err
			}
			return c.tupleOf(counts.AsType(gpukit.Float64), edges[0], edges[1])
		})
}

func (c *call) histogram(points []arr, given []starlark.Value, limits [][]float64, density *bool, weights *ndarray) (counts arr, edges []arr, err error) {
	bins := make([]array.Bins, len(points))
	for d := range bins {
		if len(limits) != len(bins) || limits[d] != nil && len(limits[d]) != 2 {
			return nil, nil, errors.New("range: want a least and a greatest value for each axis")
		} else if limits[d] != nil {
			bins[d].Range = (*[2]float64)(limits[d])
		}
		if bins[d].Count, err = convertTo[int](c, given[d]); err != nil {
			if bins[d].Edges, err = c.ndarrayOf(given[d]); err != nil {
				return nil, nil, fmt.Errorf("bins: %w", err)
			}
		}
	}
	if counts, edges = array.Histogram(points, bins, weights.orNil()); counts.Err() == nil && density != nil && *density {
		counts = counts.Div(counts.Sum())
		for d, e := range edges {
			counts = counts.SwapAxes(d, -1).Div(e.Diff(0)).SwapAxes(d, -1)
		}
	}
	return counts, edges, counts.Err()
}

func peakToPeak(a arr, axes ...int) arr {
	if a.DType() == gpukit.Bool {
		return a.Apply(func(*gpukit.Tensor) (*gpukit.Tensor, error) { return nil, errBoolArithmetic })
	}
	return a.Max(axes...).Sub(a.Min(axes...))
}
