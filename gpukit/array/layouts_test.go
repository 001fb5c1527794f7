package array_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// exhaustive is set by the tag full. It adds the cases whose programs take longest to compile.
var exhaustive bool

// slowToCompile skips a test on the emulator, whose sanitizers take several seconds for each program with a long body.
func slowToCompile(t *testing.T) {
	if !exhaustive && slices.Contains(devtest.Variants(), "cuda") && devtest.Shared(t, "cuda").Info().Emulated {
		t.Skip("runs on the emulator with the tag full")
	}
}

// widened returns x as Int64 if the tests are exhaustive, and otherwise x.
func widened(x *array.Array) *array.Array {
	if exhaustive {
		return x.AsType(gpukit.Int64)
	}
	return x
}

// sameAsCPU checks that every GPU computes exactly what the CPU does. The values must survive a conversion to float32.
func sameAsCPU(t *testing.T, name string, f func(ar *array.Scope) *array.Array) {
	t.Run(name, func(t *testing.T) {
		want := values(t, f(scope(t, devtest.Shared(t, "cpu"))))
		devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
			if device := s.Info().Device; device == "cpu" || device == "reference" || device == "auto" {
				return
			}
			got := values(t, f(scope(t, s)))
			if len(got) != len(want) {
				t.Fatalf("got %d values; want %d", len(got), len(want))
			}
			for i, w := range want {
				if g := got[i]; g != w && (g == g || w == w) {
					t.Fatalf("value %d of %d is %v; want %v", i, len(want), g, w)
				}
			}
		})
	})
}

// These arrays are just large enough for the programs that suit a layout, and their sizes divide no block.
func TestElementwiseLayouts(t *testing.T) {
	for name, f := range map[string]func(ar *array.Scope) *array.Array{
		"vectors with a rest": func(ar *array.Scope) *array.Array {
			return smallInts(ar, 1, 20483).Mul(ar.Arange(gpukit.Float32, 0, 20483, 1))
		},
		"vectors and a column": func(ar *array.Scope) *array.Array { return smallInts(ar, 1, 171, 100).Mul(smallInts(ar, 2, 171, 1)) },
		"bytes and 64 bits": func(ar *array.Scope) *array.Array {
			return smallInts(ar, 1, 17003).Less(2).Eval().AsType(gpukit.Int64).Eval()
		},
		"unaligned": func(ar *array.Scope) *array.Array {
			x := smallInts(ar, 1, 140, 140)
			return x.At("1:", "1:").Sub(x.At(":-1", ":-1").Flip(1))
		},
		"transposed": func(ar *array.Scope) *array.Array {
			return smallInts(ar, 1, 131, 150).T().Sub(smallInts(ar, 2, 150, 131))
		},
		"pixels": func(ar *array.Scope) *array.Array { return smallInts(ar, 1, 70, 83, 3).Transpose(1, 0, 2).Add(1) },
		"three orders": func(ar *array.Scope) *array.Array {
			x := smallInts(ar, 1, 35, 35, 35)
			return x.Transpose(2, 0, 1).Sub(x.Transpose(1, 2, 0)).Mul(x)
		},
	} {
		sameAsCPU(t, name, f)
	}
}

func TestEndsOfShortRows(t *testing.T) {
	for _, shape := range [][]int{{8200, 2, 1}, {1100, 5, 3}} {
		sameAsCPU(t, fmt.Sprint(shape), func(ar *array.Scope) *array.Array {
			x := smallInts(ar, 1, shape...)
			uneven := ar.Upload([]float32{0, 1, 3, 7, 8}[:shape[1]])
			// The exact slopes are sixtieths, so rounding removes the error of a GPU's division.
			return joined(x.Gradient(0.5, 1), x.Gradient(uneven, 1).Mul(60).Add(0.25).Floor(), x.SwapAxes(0, 1).Gradient(2, 0), x.Roll(-1, 1))
		})
	}
	// These rows become short after an element has been left without a partner.
	sameAsCPU(t, "reduce", func(ar *array.Scope) *array.Array {
		x := smallInts(ar, 1, 120, 301)
		sums := x.Reduce((*array.Array).Add, 1)
		if !slices.Equal(values(t, sums), values(t, x.Sum(1))) {
			t.Error("Reduce differs from Sum")
		}
		return sums
	})
}

func TestReductionLayouts(t *testing.T) {
	for _, shape := range [][]int{{1, 40003, 1}, {70, 300, 1}, {3, 2000, 3}, {1, 300, 70}, {90, 101, 2}, {700, 5, 5}} {
		sameAsCPU(t, fmt.Sprint(shape), func(ar *array.Scope) *array.Array {
			x := smallInts(ar, 1, shape...)
			return joined(x.Sum(1), x.Sum(0, 2), x.ArgMin(1))
		})
	}
	sameAsCPU(t, "two orders", func(ar *array.Scope) *array.Array {
		x := smallInts(ar, 1, 150, 150)
		return x.Mul(x.T()).Sum(1)
	})
	sameAsCPU(t, "product", func(ar *array.Scope) *array.Array {
		signs := smallInts(ar, 1, 7, 4099).Less(0).Where(-1, ar.Ones(gpukit.Float32)).Eval()
		return joined(signs.Prod(1), signs.Cumprod(1))
	})
}

