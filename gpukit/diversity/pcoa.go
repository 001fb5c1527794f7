package diversity

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// An Ordination places samples so that their distances resemble their dissimilarities.
type Ordination struct {
	Samples []string
	// Coordinates has a row per sample and a column per axis.
	Coordinates [][]float64
	// By axis: its eigenvalue, and that as a share of the sum of all eigenvalues,
	// negative ones included.
	Eigenvalues, Explained []float64
}

// The most axes that PCoA returns, and the size of the subspace in which it seeks them.
const mostAxes, lanczosSteps = 10, 300

// PCoA returns the principal coordinates of the Bray-Curtis dissimilarities
// (Gower 1966), as R's cmdscale and vegan's wcmdscale do: up to ten axes, those
// with positive eigenvalues. Each axis points towards its farthest sample.
// Samples of zeros are left out.
func (r *Result) PCoA(ctx context.Context) (*Ordination, error) {
	o := new(Ordination)
	var used []int
	for i, a := range r.Alpha {
		if a.Observed > 0 {
			o.Samples, used = append(o.Samples, a.Sample), append(used, i)
		}
	}
	n := len(used)
	o.Coordinates = make([][]float64, n)
	// Gower's matrix is −d²/2, centred by row and by column. It is never stored.
	centre := func(v []float64) { floats.AddConst(-floats.Sum(v)/float64(n), v) }
	trace := 0.0
	for _, i := range used {
		for _, j := range used {
			trace += r.BrayCurtis[i][j] * r.BrayCurtis[i][j] / float64(2*n)
		}
	}
	if trace == 0 {
		return o, nil
	}
	centred := make([]float64, n)
	values, vector, err := eigenpairs(ctx, n, func(product, v []float64) {
		copy(centred, v)
		centre(centred)
		for row, i := range used {
			distances, sum := r.BrayCurtis[i], 0.0
			for column, j := range used {
				sum += distances[j] * distances[j] * centred[column]
			}
			product[row] = -sum / 2
		}
		centre(product)
	})
	if err != nil {
		return nil, err
	}
	for k := len(values) - 1; k >= 0 && len(o.Eigenvalues) < mostAxes && values[k] > 1e-10*trace; k-- {
		v, scale := vector(k), math.Sqrt(values[k])
		if floats.Max(v) < -floats.Min(v)*(1-1e-9) {
			scale = -scale
		}
		for i, x := range v {
			o.Coordinates[i] = append(o.Coordinates[i], x*scale)
		}
		o.Eigenvalues, o.Explained = append(o.Eigenvalues, values[k]), append(o.Explained, values[k]/trace)
	}
	return o, nil
}

// eigenpairs returns eigenvalues of a symmetric matrix in rising order, and what
// computes the vector of each. It uses Lanczos's method with full
// reorthogonalisation, which finds all pairs of a matrix of up to lanczosSteps
// rows, and the outermost pairs of a larger one in quadratic time.
func eigenpairs(ctx context.Context, n int, multiply func(product, v []float64)) (values []float64, vector func(k int) []float64, err error) {
	steps, random := min(n, lanczosSteps), rand.New(rand.NewPCG(1, 1))
	var basis [][]float64
	orthogonalise := func(v []float64) (norm float64) {
		for range 2 {
			for _, b := range basis {
				floats.AddScaled(v, -floats.Dot(v, b), b)
			}
		}
		return floats.Norm(v, 2)
	}
	diagonal, beside := make([]float64, steps), make([]float64, steps)
	next, norm := make([]float64, n), 0.0
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		// At the start, and when the subspace is closed, go on in a new direction.
		if norm < 1e-13 {
			for i := range next {
				next[i] = random.Float64() - 0.5
			}
			norm = orthogonalise(next)
		}
		floats.Scale(1/norm, next)
		basis, next = append(basis, next), make([]float64, n)
		multiply(next, basis[step])
		diagonal[step] = floats.Dot(next, basis[step])
		norm = orthogonalise(next)
		beside[step] = norm
	}
	small := make([]float64, steps*steps)
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, steps, diagonal, beside, small, steps, make([]float64, 2*steps)) {
		return nil, nil, errors.New("PCoA: the eigenvalues did not converge")
	}
	return diagonal, func(k int) []float64 {
		v := make([]float64, n)
		for step, b := range basis {
			floats.AddScaled(v, small[step*steps+k], b)
		}
		return v
	}, nil
}
