package activate

import (
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// packWords is the most words that the blocks of a [Pack] may take, unless the pack is a single
	// network. That much fits in the smallest GPU binding. A new pack is filled only to newPackWords,
	// which leaves room for the networks of later generations.
	packWords    = 16 << 10
	newPackWords = 10 << 10
	alignWords   = 64 // segments start at multiples of 256 bytes, as bindings require
)

// An Arrangement allocates space in the device's arrays for the networks of a changing population, and
// lists the writes that keep those arrays up to date.
//
// A network's block, weights or biases that have outgrown their place are appended to their pack's
// segment. When a segment is full, it is compacted and written again. A new Arrangement is needed only
// when the contents do not fit even then.
type Arrangement struct {
	Layout
	Places []Place

	graphs  []*Graph
	stored  []map[uint64]storedBlock // for each pack, its blocks by their graph's hash
	updates uint32
	words   []uint32 // the words that the last update added to the structure array
}

type storedBlock struct {
	words []uint32
	at    uint32
}

// Changes tell the caller of [Arrangement.Update] what to write.
type Changes struct {
	// Stale[array][i] is set if the weights or biases of network i must be written. The caller marks
	// the networks that have changed, and Update adds the networks that it has moved.
	Stale [placeWords][]bool
	// Blocks lists the ranges of the Structure array to write.
	Blocks []Piece
	// Places[FirstPlace:EndPlace] must be written.
	FirstPlace, EndPlace int
}

// A Piece holds words to write to an array, starting at index At. The words are valid until the next
// update.
type Piece struct {
	At    int
	Words []uint32
}

// sizes returns the number of elements that a graph takes in each Array.
func (g *Graph) sizes() [placeWords]int {
	return [...]int{Structure: len(g.words), Weights: len(g.Order), Biases: g.Nodes}
}

// Arrange reserves space for graphs, with room for them to grow. All graphs must have the same numbers
// of inputs and outputs. The first call of Update places them.
func Arrange(graphs []*Graph) *Arrangement {
	a := &Arrangement{Places: make([]Place, len(graphs)), graphs: make([]*Graph, len(graphs))}
	a.Inputs, a.Outputs, a.Networks = graphs[0].Inputs, graphs[0].Outputs, len(graphs)
	for i, g := range graphs {
		if i == 0 || a.Packs[len(a.Packs)-1].Segments[Structure].Room+len(g.words) > newPackWords {
			a.Packs = append(a.Packs, Pack{FirstNetwork: i})
			a.stored = append(a.stored, map[uint64]storedBlock{})
		}
		p := &a.Packs[len(a.Packs)-1]
		p.Networks++
		for array, size := range g.sizes() {
			p.Segments[array].Room += size
		}
	}
	var ends [placeWords]int
	for i := range a.Packs {
		segments := &a.Packs[i].Segments
		large := segments[Structure].Room > newPackWords // the pack is a single large network, so it needs proportionally less room to grow
		for array := range segments {
			room := kernels.RoundUp(segments[array].Room*packWords/newPackWords+1, alignWords)
			if large {
				room = kernels.RoundUp(segments[array].Room*9/8, alignWords)
			} else {
				room = min(room, packWords)
			}
			segments[array] = Segment{Start: ends[array], Room: room}
			ends[array] += room
		}
	}
	return a
}

// Fits reports whether [Arrangement.Update] can place graphs in the space that is already reserved.
// If not, the caller needs a new Arrangement.
func (a *Arrangement) Fits(graphs []*Graph) bool {
	if len(graphs) != a.Networks || graphs[0].Inputs != a.Inputs || graphs[0].Outputs != a.Outputs {
		return false
	}
	for i := range a.Packs {
		p := &a.Packs[i]
		var words, edges, nodes int
		for _, g := range graphs[p.FirstNetwork:][:p.Networks] {
			words, edges, nodes = words+len(g.words), edges+len(g.Order), nodes+g.Nodes
		}
		room := p.Segments[Structure].Room
		if words > room || edges > p.Segments[Weights].Room || nodes > p.Segments[Biases].Room {
			return false
		}
		if room > packWords && words < room/4 { // a large network has shrunk, so a new arrangement saves memory
			return false
		}
	}
	return true
}

// Forget makes the next update write all blocks and places again, as newly allocated arrays need. The
// networks' weights and biases, and therefore their states, keep their offsets.
func (a *Arrangement) Forget() {
	for i := range a.Packs {
		a.Packs[i].Segments[Structure].Used = 0
		clear(a.stored[i])
	}
}

