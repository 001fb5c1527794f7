//go:build cuda

package gemm

import (
	_ "embed"
	"fmt"

	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

var (
	//go:embed gemm.ptx
	gemmPTX string
	//go:embed gather.ptx
	gatherPTX string
)

// The CUDA kernels take the same arguments as the WGSL shaders, so they share all launch plans except
// the fused argmax.
func init() {
	cudaProgram = cudaKernel
	Multiply.SetCUDA(planMultiply, programs("multiply", "ragged", "combine")(kernels.Caps{CUDA: true, F64: true})...)
	BrayCurtis.SetCUDA(planBrayCurtis)
	Gather.SetCUDA(planGather)
	Argmax.SetCUDA(cudaArgmax, programs("argmax", "merge")(kernels.Caps{CUDA: true, F64: true})...)
}

func cudaKernel(kernel string, f64 bool) kernels.Program {
	size := reduce.ElementSize(f64)
	p := kernels.Program{Source: gemmPTX, Entry: fmt.Sprintf("gemm_%s_f%d", kernel, 8*size), Block: [3]int{64, 1, 1}}
	switch kernel {
	case "multiply", "ragged", "overlap", "argmax":
		p.Block[0] = 16 * size // Tiling::THREADS
	case "spread", "scatter", "gather":
		p.Source, p.Entry = gatherPTX, "gemm_"+kernel
	}
	return p
}

// cudaArgmax finds each row's maximum while the product is still in registers. If there are too few
// rows to fill the card, their columns are split among blocks. A product that is too large for such
// launches falls back to planArgmax, which uses scratch tiles.
func cudaArgmax(g kernels.GPU, p Product) error {
	size, limit := reduce.ElementSize(p.F64), g.Caps().MaxBinding
	rows, tiles := p.Batch*p.M, kernels.CeilDiv(p.M, tileSize)
	if p.work() == 0 || max(g.In(0).Size, g.In(1).Size, rows*size) > limit || max(p.Batch, tiles) > kernels.MaxGroups {
		return planArgmax(g, p)
	}
	if err := reduce.NeedF64(g.Caps(), p.F64); err != nil {
		return err
	}
	step := p.M
	if p.work() > float64(g.Caps().LaunchWork()) {
		step = g.Caps().LaunchWork() / (p.K * p.N) &^ (tileSize - 1)
		if p.Batch > 1 || step == 0 {
			return planArgmax(g, p)
		}
	}
	for first := 0; first < p.M; first += step {
		fusedArgmax(g, p, first, min(step, p.M-first))
	}
	return nil
}

// fusedArgmax queues the argmax of the m rows that start at row first. For a batch of matrices, m must
// cover all the rows.
func fusedArgmax(g kernels.GPU, p Product, first, m int) {
	size, limit := reduce.ElementSize(p.F64), g.Caps().MaxBinding
	rows, tiles := p.Batch*m, kernels.CeilDiv(m, tileSize)
	parts := min(kernels.CeilDiv(p.N, tileSize), kernels.CeilDiv(fullGrid, p.Batch*tiles), limit/(rows*size))
	winners, scores := g.Out(0).Slice(4*first, 4*rows), g.Out(1).Slice(size*first, size*rows)
	index, value := winners, scores
	if parts > 1 {
		index, value = g.Scratch(4*rows*parts), g.Scratch(size*rows*parts)
	}
	a, b, _ := p.strides()
	g.Launch(cudaKernel("argmax", p.F64), [3]int{parts, tiles, p.Batch},
		kernels.Scalars(m, p.K, p.N, a.batch, a.row, a.col, b.batch, b.row, b.col),
		g.In(0).Slice(size*a.at(0, first, 0), size*a.span(p.Batch, m, p.K)), g.In(1), index, value)
	if parts > 1 {
		const rowsPerBlock = 2 // one warp for each row
		g.Launch(cudaKernel("merge", p.F64), kernels.Grid(kernels.CeilDiv(rows, rowsPerBlock)), kernels.Scalars(rows, parts), index, value, winners, scores)
	}
}
