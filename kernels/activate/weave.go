package activate

import "github.com/gpukit-go/gpukit/kernels"

// A weave is a bundle of networks in the form in which the CPU steps them fastest.
// One network has only a few nodes on a level, so the same levels of all are merged
// into stages, and nodes are numbered afresh so that results are stored a vector at
// a time. A stage takes up to three passes:
//
//  1. Sum the terms of eight nodes at once. Nodes are sorted by their number of
//     edges, so that few lanes idle. Each lane adds its terms in their own order.
//  2. Sort the sums by function, applying responses. To the assembly this is a sum
//     of one term. A stage with one function and no response leaves the pass out.
//  3. Apply each function to its run of arguments. Without the second pass and
//     without feedback, that is done in place, in wider steps.
//
// A weave lives in a workspace from call to call. weaving.go builds it.
type weave struct {
	*contents
	room []uint32

	stages   []stage
	groups   []group
	runs     []run
	stream   []uint32
	values   []float32
	outputs  []uint32 // the slot of each
	memories []memory
}

// The first slots of values. A lane with no term left reads slot 0, which holds −0,
// with a weight of 0. That adds nothing, even to the sign of a zero.
const (
	slotOfOne  = 1 // the gate of an ungated edge
	firstInput = vector
)

// contents start a weave's room, and locate the rest.
type contents struct {
	wired, changed uint32 // of the packs, when the weave was made and filled
	woven          uint32 // 0 if the bundle goes node by node
	masked         uint32 // 1 if masks holds a factor for every slot

	stages, groups, runs, stream, values, outputs, memories part
	seats, slots, oddNodes, masks, canonical                part
}

const contentsWords = 32

// A part is a range of words in a weave's room.
type part struct{ start, end uint32 }

func partOf[T any](w *weave, p part) []T { return view[T](w.room[p.start:p.end]) }

// A stage is one level of all networks.
type stage struct {
	sums, sorting part   // the groups of passes 1 and 2
	runs          part   // of pass 3
	odd           part   // of oddNodes
	sumsAt        uint32 // the slot of the first sum
	argumentsAt   uint32 // likewise, in the order of pass 3
	resultsAt     uint32
	results       uint32 // their number
}

// A group is eight sums. From word at, the stream holds their eight starting
// values and then their terms, each as eight slots, eight weights and, in a gated
// group, the eight slots of the gates.
type group struct {
	at   uint32
	kind uint32 // twice the number of terms, plus 1 if gated
}

func (g group) terms() uint32     { return g.kind >> 1 }
func (g group) gated() bool       { return g.kind&1 != 0 }
func (g group) termWords() uint32 { return vector * (2 + g.kind&1) }

// A run is the arguments of one function, from the end of the run before.
type run struct{ function, end uint32 }

// An oddNode does not add its terms, so plain Go computes its argument.
type oddNode struct {
	network, node uint32
	firstSlot     uint32 // of its network, in slots
	argumentAt    uint32
}

// A memory is a value that the next step reads. Memories have the last slots, in
// order. They take the value of slot source after a step, and are kept between calls
// at stateAt in the state.
type memory struct{ source, stateAt uint32 }

// update brings the weave of a bundle up to date in its room. It returns false if the
// bundle should go node by node, which may then use the room after its contents.
func update(a *arrays[float32], b bundle, inputs int, room []uint32) (woven bool) {
	c := &view[contents](room)[0]
	var wired, changed uint32
	for i := range b {
		wired, changed = max(wired, b[i].Wired), max(changed, b[i].Changed)
	}
	if c.wired != wired {
		*c = contents{}
		if weaveBundle(&weave{contents: c, room: room}, a, b, inputs) {
			c.woven = 1
		}
		c.wired = wired
	}
	if c.woven != 0 && c.changed != changed {
		var w weave
		w.open(room)
		w.fill(a, b.networks())
		c.changed = changed
	}
	return c.woven != 0
}

