package activate

import (
	"math"
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// If the stages would have fewer nodes than this on average, vectors would be mostly empty, so the
	// bundle is evaluated node by node.
	minStageNodes = 8
	// Nodes are sorted into this many classes by their number of edges. Nodes with edgeClasses-1 edges
	// or more share the last class.
	edgeClasses = 16
)

// scheduleWords returns the words to reserve for a merged schedule with the given numbers of edges and
// nodes. That is enough unless most lanes would be idle.
func scheduleWords(edges, nodes int) int { return 4*edges + 24*nodes }

// A nodeSlot records where a merged schedule computes one node's sum.
type nodeSlot struct {
	level uint32
	lane  uint32 // vector·group + lane within the group; until assignLanes runs, the result of classOf
	sumAt uint32 // the slot of its sum
}

// levelCounts holds the histograms for the two counting sorts of a level's nodes. layStages turns the
// counts into the position of each class's next node.
type levelCounts struct {
	byClass    [nonAdditiveClass + 1]uint32 // the classes of ungated nodes, those of gated nodes, and then the non-additive nodes
	byFunction [Functions]uint32
}

const nonAdditiveClass = 2 * edgeClasses

// classOf returns a node's index in levelCounts.byClass.
func classOf(r *record) uint32 {
	if r.nonAdditive() {
		return nonAdditiveClass
	}
	return r.kind&gatedBit/gatedBit*edgeClasses + min(r.count(), edgeClasses-1)
}

// A scheduleBuilder builds a mergedSchedule.
type scheduleBuilder struct {
	*mergedSchedule
	*arrays[float32]
	networks span
	used     uint32 // the words of room that are taken
	full     bool   // set if a call of reserve has run out of room

	counts []levelCounts
	// slots maps each network's own slots, for all three planes, to slots of the merged schedule. The
	// networks follow each other. A slot that nothing reads may map to 0.
	slots     []uint32
	nodeSlots []nodeSlot // one for each entry of each network's schedule, in order
	traits    uint32     // the union of all networks' traits
	nextSlot  uint32
}

// reserve allocates n zeroed elements in sb.room, aligned to a vector, and stores their range in p.
// If they do not fit, it sets sb.full and returns nil.
func reserve[T any](sb *scheduleBuilder, p *wordRange, n int) []T {
	var element T
	words := n * int(unsafe.Sizeof(element)) / 4
	if sb.full = sb.full || int(sb.used)+words > len(sb.room); sb.full {
		return nil
	}
	*p = wordRange{sb.used, sb.used + uint32(words)}
	sb.used += uint32(kernels.RoundUp(words, vector))
	clear(sb.room[p.start:p.end])
	return partOf[T](sb.mergedSchedule, *p)
}

// buildSchedule lays out ms for the topologies of a bundle. It returns false if merging would not pay,
// or if the schedule does not fit. The weights and biases are written later, by fill.
func buildSchedule(ms *mergedSchedule, a *arrays[float32], b bundle, inputs int) bool {
	sb := scheduleBuilder{mergedSchedule: ms, arrays: a, networks: b.networks(), used: scheduleHeaderWords}
	nodes, levels := 0, 0
	for i := range b {
		nodes, levels = nodes+b[i].Nodes, max(levels, b[i].MostLevels)
	}
	entries := nodes - inputs*sb.networks.len()
	if entries < minStageNodes*levels {
		return false
	}
	c := ms.scheduleHeader
	sb.counts = reserve[levelCounts](&sb, new(wordRange), levels)
	sb.slots = reserve[uint32](&sb, &c.slots, planes*nodes)
	sb.nodeSlots = reserve[nodeSlot](&sb, &c.nodeSlots, entries)
	sb.stages = reserve[stage](&sb, &c.stages, levels)
	sb.mergedSchedule.outputs = reserve[uint32](&sb, &c.outputs, a.outputs*sb.networks.len())
	if sb.full {
		return false
	}
	sb.count()
	sb.nextSlot = uint32(firstInput + kernels.RoundUp(inputs*sb.networks.len(), vector))
	if sb.layStages(mostNodes(b)); sb.full {
		return false
	}
	sb.assignLanes(inputs)
	if sb.traits&hasFeedback != 0 {
		sb.findFeedback()
	}
	sb.layStream()
	values := reserve[float32](&sb, &c.values, int(sb.nextSlot))
	if sb.full {
		return false
	}
	values[0], values[slotOfOne] = float32(math.Copysign(0, -1)), 1
	return true
}

// count fills each level's histograms (see levelCounts), and records each node's level and class.
func (sb *scheduleBuilder) count() {
	nodeSlots := sb.nodeSlots
	var n network[float32]
	for i := sb.networks.start; i < sb.networks.end; i++ {
		sb.arrays.open(&n, i)
		sb.traits |= n.traits
		// Marking the start of each level avoids an unpredictable branch in the next loop.
		for _, first := range n.bounds[1:n.levels] {
			nodeSlots[first].level = 1
		}
		var level uint32
		for k, e := range n.schedule {
			place := &nodeSlots[k]
			level += place.level
			place.level, place.lane = level, classOf(&n.records[e.node()])
			t := &sb.counts[level]
			t.byFunction[e.function()]++
			t.byClass[place.lane]++
		}
		nodeSlots = nodeSlots[len(n.schedule):]
	}
}

