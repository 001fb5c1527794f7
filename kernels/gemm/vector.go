package gemm

import "github.com/gpukit-go/gpukit/kernels"

// A product with a vector reads each element of the matrix once, so packing would double its cost.
// These loops read the matrix where it lies, bandRows rows at a time.
const (
	bandRows = 4
	// vectorTaskWork is the smallest number of a matrix's elements worth handing to another thread.
	vectorTaskWork = 1 << 17
	// vectorPiece is the most columns that one call of a loop takes. That many stay in the L1 cache, and
	// their sum in float32 is accurate.
	vectorPiece = 2048
)

// vectorLoops holds the inner loops for one element type. The rows of a lie lda apart, and have n
// elements.
type vectorLoops[T float] struct {
	// dots sets y[i] to the dot product of row i with x, for bands·bandRows rows. n is at least 8.
	dots func(y, a, x *T, lda, n, bands int)
	// addRows adds x[i] times row i to y, for bands·bandRows rows in order. n is a multiple of 8.
	addRows func(y, a, x *T, lda, n, bands int)
}

// multiplyByVector computes a product in which A has one row or B has one column.
func multiplyByVector[T float](h *kernels.Host, p Product) error {
	sa, sb, _ := p.strides()
	a, b, c, n := kernels.As[T](h.In[0]), kernels.As[T](h.In[1]), kernels.As[T](h.Out[0]), p.M*p.N
	one := func(h *kernels.Host, batch int) error {
		matrix, x, transposed := a[batch*sa.batch:], b[batch*sb.batch:], p.TransA
		if p.N > 1 {
			matrix, x, transposed = x, matrix, !p.TransB
		}
		if transposed && n > 1 {
			return vectorsByMatrix(h, c[batch*n:][:n], x[:p.K], matrix, 1)
		}
		return MatrixByVector(h, c[batch*n:][:n], matrix, p.K, x[:p.K])
	}
	if p.Batch == 1 {
		return one(h, 0)
	}
	serial, perTask := *h, kernels.CeilDiv(vectorTaskWork, n*p.K)
	serial.Threads = 1
	return h.Parallel(kernels.CeilDiv(p.Batch, perTask), func(_, task int) {
		for batch := task * perTask; batch < min(p.Batch, (task+1)*perTask); batch++ {
			if err := one(&serial, batch); err != nil {
				panic(kernels.Abort{Err: err})
			}
		}
	})
}

// MatrixByVector sets y[i] to the dot product of x, which is not empty, with the row that starts at
// a[i·lda]. A long row is summed in pieces, whose sums are added in float64.
func MatrixByVector[T float](h *kernels.Host, y, a []T, lda int, x []T) error {
	const maxTaskRows = 256
	step := min(maxTaskRows, kernels.RoundUp(kernels.CeilDiv(vectorTaskWork, len(x)), bandRows))
	return h.Parallel(kernels.CeilDiv(len(y), step), func(_, task int) {
		y, a := y[task*step:min(len(y), (task+1)*step)], a[task*step*lda:]
		if len(x) <= 2*vectorPiece {
			dots(y, a, lda, x)
			return
		}
		var sums [maxTaskRows]float64
		for k := 0; k < len(x); k += 2 * vectorPiece {
			dots(y, a[k:], lda, x[k:min(len(x), k+2*vectorPiece)])
			for i, v := range y {
				sums[i] += float64(v)
			}
		}
		for i := range y {
			y[i] = T(sums[i])
		}
	})
}

func dots[T float](y, a []T, lda int, x []T) {
	loop := chooseVectorLoops[T]().dots
	if loop == nil || len(x) < 8 {
		dotsGo(y, a, lda, x)
		return
	}
	_ = a[(len(y)-1)*lda+len(x)-1]
	if len(y) >= bandRows {
		loop(&y[0], &a[0], &x[0], lda, len(x), len(y)/bandRows)
	}
	for i := len(y) &^ (bandRows - 1); i < len(y); i++ { // a band of one row repeated
		var same [bandRows]T
		loop(&same[0], &a[i*lda], &x[0], 0, len(x), 1)
		y[i] = same[0]
	}
}

