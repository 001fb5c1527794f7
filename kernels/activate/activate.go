package activate

import "github.com/gpukit-go/gpukit/kernels"

// The input tensors of Run, which [Layout] describes. Weights and biases are
// float64 for the reference and float32 for all else.
const (
	InPlaces = iota
	InStructure
	InWeights
	InBiases
	InRows // [Rows, Inputs], or with Each [Rows, Networks, Inputs]
)

// The output tensors of Run. Params.Remember adds the state and then
// Params.Workspace the workspace, which is therefore the last.
const (
	OutRows  = iota // [Rows, Networks, Outputs]
	OutState        // [StateLen], of the type of the weights; zeros are a cleared state
)

// Params are the parameters of Run.
type Params struct {
	Layout
	Rows int
	// Each gives every network input rows of its own.
	Each bool
	// Wide makes input and output rows float64. It is for the reference alone.
	Wide bool
	// Remember means that a stateful layout carries on from OutState. Otherwise it
	// starts cleared.
	Remember bool
	// Workspace means that the last output holds [Layout.WorkspaceLen] words, zeros
	// at first. In it the CPU keeps what it has derived from the layout, for the
	// next call. Other devices ignore it.
	Workspace bool
	// Frugal makes the CPU go node by node, which needs almost no memory.
	Frugal bool
}

// Run feeds rows to every network of a population.
var Run = kernels.Define(kernels.Op[Params]{
	Name:      "activate.run",
	Revision:  2,
	Reference: reference,
	CPU:       tuned,
	WebGPU:    func(g kernels.GPU, p Params) error { return plan(g, p, wgslPrograms) },
	Programs: func(c kernels.Caps) []kernels.Program {
		if c.CUDA {
			return cudaPrograms
		}
		return wgslPrograms[:]
	},
	Work:      Params.work,
	Crossover: 2e8,
})

// cudaPrograms is set, together with Run.CUDA, where the CUDA kernel is.
var cudaPrograms []kernels.Program

// work counts a node's function as 8 edges. Stateful rows must run in order. That
// costs the CPU 8 times as much, as it cannot use SIMD across rows. A GPU can then
// run only networks in parallel, so with few packs the work stays below the crossover.
func (p Params) work() float64 {
	work := float64(p.Rows) * float64(p.Edges+8*p.Nodes)
	if p.Stateful {
		const busyPacks = 32
		if len(p.Packs) < busyPacks {
			return min(work, 1e6)
		}
		return 8 * work
	}
	return work
}

// inputAt returns the index of the first input of a network in a row.
func (p *Params) inputAt(row, network int) int {
	if p.Each {
		return (row*p.Networks + network) * p.Inputs
	}
	return row * p.Inputs
}

// outputAt returns the index of the first output of a network in a row.
func (p *Params) outputAt(row, network int) int { return (row*p.Networks + network) * p.Outputs }

// WantsWorkspace reports whether the CPU would use a workspace for this call, and
// the call is too small for auto to send it, with its workspace, to a GPU.
func (p *Params) WantsWorkspace(auto bool) bool {
	return !p.acrossRows() && (!auto || p.work() < Run.Crossover)
}

// Narrow rounds rows into to. It reports whether each has width values, and
// whether all of them are finite in float32.
func Narrow(to []float32, rows [][]float64, width int) bool {
	return len(rows) == 0 || narrow(to[:len(rows)*width], rows, width)
}

// Widen copies from into to.
func Widen(to []float64, from []float32) { widen(to[:len(from)], from) }
