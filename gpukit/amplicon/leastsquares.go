package amplicon

import "math"

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

// leastSquares returns the shortest x that minimises |Ax − b|, where A has the
// given columns, which it overwrites. Singular values up to cutoff times the
// largest count as zero.
//
// Jacobi rotations make the columns orthogonal, so that A·V = U·Σ. This stands in
// for gonum's SVD, whose BLAS and LAPACK every notebook cell would have to link.
func leastSquares(columns [3][]float64, b []float64, cutoff float64) (x [3]float64) {
	v := [3][]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	for range 12 { // three columns converge within about five sweeps
		for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 2}} {
			p, q := pair[0], pair[1]
			pp, qq, pq := dot(columns[p], columns[p]), dot(columns[q], columns[q]), dot(columns[p], columns[q])
			if math.Abs(pq) <= 0x1p-53*math.Sqrt(pp*qq) {
				continue
			}
			zeta := (qq - pp) / (2 * pq)
			tan := math.Copysign(1, zeta) / (math.Abs(zeta) + math.Hypot(1, zeta))
			cos := 1 / math.Hypot(1, tan)
			for _, m := range [][3][]float64{columns, v} {
				for i := range m[p] {
					m[p][i], m[q][i] = cos*(m[p][i]-float64(tan*m[q][i])), cos*(m[q][i]+float64(tan*m[p][i]))
				}
			}
		}
	}
	var squares [3]float64
	for j, c := range columns {
		squares[j] = dot(c, c)
	}
	for j, c := range columns {
		if squares[j] > cutoff*cutoff*max(squares[0], squares[1], squares[2]) {
			weight := dot(c, b) / squares[j]
			for i := range x {
				x[i] += float64(weight * v[j][i])
			}
		}
	}
	return x
}
