package activate

import "github.com/gpukit-go/gpukit/kernels"

// The input tensors of Run. Weights and biases are float64 for the reference
// and float32 for all else. Only the reference takes InExact, the array of
// [Exact], since the structure holds those numbers rounded.
const (
	InStructure = iota
	InWeights
	InBiases
	InRows // [Rows, Inputs], or with Each [Rows, Networks, Inputs]
	InExact
)

// The output tensors of Run. Only a stateful layout has OutState, which is of
// the type of the weights. Zeros are a cleared state.
const (
	OutRows = iota // [Rows, Networks, Outputs]
	OutState
)

// Params are the parameters of Run.
type Params struct {
	Layout
	Rows int
	// Each gives every network input rows of its own.
	Each bool
	// Wide makes input and output rows float64. It is for the reference alone.
	Wide bool
}

// Run feeds rows to every network of a population.
var Run = kernels.Define(kernels.Op[Params]{
	Name:      "activate.run",
	Revision:  1,
	Reference: reference,
	CPU:       tuned,
	WebGPU:    func(g kernels.GPU, p Params) error { return plan(g, p, wgslProgram) },
	Programs: func(c kernels.Caps) []kernels.Program {
		if c.CUDA {
			return cudaPrograms
		}
		return []kernels.Program{wgslProgram}
	},
	Work:      Params.work,
	Crossover: 2e8,
})

// cudaPrograms is set, together with Run.CUDA, where the CUDA kernel is.
var cudaPrograms []kernels.Program

// work counts a node's function as 8 edges. Stateful rows must run in order. That
// costs the CPU 8 times as much, as it cannot use SIMD across rows. A GPU can then
// run only packs in parallel, so with few packs the work stays below the crossover.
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

// Exact lists the response, mask and function of every node of the graphs.
func Exact(graphs []*Graph) []float64 {
	var exact []float64
	for _, g := range graphs {
		for _, n := range g.Nodes {
			exact = append(exact, n.Response, n.Mask, float64(n.Function))
		}
	}
	return exact
}

// Narrow rounds rows into to. It reports whether each has width values, and
// whether all of them are finite in float32.
func Narrow(to []float32, rows [][]float64, width int) bool {
	return len(rows) == 0 || narrow(to[:len(rows)*width], rows, width)
}

// Widen copies from into to.
func Widen(to []float64, from []float32) { widen(to[:len(from)], from) }
