//go:build cuda

package array_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// The tests in this file check what decides an operation's speed on a card, and needs none. They run on the emulator
// that counts memory traffic: see tools/cuda/README.md.

const (
	leastThreads = 1 << 14
	mostLaunches = 32
	sectorBytes  = 32
	// fewSectors is about a thirtieth of a million floats. Smaller reads may be scattered, as those of a matrix's edge
	// column must be.
	fewSectors = 1 << 12
)

// A launch is what the emulator reports of one. A thread counts only if it accesses device memory.
type launch struct {
	Kernel         string
	Threads, Bytes int
	Buffers        []struct {
		Name          string
		Sectors, Used int
	}
}

func trafficScope(t *testing.T) *array.Scope {
	if os.Getenv("GPUKIT_EMULATOR_TRAFFIC") == "" {
		t.Skip("needs the emulator that counts memory traffic")
	}
	return scope(t, devtest.Shared(t, "cuda"))
}

// launchesOf returns the launches that compute f.
func launchesOf(t *testing.T, f func() *array.Array) (launches []launch) {
	s, path := devtest.Shared(t, "cuda"), os.Getenv("GPUKIT_EMULATOR_TRAFFIC")
	if err := s.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := f().Eval().Err(); err != nil {
		t.Fatal(err)
	}
	if err := s.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(devtest.Must(os.ReadFile(path))) {
		launches = append(launches, launch{})
		if err := json.Unmarshal(line, &launches[len(launches)-1]); err != nil {
			t.Fatal(err)
		}
	}
	if len(launches) == 0 {
		t.Fatal("nothing was launched")
	}
	return launches
}

// shortfalls lists the limits that the launches miss. Every launch that moves at least half as many bytes as the
// busiest one counts as a main launch.
func shortfalls(t *testing.T, launches []launch) (missed []string) {
	if len(launches) > mostLaunches {
		missed = append(missed, fmt.Sprintf("%d launches", len(launches)))
	}
	busiest := slices.MaxFunc(launches, func(a, b launch) int { return a.Bytes - b.Bytes })
	threads, use := math.MaxInt, 1.0
	for i, l := range launches {
		if 2*l.Bytes >= busiest.Bytes {
			if threads = min(threads, l.Threads); l.Threads < leastThreads {
				missed = append(missed, fmt.Sprintf("launch %d (%s) has %d threads", i, l.Kernel, l.Threads))
			}
		}
		for k, b := range l.Buffers {
			if b.Name != "gathered" && b.Sectors >= fewSectors {
				share := float64(b.Used) / float64(b.Sectors*sectorBytes)
				if use = min(use, share); share < 0.5 {
					missed = append(missed, fmt.Sprintf("launch %d (%s) uses %.0f%% of the sectors of buffer %d %s", i, l.Kernel, 100*share, k, b.Name))
				}
			}
		}
	}
	t.Logf("%d launches, %d threads, %.0f%% of each sector", len(launches), threads, 100*use)
	return missed
}

func TestTrafficChecksCanFail(t *testing.T) {
	ar := trafficScope(t)
	x := smallInts(ar, 1, 1<<18)
	t.Setenv("GPUKIT_EMULATOR_SAMPLE", "1")
	for want, f := range map[string]func() *array.Array{
		"has 1000 threads":        func() *array.Array { return x.At(":1000").Add(1) },
		"uses 25% of the sectors": func() *array.Array { return x.At("::4").Add(1) },
		"33 launches": func() *array.Array {
			y := x.At(":65536")
			for range mostLaunches + 1 {
				y = y.Add(1).Eval()
			}
			return y
		},
	} {
		if missed := shortfalls(t, launchesOf(t, f)); len(missed) != 1 || !strings.Contains(missed[0], want) {
			t.Errorf("got %q; want only that it %s", missed, want)
		}
	}
}

// trafficInputs are arrays of about a million elements, and an axis along which to work.
type trafficInputs struct {
	*array.Scope
	x, y   *array.Array
	axis   int
	length int // of that axis
}

