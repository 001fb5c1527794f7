package gemm

import (
	"math"

	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// BrayCurtis computes the M×M dissimilarities Σ|x−y| / Σ(x+y) between the rows of its one input, a
// non-negative M×K matrix. Two rows of zeros give 0. [Pairs] returns its parameters.
//
// The fast paths compute 1 − 2·O(x,y) / (O(x,x) + O(y,y)), which is equal. The overlap O(x,y) = Σ
// min(x,y) is a matrix product with min in place of multiplication. Every overlap is added in the same
// order, so equal rows give exactly 0, the result is symmetric, and no value is negative.
//
// Sums of finite elements can overflow. The CPU recomputes the affected pairs from the definition. A
// GPU recomputes an overlap above [reduce.LargeSum] with scaled terms, and stores it multiplied by
// −[reduce.Shrink], so the sign shows that it was scaled.
var BrayCurtis = kernels.Define(kernels.Op[Product]{
	Name:      "gemm.braycurtis",
	Reference: byType(brayCurtisGo[float32], brayCurtisGo[float64]),
	CPU:       byType(brayCurtisFast[float32], brayCurtisFast[float64]),
	WebGPU:    planBrayCurtis,
	Programs:  programs("overlap", "diagonal", "dissimilarity"),
	Work:      Product.work,
	Crossover: 1 << 29,
	StartUp:   1 << 35,
})

// Pairs describes the product of a rows×cols matrix with its own transpose.
func Pairs(f64 bool, rows, cols int) Product {
	return Product{F64: f64, Batch: 1, M: rows, K: cols, N: rows, TransB: true}
}

func brayCurtisGo[T float](h *kernels.Host, p Product) error {
	x, d := kernels.As[T](h.In[0]), kernels.As[T](h.Out[0])
	return h.Parallel(p.M, func(_, i int) {
		for j := range i + 1 {
			v := dissimilarity(x[i*p.K:][:p.K], x[j*p.K:][:p.K])
			d[i*p.M+j], d[j*p.M+i] = v, v
		}
	})
}

// dissimilarity defines Bray-Curtis for one pair of rows.
func dissimilarity[T float](x, y []T) T {
	apart, total := pairSums(x, y, 1)
	if math.IsInf(total, 1) {
		apart, total = pairSums(x, y, reduce.Shrink)
	}
	if total > 0 {
		apart /= total
	}
	return T(apart)
}

// pairSums returns Σ|x−y| and Σ(x+y), with every element multiplied by scale.
func pairSums[T float](x, y []T, scale float64) (apart, total float64) {
	for k, v := range x {
		a, b := scale*float64(v), scale*float64(y[k])
		apart += max(a-b, b-a)
		total += a + b
	}
	return apart, total
}

func brayCurtisFast[T float](h *kernels.Host, p Product) error {
	d, n := kernels.As[T](h.Out[0]), p.M
	if n == 0 {
		return nil
	}
	// A block on the diagonal takes half as long as the others, so each thread needs several blocks
	// to balance the load.
	x := newBlocked[T](h, p, true, min(1024, max(96, n/h.Threads)))
	err := x.each(func(w *workspace[T], t blockTask) {
		if t.i < t.j+t.n {
			x.compute(w, t, d[t.i*n+t.j:], n)
		}
	})
	if err != nil {
		return err
	}
	sums := make([]T, n)
	for i := range sums {
		sums[i] = d[i*n+i]
	}
	const band = 64 // rows per task; their transposed elements share cache lines
	err = h.Parallel(kernels.CeilDiv(n, band), func(_, b int) {
		for j := b * band; j < n; j++ {
			for i := b * band; i < min(j+1, (b+1)*band); i++ {
				total := sums[i] + sums[j]
				apart := total - 2*d[i*n+j]
				if total > 0 {
					apart /= total
				}
				d[i*n+j], d[j*n+i] = apart, apart
			}
		}
	})
	if err != nil {
		return err
	}
	return redoLargeRows(h, p, sums)
}

// redoLargeRows recomputes, from the definition, every pair that includes a row
// whose sum is large enough for the overlaps to have overflowed.
func redoLargeRows[T float](h *kernels.Host, p Product, sums []T) error {
	x, d := kernels.As[T](h.In[0]), kernels.As[T](h.Out[0])
	limit := T(reduce.LargeSum(p.F64))
	var large []int
	for i, sum := range sums {
		if sum > limit {
			large = append(large, i)
		}
	}
	return h.Parallel(len(large), func(_, task int) {
		i := large[task]
		for j, sum := range sums {
			if j > i && sum > limit {
				continue // the task for row j recomputes this pair
			}
			v := dissimilarity(x[i*p.K:][:p.K], x[j*p.K:][:p.K])
			d[i*p.M+j], d[j*p.M+i] = v, v
		}
	})
}
