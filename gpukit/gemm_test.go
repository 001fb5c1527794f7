package gpukit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func gemmNormals[T float32 | float64](n int) []T {
	x, random := make([]T, n), rand.New(rand.NewPCG(1, uint64(n)))
	for i := range x {
		x[i] = T(random.NormFloat64())
	}
	return x
}

func TestGEMMNamesItsOperandsInErrors(t *testing.T) {
	s, ctx := devtest.Open(t, "cpu"), t.Context()
	zeros := func(dtype gpukit.DType, shape ...int) *gpukit.Tensor {
		return devtest.Must(s.Zeros(ctx, dtype, shape...))
	}
	a, released := zeros(gpukit.Float32, 2, 3), zeros(gpukit.Float32, 3, 2)
	released.Release()
	for _, c := range []struct {
		a, b *gpukit.Tensor
		want string
	}{
		{a, a, "of float32[2 3] and float32[2 3] on cpu: 2×3 cannot multiply 2×3"},
		{a, zeros(gpukit.Float64, 3, 2), "types differ"},
		{a, zeros(gpukit.Int32, 3, 2), "not int32"},
		{a, zeros(gpukit.Float32, 3), "must be a matrix"},
		{a, nil, "nil"},
		{a, released, "released"},
		{zeros(gpukit.Float32, 2, 1, 1), zeros(gpukit.Float32, 3, 1, 1), "batches differ"},
		{zeros(gpukit.Float32, 1<<40, 0), zeros(gpukit.Float32, 0, 1<<40), "gemm"},
	} {
		before := s.Stats().BytesInUse
		_, err := s.GEMM(ctx, c.a, c.b)
		_, fused := s.GEMMArgmax(ctx, c.a, c.b)
		if err == nil || fused == nil || c.want != "gemm" && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v × %v: got %v and %v, want %q", c.a, c.b, err, fused, c.want)
		}
		if leaked := s.Stats().BytesInUse - before; leaked != 0 {
			t.Errorf("%v × %v: %d bytes leaked", c.a, c.b, leaked)
		}
	}
	if _, err := s.BrayCurtis(ctx, zeros(gpukit.Float32, 3)); err == nil {
		t.Error("BrayCurtis took a vector")
	}
	if _, err := s.Argmax(ctx, zeros(gpukit.Float32)); err == nil {
		t.Error("Argmax took a scalar")
	}
}

func TestGEMMDoesNotDependOnThreads(t *testing.T) {
	const m, k, n = 301, 530, 290
	a, b := gemmNormals[float32](m*k), gemmNormals[float32](k*n)
	want := devtest.Must(gpukit.Multiply(t.Context(), devtest.Open(t, "cpu", gpukit.Threads(1)), a, b, m, k, n))
	for _, threads := range []int{2, 3, 16} {
		got := devtest.Must(gpukit.Multiply(t.Context(), devtest.Open(t, "cpu", gpukit.Threads(threads)), a, b, m, k, n))
		if !slices.Equal(got, want) {
			t.Errorf("%d threads give other bits than one", threads)
		}
	}
}

func TestGEMMArgmaxNeverHoldsTheProduct(t *testing.T) {
	const side, budget = 6000, 12 << 20 // the product would take 144 MB
	s := devtest.Open(t, "cpu", gpukit.Threads(2), gpukit.MemoryBudget(budget))
	a := devtest.Must(s.Upload(t.Context(), gemmNormals[float32](side), side, 1))
	winners, err := s.GEMMArgmax(t.Context(), a, a, gpukit.TransposeB)
	if err != nil {
		t.Fatal(err)
	}
	// In an outer product, the largest or the smallest element wins every row.
	if index := slices.Compact(slices.Sorted(slices.Values(devtest.Must(winners.Int32s(t.Context()))))); len(index) != 2 {
		t.Errorf("%d different winners, want 2", len(index))
	}
}

func BenchmarkGEMM(b *testing.B) {
	s := devtest.Must(gpukit.Open(b.Context(), gpukit.On("cpu")))
	defer func() { _ = s.Close() }()
	for _, n := range []int{4, 64, 256, 1024} {
		x := devtest.Must(s.Upload(b.Context(), gemmNormals[float32](n*n), n, n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				devtest.Must(s.GEMM(b.Context(), x, x)).Release()
			}
			b.ReportMetric(2*float64(n*n*n*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
