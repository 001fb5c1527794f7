package amplicon

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Fewer than three rows carry weight in some cases, as at a loess fit's edges.
func TestLeastSquaresEqualsGonum(t *testing.T) {
	const cutoff = 100 * 0x1p-52
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 500 {
		n := 3 + rng.IntN(40)
		columns, b := [3][]float64{make([]float64, n), make([]float64, n), make([]float64, n)}, make([]float64, n)
		for i := range 1 + rng.IntN([]int{3, n}[round%2]) {
			w, d := 1+rng.Float64(), float64(i-round%5)
			columns[0][i], columns[1][i], columns[2][i], b[i] = w, w*d, w*d*d, rng.NormFloat64()
		}
		var svd mat.SVD
		var want mat.VecDense
		svd.Factorize(mat.NewDense(3, n, slices.Concat(columns[:]...)).T(), mat.SVDThin)
		svd.SolveVecTo(&want, mat.NewVecDense(n, b), svd.Rank(cutoff))
		if got := leastSquares(columns, b, cutoff); !floats.EqualApprox(got[:], want.RawVector().Data, 1e-11) {
			t.Fatalf("round %d: got %v, want %v", round, got, want.RawVector().Data)
		}
	}
}
