package neat

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gpukit-go/gpukit/kernels/activate"
)

// A builder draws a network from a seed, the same one on every machine.
type builder struct {
	*rand.Rand
	nodes       []Node
	connections []Connection
}

func newBuilder(seed uint64, inputs int) *builder {
	return &builder{Rand: rand.New(rand.NewPCG(seed, 0x6e656174)), nodes: make([]Node, inputs)}
}

// within draws from ±limit.
func (b *builder) within(limit float64) float64 { return (float64(2*b.Float64()) - 1) * limit }

// weight shrinks with the fan-in, which keeps a node's sum near 1 in size.
func (b *builder) weight(fanIn int) float64 { return b.within(2 / math.Sqrt(float64(fanIn+1))) }

// MLP returns a fully connected feed-forward network with seeded weights and
// biases. The first width is that of the inputs and the last that of the outputs.
func MLP(seed uint64, function string, widths ...int) (*Network, error) {
	if len(widths) < 2 {
		return nil, fmt.Errorf("an MLP needs the widths of its inputs and outputs at least; got %v", widths)
	}
	nodes, connections, before := 0, 0, 0
	for _, w := range widths {
		if w < 1 {
			return nil, fmt.Errorf("the widths %v of an MLP must be positive", widths)
		}
		w = min(w, activate.MaxNodes+1)
		nodes, connections, before = nodes+w, connections+w*before, w
		if err := checkSize(nodes, connections); err != nil {
			return nil, fmt.Errorf("an MLP of widths %v: %w", widths, err)
		}
	}
	b := newBuilder(seed, widths[0])
	for layer, width := range widths[1:] {
		fanIn, end := widths[layer], len(b.nodes)
		for range width {
			for from := end - fanIn; from < end; from++ {
				b.connections = append(b.connections, Connection{From: from, To: len(b.nodes), Weight: b.weight(fanIn)})
			}
			b.nodes = append(b.nodes, Node{Function: function, Bias: b.within(0.5)})
		}
	}
	return New(widths[0], widths[len(widths)-1], b.nodes, b.connections)
}

// SparseOptions describe the network that [Sparse] draws.
type SparseOptions struct {
	Inputs, Hidden, Outputs int
	// FanIn is the mean number of forward connections into a node. The default is 3.
	FanIn int
	// Functions are drawn from for each node. The default is those of
	// neataptic, without step and bipolar, whose jumps float32 can miss.
	Functions []string
	// Back, Self and Gated are the chances that a node has a connection from a
	// later node, one from itself, and a gate on one of its connections.
	Back, Self, Gated float64
}

// Sparse returns a seeded random graph, like those that evolution grows. A node
// that would feed no later one gets a connection more, so all reach an output.
func Sparse(seed uint64, o SparseOptions) (*Network, error) {
	o.FanIn = cmp.Or(o.FanIn, 3)
	if min(o.Inputs, o.Outputs, o.FanIn) < 1 || o.Hidden < 0 {
		return nil, fmt.Errorf("a sparse network cannot have %d inputs, %d hidden nodes, %d outputs and a fan-in of %d", o.Inputs, o.Hidden, o.Outputs, o.FanIn)
	}
	size := o.Inputs + o.Hidden + o.Outputs
	o.FanIn = min(o.FanIn, size)
	if err := checkSize(max(size, o.Inputs, o.Hidden, o.Outputs), (size-o.Inputs)*o.FanIn); err != nil {
		return nil, err
	}
	if len(o.Functions) == 0 {
		for f := range lastOfNeataptic + 1 {
			if f != activate.Step && f != activate.Bipolar {
				o.Functions = append(o.Functions, functionNames[f])
			}
		}
	}
	b := newBuilder(seed, o.Inputs)
	joined := make([]int, size) // the last node that each was made a source of
	for to := o.Inputs; to < size; to++ {
		b.nodes = append(b.nodes, Node{Function: o.Functions[b.IntN(len(o.Functions))], Bias: b.within(0.5)})
		first, sources := len(b.connections), min(to, size-o.Outputs)
		fanIn := min(1+b.IntN(2*o.FanIn-1), sources)
		join := func(from int, weight float64) {
			b.connections, joined[from] = append(b.connections, Connection{From: from, To: to, Weight: weight}), to
		}
		for len(b.connections) < first+fanIn {
			if from := b.IntN(sources); joined[from] != to {
				join(from, b.weight(fanIn))
			}
		}
		if b.Float64() < o.Back && to < size-1 {
			join(to+1+b.IntN(size-1-to), b.within(0.5))
		}
		if b.Float64() < o.Self {
			join(to, b.within(0.8))
		}
		if b.Float64() < o.Gated {
			b.connections[first+b.IntN(len(b.connections)-first)].Gater = o.Inputs + b.IntN(size-o.Inputs)
		}
	}
	for from, last := range joined[:size-o.Outputs] {
		if last <= from {
			first := max(from+1, o.Inputs)
			b.connections = append(b.connections, Connection{From: from, To: first + b.IntN(size-first), Weight: b.weight(o.FanIn)})
		}
	}
	return New(o.Inputs, o.Outputs, b.nodes, b.connections)
}