func dotsGo[T float](y, a []T, lda int, x []T) {
	for i := range y {
		var s0, s1, s2, s3 T
		row, k := a[i*lda:][:len(x)], 0
		for ; k+4 <= len(x); k += 4 {
			r, v := row[k:k+4], x[k:k+4]
			s0, s1, s2, s3 = s0+r[0]*v[0], s1+r[1]*v[1], s2+r[2]*v[2], s3+r[3]*v[3]
		}
		for ; k < len(x); k++ {
			s0 += row[k] * x[k]
		}
		y[i] = (s0 + s1) + (s2 + s3)
	}
}

// hasFewRows reports whether A has so few rows, and B is so large, that packing B would take longer than
// the arithmetic.
func hasFewRows[T float](p Product) bool {
	const mostRows, leastBytes = 8, 4 << 20
	return p.Batch == 1 && p.M <= mostRows && !p.TransA && !p.TransB && p.N >= 64 && p.K*p.N*sizeOf[T]() >= leastBytes && HasVectorLoops()
}

// vectorsByMatrix multiplies each of the m rows of x by the matrix a, into the rows of y. Like the blocked
// product, it sums slices of blockDepth rows of a and then adds those sums.
func vectorsByMatrix[T float](h *kernels.Host, y, x, a []T, m int) error {
	n, depth := len(y)/m, len(x)/m
	threads := max(1, min(h.Threads, depth*len(y)/vectorTaskWork))
	step := evenStep(n, kernels.RoundUp(kernels.CeilDiv(n, vectorPiece), threads), 16)
	var partial []T
	if depth > blockDepth {
		partial = kernels.Scratch[T](h, len(y))
	}
	// Several rows of x take a band of a in turn, while that band is in the cache.
	band := bandRows
	if m == 1 {
		band = blockDepth
	}
	return h.Parallel(kernels.CeilDiv(n, step), func(_, task int) {
		part := func(all []T, i int) []T { return all[i*n:][task*step : min(n, (task+1)*step)] }
		for first, sums := 0, y; first < depth; first, sums = first+blockDepth, partial {
			for i := range m {
				clear(part(sums, i))
			}
			for k, end := first, min(depth, first+blockDepth); k < end; k += band {
				for i := range m {
					addRows(part(sums, i), x[i*depth:][k:min(end, k+band)], a[k*n+task*step:], n)
				}
			}
			for i := 0; i < m && first > 0; i++ {
				total := part(y, i)
				for j, v := range part(sums, i) {
					total[j] += v
				}
			}
		}
	})
}

// addRows adds to y the sum of x[k] times the row that starts at a[k·lda].
func addRows[T float](y, x, a []T, lda int) {
	rows, cols := len(x)&^(bandRows-1), len(y)&^7
	if loop := chooseVectorLoops[T]().addRows; loop != nil && rows > 0 && cols > 0 {
		_ = a[(rows-1)*lda+cols-1]
		loop(&y[0], &a[0], &x[0], lda, cols, rows/bandRows)
	} else {
		rows = 0
	}
	addRowsGo(y[cols:], x[:rows], a[cols:], lda)
	if rows < len(x) {
		addRowsGo(y, x[rows:], a[rows*lda:], lda)
	}
}

func addRowsGo[T float](y, x, a []T, lda int) {
	for k := 0; k < len(x) && len(y) > 0; k++ {
		factor := x[k]
		for j, v := range a[k*lda:][:len(y)] {
			y[j] += factor * v
		}
	}
}

// HasVectorLoops reports whether [MatrixByVector] uses vector instructions on this processor.
func HasVectorLoops() bool { return chooseVectorLoops[float32]().dots != nil }
