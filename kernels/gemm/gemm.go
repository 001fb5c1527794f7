// Package gemm holds matrix multiplication and three operations with similar loops: a product fused
// with argmax, a sparse product fused with argmax (Gather), and Bray-Curtis.
package gemm

import (
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

type float = reduce.Float

// Product describes Batch products C = A·B of an M×K by a K×N matrix. The inputs
// are A and B. All matrices are row-major, and those of a batch lie end to end.
type Product struct {
	F64            bool // elements are float64, not float32
	Batch, M, K, N int
	// TransA and TransB say that the input holds the operand's transpose.
	TransA, TransB bool
	// SharedA and SharedB say that the input holds one matrix for the whole batch.
	SharedA, SharedB bool
}

// Multiply writes C. Devices add in different orders and may fuse multiply-add,
// so an element is within K·u·Σ|a·b| of the exact sum, with u the unit roundoff.
var Multiply = kernels.Define(kernels.Op[Product]{
	Name:      "gemm.multiply",
	Reference: byType(multiplyGo[float32], multiplyGo[float64]),
	CPU:       byType(multiplyFast[float32], multiplyFast[float64]),
	WebGPU:    planMultiply,
	Programs:  programs("multiply", "combine"),
	Work:      Product.work,
	Crossover: 1 << 29,
	StartUp:   1 << 36,
})

// Argmax computes reduce.Argmax of the rows of C, without ever storing the whole of C.
var Argmax = kernels.Define(kernels.Op[Product]{
	Name:      "gemm.argmax",
	Revision:  1,
	Reference: byType(argmaxGo[float32], argmaxGo[float64]),
	CPU:       byType(argmaxFast[float32], argmaxFast[float64]),
	WebGPU:    planArgmax,
	Programs: func(c kernels.Caps) []kernels.Program {
		return append(programs("multiply")(c), reduce.Argmax.Programs(c)...)
	},
	Work:      Product.work,
	Crossover: 1 << 28,
	StartUp:   1 << 36,
})

func (p Product) work() float64 {
	return float64(p.Batch) * float64(p.M) * float64(p.K) * float64(p.N)
}

// byType returns a function that calls f32 or f64, according to the product's element type.
func byType(f32, f64 func(*kernels.Host, Product) error) func(*kernels.Host, Product) error {
	return func(h *kernels.Host, p Product) error {
		if p.F64 {
			return f64(h, p)
		}
		return f32(h, p)
	}
}

// strides locate element (i, j) of matrix b at b·batch + i·row + j·col.
type strides struct{ batch, row, col int }

func stridesOf(rows, cols int, transposed, shared bool) strides {
	s := strides{rows * cols, cols, 1}
	if transposed {
		s.row, s.col = 1, rows
	}
	if shared {
		s.batch = 0
	}
	return s
}

func (s strides) at(b, i, j int) int { return b*s.batch + i*s.row + j*s.col }

func (p Product) strides() (a, b, c strides) {
	return stridesOf(p.M, p.K, p.TransA, p.SharedA), stridesOf(p.K, p.N, p.TransB, p.SharedB), stridesOf(p.M, p.N, false, false)
}

// rowGo computes row r of the product into c, adding in the order of k. Rows are numbered through the
// whole batch.
func rowGo[T float](h *kernels.Host, p Product, r int, c []T) {
	a, b := kernels.As[T](h.In[0]), kernels.As[T](h.In[1])
	sa, sb, _ := p.strides()
	batch, i := r/p.M, r%p.M
	clear(c)
	for k := range p.K {
		x, first := a[sa.at(batch, i, k)], sb.at(batch, k, 0)
		for j := range c {
			c[j] += T(x * b[first+j*sb.col]) //nolint:unconvert // it keeps arm64 from fusing the two
		}
	}
}

func multiplyGo[T float](h *kernels.Host, p Product) error {
	c := kernels.As[T](h.Out[0])
	if len(c) == 0 {
		return nil
	}
	return h.Parallel(p.Batch*p.M, func(_, r int) { rowGo(h, p, r, c[r*p.N:][:p.N]) })
}

func argmaxGo[T float](h *kernels.Host, p Product) error {
	index, value := kernels.As[int32](h.Out[0]), kernels.As[T](h.Out[1])
	row := make([]T, p.N)
	for r := range index {
		if err := h.Ctx.Err(); err != nil {
			return err
		}
		rowGo(h, p, r, row)
		index[r], value[r] = reduce.Winner(row, reduce.ArgmaxGo(row))
	}
	return nil
}
