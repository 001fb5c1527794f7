package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// A gemmCase is a product. A batch of 0 is a plain matrix.
type gemmCase struct {
	m, k, n        int
	transpose      gpukit.Transpose
	batchA, batchB int
}

func gemmCases(s *gpukit.Session) []gemmCase {
	const both = gpukit.TransposeA | gpukit.TransposeB
	cases := []gemmCase{
		{m: 1, k: 1, n: 1}, {m: 0, k: 3, n: 2}, {m: 3, k: 0, n: 2}, {m: 2, k: 3, n: 0},
		{m: 3, k: 17, n: 5, batchA: 3, batchB: 3}, {m: 3, k: 5, n: 4, batchA: 2}, {m: 3, k: 5, n: 4, batchB: 2},
		{m: 3, k: 5, n: 4, batchA: 2, transpose: both},
		// k is split in a batch, and into so many parts that they are added up in two steps.
		{m: 3, k: 531, n: 5, batchA: 3, batchB: 3}, {m: 64, k: 520, n: 4, batchA: 2}, {m: 2, k: 18_001, n: 3},
	}
	for t := range both + 1 {
		cases = append(cases, gemmCase{m: 13, k: 19, n: 67, transpose: t})
		cases = append(cases, gemmCase{m: 68, k: 20, n: 36, transpose: t})         // in whole vectors
		cases = append(cases, gemmCase{m: 4, k: 700 + int(t), n: 8, transpose: t}) // with k split
	}
	if gemmQuick(s) {
		return cases
	}
	// These outgrow a 64 KiB buffer in each operand, and cross every block size.
	for _, t := range []gpukit.Transpose{0, both} {
		cases = append(cases,
			gemmCase{m: 131, k: 259, n: 133, transpose: t},
			gemmCase{m: 2, k: 3, n: 17001, transpose: t},
			gemmCase{m: 17001, k: 2, n: 3, transpose: t})
	}
	return append(cases,
		gemmCase{m: 1, k: 16_500, n: 2},
		gemmCase{m: 30, k: 31, n: 33, batchA: 40, batchB: 40}, gemmCase{m: 70, k: 3, n: 300, batchB: 2})
}

func gemmQuick(s *gpukit.Session) bool { return s.Info().Emulated || testing.Short() }

// gemmEachType runs a test in both precisions on every device.
func gemmEachType(t *testing.T, f32, f64 func(*testing.T, *gpukit.Session)) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		t.Run("float32", func(t *testing.T) { f32(t, s) })
		if s.Info().F64 {
			t.Run("float64", func(t *testing.T) { f64(t, s) })
		}
	})
}

// gemmUpload returns a tensor that is released with the test.
func gemmUpload(t *testing.T, s *gpukit.Session, data any, shape ...int) *gpukit.Tensor {
	x := devtest.Must(s.Upload(t.Context(), data, shape...))
	t.Cleanup(x.Release)
	return x
}

// gemmRead reads and releases the result of an operation.
func gemmRead[T any](t *testing.T, s *gpukit.Session, x *gpukit.Tensor) []T {
	defer x.Release()
	data := make([]T, x.Len())
	if err := s.Read(t.Context(), x.Into(0, data)); err != nil {
		t.Fatal(err)
	}
	return data
}

func gemmRoundoff[T float32 | float64]() float64 {
	if _, ok := any(T(0)).(float32); ok {
		return 0x1p-24
	}
	return 0x1p-53
}

// gemmOperand uploads a random operand and returns the accessor of its elements.
func gemmOperand[T float32 | float64](t *testing.T, s *gpukit.Session, batch, rows, cols int, transposed bool, draw func() T) (*gpukit.Tensor, func(b, i, j int) float64) {
	data := make([]T, max(1, batch)*rows*cols)
	for i := range data {
		data[i] = draw()
	}
	shape, di, dj := []int{batch, rows, cols}, cols, 1
	if transposed {
		shape, di, dj = []int{batch, cols, rows}, 1, rows
	}
	if batch == 0 {
		shape = shape[1:]
	}
	return gemmUpload(t, s, data, shape...), func(b, i, j int) float64 {
		return float64(data[b%max(1, batch)*rows*cols+i*di+j*dj])
	}
}

// gemmProblem returns the operands and a function that gives their product by the
// definition, with Σ|a·b| for each element.
func gemmProblem[T float32 | float64](t *testing.T, s *gpukit.Session, c gemmCase, draw func() T) (a, b *gpukit.Tensor, solve func() (want, scale []float64)) {
	a, atA := gemmOperand(t, s, c.batchA, c.m, c.k, c.transpose&gpukit.TransposeA != 0, draw)
	b, atB := gemmOperand(t, s, c.batchB, c.k, c.n, c.transpose&gpukit.TransposeB != 0, draw)
	return a, b, func() (want, scale []float64) {
		for e := range max(1, c.batchA, c.batchB) * c.m * c.n {
			batch, i, j := e/(c.m*c.n), e/c.n%c.m, e%c.n
			var sum, size float64
			for k := range c.k {
				term := atA(batch, i, k) * atB(batch, k, j)
				sum, size = sum+term, size+math.Abs(term)
			}
			want, scale = append(want, sum), append(scale, size)
		}
		return want, scale
	}
}

// gemmAnswers caches the products of gemmExact, which are the same for every device.
var gemmAnswers = map[gemmCase][]float64{}