// layStages allocates each stage's sumGroups, functionRuns and value slots. It
// also turns each level's histograms into starting positions, as a counting
// sort does.
func (sb *scheduleBuilder) layStages(mostNodes int) {
	c := sb.scheduleHeader
	functions := 0
	for i := range sb.counts {
		for _, count := range sb.counts[i].byFunction {
			functions += min(1, int(count))
		}
	}
	if sb.runs = reserve[functionRun](sb, &c.runs, functions); sb.full {
		return
	}
	var groups, runs, nonAdditive, widest uint32
	for i := range sb.stages {
		s, t := &sb.stages[i], &sb.counts[i]
		s.sums.start = groups
		for half := range 2 {
			lane := vector * groups
			for k := (half+1)*edgeClasses - 1; k >= half*edgeClasses; k-- {
				t.byClass[k], lane = lane, lane+t.byClass[k]
			}
			groups = groupsOf(lane)
		}
		s.sums.end = groups

		s.runs.start = runs
		for f, count := range t.byFunction {
			if count > 0 {
				t.byFunction[f] = s.results
				s.results += count
				sb.runs[runs] = functionRun{uint32(f), s.results}
				runs++
			}
		}
		s.runs.end = runs

		s.sorting = wordRange{groups, groups}
		if sb.traits&hasScaling != 0 || s.runs.end-s.runs.start > 1 {
			groups += groupsOf(s.results)
			s.sorting.end = groups
		} else { // the results are in the order of the sums, idle lanes included
			s.results = uint32(kernels.RoundUp(vector*int(s.sums.end-s.sums.start), lineStep))
			sb.runs[runs-1].end = vector * (s.sums.end - s.sums.start)
		}
		s.nonAdditive = wordRange{nonAdditive, nonAdditive + t.byClass[nonAdditiveClass]}
		t.byClass[nonAdditiveClass], nonAdditive = nonAdditive, s.nonAdditive.end

		// Only feedback reads a sum after its stage has ended. Without feedback, all stages reuse the
		// same slots for their sums, which keeps the values in the cache.
		s.sumsAt = sb.nextSlot
		if sb.traits&hasFeedback != 0 {
			s.sumsAt += widest
			widest += vector * (groups - s.sums.start)
		} else {
			widest = max(widest, vector*(groups-s.sums.start))
		}
		s.argumentsAt = s.sumsAt
		if s.sorted() {
			s.argumentsAt += vector * (s.sums.end - s.sums.start)
		}
	}
	sb.nextSlot += widest + vector // the last vector of a run may extend past the run's end
	for i := range sb.stages {
		s := &sb.stages[i]
		s.resultsAt = sb.nextSlot
		sb.nextSlot += vector * groupsOf(s.results)
		if !s.sorted() && sb.traits&hasFeedback == 0 {
			s.sumsAt, s.argumentsAt = s.resultsAt, s.resultsAt
		}
	}
	sb.nextSlot += vector

	sb.groups = reserve[sumGroup](sb, &c.groups, int(groups))
	if nonAdditive > 0 {
		reserve[nonAdditiveNode](sb, &c.nonAdditiveNodes, int(nonAdditive))
		reserve[float32](sb, &c.networkValues, planes*mostNodes)
	}
	if sb.traits&hasMask != 0 {
		sb.masked = 1
		reserve[float32](sb, &c.masks, int(sb.nextSlot))
	}
}

func groupsOf(lanes uint32) uint32 { return uint32(kernels.CeilDiv(int(lanes), vector)) }

// sorted reports whether the stage needs pass 2, which sorts its sums by activation function (see
// mergedSchedule).
func (s *stage) sorted() bool { return s.sorting.start < s.sorting.end }