// Update replaces the graphs with new ones, for which Fits must be true, and adds the necessary writes
// to c.
func (a *Arrangement) Update(graphs []*Graph, c *Changes) {
	a.updates++
	a.words, c.Blocks = a.words[:0], c.Blocks[:0]
	c.FirstPlace, c.EndPlace = a.Networks, 0
	rewired := false
	for i := range a.Packs {
		p := &a.Packs[i]
		first, end := p.FirstNetwork, p.FirstNetwork+p.Networks
		if p.Segments[Structure].Used == 0 || !slices.Equal(a.graphs[first:end], graphs[first:end]) {
			a.placeBlocks(p, a.stored[i], graphs, c)
			a.placeNumbers(p, Weights, graphs, c)
			a.placeNumbers(p, Biases, graphs, c)
			copy(a.graphs[first:end], graphs[first:end])
			rewired = true
		}
		if p.Wired == a.updates || slices.Contains(c.Stale[Weights][first:end], true) || slices.Contains(c.Stale[Biases][first:end], true) {
			p.Changed = a.updates
		}
	}
	if rewired {
		a.measure()
	}
}

// move sets network i's offset in array to start, and marks the network's Place
// for writing in c. p is the network's pack.
func (a *Arrangement) move(p *Pack, i int, array Array, start uint32, c *Changes) {
	a.Places[i][array] = start
	c.FirstPlace, c.EndPlace = min(c.FirstPlace, i), max(c.EndPlace, i+1)
	p.Wired = a.updates
}

func (a *Arrangement) placeBlocks(p *Pack, stored map[uint64]storedBlock, graphs []*Graph, c *Changes) {
	segment := &p.Segments[Structure]
	afresh, written := segment.Used == 0, len(a.words)
	for i := p.FirstNetwork; i < p.FirstNetwork+p.Networks; i++ {
		g := graphs[i]
		if g == a.graphs[i] && !afresh {
			continue
		}
		b := stored[g.hash]
		if !sameWords(b.words, g.words) {
			if segment.Used+len(g.words) > segment.Room {
				segment.Used, a.words = 0, a.words[:written]
				clear(stored)
				a.placeBlocks(p, stored, graphs, c)
				return
			}
			b = storedBlock{g.words, uint32(segment.Start + segment.Used)}
			stored[g.hash] = b
			segment.Used += len(g.words)
			a.words = append(a.words, g.words...)
		}
		if afresh || b.at != a.Places[i][Structure] {
			a.move(p, i, Structure, b.at, c)
		}
	}
	if words := a.words[written:]; len(words) > 0 {
		c.Blocks = append(c.Blocks, Piece{segment.Start + segment.Used - len(words), words})
	}
}

func sameWords(a, b []uint32) bool {
	return len(a) == len(b) && (&a[0] == &b[0] || string(kernels.Bytes(a)) == string(kernels.Bytes(b)))
}

// placeNumbers assigns offsets to the networks of pack p in array, which is Weights or Biases. If
// most of the networks must be written anyway, it compacts the segment, so that a single write covers
// them all.
func (a *Arrangement) placeNumbers(p *Pack, array Array, graphs []*Graph, c *Changes) {
	segment, stale := &p.Segments[array], c.Stale[array]
	first, end := p.FirstNetwork, p.FirstNetwork+p.Networks
	size := func(g *Graph) int {
		switch {
		case g == nil:
			return -1
		case array == Weights:
			return len(g.Order)
		}
		return g.Nodes
	}
	resized, changed, grown := false, 0, 0
	for i := first; i < end; i++ {
		before, now := size(a.graphs[i]), size(graphs[i])
		if now != before {
			resized, stale[i] = true, true
		}
		if now > before {
			grown += now
		}
		if stale[i] {
			changed++
		}
	}
	if !resized {
		return
	}
	compact := 2*changed > p.Networks || segment.Used+grown > segment.Room
	if compact {
		segment.Used = 0
	}
	for i := first; i < end; i++ {
		now := size(graphs[i])
		if !compact && now <= size(a.graphs[i]) {
			continue
		}
		if start := uint32(segment.Start + segment.Used); start != a.Places[i][array] {
			a.move(p, i, array, start, c)
			stale[i] = true
		}
		segment.Used += now
	}
}

// measure recomputes the sizes in the Layout and its Packs, such as the numbers
// of nodes, edges and levels, from the current graphs.
func (a *Arrangement) measure() {
	a.Nodes, a.Edges, a.Stateful, a.Levels = 0, 0, false, a.Levels[:0]
	for i := range a.Packs {
		p := &a.Packs[i]
		p.Nodes, p.MostNodes, p.MostLevels = 0, 0, 0
		for _, g := range a.graphs[p.FirstNetwork:][:p.Networks] {
			p.Nodes += g.Nodes
			p.MostNodes, p.MostLevels = max(p.MostNodes, g.Nodes), max(p.MostLevels, len(g.levels))
			a.Edges += len(g.Order)
			a.Stateful = a.Stateful || g.Stateful
			for len(a.Levels) < len(g.levels) {
				a.Levels = append(a.Levels, Phase{})
			}
			for l, level := range g.levels {
				most := &a.Levels[l]
				most.Width, most.FanIn, most.Edges = max(most.Width, level.Width), max(most.FanIn, level.FanIn), max(most.Edges, level.Edges)
			}
		}
		a.Nodes += p.Nodes
	}
}
