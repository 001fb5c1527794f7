package activate

import "github.com/gpukit-go/gpukit/kernels"

// These are the indices of Run's input tensors, which [Layout] describes. Weights and biases are
// float64 on the device reference, and float32 on all others.
const (
	InPlaces = iota
	InStructure
	InWeights
	InBiases
	InRows // [Rows, Inputs], or [Rows, Networks, Inputs] with RowPerNetwork
)

// These are the indices of Run's output tensors. The state is present only with Params.KeepState. With
// Params.Workspace, the workspace follows as the last output.
const (
	OutRows  = iota // [Rows, Networks, Outputs]
	OutState        // [StateLen], of the type of the weights; zeros are a cleared state
)

// Params are the parameters of Run.
type Params struct {
	Layout
	Rows int
	// RowPerNetwork gives every network input rows of its own.
	RowPerNetwork bool
	// F64 makes the input and output rows float64. Only the reference supports it.
	F64 bool
	// KeepState makes a stateful population continue from OutState, and update it. Otherwise the state
	// starts cleared.
	KeepState bool
	// Workspace, if set, says that the last output is a tensor of
	// [Layout.WorkspaceLen] words, initially zero. The CPU caches its merged
	// schedules there from call to call. Other devices ignore it.
	Workspace bool
	// NodeByNode makes the CPU evaluate one node at a time, which is slower but needs almost no
	// memory.
	NodeByNode bool
}

// Run is the operation that evaluates every network of a population on rows of inputs.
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
		if c.FXC {
			return wgslPrograms[:1]
		}
		return wgslPrograms[:]
	},
	Work:      Params.work,
	Crossover: 2e8,
	StartUp:   1e10,
})

// cudaPrograms is set by cuda.go, together with Run.CUDA, in builds with CUDA.
var cudaPrograms []kernels.Program

// work estimates the cost of a call in edges evaluated, counting each activation function as 8 edges.
// A stateful population costs the CPU 8 times as much, because its rows must run in order and so
// cannot share a SIMD vector. A GPU can run only the networks of such a population in parallel, so if
// there are few packs the estimate is capped below the crossover.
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

// inputAt returns the index in InRows of the first input for the given row and network.
func (p *Params) inputAt(row, network int) int {
	if p.RowPerNetwork {
		return (row*p.Networks + network) * p.Inputs
	}
	return row * p.Inputs
}

// outputAt returns the index in OutRows of the first output for the given row and network.
func (p *Params) outputAt(row, network int) int { return (row*p.Networks + network) * p.Outputs }

// WantsWorkspace reports whether the caller should supply a workspace (see
// Params.Workspace). It is false if the CPU would not use a workspace for this
// call. auto says that the device is chosen automatically. The result is then
// also false for a call that is large enough to go to a GPU.
func (p *Params) WantsWorkspace(auto bool) bool {
	return !p.acrossRows() && (!auto || p.work() < Run.Crossover)
}

// Narrow converts rows to float32 and stores them end to end in to. It reports whether every row has
// width values, and all of them are finite in float32.
func Narrow(to []float32, rows [][]float64, width int) bool {
	return len(rows) == 0 || narrow(to[:len(rows)*width], rows, width)
}

// Widen converts the values of from to float64 and stores them in to.
func Widen(to []float64, from []float32) { widen(to[:len(from)], from) }