func TestCumsumOfEachKindOfLine(t *testing.T) {
	for _, shape := range [][]int{{1, 50001, 1}, {9, 4001, 1}, {3000, 7, 1}, {2, 9001, 3}, {1, 900, 70}, {1, 2, 9000}, {300, 5, 33}} {
		sameAsCPU(t, fmt.Sprint(shape), func(ar *array.Scope) *array.Array {
			x := smallInts(ar, 1, shape...)
			return joined(x.Cumsum(1), widened(x).Cumsum(1).AsType(gpukit.Float32))
		})
	}
}

// awkwardFloats returns numbers that differ in all their bytes, with many ties and each special value among them.
// They are float64 if the tests are exhaustive.
func awkwardFloats(ar *array.Scope, shape ...int) *array.Array {
	random, special := rand.New(rand.NewPCG(1, 2)), []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 1}
	data := make([]float64, ar.Zeros(gpukit.Float32, shape...).Len())
	for i := range data {
		if data[i] = random.NormFloat64() * 1e3; random.IntN(8) == 0 {
			data[i] = special[random.IntN(len(special))]
		}
	}
	if exhaustive {
		return ar.Upload(data, shape...)
	}
	narrow := make([]float32, len(data))
	for i, v := range data {
		narrow[i] = float32(v)
	}
	return ar.Upload(narrow, shape...)
}

func TestSortOfEachKindOfRow(t *testing.T) {
	slowToCompile(t)
	for _, shape := range [][]int{{700, 3}, {5, 700}, {2, 2048}, {3, 2049}, {1, 37000}} {
		sameAsCPU(t, fmt.Sprint(shape), func(ar *array.Scope) *array.Array {
			x := awkwardFloats(ar, shape...)
			return joined(x.AsType(gpukit.Float32).Sort(1), x.ArgSort(1).AsType(gpukit.Float32))
		})
	}
}

func TestSegmentSumOfEachKind(t *testing.T) {
	slowToCompile(t)
	sameAsCPU(t, "float64", func(ar *array.Scope) *array.Array {
		x := smallInts(ar, 1, 20000)
		if exhaustive {
			x = x.AsType(gpukit.Float64)
		}
		return x.SegmentSum(indices(ar, 20000, 0, 300), 300)
	})
	for _, c := range []struct{ rows, cols, segments int }{{30000, 1, 70000}, {20000, 1, 60}, {9000, 3, 300}, {700, 70, 25}, {1100, 1000, 1}} {
		sameAsCPU(t, fmt.Sprint(c), func(ar *array.Scope) *array.Array {
			x, index := smallInts(ar, 1, c.rows, c.cols), indices(ar, c.rows, 0, c.segments)
			return joined(x.SegmentSum(index, c.segments), x.AsType(gpukit.Int32).SegmentSum(index, c.segments).AsType(gpukit.Float32))
		})
	}
}

func TestSearchMasksAndAssignments(t *testing.T) {
	slowToCompile(t)
	const n = 21001
	sameAsCPU(t, "search", func(ar *array.Scope) *array.Array {
		x := awkwardFloats(ar, n).AsType(gpukit.Float32)
		return joined(x.Sort(0).SearchSorted(x, array.Left), x.Sort(0).SearchSorted(x, array.Right))
	})
	sameAsCPU(t, "mask", func(ar *array.Scope) *array.Array {
		x := smallInts(ar, 1, n)
		picked := x.At(x.Greater(-5))
		_ = x.SetAt(picked.Flip(0), x.Greater(-5))
		return joined(picked, x)
	})
	sameAsCPU(t, "repeated indices", func(ar *array.Scope) *array.Array {
		x := smallInts(ar, 1, n)
		_ = x.SetAt(smallInts(ar, 2, 2*n), indices(ar, 2*n, -n, n))
		return x
	})
}

func TestIntegerSegmentsCheckTheirIndices(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		for _, segments := range []int{3, 5000} {
			ar := scope(t, s)
			_, err := ar.Ones(gpukit.Int64, 3).SegmentSum([]int64{0, -2, 1}, segments).Int64s()
			if want := fmt.Sprintf("index -2 is out of range for %d segments", segments); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v; want an error with %q", err, want)
			}
		}
	})
}

func TestRollOfShortRows(t *testing.T) {
	x := smallInts(scope(t, devtest.Shared(t, "cpu")), 1, 2000, 3)
	for _, shift := range []int{-4, 0, 1, 5} {
		if !slices.Equal(values(t, x.Roll(shift, 1)), values(t, x.T().Roll(shift, 0).T())) {
			t.Errorf("rows and columns roll differently by %d", shift)
		}
	}
}

func TestSearchComparesSignedWithUnsigned(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		ar := scope(t, s)
		signed, unsigned := ar.Upload([]int64{-1, 1 << 60, 1<<60 + 1}), ar.Upload([]uint64{0, 1<<60 + 1, 1 << 63})
		got := values(t, joined(signed.SearchSorted(unsigned, array.Left), unsigned.SearchSorted(signed, array.Right)))
		if want := []float32{1, 2, 3, 0, 1, 2}; !slices.Equal(got, want) {
			t.Errorf("got %v; want %v", got, want)
		}
	})
}
