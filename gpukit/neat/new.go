package neat

import (
	"fmt"
	"math/bits"
	"sync"
	"weak"

	"github.com/gpukit-go/gpukit/kernels/activate"
)

// New builds a network whose first nodes are its inputs and whose last are its
// outputs. Each node adds up its connections in the order given.
//
// If a network that New has built is wired alike and still in use, its compiled
// topology is shared, and New does little more than copy the numbers.
func New(inputs, outputs int, nodes []Node, connections []Connection) (*Network, error) {
	functions, err := functionsOf(make([]activate.Function, 0, 128), inputs, nodes)
	if err != nil {
		return nil, err
	}
	numbers := make([]float64, len(connections)+len(nodes))
	weights, biases := numbers[:len(connections):len(connections)], numbers[len(connections):]
	hash := mix(uint64(inputs), uint64(outputs))
	for i := range nodes {
		biases[i] = nodes[i].Bias
		hash = mix(hash, uint64(functions[i]))
	}
	for i := range connections {
		c := &connections[i]
		weights[i] = c.Weight
		hash = mix(hash, uint64(c.From)^uint64(c.To)<<21^uint64(c.Gater)<<42)
	}
	w := builtWirings.find(hash)
	if w != nil && w.builtFrom(inputs, outputs, functions, connections) && allFinite(numbers) {
		return newNetwork(w, weights, biases), nil
	}

	w = &wiring{inputs: inputs, nodes: make([]node, len(nodes)), links: make([]link, len(connections))}
	if err := w.takeLast(outputs); err != nil {
		return nil, err
	}
	for i, f := range functions {
		w.nodes[i] = plainNode(f)
	}
	for i := range connections {
		c := &connections[i]
		if err := checkEnds(c.From, c.To, gaterOf(c), len(nodes)); err != nil {
			return nil, fmt.Errorf("connection %d: %w", i, err)
		}
		w.links[i] = linkOf(c)
	}
	n, err := w.finish(weights, biases)
	if err == nil {
		builtWirings.add(hash, n.wiring)
	}
	return n, err
}

// functionsOf appends the function of each node. That of an input may be unknown.
func functionsOf(functions []activate.Function, inputs int, nodes []Node) ([]activate.Function, error) {
	// Neighbours mostly have the same name, which is then looked up once.
	name, f, known := "", activate.Function(0), false
	for i := range nodes {
		if nodes[i].Function != name {
			name = nodes[i].Function
			f, known = functionNamed(name)
		}
		if !known && i >= inputs {
			return nil, fmt.Errorf("node %d: %w", i, unknownFunction(name))
		}
		functions = append(functions, f)
	}
	return functions, nil
}

// linkOf converts a connection whose ends have been checked.
func linkOf(c *Connection) link {
	return link{from: int32(c.From), to: int32(c.To), gater: int32(gaterOf(c))}
}

func gaterOf(c *Connection) int {
	if c.Gater == 0 {
		return ungated
	}
	return c.Gater
}

// mix adds x to a hash. The product is of x alone, so that the next need not wait
// for it. A collision costs only a compilation.
func mix(hash, x uint64) uint64 { return bits.RotateLeft64(hash, 7) + (x+1)*0x9e3779b97f4a7c15 }

// builtFrom reports whether New would make w of these parts.
func (w *wiring) builtFrom(inputs, outputs int, functions []activate.Function, connections []Connection) bool {
	if w.inputs != inputs || len(w.outputs) != outputs || len(w.nodes) != len(functions) || len(w.links) != len(connections) {
		return false
	}
	for i, f := range functions {
		if w.nodes[i].Function != f {
			return false
		}
	}
	for i := range connections {
		c, l := &connections[i], &w.links[i]
		if int(l.from) != c.From || int(l.to) != c.To || max(int(l.gater), 0) != c.Gater {
			return false
		}
	}
	return true
}

// builtWirings finds the wirings that New has made, for as long as they are in use.
var builtWirings = wiringIndex{byHash: map[uint64]weak.Pointer[wiring]{}}

type wiringIndex struct {
	mu      sync.RWMutex
	byHash  map[uint64]weak.Pointer[wiring]
	sweepAt int // the size at which the entries of collected wirings are dropped
}

func (x *wiringIndex) find(hash uint64) *wiring {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.byHash[hash].Value()
}

func (x *wiringIndex) add(hash uint64, w *wiring) {
	entry := weak.Make(w)
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.byHash) >= x.sweepAt {
		for hash, old := range x.byHash {
			if old.Value() == nil {
				delete(x.byHash, hash)
			}
		}
		x.sweepAt = 2*len(x.byHash) + 1024
	}
	x.byHash[hash] = entry
}
