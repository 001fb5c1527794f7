package activate

import (
	_ "embed"

	"github.com/gpukit-go/gpukit/kernels"
)

//go:embed activate.wgsl
var wgslSource string

//go:embed constants.wgsl
var wgslConstants string

var wgslProgram = kernels.Program{Source: wgslConstants + wgslSource, Entry: "run"}

const (
	// maxFanIn keeps the loop over one node's edges within the loop budget.
	maxFanIn = kernels.LoopBudget - 10_000
	// fullGrid is enough workgroups to keep a large GPU busy.
	fullGrid = 512
	// maxScratch bounds the bytes of activations; more rows take turns in them.
	maxScratch = 64 << 20
)

// plan launches a program that follows activate.wgsl. A workgroup takes one
// pack and one tile of rows through step after step, so a population is one
// dispatch unless it outgrows a binding or the loop budget.
func plan(g kernels.GPU, p Params, program kernels.Program) error {
	if p.Wide {
		return kernels.Unsupported("float64 rows are for the reference")
	}
	if p.Obstacle != "" {
		return kernels.Unsupported("%s", p.Obstacle)
	}
	limit := g.Caps().MaxBinding / 4
	var batches []batch
	for start, end := 0, 0; start < len(p.Packs); start = end {
		for end < len(p.Packs) && p.batch(start, end+1).fits(limit) {
			end++
		}
		if end == start {
			return kernels.Unsupported("network %d does not fit this device's bindings of %d KiB", p.Packs[start].FirstNetwork, 4*limit>>10)
		}
		batches = append(batches, p.batch(start, end))
	}
	for _, b := range batches {
		b.launch(g, program)
	}
	return nil
}

// A span is a range of 4-byte elements.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func (s span) times(n int) span { return span{n * s.start, n * s.end} }

func (s span) of(r kernels.Region) kernels.Region { return r.Slice(4*s.start, 4*s.len()) }

// A batch is a run of packs that are bound together.
type batch struct {
	*Params
	packs, words, networks, nodes, edges span
}

func (p *Params) batch(start, end int) batch {
	a, z := p.Packs[start], p.Packs[end-1]
	between := func(start, last, n uint32) span { return span{int(start), int(last + n)} }
	return batch{
		p, span{start, end}, between(a.Block, z.Block, z.Words), between(a.FirstNetwork, z.FirstNetwork, z.Networks),
		between(a.FirstNode, z.FirstNode, z.Nodes), between(a.FirstEdge, z.FirstEdge, z.Edges),
	}
}

// fits reports whether one launch can bind the batch. It checks only the blocks,
// which are longer than the weights, the state, and a row of inputs or outputs.
func (b batch) fits(limit int) bool {
	return b.words.len() <= limit && b.packs.len() <= kernels.MaxGroups
}

// tiling returns how many rows a workgroup takes at once, a power of two, and
// how many workgroups share a pack.
func (b batch) tiling(rows, limit int) (lanes, tiles int) {
	if b.Stateful {
		return 1, 1
	}
	room := max(1, min(limit, maxScratch/4)/b.nodes.len()) // in rows
	width := kernels.CeilDiv(b.nodes.len()/b.packs.len(), len(b.Phases))
	for lanes = 1; lanes < min(rows, groupSize) && 2*lanes <= room; lanes *= 2 {
		// Wider tiles read memory better, but leave fewer workgroups.
		if lanes >= 8 && lanes*width >= groupSize && (lanes >= 64 || b.packs.len()*rows < 2*lanes*fullGrid) {
			break
		}
	}
	return lanes, min(kernels.CeilDiv(rows, lanes), room/lanes, kernels.CeilDiv(2*fullGrid, b.packs.len()))
}

func (b batch) launch(g kernels.GPU, program kernels.Program) {
	limit := g.Caps().MaxBinding / 4
	inputs := func(row, rows int) span {
		return span{b.inputAt(row, b.networks.start), b.inputAt(row+rows-1, b.networks.end-1) + b.Inputs}
	}
	outputs := func(row, rows int) span {
		return span{b.outputAt(row, b.networks.start), b.outputAt(row+rows-1, b.networks.end)}
	}
	most := min(b.Rows, 1+(limit-inputs(0, 1).len())/b.inputAt(1, 0), 1+(limit-outputs(0, 1).len())/b.outputAt(1, 0))
	if most == 0 {
		return
	}
	lanes, tiles := b.tiling(most, limit)
	var values kernels.Region
	var stateful int
	if b.Stateful {
		values, stateful = b.nodes.times(planes).of(g.Out(OutState)), 1
	} else {
		values = g.Scratch(4 * b.nodes.len() * lanes * tiles)
	}
	weights := g.In(InBiases).Slice(0, 4) // a binding cannot be empty
	if b.edges.len() > 0 {
		weights = b.edges.of(g.In(InWeights))
	}
	for row := 0; row < b.Rows; row += most {
		rows := min(most, b.Rows-row)
		regions := []kernels.Region{
			b.packs.times(packWords).of(g.In(InStructure)), b.words.of(g.In(InStructure)), weights, b.nodes.of(g.In(InBiases)),
			inputs(row, rows).of(g.In(InRows)), outputs(row, rows).of(g.Out(OutRows)), values, g.Guard(),
		}
		b.dispatches(kernels.CeilDiv(rows, lanes*tiles), lanes, tiles, func(from, count, spread int) {
			scalars := kernels.Scalars(from/len(b.Phases), from%len(b.Phases), count, len(b.Phases), rows, lanes,
				b.Inputs, b.Outputs, b.inputAt(1, 0), b.inputAt(0, 1), b.outputAt(1, 0), stateful)
			g.Launch(program, [3]int{spread, tiles, b.packs.len()}, scalars, regions...)
		})
		if err := g.Context().Err(); err != nil {
			panic(kernels.Abort{Err: err})
		}
	}
}

// dispatches numbers the phases of all steps consecutively, and divides them into
// runs that stay within the loop budget. A barrier holds only within a workgroup,
// so a phase that is spread over several is a dispatch of its own.
func (b batch) dispatches(steps, lanes, tiles int, launch func(from, count, spread int)) {
	// Spreading a phase pays only if a network is larger than a usual pack and
	// the grid would otherwise leave most of the GPU idle.
	idle := b.words.len() > b.packs.len()*blockWords && b.packs.len()*tiles < fullGrid/4
	from, spent := 0, 0
	flush := func(to, spread int) {
		if to > from {
			launch(from, to-from, spread)
		}
		from, spent = to, 0
	}
	for t := range steps * len(b.Phases) {
		phase := b.Phases[t%len(b.Phases)]
		rounds := kernels.CeilDiv(phase.Width*lanes, groupSize)
		// Every loop also spends one iteration on finding that it has ended.
		cost := min(rounds*phase.FanIn, phase.Edges) + 4*rounds + 4
		switch {
		case cost > kernels.LoopBudget || idle && rounds >= 8:
			flush(t, 1)
			flush(t+1, min(rounds, kernels.MaxGroups))
			continue
		case spent+cost > kernels.LoopBudget:
			flush(t, 1)
		}
		spent += cost
	}
	flush(steps*len(b.Phases), 1)
}
