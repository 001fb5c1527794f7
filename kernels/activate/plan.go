package activate

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

//go:embed activate.wgsl
var wgslSource string

//go:embed elementary.wgsl
var wgslElementary string

//go:embed functions.wgsl
var wgslFunctions string

//go:embed constants.wgsl
var wgslConstants string

// localSizes lists the sizes of workgroup memory, in values, for which the shader is compiled. With
// size 0 the values stay in device memory. Some drivers zero workgroup memory from a single thread, so
// small networks get a small size.
var localSizes = [...]int{0, localValues / 8, localValues}

// programs holds the kernel, compiled once for each size in localSizes.
type programs [len(localSizes)]kernels.Program

var wgslPrograms = func() (all programs) {
	for i, local := range localSizes {
		sizes := fmt.Sprintf("const LOCAL = %du;\nconst SHARED_LENGTH = %du;\n", local, max(local, 1))
		all[i] = kernels.Program{Source: wgslConstants + sizes + wgslElementary + wgslFunctions + wgslSource, Entry: "run"}
	}
	return all
}()

const (
	// maxFanIn is the most incoming edges that a node may have on a GPU. It keeps the loop over those
	// edges within kernels.LoopBudget.
	maxFanIn = kernels.LoopBudget - 10_000
	// fullGrid is enough workgroups to keep a large GPU busy. softwareGrid is enough for a software
	// adapter.
	fullGrid     = 512
	softwareGrid = 8
	// maxScratch limits the bytes of scratch memory for activations. Rows that do not fit are
	// evaluated in later steps.
	maxScratch = 64 << 20
	// coalescedRows is the number of neighbouring rows that make full use of one read from device
	// memory.
	coalescedRows = 8
	// One edge costs as much as edgeWork multiply-adds of a matrix product.
	edgeWork = 8
)

// plan queues the launches of activate.wgsl or activate.cu. Each workgroup takes a few networks or
// rows through all their steps. A population therefore needs one dispatch, unless it exceeds a binding
// or the loop budget.
func plan(g kernels.GPU, p Params, all programs) error {
	if p.F64 {
		return kernels.Unsupported("float64 rows are for the reference")
	}
	if p.Obstacle != "" {
		return kernels.Unsupported("%s", p.Obstacle)
	}
	if _, outputs := g.Arity(); p.Workspace { // a GPU leaves it alone, and later calls use it again
		g.KeepReadable(outputs - 1)
	}
	limit := g.Caps().MaxBinding / 4
	var batches []boundPacks
	for start, end := 0, 0; start < len(p.Packs); start = end {
		for end < len(p.Packs) && p.bindPacks(start, end+1).fits(limit) {
			end++
		}
		if end == start {
			return kernels.Unsupported("network %d does not fit this device's bindings of %d KiB", p.Packs[start].FirstNetwork, 4*limit>>10)
		}
		batches = append(batches, p.bindPacks(start, end))
	}
	for _, b := range batches {
		b.launch(g, all)
	}
	return nil
}

// A span is a range of 4-byte elements.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func (s span) times(n int) span { return span{n * s.start, n * s.end} }

func (s span) of(r kernels.Region) kernels.Region { return r.Slice(4*s.start, 4*s.len()) }

// A boundPacks is a group of consecutive packs that one launch binds together.
type boundPacks struct {
	*Params
	packs                            []Pack
	networks, words, weights, biases span
}

func (p *Params) bindPacks(start, end int) boundPacks {
	used := func(a Array) span {
		last := p.Packs[end-1].Segments[a]
		return span{p.Packs[start].Segments[a].Start, last.Start + max(last.Used, 1)} // a binding cannot be empty
	}
	packs := p.Packs[start:end]
	return boundPacks{p, packs, bundle(packs).networks(), used(Structure), used(Weights), used(Biases)}
}

