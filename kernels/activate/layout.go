package activate

import (
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

// A Layout describes a population's resident arrays:
//
//	structure  uint32: a Pack record per pack, then a block per pack
//	weights    one per edge: the networks in order, each in its Graph's order
//	biases     one per node, inputs included
//	state      3 per node: for each pack its Current, Previous and State planes
//
// A pack is a run of networks that are evaluated as one graph. That fills
// vectors and workgroups even when each network has only a few nodes on a level.
type Layout struct {
	Inputs, Outputs        int // of each network
	Networks, Nodes, Edges int // in all
	// Stateful means that some network has feedback, so rows are a sequence.
	Stateful bool
	// Obstacle, if the caller sets it, is why GPUs refuse the layout.
	Obstacle string
	Packs    []Pack
	// Phases are the stages of one step, with a barrier after each: taking the
	// inputs, each level, and giving the outputs while Current becomes Previous.
	Phases []Phase
}

// A Pack locates a pack's parts. Inside its block, nodes and edges count from
// the pack's first, and a slot is plane·Nodes + node.
type Pack struct {
	Block, Words           uint32 // in structure
	FirstNetwork, Networks uint32
	FirstNode, Nodes       uint32
	FirstEdge, Edges       uint32
	Levels                 uint32

	// The block starts with a record per node. These are offsets within it.
	Schedule uint32 // an entry per node but inputs, sorted by level
	Bounds   uint32 // level l is entries bounds[l-1] to bounds[l]
	From     uint32 // a slot per edge
	Gate     uint32 // a slot or NoGate per edge; left out if no edge has a gate
	Ports    uint32 // per network its first node, then the node of each output
	Hints    uint32 // one per entry, for the CPU
	Masked   uint32 // 1 if any node's mask is not 1
}

// A Phase holds three maxima over all packs: Width is the number of items of
// work, FanIn the edges of one item, and Edges the edges of all items together.
type Phase struct{ Width, FanIn, Edges int }

// A record describes a node. constants.go gives the bit fields of kind.
type record struct {
	firstEdge, kind uint32
	response, mask  float32
}

func (r record) aggregation() Aggregation { return Aggregation(r.kind & aggregationMask) }
func (r record) count() uint32            { return r.kind >> countShift }

// plain reports whether the node only adds up weighted values.
func (r record) plain() bool { return r.kind&(1<<countShift-1) <= uint32(Sum) }

// An entry of the schedule names a node and its function, in the bit fields of
// constants.go. Within a level, the nodes that add their terms come first. Entries
// are then sorted by function and by number of edges, so that neighbours take the
// same branches.
type entry uint32

func (e entry) node() uint32       { return uint32(e) & nodeMask }
func (e entry) function() Function { return Function(e >> nodeBits & functionMask) }
func (e entry) intricate() bool    { return e&intricateBit != 0 }

// The CPU takes a level in chunks of chunkNodes entries, and counts places from
// the start of the chunk. The hints of a chunk spare it mispredicted branches.
type hint struct {
	// place is where the next node to sum is. In this order, nodes with equally
	// many edges are neighbours, and those that do not add keep their places.
	place uint8
	// The entries from this hint's own index up to end all have this function.
	function Function
	end      uint16
}

const (
	chunkNodes = 256
	counts     = 16 // larger numbers of edges sort as equal
)

const (
	packWords   = 16
	recordWords = 4
	// blockWords is the size at which a new pack starts. A block of this size fits
	// the smallest binding and, with its weights and values, a core's L2 cache.
	blockWords = 16 << 10
	alignWords = 64 // blocks start at the 256 bytes that bindings need
)

// Arrange lays out graphs that have equal numbers of inputs and of outputs.
func Arrange(graphs []*Graph) (l Layout, structure []uint32) {
	l = Layout{Inputs: graphs[0].Inputs, Outputs: len(graphs[0].Outputs)}
	depth, words, total := 0, blockWords, 0
	for i, g := range graphs {
		l.Stateful = l.Stateful || g.Stateful
		depth = max(depth, g.depth)
		need := (recordWords+2)*len(g.Nodes) + g.depth + 2*len(g.Edges) + l.Outputs + 2
		words += need
		if words > blockWords {
			l.Packs = append(l.Packs, Pack{FirstNetwork: uint32(i), FirstNode: uint32(l.Nodes), FirstEdge: uint32(l.Edges)})
			words = need
		}
		p := &l.Packs[len(l.Packs)-1]
		p.Networks++
		p.Nodes += uint32(len(g.Nodes))
		p.Edges += uint32(len(g.Edges))
		p.Levels = max(p.Levels, uint32(g.depth))
		l.Networks, l.Nodes, l.Edges, total = i+1, l.Nodes+len(g.Nodes), l.Edges+len(g.Edges), total+need
	}
	l.Phases = make([]Phase, depth+2)
	structure = make([]uint32, packWords*len(l.Packs), total+(packWords+alignWords)*len(l.Packs))
	for i := range l.Packs {
		p := &l.Packs[i]
		members := graphs[p.FirstNetwork:][:p.Networks]
		p.place(len(structure), &l, slices.ContainsFunc(members, func(g *Graph) bool { return g.gated }))
		structure = structure[:p.Block+p.Words]
		b := p.view(structure)
		b.fill(members, l.Outputs)
		b.hint()
		b.measure(&l)
	}
	copy(structure, kernels.As[uint32](kernels.Bytes(l.Packs)))
	return l, structure
}

// place sets the offsets of a block that starts at or after word.
func (p *Pack) place(word int, l *Layout, gated bool) {
	p.Block = uint32(kernels.CeilDiv(word, alignWords) * alignWords)
	p.Schedule = recordWords * p.Nodes
	p.Bounds = p.Schedule + p.Nodes - p.Networks*uint32(l.Inputs)
	p.From = p.Bounds + p.Levels + 1
	p.Gate = p.From + p.Edges
	p.Ports = p.Gate
	if gated {
		p.Ports += p.Edges
	}
	p.Hints = p.Ports + p.Networks*uint32(1+l.Outputs)
	p.Words = p.Hints + p.Bounds - p.Schedule
}

// A block is a view of one pack's structure.
type block struct {
	*Pack
	records                   []record
	schedule                  []entry
	hints                     []hint
	bounds, from, gate, ports []uint32
}

func (p *Pack) view(structure []uint32) block {
	w := structure[p.Block:][:p.Words]
	return block{
		Pack:     p,
		records:  kernels.As[record](kernels.Bytes(w[:p.Schedule])),
		schedule: kernels.As[entry](kernels.Bytes(w[p.Schedule:p.Bounds])),
		bounds:   w[p.Bounds:p.From],
		from:     w[p.From:p.Gate],
		gate:     w[p.Gate:p.Ports],
		ports:    w[p.Ports:p.Hints],
		hints:    kernels.As[hint](kernels.Bytes(w[p.Hints:])),
	}
}

// network returns the range of nodes and the output nodes of the pack's i-th network.
func (b *block) network(i, outputs int) (first, end int, out []uint32) {
	ports := b.ports[i*(1+outputs):]
	end = int(b.Nodes)
	if len(ports) > 1+outputs {
		end = int(ports[1+outputs])
	}
	return int(ports[0]), end, ports[1 : 1+outputs]
}

func (b *block) fill(graphs []*Graph, outputs int) {
	var node, edge uint32
	slot := func(r Ref) uint32 {
		if r == NoGate {
			return NoGate
		}
		return uint32(r.plane())*b.Nodes + node + r.node()
	}
	entries := make([]entry, 0, len(b.schedule))
	levels := make([]uint32, 0, len(b.schedule))
	for n, g := range graphs {
		ports := b.ports[n*(1+outputs):]
		ports[0] = node
		for o, i := range g.Outputs {
			ports[1+o] = node + i
		}
		for i := g.Inputs; i < len(g.Nodes); i++ {
			def, edges := g.Nodes[i], g.incoming(i)
			r := record{edge, uint32(def.Aggregation) | uint32(len(edges))<<countShift, float32(def.Response), float32(def.Mask)}
			for _, e := range edges {
				b.from[edge] = slot(e.From)
				if len(b.gate) > 0 {
					b.gate[edge] = slot(e.Gate)
				}
				if e.Gate != NoGate {
					r.kind |= gatedBit
				}
				edge++
			}
			e := entry(node) + entry(i) | entry(def.Function)<<nodeBits
			if def.Aggregation > Sum {
				e |= intricateBit
			}
			if r.mask != 1 {
				b.Masked = 1
			}
			b.records[e.node()] = r
			entries, levels = append(entries, e), append(levels, g.level[i]-1)
		}
		node += uint32(len(g.Nodes))
	}

	within, _ := sortByKey(len(entries), 2*Functions*counts, func(i int) uint32 {
		e := entries[i]
		group := uint32(e.function())
		if e.intricate() {
			group += Functions
		}
		return group*counts + min(b.records[e.node()].count(), counts-1)
	})
	order, bounds := sortByKey(len(entries), int(b.Levels), func(i int) uint32 { return levels[within[i]] })
	copy(b.bounds, bounds)
	for k, i := range order {
		b.schedule[k] = entries[within[i]]
	}
}

func (b *block) hint() {
	for l := range b.Levels {
		for start := b.bounds[l]; start < b.bounds[l+1]; start += chunkNodes {
			entries, hints := b.schedule[start:min(start+chunkNodes, b.bounds[l+1])], b.hints[start:]
			order, _ := sortByKey(len(entries), 2*counts+1, func(i int) uint32 {
				if entries[i].intricate() {
					return 2 * counts
				}
				r := b.records[entries[i].node()]
				return r.kind&gatedBit/gatedBit*counts + min(r.count(), counts-1)
			})
			end := len(entries)
			for i, e := range slices.Backward(entries) {
				if e.function() != entries[end-1].function() {
					end = i + 1
				}
				hints[i] = hint{uint8(order[i]), e.function(), uint16(end)}
			}
		}
	}
}

// level returns the entries of level l, counted from 1.
func (b *block) level(l int) []entry { return b.schedule[b.bounds[l-1]:b.bounds[l]] }

// measure widens the layout's phases to hold this pack.
func (b *block) measure(l *Layout) {
	widen := func(phase int, by Phase) {
		p := &l.Phases[phase]
		*p = Phase{max(p.Width, by.Width), max(p.FanIn, by.FanIn), max(p.Edges, by.Edges)}
	}
	widen(0, Phase{Width: int(b.Networks) * l.Inputs})
	for level := 1; level <= int(b.Levels); level++ {
		var p Phase
		for _, e := range b.level(level) {
			n := int(b.records[e.node()].count())
			p = Phase{p.Width + 1, max(p.FanIn, n), p.Edges + n}
		}
		widen(level, p)
	}
	last := Phase{Width: int(b.Networks) * l.Outputs}
	if l.Stateful {
		last.Width += int(b.Nodes)
	}
	widen(len(l.Phases)-1, last)
}

// StateLen returns the number of values in the state.
func (l *Layout) StateLen() int { return planes * l.Nodes }
