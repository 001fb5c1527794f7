package activate

import (
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

// A block is the compiled form of one topology, as 32-bit words. It starts with this header. Then come
// a record for each node, and the schedule, which has an entry for each node except the inputs, sorted
// by level. The header gives the offsets of the other parts. A block refers to nothing outside itself,
// so it is copied to a device unchanged, and networks with the same topology share one block.
//
// A slot is the index of a node's value: plane·nodes + node.
type header struct {
	nodes, levels uint32

	boundsAt uint32 // offset of the level boundaries: level l, counted from 0, is schedule[bounds[l]:bounds[l+1]]
	fromAt   uint32 // offset of the list of each edge's source slot
	gateAt   uint32 // offset of the list of each edge's gate slot or NoGate; empty if no edge has a gate
	portsAt  uint32 // offset of the list of output nodes
	exactAt  uint32 // offset of each node's float64 factors, or 0 if all factors are 1

	traits uint32
}

// These flags make up header.traits.
const (
	hasFeedback    = 1 << iota
	hasNonAdditive // some node does not aggregate by adding
	hasScaling     // some node's sum is scaled or shifted before its function is applied
	hasMask
)

// A record describes a node. constants.go gives the bit fields of kind.
type record struct {
	firstEdge, kind uint32
	response, mask  float32
}

// factors holds a node's response and mask in float64, for the reference device. The node's record
// holds them rounded to float32.
type factors struct{ response, mask float64 }

const (
	recordWords  = 4
	factorsWords = 4
	// A block's length in words is a multiple of blockAlign, so that records are aligned.
	blockAlign = 4
)

func (r record) aggregation() Aggregation { return Aggregation(r.kind & aggregationMask) }
func (r record) count() uint32            { return r.kind >> countShift }
func (r record) nonAdditive() bool        { return r.aggregation() > Sum }

// plain reports whether the node aggregates by adding and has no gated edge.
func (r record) plain() bool { return r.kind&(1<<countShift-1) <= uint32(Sum) }

// An entry of the schedule holds a node and its activation function, in the bit fields of
// constants.go. In a large network the entries of a level are sorted by function and by number of
// edges, so that neighbouring entries take the same branches.
type entry uint32

func (e entry) node() uint32       { return uint32(e) & nodeMask }
func (e entry) function() Function { return Function(e >> nodeBits & functionMask) }

// newHeader computes the offsets of a block's parts. It also returns the block's length in words.
func newHeader(t *Topology, depth int, gated, scaled bool) (h header, words int) {
	nodes, edges := uint32(len(t.Nodes)), uint32(len(t.Edges))
	h = header{nodes: nodes, levels: uint32(depth)}
	h.boundsAt = headerWords + recordWords*nodes + nodes - uint32(t.Inputs)
	h.fromAt = h.boundsAt + h.levels + 1
	h.gateAt = h.fromAt + edges
	h.portsAt = h.gateAt
	if gated {
		h.portsAt += edges
	}
	words = kernels.RoundUp(int(h.portsAt)+len(t.Outputs), blockAlign)
	if scaled {
		h.exactAt = uint32(words)
		words += factorsWords * len(t.Nodes)
	}
	return h, words
}

// A block is a view of one topology's words.
type block struct {
	*header
	records                   []record
	schedule                  []entry
	bounds, from, gate, ports []uint32
	exact                     []factors
}

// open makes b a view of the block at the start of words.
func (b *block) open(words []uint32, outputs int) {
	h := &view[header](words)[0]
	scheduleAt := headerWords + recordWords*h.nodes
	b.header = h
	b.records = view[record](words[headerWords:scheduleAt])
	b.schedule = view[entry](words[scheduleAt:h.boundsAt])
	b.bounds = words[h.boundsAt:h.fromAt]
	b.from = words[h.fromAt:h.gateAt]
	b.gate = words[h.gateAt:h.portsAt]
	b.ports = words[h.portsAt:][:outputs]
	b.exact = nil
	if h.exactAt != 0 {
		b.exact = view[factors](words[h.exactAt:][:factorsWords*h.nodes])
	}
}

// level returns the entries of level l, counted from 0.
func (b *block) level(l int) []entry { return b.schedule[b.bounds[l]:b.bounds[l+1]] }

// view returns words as elements of T, which must hold no pointers.
func view[T any](words []uint32) []T {
	first := (*T)(unsafe.Pointer(unsafe.SliceData(words)))
	return unsafe.Slice(first, uintptr(len(words))/(unsafe.Sizeof(*first)/4))
}