// fits reports whether the packs and one row fit in bindings of limit elements.
func (b boundPacks) fits(limit int) bool {
	perNetwork := max(placeWords, b.Inputs, b.Outputs)
	return max(b.words.len(), b.weights.len(), planes*b.biases.len(), perNetwork*b.networks.len()) <= limit
}

// A tiling divides the jobs of a launch among workgroups. A job is one network in one row.
type tiling struct {
	rowsAtOnce int // the number of input rows that are evaluated in parallel
	lanes      int // the number of jobs per workgroup, a power of two
	groups     int
	local      int // the size of workgroup memory, as an index in localSizes
	// phases lists the phases of one step. The first reads the inputs, and one follows for each level.
	// The last writes the outputs and copies Current to Previous.
	phases []Phase
	// spread is set if the networks are large but the grid would leave most of a GPU idle. A wide
	// phase then gets a dispatch of its own, spread over more workgroups.
	spread bool
	// stateCost is the number of loop iterations needed to copy the state to workgroup memory and
	// back.
	stateCost int
}

// tile returns the tiling for a launch with the given number of rows. Each workgroup gets as many
// jobs as possible without leaving the GPU idle. The nodes' values are kept in workgroup memory if
// they fit, except on D3D12, whose compiler is very slow with it.
func (b boundPacks) tile(rows int, caps kernels.Caps) tiling {
	grid := fullGrid
	if caps.Software {
		grid = softwareGrid
	}
	nodes, levels := mostNodes(b.packs), 0
	for i := range b.packs {
		levels = max(levels, b.packs[i].MostLevels)
	}
	slots, last := nodes, Phase{Width: uint32(b.Outputs)}
	if b.Stateful {
		slots, rows = planes*nodes, 1
		last.Width += uint32(nodes)
	}
	t := tiling{phases: slices.Concat([]Phase{{Width: uint32(b.Inputs)}}, b.Levels[:levels], []Phase{last})}
	divide := func(rowsAtOnce, fewestLanes, mostLanes int) {
		jobs := b.networks.len() * rowsAtOnce
		t.rowsAtOnce, t.lanes = rowsAtOnce, 1
		for 2*t.lanes <= min(mostLanes, groupSize) && (2*t.lanes <= fewestLanes || jobs >= 2*t.lanes*grid) {
			t.lanes *= 2
		}
		t.groups = kernels.CeilDiv(jobs, t.lanes)
		t.spread = b.words.len() > len(b.packs)*packWords && t.groups < fullGrid/4
	}

	if slots*min(rows, coalescedRows/2) <= localValues && !caps.FXC {
		divide(rows, 1, localValues/slots)
		if b.Stateful {
			t.stateCost = 2 * (1 + kernels.CeilDiv(slots*t.lanes, groupSize))
		}
		if !t.spread && t.stateCost+t.stepCost() <= kernels.LoopBudget {
			t.local = slices.IndexFunc(localSizes[:], func(size int) bool { return size >= slots*t.lanes })
			return t
		}
		t.stateCost = 0
	}
	rows = min(rows, max(1, min(caps.MaxBinding, maxScratch)/4/b.biases.len()))
	divide(rows, min(rows, coalescedRows), max(1, rows))
	return t
}

// cost returns the number of work items (rounds) that one invocation handles in
// phase p, and an upper bound on its loop iterations. The bound also covers
// neighbouring invocations that diverge, because they share one count (see
// kernels.LoopBudget).
func (t *tiling) cost(p Phase) (rounds, iterations int) {
	rounds = kernels.CeilDiv(int(p.Width)*t.lanes, groupSize)
	networks := min(t.lanes, kernels.CeilDiv(t.lanes-1, t.rowsAtOnce)+1)
	// The constants allow for the final test of each loop, which counts as an
	// iteration.
	return rounds, min(rounds*int(p.FanIn), networks*int(p.Edges)) + 4*rounds + 4
}

func (t *tiling) stepCost() (sum int) {
	for _, p := range t.phases {
		_, iterations := t.cost(p)
		sum += iterations
	}
	return sum
}