// along returns an index for each position of the axis, below the given limit.
func (in trafficInputs) along(limit int) *array.Array { return indices(in.Scope, in.length, 0, limit) }

// keys returns the keys that apply key to the axis.
func (in trafficInputs) keys(key any) []any { return append(slices.Repeat([]any{":"}, in.axis), key) }

// A trafficCase runs on every shape of the sweep.
type trafficCase struct {
	name  string
	flags int
	f     func(in trafficInputs) *array.Array
}

// The flags of a case.
const (
	eachAxis  = 1 << iota // it runs along each axis in turn
	allBlocks             // its accesses depend on values that it computes, so a sample of the blocks is not enough
)

type arr = *array.Array

func assigned(a arr, value any, keys ...any) arr {
	a = a.Copy()
	_ = a.SetAt(value, keys...) // a holds the error
	return a
}

// allOf computes two parts of u, and returns the third.
func allOf(u array.Uniques) arr {
	u.Values.Eval()
	u.Indices.Eval()
	return u.Counts
}

// everydayCases reach each kind of GPU program.
var everydayCases = []trafficCase{
	{"fused", 0, func(in trafficInputs) arr { return in.x.Mul(in.y).Add(1) }},
	{"broadcast", eachAxis, func(in trafficInputs) arr { return in.x.Sub(in.y.Max(in.axis, array.KeepDims)) }},
	{"transpose", eachAxis, func(in trafficInputs) arr { return in.x.SwapAxes(in.axis, -1).Add(1) }},
	{"total", 0, func(in trafficInputs) arr { return in.x.Sum() }},
	{"sum", eachAxis, func(in trafficInputs) arr { return in.x.Sum(in.axis) }},
	{"argmax", eachAxis, func(in trafficInputs) arr { return in.x.ArgMax(in.axis) }},
	{"cumsum", eachAxis, func(in trafficInputs) arr { return in.x.Cumsum(in.axis) }},
	{"take", eachAxis, func(in trafficInputs) arr { return in.x.Take(in.along(in.length), in.axis) }},
	{"sort", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.Sort(in.axis) }},
	{"segment_sum", allBlocks, func(in trafficInputs) arr { return in.x.SegmentSum(in.along(in.length), in.length) }},
	{"few segments", allBlocks, func(in trafficInputs) arr { return in.x.SegmentSum(in.along(10), 10) }},
}

