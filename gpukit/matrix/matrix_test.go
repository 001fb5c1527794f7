package matrix_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/matrix"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func sines(n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = math.Sin(float64(1 + i*i))
	}
	return v
}

func TestMulTakesAnyGonumMatrix(t *testing.T) {
	s, d := devtest.Open(t, "cpu"), mat.NewDense(6, 6, sines(36))
	square, diagonal := d.Slice(1, 4, 2, 5), mat.NewDiagDense(3, []float64{1, 2, 3})
	vector := mat.NewVecDense(3, []float64{4, 5, 6})
	for i, c := range [][2]mat.Matrix{
		{d, d.T()}, {d.T(), d}, {square, square.T()}, {diagonal, square}, {square, vector}, {vector.T(), square},
		{mat.NewTriDense(3, mat.Upper, sines(9)).T(), square}, {d.Slice(0, 2, 0, 6), d},
	} {
		var want mat.Dense
		want.Mul(c[0], c[1])
		if got, err := matrix.Mul(t.Context(), s, c[0], c[1]); err != nil || !mat.EqualApprox(got, &want, 1e-13) {
			t.Errorf("case %d: got %v, %v; want %v", i, got, err, want)
		}
	}
	if _, err := matrix.Mul(t.Context(), s, d, square); err == nil {
		t.Error("6×6 multiplied 3×3")
	}
}

func ExampleMul() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	c, err := matrix.Mul(ctx, s, a, a.T())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(c))
	// Output:
	// ⎡14  32⎤
	// ⎣32  77⎦
}
