// Package activate evaluates evolved networks. It is not public API.
//
// [Compile] turns one topology into levels and incoming edges, [Arrange] packs
// many into one array that every device reads, and [Run] feeds rows through.
package activate

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"sync"
	"weak"

	"github.com/gpukit-go/gpukit/kernels"
)

// The largest network. Each of its arrays then fits the 128 MiB that every
// WebGPU device can bind, and the counts fit their bit fields.
const (
	MaxNodes = 1 << nodeBits
	MaxEdges = 1 << 22
)

// A Plane is one of the three values that a node holds.
type Plane uint32

const (
	Current  Plane = iota // its activation in this step
	Previous              // its activation in the step before
	State                 // its s in the step before, which only the node itself reads
	planes   = iota
)

// A Ref names a value of a node.
type Ref uint32

// At returns the reference to plane p of a node.
func At(p Plane, node int) Ref { return Ref(p)<<30 | Ref(node) }

func (r Ref) plane() Plane { return Plane(r >> 30) }
func (r Ref) node() uint32 { return uint32(r) & (MaxNodes - 1) }

// An Edge gives node To the term (From·weight)·Gate. A Current reference is to
// an earlier node.
type Edge struct {
	From, Gate Ref
	To         uint32
}

// A Node's activation is Mask·f(argument).
type Node struct {
	Function       Function
	Aggregation    Aggregation
	Response, Mask float64
}

// A Topology is all of a network but its weights and biases. Its first Inputs
// nodes take the input row and have no edges.
type Topology struct {
	Inputs  int
	Nodes   []Node
	Edges   []Edge
	Outputs []uint32
}

// A Graph is a compiled topology. It never changes, and equal topologies share
// one, so graphs are compared as pointers.
type Graph struct {
	Topology // with Edges sorted by To and otherwise in their order
	// Order[i] is the index that Edges[i] had before sorting.
	Order    []uint32
	Stateful bool
	// Obstacle, if not empty, says why GPUs cannot evaluate node ObstacleAt.
	Obstacle   string
	ObstacleAt int

	first []uint32 // node i has Edges[first[i]:first[i+1]]
	level []uint32 // 0 for inputs, otherwise above that of every Current reference
	depth int
	gated bool
}

// graphs maps the hash of a topology to its graph for as long as that is in use.
var graphs sync.Map

// Compile returns the graph of t. The caller must have checked t, and must not
// change it afterwards.
func Compile(t Topology) *Graph {
	key := t.hash()
	for {
		old, known := graphs.Load(key)
		if known {
			if g := old.(weak.Pointer[Graph]).Value(); g != nil {
				return g
			}
			graphs.CompareAndDelete(key, old)
		}
		g := compile(t)
		entry := weak.Make(g)
		if _, lost := graphs.LoadOrStore(key, entry); !lost {
			runtime.AddCleanup(g, func(key [sha256.Size]byte) { graphs.CompareAndDelete(key, entry) }, key)
			return g
		}
	}
}

func (t Topology) hash() [sha256.Size]byte {
	b := make([]byte, 0, 12+18*len(t.Nodes)+12*len(t.Edges)+4*len(t.Outputs))
	for _, n := range []int{t.Inputs, len(t.Nodes), len(t.Edges)} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	for _, n := range t.Nodes {
		b = append(b, byte(n.Function), byte(n.Aggregation))
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(n.Response))
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(n.Mask))
	}
	return sha256.Sum256(append(append(b, kernels.Bytes(t.Edges)...), kernels.Bytes(t.Outputs)...))
}

func compile(t Topology) *Graph {
	g := &Graph{Topology: t, level: make([]uint32, len(t.Nodes))}
	g.Order, g.first = sortByKey(len(t.Edges), len(t.Nodes), func(e int) uint32 { return t.Edges[e].To })
	g.Edges = make([]Edge, len(t.Edges))
	for i, e := range g.Order {
		g.Edges[i] = t.Edges[e]
	}
	for i := t.Inputs; i < len(t.Nodes); i++ {
		edges := g.incoming(i)
		g.level[i] = 1
		for _, e := range edges {
			g.depend(i, e.From)
			if e.Gate != NoGate {
				g.gated = true
				g.depend(i, e.Gate)
			}
		}
		g.depth = max(g.depth, int(g.level[i]))
		switch {
		case g.Obstacle != "":
		case t.Nodes[i].Aggregation == Median:
			g.ObstacleAt, g.Obstacle = i, "takes a median, for which GPUs have no kernel"
		case len(edges) > maxFanIn:
			g.ObstacleAt, g.Obstacle = i, fmt.Sprintf("has %d incoming connections, and a GPU takes %d at most", len(edges), maxFanIn)
		}
	}
	return g
}

func (g *Graph) incoming(node int) []Edge { return g.Edges[g.first[node]:g.first[node+1]] }

func (g *Graph) depend(node int, on Ref) {
	if on.plane() == Current {
		g.level[node] = max(g.level[node], g.level[on.node()]+1)
	} else {
		g.Stateful = true
	}
}

// Depth returns the number of levels above the inputs.
func (g *Graph) Depth() int { return g.depth }

// sortByKey returns 0 to n-1 in stable order of key, which is below keys.
// Those with key k are order[first[k]:first[k+1]].
func sortByKey(n, keys int, key func(int) uint32) (order, first []uint32) {
	first = make([]uint32, keys+2)
	for i := range n {
		first[key(i)+2]++
	}
	for k := range keys {
		first[k+2] += first[k+1]
	}
	order = make([]uint32, n)
	for i := range n {
		next := &first[key(i)+1]
		order[*next] = uint32(i)
		*next++
	}
	return order, first[:keys+1]
}