// otherCases are the rest of the operations, and other element types.
var otherCases = []trafficCase{
	{"costly", 0, func(in trafficInputs) arr { return in.x.Atan2(in.y).Asinh().Pow(in.y).Tan() }},
	{"bytes", 0, func(in trafficInputs) arr { return in.x.Less(0).Eval().Where(in.x, in.y) }},
	{"float64", eachAxis, func(in trafficInputs) arr { return in.x.AsType(gpukit.Float64).Eval().Cumsum(in.axis).Sum(in.axis) }},
	{"two orders", 0, func(in trafficInputs) arr { return in.x.T().Mul(in.y.Reshape(in.x.T().Shape()...)).Sum(0) }},
	{"other axes", eachAxis, func(in trafficInputs) arr {
		return in.x.Sum(slices.Delete([]int{0, 1, 2}[:in.x.Rank()], in.axis, in.axis+1)...)
	}},
	{"std", eachAxis, func(in trafficInputs) arr { return in.x.Std(in.axis) }},
	{"min", eachAxis, func(in trafficInputs) arr { return in.x.NaNMin(in.axis) }},
	{"any", eachAxis, func(in trafficInputs) arr { return in.x.Less(0).Eval().Any(in.axis) }},
	{"prod", eachAxis, func(in trafficInputs) arr { return in.x.Prod(in.axis) }},
	{"cumprod", eachAxis, func(in trafficInputs) arr { return in.x.Cumprod(in.axis) }},
	{"reduce", eachAxis, func(in trafficInputs) arr { return in.x.Reduce(arr.Fmax, in.axis) }},
	{"accumulate", eachAxis, func(in trafficInputs) arr { return in.x.Accumulate(arr.Maximum, in.axis) }},
	{"argsort", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.AsType(gpukit.Float64).ArgSort(in.axis) }},
	{"median", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.Median(in.axis) }},
	{"unique", allBlocks, func(in trafficInputs) arr { return allOf(in.x.Unique()) }},
	{"median of float64", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.AsType(gpukit.Float64).Median(in.axis) }},
	{"quantiles of int64", allBlocks, func(in trafficInputs) arr { return in.x.AsType(gpukit.Int64).NaNQuantile([]float64{0.1, 0.9}) }},
	{"unique of float64", allBlocks, func(in trafficInputs) arr { return allOf(in.x.AsType(gpukit.Float64).Unique()) }},
	{"unique of int64", allBlocks, func(in trafficInputs) arr { return allOf(in.x.AsType(gpukit.Int64).Unique()) }},
	{"isin", allBlocks, func(in trafficInputs) arr { return in.x.IsIn(in.y) }},
	{"searchsorted", 0, func(in trafficInputs) arr { return in.Arange(gpukit.Float32, 0, 1e6, 1).SearchSorted(in.x, array.Left) }},
	{"interp", allBlocks, func(in trafficInputs) arr {
		return in.x.Interp(in.Arange(gpukit.Float32, -9, 9, 1), in.Arange(gpukit.Float32, 0, 18, 1))
	}},
	{"nonzero", allBlocks, func(in trafficInputs) arr { return in.x.FlatNonzero() }},
	{"mask", allBlocks, func(in trafficInputs) arr { return in.x.At(in.y.Less(0)) }},
	{"assign", eachAxis | allBlocks, func(in trafficInputs) arr { return assigned(in.x, in.y, in.keys(in.along(in.length))...) }},
	{"assign by mask", allBlocks, func(in trafficInputs) arr { return assigned(in.x, in.y.At(in.y.Less(0)), in.y.Less(0)) }},
	{"add.at", allBlocks, func(in trafficInputs) arr { return in.x.AddedAt(in.y, in.along(in.length)) }},
	{"take_along_axis", eachAxis | allBlocks, func(in trafficInputs) arr {
		return in.x.TakeAlongAxis(indices(in.Scope, in.x.Len(), 0, in.length).Reshape(in.x.Shape()...), in.axis)
	}},
	{"bincount", allBlocks, func(in trafficInputs) arr { return indices(in.Scope, in.x.Len(), 0, 1000).Bincount(nil, 0) }},
	{"histogram", allBlocks, func(in trafficInputs) arr {
		counts, _ := array.Histogram([]arr{in.x}, []array.Bins{{Count: 20}}, in.y)
		return counts
	}},
	{"concatenate", eachAxis, func(in trafficInputs) arr { return array.Concatenate(in.axis, in.x, in.y) }},
	{"stack", eachAxis, func(in trafficInputs) arr { return array.Stack(in.axis+1, in.x, in.y) }},
	{"flip", eachAxis, func(in trafficInputs) arr { return in.x.Flip(in.axis).Add(1) }},
	{"roll", eachAxis, func(in trafficInputs) arr { return in.x.Roll(1, in.axis) }},
	{"ends of a transpose", eachAxis, func(in trafficInputs) arr { return in.x.T().Roll(1, in.axis).Add(in.x.T().Gradient(1, in.axis)) }},
	{"pad", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.Extend(in.axis, 1, 1, array.Reflect) }},
	{"tile", 0, func(in trafficInputs) arr { return in.x.Tile(2) }},
	{"repeat", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.Repeat(in.along(2).Add(1), in.axis) }},
	{"delete", eachAxis | allBlocks, func(in trafficInputs) arr { return in.x.Delete(0, in.axis) }},
	{"diff", eachAxis, func(in trafficInputs) arr { return in.x.Diff(in.axis) }},
	{"gradient", eachAxis, func(in trafficInputs) arr { return in.x.Gradient(1, in.axis) }},
	{"uneven gradient", eachAxis, func(in trafficInputs) arr {
		return in.x.Gradient(in.Arange(gpukit.Float32, 0, float64(in.length), 1).Square(), in.axis)
	}},
	{"trapezoid", eachAxis, func(in trafficInputs) arr { return in.x.Trapezoid(1, in.axis) }},
	{"convolve", 0, func(in trafficInputs) arr { return in.x.Ravel().Convolve(smallInts(in.Scope, 3, 9), array.Same) }},
	{"tril", 0, func(in trafficInputs) arr { return in.x.AtLeast(2).Tril(0) }},
	{"matrix by vector", 0, func(in trafficInputs) arr { return in.x.MatMul(smallInts(in.Scope, 3, in.x.Shape()[in.x.Rank()-1])) }},
	{"vector by matrix", 0, func(in trafficInputs) arr {
		return smallInts(in.Scope, 3, in.length).MatMul(in.x.Reshape(in.length, -1))
	}},
}

