package gemm

import "github.com/gpukit-go/gpukit/kernels"

// BrayCurtis writes the M×M dissimilarities Σ|x−y| / Σ(x+y) between the rows of
// its one input, M×K and non-negative. Two rows of zeros give 0. Its parameters
// come from Pairs.
//
// The fast paths use that this is 1 − 2·O(x,y) / (O(x,x) + O(y,y)), where the
// overlap O(x,y) = Σ min(x,y) is a matrix product with min in place of times.
// Every overlap adds in the same order, so equal rows give exactly 0, the
// result is symmetric, and nothing is negative.
var BrayCurtis = kernels.Define(kernels.Op[Product]{
	Name:      "gemm.braycurtis",
	Reference: byType(brayCurtisGo[float32], brayCurtisGo[float64]),
	CPU:       byType(brayCurtisFast[float32], brayCurtisFast[float64]),
	WebGPU:    planBrayCurtis,
	Programs:  programs("overlap", "diagonal", "dissimilarity"),
	Work:      Product.work,
	Crossover: 1 << 29,
})

// Pairs describes the product of a rows×cols matrix with its own transpose.
func Pairs(f64 bool, rows, cols int) Product {
	return Product{F64: f64, Batch: 1, M: rows, K: cols, N: rows, TransB: true}
}

func brayCurtisGo[T float](h *kernels.Host, p Product) error {
	x, d := kernels.As[T](h.In[0]), kernels.As[T](h.Out[0])
	return h.Parallel(p.M, func(_, i int) {
		for j := range i + 1 {
			var apart, total float64
			for k, v := range x[i*p.K:][:p.K] {
				a, b := float64(v), float64(x[j*p.K+k])
				apart += max(a-b, b-a)
				total += a + b
			}
			if total > 0 {
				apart /= total
			}
			d[i*p.M+j], d[j*p.M+i] = T(apart), T(apart)
		}
	})
}