// open makes w a view of the weave in room.
func (w *weave) open(room []uint32) {
	c := &view[contents](room)[0]
	w.contents, w.room = c, room
	w.stages, w.groups, w.runs = partOf[stage](w, c.stages), partOf[group](w, c.groups), partOf[run](w, c.runs)
	w.stream, w.values = partOf[uint32](w, c.stream), partOf[float32](w, c.values)
	w.outputs, w.memories = partOf[uint32](w, c.outputs), partOf[memory](w, c.memories)
}

func (w *weave) remembered() []float32 { return w.values[len(w.values)-len(w.memories):] }

// recall takes the memories from state, or clears them if that is nil.
func (w *weave) recall(state []float32) {
	remembered := w.remembered()
	if state == nil {
		clear(remembered)
		return
	}
	for k, m := range w.memories {
		remembered[k] = state[m.stateAt]
	}
}

// remember is the reverse of recall.
func (w *weave) remember(state []float32) {
	if state == nil {
		return
	}
	for k, x := range w.remembered() {
		state[w.memories[k].stateAt] = x
	}
}

// step evaluates every stage. The inputs are in their slots.
func (w *weave) step(a *arrays[float32], h *kernels.Host) error {
	values := w.values
	for i := range w.stages {
		s := &w.stages[i]
		groups := w.groups[s.sums.start:s.sums.end]
		if h.Threads > 1 && len(groups) > 1 && groups[len(groups)-1].at-groups[0].at > 4*threadWork {
			if err := shareGroups(*h, values[s.sumsAt:], groups, w.stream, values); err != nil {
				return err
			}
		} else {
			sumGroups(values[s.sumsAt:], groups, w.stream, values)
		}
		sumGroups(values[s.argumentsAt:], w.groups[s.sorting.start:s.sorting.end], w.stream, values)
		if s.odd.start < s.odd.end {
			w.aggregate(a, partOf[oddNode](w, w.oddNodes)[s.odd.start:s.odd.end])
		}
		results := values[s.resultsAt:][:s.results]
		if s.argumentsAt == s.resultsAt {
			applyLine(Function(w.runs[s.runs.start].function), results, 1)
		} else {
			applyRuns(results, values[s.argumentsAt:], w.runs[s.runs.start:s.runs.end])
		}
		if w.masked != 0 {
			for k, mask := range partOf[float32](w, w.masks)[s.resultsAt:][:s.results] {
				results[k] *= mask
			}
		}
	}
	remembered := w.remembered()
	for k, m := range w.memories {
		remembered[k] = values[m.source]
	}
	return nil
}

// shareGroups is sumGroups on several threads, for a wide level of a large network.
func shareGroups(h kernels.Host, sums []float32, groups []group, stream []uint32, values []float32) error {
	each := kernels.CeilDiv(len(groups), 4*h.Threads)
	return h.Parallel(kernels.CeilDiv(len(groups), each), func(_, i int) {
		sumGroups(sums[vector*each*i:], groups[each*i:min(each*(i+1), len(groups))], stream, values)
	})
}

// aggregate computes the arguments of odd nodes. It first copies the values that
// each reads to where its own network has them.
func (w *weave) aggregate(a *arrays[float32], nodes []oddNode) {
	canonical, slots := partOf[float32](w, w.canonical), partOf[uint32](w, w.slots)
	var n network[float32]
	for _, odd := range nodes {
		a.open(&n, int(odd.network))
		r := n.records[odd.node]
		for e := r.firstEdge; e < r.firstEdge+r.count(); e++ {
			canonical[n.from[e]] = w.values[slots[odd.firstSlot+n.from[e]]]
			if r.kind&gatedBit != 0 && n.gate[e] != NoGate {
				canonical[n.gate[e]] = w.values[slots[odd.firstSlot+n.gate[e]]]
			}
		}
		w.values[odd.argumentAt], _ = n.argument(odd.node, r.response, canonical, 1)
	}
}
