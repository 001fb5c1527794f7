package activate

import (
	"errors"
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

const (
	vector   = 8  // float32 values in an AVX2 register
	lineStep = 16 // a line of rows is a multiple of this

	// From this many independent rows, a vector holds one node in several rows.
	// With fewer, or a sequence, it holds several nodes of a level in one row.
	// Both ways give the same bits.
	minRowsAcross = 5
	// Levels with fewer nodes on average leave vectors empty, so they go node by node.
	minLevelAcross = 16
	// A task takes up to tileRows rows, or fewer to stay within tileValues.
	tileRows   = 128
	tileValues = 4 << 20
	// Waking another thread costs about as much as this many edges in one row.
	threadWork = 50_000
)

// A job is one call on the CPU.
type job struct {
	Params
	h       kernels.Host
	in, out []float32
	lent    [][]float32 // by worker
}

func tuned(h *kernels.Host, p Params) error {
	if p.Wide {
		return errors.New("float64 rows are for the reference")
	}
	across := !p.Stateful && p.Rows >= minRowsAcross
	steps := p.Rows
	if across {
		steps = kernels.CeilDiv(p.Rows, lineStep)
	}
	j := &job{Params: p, h: *h, in: kernels.As[float32](h.In[InRows]), out: kernels.As[float32](h.Out[OutRows])}
	j.h.Threads = min(h.Threads, 1+steps*(p.Edges+4*p.Nodes)/threadWork)
	j.lent = make([][]float32, j.h.Threads)
	if across {
		return j.acrossRows()
	}
	return j.acrossNodes()
}

// scratch returns a worker's own n values. n is the same throughout a job.
func (j *job) scratch(worker, n int) []float32 {
	if j.lent[worker] == nil {
		j.lent[worker] = kernels.Scratch[float32](&j.h, n)
	}
	return j.lent[worker]
}

func (j *job) largestPack() int {
	return int(slices.MaxFunc(j.Packs, func(a, b Pack) int { return int(a.Nodes) - int(b.Nodes) }).Nodes)
}

// acrossRows runs one network at a time, node by node, on a tile of rows.
func (j *job) acrossRows() error {
	nodes := j.largestPack()
	tile := max(lineStep, min(tileRows, j.Rows+lineStep-1, tileValues/nodes)/lineStep*lineStep)
	tiles := kernels.CeilDiv(j.Rows, tile)
	functions := make([][]Function, j.h.Threads)
	known := make([]int, j.h.Threads) // the pack that functions describes, from 1
	return j.h.Parallel(len(j.Packs)*tiles, func(worker, task int) {
		v := newPack[float32](&j.h, &j.Packs[task/tiles])
		if known[worker] != 1+task/tiles {
			known[worker] = 1 + task/tiles
			functions[worker] = slices.Grow(functions[worker], nodes)
			for _, e := range v.schedule {
				functions[worker][:nodes][e.node()] = e.function()
			}
		}
		row := task % tiles * tile
		for n := range int(v.Networks) {
			j.runTile(&v, n, functions[worker][:nodes], row, min(tile, j.Rows-row), j.scratch(worker, nodes*tile))
		}
	})
}

// runTile evaluates the pack's n-th network. values holds a line of rows per node.
func (j *job) runTile(v *pack[float32], n int, functions []Function, row, rows int, values []float32) {
	first, end, outputs := v.network(n, j.Outputs)
	network := int(v.FirstNetwork) + n
	lanes := kernels.CeilDiv(rows, lineStep) * lineStep
	line := func(node int) []float32 { return values[(node-first)*lanes:][:lanes] }

	transpose(values, lanes, j.in[j.inputAt(row, network):], j.inputAt(1, 0), rows, j.Inputs)
	for k := 0; k < j.Inputs && rows < lanes; k++ {
		clear(line(first + k)[rows:])
	}
	for node := first + j.Inputs; node < end; node++ {
		r, x := v.records[node], line(node)
		if r.plain() {
			edges := r.firstEdge + r.count()
			start, shift := v.biases[node], float32(0)
			if r.aggregation() == Sum {
				start, shift = shift, start
			}
			sumRows(x, values, v.from[r.firstEdge:edges], v.weights[r.firstEdge:edges], first, start, r.response, shift)
		} else {
			for i := range x {
				x[i], _ = v.argument(uint32(node), r.response, values, lanes, i-first*lanes)
			}
		}
		applyLine(functions[node], x, r.mask)
	}
	out, stride := j.out[j.outputAt(row, network):], j.outputAt(1, 0)
	for k, n := 0, 1; k < len(outputs); k, n = k+n, 1 {
		for k+n < len(outputs) && outputs[k+n] == outputs[k]+uint32(n) {
			n++
		}
		transpose(out[k:], stride, values[(int(outputs[k])-first)*lanes:], lanes, n, rows)
	}
}

// acrossNodes runs a pack one row at a time.
func (j *job) acrossNodes() error {
	slots := planes * j.largestPack()
	return j.h.Parallel(len(j.Packs), func(worker, i int) {
		v := newPack[float32](&j.h, &j.Packs[i])
		var values []float32
		if j.Stateful {
			values = v.state(&j.h)
		} else {
			values = j.scratch(worker, slots)[:v.slots()]
		}
		var c *chunk
		if len(v.schedule) >= minLevelAcross*int(v.Levels) || slices.ContainsFunc(v.schedule, entry.intricate) {
			c = new(chunk)
		}
		for row := range j.Rows {
			if err := j.h.Ctx.Err(); err != nil {
				panic(kernels.Abort{Err: err})
			}
			j.step(&v, row, values, c)
		}
	})
}

// step takes one row through a pack: by chunks or, if c is nil, node by node.
func (j *job) step(v *pack[float32], row int, values []float32, c *chunk) {
	for n := range int(v.Networks) {
		first, _, _ := v.network(n, j.Outputs)
		copy(values[first:], j.in[j.inputAt(row, int(v.FirstNetwork)+n):][:j.Inputs])
	}
	if c == nil {
		runNodes(v, values, values[uint32(State)*v.Nodes:])
	} else {
		j.runLevels(v, values, c)
	}
	out := j.out[j.outputAt(row, int(v.FirstNetwork)):]
	for n := range int(v.Networks) {
		_, _, outputs := v.network(n, j.Outputs)
		for k, node := range outputs {
			out[n*j.Outputs+k] = values[node]
		}
	}
	if j.Stateful {
		copy(values[v.Nodes:], values[:v.Nodes])
	}
}

func (j *job) runLevels(v *pack[float32], values []float32, c *chunk) {
	for l := 1; l <= int(v.Levels); l++ {
		start, end := int(v.bounds[l-1]), int(v.bounds[l])
		if len(j.Packs) < j.h.Threads && j.Phases[l].Edges > 2*threadWork {
			j.share(*v, start, end, values)
			continue
		}
		for ; start < end; start += chunkNodes {
			c.run(v, start, end, values)
		}
	}
}

// share divides one level of a large network among the threads.
func (j *job) share(v pack[float32], start, end int, values []float32) {
	err := j.h.Parallel(kernels.CeilDiv(end-start, chunkNodes), func(_, i int) {
		new(chunk).run(&v, start+i*chunkNodes, end, values)
	})
	if err != nil {
		panic(kernels.Abort{Err: err})
	}
}

// A chunk holds the arguments and results of some nodes of one level, with
// room for the last vector to overhang.
type chunk struct{ x, y [chunkNodes + vector]float32 }

// run evaluates the chunk at start, in a level that stops at end.
func (c *chunk) run(v *pack[float32], start, end int, values []float32) {
	entries, hints := v.schedule[start:min(end, start+chunkNodes)], v.hints[start:]
	states := values[uint32(State)*v.Nodes:]
	sums := len(entries)
	for ; sums > 0 && entries[sums-1].intricate(); sums-- {
		node := entries[sums-1].node()
		c.x[sums-1], states[node] = v.argument(node, v.records[node].response, values, 1, 0)
	}
	sumNodes(c.x[:sums], hints, entries, v, values, states)
	y := c.y[:len(entries)]
	applyRuns(y, c.x[:], hints)
	if v.Masked != 0 {
		for k, e := range entries {
			y[k] *= v.records[e.node()].mask
		}
	}
	for k, e := range entries {
		values[e.node()] = y[k]
	}
}
