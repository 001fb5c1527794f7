package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// reduceShapes lie on both sides of the size of a vector, a workgroup, a 64 KiB buffer, a row
// that is cut into segments and the limit on loops.
func reduceShapes(s *gpukit.Session) [][2]int {
	shapes := [][2]int{{0, 3}, {3, 0}, {70, 1}, {40, 3}, {9, 15}, {9, 16}, {9, 33}, {3, 257}, {10, 16_390}}
	if !gemmQuick(s) {
		shapes = append(shapes, [2]int{9000, 2}, [2]int{70, 301}, [2]int{3, 70001})
	}
	return shapes
}

// reduceCheckWinners compares winners with the definition, and releases them.
func reduceCheckWinners[T float32 | float64](t *testing.T, winners *gpukit.Winners, scores []T, rows, cols int) {
	t.Helper()
	defer winners.Release()
	index, value, err := winners.Read(t.Context())
	if err != nil || len(index) != rows {
		t.Fatalf("%d winners for %d rows: %v", len(index), rows, err)
	}
	for r := range rows {
		at, best := -1, math.NaN()
		for j, v := range scores[r*cols:][:cols] {
			if v := float64(v); at < 0 || v > best || math.IsNaN(v) && !math.IsNaN(best) {
				at, best = j, v
			}
		}
		if int(index[r]) != at || value[r] != best && (!math.IsNaN(best) || !math.IsNaN(value[r])) {
			t.Fatalf("row %d of %d×%d: got %v at %d, want %v at %d", r, rows, cols, value[r], index[r], best, at)
		}
	}
}

func reduceArgmax[T float32 | float64](t *testing.T, s *gpukit.Session) {
	random, nan, inf := rand.New(rand.NewPCG(4, 1)), math.NaN(), math.Inf(1)
	palettes := [][]float64{
		nil, // distinct values
		{nan, -nan, -inf, -2, -1 - 0x1p-40, -1},
		{math.Copysign(0, -1), 0, -1e-44, -5e-324, nan},
		{nan},
		{nan, -inf},
		{0, 1e-44, 3e-44, 5e-324},
		{0, 5e-324, 1e-323},
		{1, 1 + 0x1p-50, nan},
		{1e38, inf, nan},
	}
	for _, shape := range reduceShapes(s) {
		x := make([]T, shape[0]*shape[1])
		for i := range x {
			x[i] = T(random.NormFloat64())
			if p := palettes[i/shape[1]%len(palettes)]; p != nil {
				x[i] = T(p[random.IntN(len(p))])
			}
			if x[i] != x[i] && random.IntN(shape[1]) > 2 { // a row has few NaNs, or none
				x[i] = T(-inf)
			}
		}
		reduceCheckWinners(t, devtest.Must(s.Argmax(t.Context(), gemmUpload(t, s, x, shape[:]...))), x, shape[0], shape[1])
	}
}

// Argmax compares bits, so it takes float64 on every device.
func TestArgmax(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		reduceArgmax[float32](t, s)
		reduceArgmax[float64](t, s)
	})
}

// reduceCounts has rows of small counts, of zeros, of fractions over many
// magnitudes, of one feature, and copies of the first.
func reduceCounts[T float32 | float64](rows, cols int) []T {
	random, x := rand.New(rand.NewPCG(4, 2)), make([]T, rows*cols)
	for i := range x {
		switch i / cols % 5 {
		case 0:
			x[i] = T(random.IntN(2) * random.IntN(6000))
		case 2:
			x[i] = T(math.Exp(8 * random.NormFloat64()))
		case 3:
			if i%cols == cols/2 {
				x[i] = 0.3
			}
		case 4:
			x[i] = x[i%cols]
		}
	}
	return x
}

// reduceCheck allows a rounding for each element of a row, and a few for the
// logarithm. WGSL lets a float32 logarithm be off by 2⁻²¹.
func reduceCheck[T float32 | float64](t *testing.T, s *gpukit.Session, op func(*gpukit.Session, *gpukit.Tensor) (*gpukit.Tensor, error), shape [2]int) []T {
	x, reference := reduceCounts[T](shape[0], shape[1]), devtest.Shared(t, "reference")
	got := gemmRead[T](t, s, devtest.Must(op(s, gemmUpload(t, s, x, shape[:]...))))
	want := gemmRead[T](t, reference, devtest.Must(op(reference, gemmUpload(t, reference, x, shape[:]...))))
	for i, w := range want {
		bound := float64(shape[1]+256) * gemmRoundoff[T]() * max(1, float64(w))
		if !(math.Abs(float64(got[i]-w)) <= bound) || w == 0 && got[i] != 0 {
			t.Fatalf("%v: element %d is %v, want %v within %g", shape, i, got[i], w, bound)
		}
	}
	return got
}

func reduceSummaries[T float32 | float64](t *testing.T, s *gpukit.Session) {
	for _, shape := range reduceShapes(s) {
		reduceCheck[T](t, s, func(s *gpukit.Session, x *gpukit.Tensor) (*gpukit.Tensor, error) {
			return s.Summarize(t.Context(), x)
		}, shape)
	}
}

func TestSummarize(t *testing.T) { gemmEachType(t, reduceSummaries[float32], reduceSummaries[float64]) }

func reduceBrayCurtis[T float32 | float64](t *testing.T, s *gpukit.Session) {
	shapes := [][2]int{{0, 3}, {3, 0}, {1, 1}, {14, 21}}
	if !gemmQuick(s) {
		shapes = append(shapes, [2]int{261, 7}, [2]int{67, 300})
	}
	for _, shape := range shapes {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			n := shape[0]
			d := reduceCheck[T](t, s, func(s *gpukit.Session, x *gpukit.Tensor) (*gpukit.Tensor, error) {
				return s.BrayCurtis(t.Context(), x)
			}, shape)
			for e, v := range d {
				if mirror := d[e%n*n+e/n]; v != mirror || v < 0 || v > 1 {
					t.Fatalf("(%d, %d) is %v and its mirror image %v", e/n, e%n, v, mirror)
				}
			}
		})
	}
}

func TestBrayCurtis(t *testing.T) {
	gemmEachType(t, reduceBrayCurtis[float32], reduceBrayCurtis[float64])
}
