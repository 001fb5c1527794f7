package neat

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gpukit-go/gpukit/kernels/activate"
)

// A dialect is the library whose rules a network follows.
type dialect uint8

const (
	built dialect = iota // in Go
	neataptic
	typescript2
	typescript4
	pythonFeedForward
	pythonRecurrent // every source but an input gives its previous activation
)

func (d dialect) python() bool { return d >= pythonFeedForward }

// wiring is what never changes in a network.
type wiring struct {
	dialect  dialect
	inputs   int
	outputs  []uint32
	nodes    []node
	links    []link
	keys     []int  // what the file calls each node, if not its position
	loadNote string // about a file that contradicts itself
	annotations

	graph *activate.Graph
	edges []uint32 // for each edge of the graph, its link
}

// annotations do not affect activation, and are kept only to be saved again.
type annotations struct {
	Dropout        json.RawMessage `json:"dropout"`
	TopologyIntent json.RawMessage `json:"topologyIntent,omitempty"`
	Architecture   json.RawMessage `json:"architecture,omitempty"`
	Extensions     json.RawMessage `json:"extensions,omitempty"`
	metadata       json.RawMessage // of neat-python
}

// annotation returns the field for a key, or nil if that is not kept.
func (a *annotations) annotation(key string) *json.RawMessage {
	return map[string]*json.RawMessage{
		"dropout": &a.Dropout, "topologyIntent": &a.TopologyIntent, "architecture": &a.Architecture,
		"extensions": &a.Extensions, "metadata": &a.metadata,
	}[key]
}

type node struct {
	activate.Node
	kind   kind
	geneID *float64
}

func plainNode(f activate.Function) node {
	return node{Node: activate.Node{Function: f, Response: 1, Mask: 1}}
}

const ungated = -1 << 31

type link struct {
	from, to, gater int
	gain            float64
	disabled        bool
	ancestry        *ancestry
}

type ancestry struct {
	Innovation  *float64 `json:"innovation,omitempty"`
	FromGeneID  *float64 `json:"fromGeneId,omitempty"`
	ToGeneID    *float64 `json:"toGeneId,omitempty"`
	GaterGeneID *float64 `json:"gaterGeneId,omitempty"`
}

func (l link) gated() bool { return l.gater != ungated }

func (w *wiring) id(node int) int {
	if w.keys != nil {
		return w.keys[node]
	}
	return node
}

// live reports whether a link takes part in activation. NeatapticTS applies a
// self-connection even when it is disabled.
func (w *wiring) live(l link) bool {
	return l.to >= w.inputs && (!l.disabled || l.from == l.to && !w.dialect.python())
}

// compile turns positions into references to this step or the last.
func (w *wiring) compile() {
	t := activate.Topology{
		Inputs: w.inputs, Outputs: w.outputs,
		Nodes: make([]activate.Node, len(w.nodes)), Edges: make([]activate.Edge, 0, len(w.links)),
	}
	for i := w.inputs; i < len(w.nodes); i++ {
		t.Nodes[i] = w.nodes[i].Node
	}
	read := func(source, to int) activate.Ref {
		switch {
		case source == ungated:
			return activate.NoGate
		case source >= to, w.dialect == pythonRecurrent && source >= w.inputs:
			return activate.At(activate.Previous, source)
		}
		return activate.At(activate.Current, source)
	}
	links := make([]uint32, 0, len(w.links))
	// A node's own state is the first term of its sum.
	for _, selves := range []bool{true, false} {
		for i, l := range w.links {
			if self := l.from == l.to && !w.dialect.python(); self != selves || !w.live(l) {
				continue
			}
			e := activate.Edge{From: read(l.from, l.to), Gate: read(l.gater, l.to), To: uint32(l.to)}
			if state := activate.At(activate.State, l.to); selves && l.gated() {
				e.From, e.Gate = e.Gate, state // (gate·weight)·state, as the libraries round it
			} else if selves {
				e.From = state
			}
			t.Edges, links = append(t.Edges, e), append(links, uint32(i))
		}
	}
	w.graph = activate.Compile(t)
	w.edges = make([]uint32, len(links))
	for i, e := range w.graph.Order {
		w.edges[i] = links[e]
	}
}

// A draft is a network that has not been checked.
type draft struct {
	wiring
	weights, biases []float64
}

func (d *draft) addNode(n node, bias float64) {
	d.nodes, d.biases = append(d.nodes, n), append(d.biases, bias)
}

func (d *draft) reserve(links int) {
	d.links, d.weights = make([]link, 0, links), make([]float64, 0, links)
}

func (d *draft) addLink(l link, weight float64) {
	d.links, d.weights = append(d.links, l), append(d.weights, weight)
}

// takeLast makes the last n nodes the outputs.
func (d *draft) takeLast(n int) error {
	if d.inputs < 1 || n < 1 || n > len(d.nodes)-d.inputs {
		return fmt.Errorf("%d nodes cannot hold %d inputs and %d outputs, with at least one of each", len(d.nodes), d.inputs, n)
	}
	for i := len(d.nodes) - n; i < len(d.nodes); i++ {
		d.outputs = append(d.outputs, uint32(i))
	}
	return nil
}

func checkSize(nodes, connections int) error {
	switch {
	case nodes > activate.MaxNodes:
		return fmt.Errorf("a network may have %d nodes at most", activate.MaxNodes)
	case connections > activate.MaxEdges:
		return fmt.Errorf("a network may have %d connections at most", activate.MaxEdges)
	}
	return nil
}

func (d *draft) finish() (*Network, error) {
	err := errors.Join(checkSize(len(d.nodes), len(d.links)),
		checkFinite(d.biases, "node", "bias"), checkFinite(d.weights, "connection", "weight"))
	if err != nil {
		return nil, err
	}
	looped := make([]bool, len(d.nodes))
	for i, l := range d.links {
		if err := d.checkLink(l, looped); err != nil {
			return nil, fmt.Errorf("connection %d: %w", i, err)
		}
	}
	w, weights, biases := d.wiring, d.weights, d.biases
	w.compile()
	return newNetwork(&w, &weights, &biases), nil
}

func (d *draft) checkLink(l link, looped []bool) error {
	for i, end := range [...]int{l.from, l.to, l.gater} {
		if (end < 0 || end >= len(d.nodes)) && (i < 2 || l.gated()) {
			return fmt.Errorf("%q is node %d, out of the range 0 to %d", [...]string{"from", "to", "gater"}[i], end, len(d.nodes)-1)
		}
	}
	if l.gated() && l.gater < d.inputs {
		return fmt.Errorf("its gater, node %d, is an input, and an input cannot gate", l.gater)
	}
	if l.from == l.to && !d.dialect.python() {
		if looped[l.to] {
			return fmt.Errorf("node %d has a second self-connection", l.to)
		}
		looped[l.to] = true
	}
	return nil
}

// checkDistinct applies neataptic's rule that two nodes are joined only once.
func (w *wiring) checkDistinct() error {
	seen := make(map[uint64]int32, len(w.links))
	for i, l := range w.links {
		if !w.live(l) {
			continue
		}
		pair := uint64(l.from)<<32 | uint64(l.to)
		if first, twice := seen[pair]; twice {
			return fmt.Errorf("connection %d: connection %d already joins node %d to node %d, and neataptic allows only one", i, first, l.from, l.to)
		}
		seen[pair] = int32(i)
	}
	return nil
}
