package activate

import "github.com/gpukit-go/gpukit/kernels"

// A Layout describes a population's resident arrays:
//
//	places     uint32: a Place per network
//	structure  uint32: the blocks of the topologies
//	weights    for each network, one per edge in its Graph's order
//	biases     for each network, one per node, inputs included
//	state      for each network, its Current, Previous and State planes
//
// Networks lie wherever their places say, with unused room between them, so that
// one can be replaced without moving the others.
type Layout struct {
	Inputs, Outputs        int // of each network
	Networks, Nodes, Edges int // in all
	// Stateful means that some network has feedback, so rows are a sequence.
	Stateful bool
	// Obstacle, if the caller sets it, is why GPUs refuse the layout.
	Obstacle string
	Packs    []Pack
	// Levels holds the maxima of each level over all networks.
	Levels []Phase
}

// An Array is one of those in which every network has a stretch.
type Array int

const (
	Structure Array = iota
	Weights
	Biases
)

// A Place holds where a network starts in each Array. Its state starts at planes
// times the start of its biases.
type Place [placeWords]uint32

// A Pack is a run of networks that keep to one shelf of each Array. That bounds
// what a change can move, and lets a GPU bind part of a population.
type Pack struct {
	FirstNetwork, Networks int
	Nodes                  int // in all
	MostNodes, MostLevels  int // of one network
	Shelves                [placeWords]Shelf
	// Wired and Changed tell when the pack's topologies last changed, and when
	// anything in it did. They count the updates of the Arrangement, from 1.
	Wired, Changed uint32
}

// A Shelf has Room elements from Start, of which the first Used may be in use.
type Shelf struct{ Start, Used, Room int }

// A Phase is a stage of a step, with a barrier after it. Width is the number of
// items of work, FanIn the most edges of one item, and Edges the edges of all.
type Phase struct{ Width, FanIn, Edges uint32 }

const phaseWords = 3

// Len returns the number of elements in an array.
func (l *Layout) Len(a Array) int {
	last := l.Packs[len(l.Packs)-1].Shelves[a]
	return last.Start + last.Room
}

// StateLen returns the number of values in the state.
func (l *Layout) StateLen() int { return planes * l.Len(Biases) }

type float interface{ float32 | float64 }

// The arrays of a layout, as the CPU sees them.
type arrays[T float] struct {
	outputs         int
	places          []Place
	structure       []uint32
	weights, biases []T
	state           []T // nil if every network starts cleared
}

func (a *arrays[T]) bind(h *kernels.Host, p *Params) {
	a.outputs = p.Outputs
	a.places, a.structure = kernels.As[Place](h.In[InPlaces]), kernels.As[uint32](h.In[InStructure])
	a.weights, a.biases = kernels.As[T](h.In[InWeights]), kernels.As[T](h.In[InBiases])
	if p.Remember {
		a.state = kernels.As[T](h.Out[OutState])
	}
}

// A network is a block with one network's numbers.
type network[T float] struct {
	block
	weights, biases []T
	stateAt         uint32
}

// open makes n a view of the i-th network.
func (a *arrays[T]) open(n *network[T], i int) {
	at := &a.places[i]
	n.open(a.structure[at[Structure]:], a.outputs)
	n.weights = a.weights[at[Weights]:][:len(n.from)]
	n.biases = a.biases[at[Biases]:][:n.nodes]
	n.stateAt = planes * at[Biases]
}

// planesOf returns the three planes of n: its state, or else a cleared part of spare.
func (a *arrays[T]) planesOf(n *network[T], spare []T) []T {
	if a.state != nil {
		return a.state[n.stateAt:][:planes*n.nodes]
	}
	spare = spare[:planes*n.nodes]
	clear(spare[n.nodes:])
	return spare
}