// With small whole numbers, every order of addition gives the exact sum, and there are many ties.
func gemmExact[T float32 | float64](t *testing.T, s *gpukit.Session) {
	for _, c := range gemmCases(s) {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 1))
			a, b, solve := gemmProblem(t, s, c, func() T { return T(random.IntN(7) - 3) })
			if gemmAnswers[c] == nil {
				gemmAnswers[c], _ = solve()
			}
			got, want := gemmRead[T](t, s, devtest.Must(s.GEMM(t.Context(), a, b, c.transpose))), gemmAnswers[c]
			if !slices.EqualFunc(got, want, func(g T, w float64) bool { return float64(g) == w }) {
				t.Errorf("the product differs; it starts %v, want %v", got[:min(8, len(got))], want[:min(8, len(want))])
			}
			winners := devtest.Must(s.GEMMArgmax(t.Context(), a, b, c.transpose))
			reduceCheckWinners(t, winners, want, max(1, c.batchA, c.batchB)*c.m, c.n)
		})
	}
}

func TestGEMMIsExactOnWholeNumbers(t *testing.T) {
	gemmEachType(t, gemmExact[float32], gemmExact[float64])
}

// With small buffers this is more than one launch may take.
func TestGEMMArgmaxOverSeveralLaunches(t *testing.T) {
	answer := func(t *testing.T, s *gpukit.Session) (winners []int32) {
		for _, transpose := range []gpukit.Transpose{0, gpukit.TransposeA} {
			random := rand.New(rand.NewPCG(5, 0))
			a, b, _ := gemmProblem(t, s, gemmCase{m: 330, k: 48, n: 270, transpose: transpose}, func() float32 { return float32(random.IntN(9)) })
			w := devtest.Must(s.GEMMArgmax(t.Context(), a, b, transpose))
			winners = append(winners, devtest.Must(w.Int32s(t.Context()))...)
			w.Release()
		}
		return winners
	}
	want := answer(t, devtest.Shared(t, "reference"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if !slices.Equal(answer(t, s), want) {
			t.Error("the winners differ")
		}
	})
}

// The sum is longer than the loop that a software adapter silently cuts short.
func TestGEMMWithLongK(t *testing.T) {
	const k = 100_003
	a, b := slices.Repeat([]float32{2}, k), slices.Repeat([]float32{1, -3}, k)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if gemmQuick(s) {
			t.Skip("too slow here")
		}
		if c := devtest.Must(gpukit.Multiply(t.Context(), s, a, b, 1, k, 2)); c[0] != 2*k || c[1] != -6*k {
			t.Errorf("got %v, want %v and %v", c, 2*k, -6*k)
		}
	})
}

func gemmRounding[T float32 | float64](t *testing.T, s *gpukit.Session) {
	random, c := rand.New(rand.NewPCG(3, 2)), gemmCase{m: 9, k: 300, n: 35}
	a, b, solve := gemmProblem(t, s, c, func() T { return T(random.NormFloat64()) })
	want, scale := solve()
	for i, got := range gemmRead[T](t, s, devtest.Must(s.GEMM(t.Context(), a, b))) {
		// The expected value is computed in float64, so its own error can be as large again.
		if bound := 2 * float64(c.k) * gemmRoundoff[T]() * scale[i]; !(math.Abs(float64(got)-want[i]) <= bound) {
			t.Fatalf("element %d is %v, want %v within %g", i, got, want[i], bound)
		}
	}
}

func TestGEMMKeepsItsRoundingBound(t *testing.T) {
	gemmEachType(t, gemmRounding[float32], gemmRounding[float64])
}

func TestGEMMThenArgmaxIsOneSmallReadBack(t *testing.T) {
	const rows = 40
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if !s.Info().F64 {
			return
		}
		a, b, solve := gemmProblem(t, s, gemmCase{m: rows, k: 9, n: 70}, func() float64 { return 1 })
		want, _ := solve()
		if err := s.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		before := s.Stats()
		scores := devtest.Must(s.GEMM(t.Context(), a, b))
		defer scores.Release()
		reduceCheckWinners(t, devtest.Must(s.Argmax(t.Context(), scores)), want, rows, 70)
		used := s.Stats().Since(before)
		if s.Info().Device == "webgpu" && used.Submissions != 1 {
			t.Errorf("%d submissions, want 1", used.Submissions)
		}
		if s.Info().Device != "auto" && (used.ReadBacks != 1 || used.BytesRead != 12*rows || used.BytesUploaded != 0) {
			t.Errorf("want one read-back of %d bytes and no upload, got\n%v", 12*rows, used)
		}
	})
}

func TestGEMMNeverNarrowsFloat64(t *testing.T) {
	if !slices.Contains(devtest.Variants(), "webgpu") {
		t.Skip("webgpu is not among the devices under test")
	}
	x := []float64{1 + 0x1p-40}
	_, err := gpukit.Multiply(t.Context(), devtest.Shared(t, "webgpu+nof64"), x, x, 1, 1, 1)
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a named device without float64 gave %v", err)
	}
	auto := devtest.Open(t, "auto+any+nof64")
	got, err := gpukit.Multiply(t.Context(), auto, x, x, 1, 1, 1)
	if err != nil || got[0] != x[0]*x[0] || auto.Stats().Fallbacks != 1 {
		t.Errorf("auto gave %v, %v after %d fallbacks", got, err, auto.Stats().Fallbacks)
	}
}