// timesColumns multiplies the matrices of x by as many others, which have the given number of columns.
func (in trafficInputs) timesColumns(x arr, columns int) arr {
	shape := x.Shape()
	last := len(shape) - 1
	shape[last-1], shape[last] = shape[last], columns
	return x.MatMul(smallInts(in.Scope, 3, shape...).AsType(x.DType()))
}

// wide returns the matrices of x or their transposes, whichever have fewer rows.
func wide(x arr) arr {
	if shape := x.Shape(); shape[len(shape)-2] > shape[len(shape)-1] {
		return x.SwapAxes(-1, -2)
	}
	return x
}

// productCases use the built-in GEMM, and need two axes or more.
var productCases = []trafficCase{
	{"by 3 columns", 0, func(in trafficInputs) arr { return in.timesColumns(in.x, 3) }},
	{"by 16 columns", 0, func(in trafficInputs) arr { return in.timesColumns(in.x, 16) }},
	{"transpose by 4 columns", 0, func(in trafficInputs) arr { return in.timesColumns(in.x.SwapAxes(-1, -2), 4) }},
	{"float64 by 2 columns", 0, func(in trafficInputs) arr { return in.timesColumns(in.x.AsType(gpukit.Float64), 2) }},
	{"5 rows by", 0, func(in trafficInputs) arr { return smallInts(in.Scope, 3, 5, in.x.Shape()[in.x.Rank()-2]).MatMul(in.x) }},
	{"by a transpose", 0, func(in trafficInputs) arr { return wide(in.x).MatMul(wide(in.y).SwapAxes(-1, -2)) }},
	{"cov", 0, func(in trafficInputs) arr { return wide(in.x.Reshape(in.length, -1)).Cov(1) }},
}

// checkTraffic runs each case on each shape.
func checkTraffic(t *testing.T, cases []trafficCase, shapes ...[]int) {
	for _, shape := range shapes {
		ar := trafficScope(t)
		x, y := devtest.Must(smallInts(ar, 1, shape...).Tensor()), devtest.Must(smallInts(ar, 2, shape...).Tensor())
		for _, c := range cases {
			for axis, length := range shape {
				if axis > 0 && c.flags&eachAxis == 0 {
					break
				}
				t.Run(fmt.Sprint(c.name, shape, axis), func(t *testing.T) {
					ar := trafficScope(t)
					in := trafficInputs{ar, ar.Of(x), ar.Of(y), axis, length}
					if c.flags&allBlocks == 0 {
						t.Setenv("GPUKIT_EMULATOR_SAMPLE", "1")
					}
					for _, missed := range shortfalls(t, launchesOf(t, func() arr { return c.f(in) })) {
						t.Error(missed)
					}
				})
			}
		}
		x.Release()
		y.Release()
		ar.Release()
	}
}

func TestTraffic(t *testing.T) {
	checkTraffic(t, everydayCases, []int{1_000_003}, []int{15625, 64}, []int{333_334, 3})
}

func TestTrafficOfProducts(t *testing.T) {
	checkTraffic(t, productCases[:3], []int{1001, 999}, []int{333_334, 3}, []int{3, 577, 579})
}