func (b boundPacks) launch(g kernels.GPU, all programs) {
	limit := g.Caps().MaxBinding / 4
	inputs := func(row, rows int) span {
		return span{b.inputAt(row, b.networks.start), b.inputAt(row+rows-1, b.networks.end-1) + b.Inputs}
	}
	outputs := func(row, rows int) span {
		return span{b.outputAt(row, b.networks.start), b.outputAt(row+rows-1, b.networks.end)}
	}
	most := min(b.Rows, 1+(limit-inputs(0, 1).len())/b.inputAt(1, 0), 1+(limit-outputs(0, 1).len())/b.outputAt(1, 0))
	most = min(most, max(1, g.Caps().LaunchWork()/(edgeWork*(b.weights.len()+8*b.biases.len()))))
	if most == 0 {
		return
	}
	t := b.tile(most, g.Caps())
	values, stateful := b.values(g, &t), 0
	if b.Stateful {
		stateful = 1
	}
	grid := kernels.Grid(t.groups)
	for row := 0; row < b.Rows; row += most {
		rows := min(most, b.Rows-row)
		regions := []kernels.Region{
			b.networks.times(placeWords).of(g.In(InPlaces)), b.words.of(g.In(InStructure)),
			b.weights.of(g.In(InWeights)), b.biases.of(g.In(InBiases)),
			inputs(row, rows).of(g.In(InRows)), outputs(row, rows).of(g.Out(OutRows)), values, g.Guard(),
		}
		t.dispatches(kernels.CeilDiv(rows, t.rowsAtOnce), func(from, count, spread int) {
			scalars := kernels.Scalars(from/len(t.phases), from%len(t.phases), count, len(t.phases),
				b.networks.len(), rows, t.rowsAtOnce, t.lanes, b.Inputs, b.Outputs,
				b.inputAt(1, 0), b.inputAt(0, 1), b.outputAt(1, 0), stateful, b.words.start, b.weights.start, b.biases.start)
			g.Launch(all[t.local], [3]int{spread, grid[0], grid[1]}, scalars, regions...)
		})
		if err := g.Context().Err(); err != nil {
			panic(kernels.Abort{Err: err})
		}
	}
}

// values returns the device memory for the nodes' values.
func (b boundPacks) values(g kernels.GPU, t *tiling) kernels.Region {
	switch {
	case b.KeepState:
		return b.biases.times(planes).of(g.Out(OutState))
	case b.Stateful:
		cleared := g.Scratch(4 * planes * b.biases.len())
		g.Zero(cleared)
		return cleared
	case t.local != 0:
		return g.Scratch(4) // unused, but it must be bound
	}
	return g.Scratch(4 * b.biases.len() * t.rowsAtOnce)
}

// dispatches calls launch once for each dispatch. The phases of all steps are numbered consecutively,
// and a dispatch runs count of them, starting at phase from, within the loop budget. A barrier
// synchronises only one workgroup, so a phase that is spread over several workgroups (spread > 1)
// gets a dispatch of its own.
func (t *tiling) dispatches(steps int, launch func(from, count, spread int)) {
	if t.local != 0 { // workgroup memory is lost between dispatches, so each runs whole steps
		most := (kernels.LoopBudget - t.stateCost) / t.stepCost()
		for step := 0; step < steps; step += most {
			launch(step*len(t.phases), min(most, steps-step)*len(t.phases), 1)
		}
		return
	}
	from, spent := 0, 0
	flush := func(to, spread int) {
		if to > from {
			launch(from, to-from, spread)
		}
		from, spent = to, 0
	}
	for i := range steps * len(t.phases) {
		rounds, cost := t.cost(t.phases[i%len(t.phases)])
		switch {
		case cost > kernels.LoopBudget || t.spread && rounds >= 8:
			flush(i, 1)
			flush(i+1, min(rounds, kernels.MaxGroups))
			continue
		case spent+cost > kernels.LoopBudget:
			flush(i, 1)
		}
		spent += cost
	}
	flush(steps*len(t.phases), 1)
}
