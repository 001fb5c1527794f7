package neat

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/kernels/activate"
)

// A Mutation is a child in the making. It starts as a copy of its parent, with all
// that a file gave the parent, such as masks and disabled connections. A child whose
// topology is unchanged shares the parent's, and costs only its numbers.
//
// The first mistake in a method is kept, and returned by Child.
type Mutation struct {
	// Weights and Biases are the child's, by connection and by node. Change their
	// values freely; the methods keep their lengths right.
	Weights, Biases []float64

	wiring *wiring
	own    bool // wiring is a copy, which may be changed
	err    error
}

// Mutate begins a child of n.
func (n *Network) Mutate() *Mutation {
	m := new(Mutation)
	m.begin(n)
	return m
}

// begin copies n's numbers into one allocation, with room for one split.
func (m *Mutation) begin(n *Network) {
	weights, biases := *n.weights.load(), *n.biases.load()
	room := len(weights) + 1
	all := make([]float64, room+len(biases)+1)
	m.Weights, m.Biases = append(all[:0:room], weights...), append(all[room:room], biases...)
	m.wiring = n.wiring
}

// Child ends the mutation and returns the network. That takes over the slices
// Weights and Biases, which must not be changed afterwards.
func (m *Mutation) Child() (*Network, error) {
	if !m.sound() {
		return nil, m.err
	}
	w, own, weights, biases := m.wiring, m.own, m.Weights, m.Biases
	*m = Mutation{}
	if !own {
		if err := checkNumbers(weights, biases); err != nil {
			return nil, err
		}
		return newNetwork(w, weights, biases), nil
	}
	if err := w.checkLatches(); err != nil {
		return nil, err
	}
	return w.finish(weights, biases)
}

// sound reports whether m has met no mistake.
func (m *Mutation) sound() bool {
	switch {
	case m.err != nil:
	case m.wiring == nil:
		m.err = errors.New("the mutation has ended, or has no parent; begin one with Network.Mutate")
	case len(m.Weights) != len(m.wiring.links) || len(m.Biases) != len(m.wiring.nodes):
		m.err = fmt.Errorf("the mutation has %d weights and %d biases for %d connections and %d nodes",
			len(m.Weights), len(m.Biases), len(m.wiring.links), len(m.wiring.nodes))
	}
	return m.err == nil
}

// rewire returns a wiring that m may change.
func (m *Mutation) rewire() *wiring {
	if !m.own {
		w := *m.wiring
		w.nodes = append(make([]node, 0, len(w.nodes)+1), w.nodes...)
		w.links = append(make([]link, 0, len(w.links)+1), w.links...)
		w.outputs, w.keys = slices.Clone(w.outputs), slices.Clone(w.keys)
		m.wiring, m.own = &w, true
	}
	return m.wiring
}

// within keeps a mistake unless index is from first to before end.
func (m *Mutation) within(method, what string, index, first, end int) bool {
	if index < first || index >= end {
		m.err = fmt.Errorf("%s: %s %d is out of the range %d to %d", method, what, index, first, end-1)
	}
	return m.err == nil
}

func (m *Mutation) function(method, name string) (activate.Function, bool) {
	f, known := functionNamed(name)
	switch {
	case !known:
		m.err = fmt.Errorf("%s: %w", method, unknownFunction(name))
	case m.wiring.dialect.python() && pythonFunctionNames[f] == "":
		m.err = fmt.Errorf("%s: neat-python has no function %s", method, functionNames[f])
	}
	return f, m.err == nil
}

// Split puts a node with a bias of 0 into a connection, as NEAT does, and returns
// its position. Later nodes move up by one. The connection keeps its index, weight
// and gate, and now starts at the new node. A new last connection, of weight 1,
// feeds that node. After a mistake Split returns 0.
func (m *Mutation) Split(connection int, function string) (position int) {
	if !m.sound() || !m.within("split", "connection", connection, 0, len(m.Weights)) {
		return 0
	}
	f, known := m.function("split", function)
	if !known || !m.within("split", "the connection's target, node", int(m.wiring.links[connection].to), m.wiring.inputs, len(m.Biases)) {
		return 0
	}
	w := m.rewire()
	split := &w.links[connection]
	// The node goes just before its target, so that it adds no delay, but before all
	// outputs if it can, so that those stay last.
	position = int(split.to)
	if first := int(slices.Min(w.outputs)); int(split.from) < first && first >= w.inputs {
		position = min(position, first)
	}
	shifted := func(node int32) int32 {
		if node >= int32(position) {
			node++
		}
		return node
	}
	for i := range w.links {
		l := &w.links[i]
		l.from, l.to, l.gater = shifted(l.from), shifted(l.to), shifted(l.gater)
	}
	for i, node := range w.outputs {
		if int(node) >= position {
			w.outputs[i]++
		}
	}
	added := plainNode(f)
	if w.dialect.python() {
		added.Aggregation = activate.Sum
	}
	w.nodes, m.Biases = slices.Insert(w.nodes, position, added), slices.Insert(m.Biases, position, 0)
	if w.keys != nil {
		w.keys = slices.Insert(w.keys, position, slices.Max(w.keys)+1)
	}
	feed := link{from: split.from, to: int32(position), gater: ungated}
	split.disabled = !w.live(split) // a self-connection may be both disabled and live
	split.from = int32(position)
	if d := w.detail(split); d.ancestry != nil { // it is another gene now
		w.details = slices.Clone(w.details)
		w.details[split.detail-1].ancestry = nil
	}
	w.links, m.Weights = append(w.links, feed), append(m.Weights, 1)
	return position
}

// Connect adds a last connection.
func (m *Mutation) Connect(c Connection) {
	if !m.sound() {
		return
	}
	switch d := m.wiring.dialect; {
	case d.python() && c.Gater != 0:
		m.err = errors.New("connect: neat-python has no gates")
	case d == pythonFeedForward && c.From >= c.To:
		m.err = fmt.Errorf("connect: node %d is not before node %d, and the network is one of neat-python's feed-forward ones", c.From, c.To)
	default:
		if err := checkEnds(c.From, c.To, gaterOf(&c), len(m.Biases)); err != nil {
			m.err = fmt.Errorf("connect: %w", err)
			return
		}
		w := m.rewire()
		w.links, m.Weights = append(w.links, linkOf(&c)), append(m.Weights, c.Weight)
	}
}

// Disconnect removes a connection. Later ones move down by one.
func (m *Mutation) Disconnect(connection int) {
	if m.sound() && m.within("disconnect", "connection", connection, 0, len(m.Weights)) {
		w := m.rewire()
		w.links, m.Weights = slices.Delete(w.links, connection, connection+1), slices.Delete(m.Weights, connection, connection+1)
	}
}

// SetFunction gives another of [Functions] to a node that is not an input.
func (m *Mutation) SetFunction(node int, function string) {
	if !m.sound() || !m.within("set the function", "node", node, m.wiring.inputs, len(m.Biases)) {
		return
	}
	f, known := m.function("set the function", function)
	if known && f != m.wiring.nodes[node].Function {
		m.rewire().nodes[node].Function = f
	}
}