// assignLanes gives every node a vector lane in a sumGroup, and the slots for its sum and its result.
// inputs is the number of inputs of each network.
func (sb *scheduleBuilder) assignLanes(inputs int) {
	nonAdditive, masks := partOf[nonAdditiveNode](sb.mergedSchedule, sb.nonAdditiveNodes), partOf[float32](sb.mergedSchedule, sb.masks)
	nodeSlots, outputs, firstSlot, input := sb.nodeSlots, sb.mergedSchedule.outputs, uint32(0), uint32(firstInput)
	var n network[float32]
	for i := sb.networks.start; i < sb.networks.end; i++ {
		sb.arrays.open(&n, i)
		slots := sb.slots[firstSlot:][:n.nodes]
		for k := range slots[:inputs] {
			slots[k] = input
			input++
		}
		for k, e := range n.schedule {
			place := &nodeSlots[k]
			s, t, r := &sb.stages[place.level], &sb.counts[place.level], &n.records[e.node()]
			rank := t.byFunction[e.function()]
			t.byFunction[e.function()]++
			lane := t.byClass[place.lane]
			t.byClass[place.lane]++
			if r.nonAdditive() {
				nonAdditive[lane] = nonAdditiveNode{uint32(i), e.node(), firstSlot, s.argumentsAt + rank}
			} else {
				g := &sb.groups[lane/vector]
				g.kind = max(g.kind, 2*r.count()+r.kind&gatedBit/gatedBit)
				inStage := lane - vector*s.sums.start
				place.lane, place.sumAt = lane, s.sumsAt+inStage
				if !s.sorted() {
					rank = inStage
				}
			}
			slots[e.node()] = s.resultsAt + rank
			if len(masks) > 0 {
				masks[s.resultsAt+rank] = r.mask
			}
		}
		for k, node := range n.ports {
			outputs[k] = slots[node]
		}
		nodeSlots, outputs, firstSlot = nodeSlots[len(n.schedule):], outputs[len(n.ports):], firstSlot+planes*n.nodes
	}
}

// findFeedback gives a slot to each value of the previous step that some edge reads.
func (sb *scheduleBuilder) findFeedback() {
	feedback := reserve[feedbackValue](sb, &sb.scheduleHeader.feedback, 2*len(sb.nodeSlots))
	if sb.full {
		return
	}
	nodeSlots, slots, found := sb.nodeSlots, sb.slots, 0
	var n network[float32]
	for i := sb.networks.start; i < sb.networks.end; i++ {
		sb.arrays.open(&n, i)
		const wanted = 1
		for _, reads := range [...][]uint32{n.from, n.gate} {
			for _, slot := range reads {
				if slot >= n.nodes && slot != NoGate {
					slots[slot] = wanted
				}
			}
		}
		keep := func(plane Plane, node, source uint32) {
			if slot := uint32(plane)*n.nodes + node; slots[slot] == wanted {
				slots[slot], feedback[found] = sb.nextSlot, feedbackValue{source, n.stateAt + slot}
				sb.nextSlot++
				found++
			}
		}
		for k, e := range n.schedule {
			keep(Previous, e.node(), slots[e.node()])
			keep(State, e.node(), nodeSlots[k].sumAt)
		}
		nodeSlots, slots = nodeSlots[len(n.schedule):], slots[planes*n.nodes:]
	}
	sb.scheduleHeader.feedback.end = sb.scheduleHeader.feedback.start + uint32(len(kernels.Bytes(feedback[:found]))/4)
}

// layStream computes each group's offset in the stream, and reserves the stream.
func (sb *scheduleBuilder) layStream() {
	for i := range sb.stages {
		for g := sb.stages[i].sorting.start; g < sb.stages[i].sorting.end; g++ {
			sb.groups[g].kind = 2 // one term
		}
	}
	words := 0
	for i := range sb.groups {
		g := &sb.groups[i]
		g.at = uint32(words)
		words += vector + int(g.terms()*g.termWords())
	}
	reserve[uint32](sb, &sb.scheduleHeader.stream, words)
}

// fill writes the weights, biases and slots to the stream. If only weights or biases have changed,
// this is the only step that is repeated.
func (ms *mergedSchedule) fill(a *arrays[float32], networks span) {
	nodeSlots, slots := partOf[nodeSlot](ms, ms.nodeSlots), partOf[uint32](ms, ms.slots)
	stream := ms.stream
	var n network[float32]
	for i := networks.start; i < networks.end; i++ {
		a.open(&n, i)
		for k, e := range n.schedule {
			node := e.node()
			r, place := &n.records[node], &nodeSlots[k]
			if r.nonAdditive() {
				continue
			}
			start, shift := n.biases[node], float32(0)
			if r.aggregation() == Sum {
				start, shift = shift, start
			}
			g := ms.groups[place.lane/vector]
			at := g.at + place.lane%vector
			stream[at] = math.Float32bits(start)
			at += vector
			from, weights := n.from[r.firstEdge:][:r.count()], n.weights[r.firstEdge:][:r.count()]
			if g.gated() {
				for term, gate := range n.gate[r.firstEdge:][:r.count()] {
					stream[at+3*vector*uint32(term)+2*vector] = slotOfOne
					if gate != NoGate {
						stream[at+3*vector*uint32(term)+2*vector] = slots[gate]
					}
				}
			}
			words := g.termWords()
			for term, slot := range from {
				stream[at], stream[at+vector] = slots[slot], math.Float32bits(weights[term])
				at += words
			}
			if s := &ms.stages[place.level]; s.sorted() {
				rank := slots[node] - s.resultsAt
				at = ms.groups[s.sorting.start+rank/vector].at + rank%vector
				stream[at], stream[at+vector], stream[at+2*vector] = math.Float32bits(shift), place.sumAt, math.Float32bits(r.response)
			}
		}
		nodeSlots, slots = nodeSlots[len(n.schedule):], slots[planes*n.nodes:]
	}
}
