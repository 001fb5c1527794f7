package activate

import "github.com/gpukit-go/gpukit/kernels"

// With many independent rows, the CPU vectorises across rows. A tile is a range of consecutive rows,
// and a node's line is the slice of that node's values, one for each row of the tile.
const (
	lineStep = 16 // a line's length is a multiple of this
	// A tile has up to tileRows rows, or fewer if the lines of all nodes would exceed tileValues
	// values.
	tileRows   = 128
	tileValues = 4 << 20
)

// runAcrossRows runs one network at a time, node by node, on a tile of rows.
func runAcrossRows(j cpuJob) error {
	nodes := mostNodes(j.Packs)
	tile := max(lineStep, min(tileRows, j.Rows+lineStep-1, tileValues/nodes)/lineStep*lineStep)
	tiles := kernels.CeilDiv(j.Rows, tile)
	lent := make([][]float32, j.h.Threads)
	return j.h.Parallel(len(j.Packs)*tiles, func(worker, task int) {
		if lent[worker] == nil {
			lent[worker] = kernels.Scratch[float32](&j.h, nodes*tile)
		}
		p, row := &j.Packs[task/tiles], task%tiles*tile
		for i := range p.Networks {
			j.runTile(p.FirstNetwork+i, row, min(tile, j.Rows-row), lent[worker])
		}
	})
}

// runTile evaluates network i for the tile of the given number of rows that starts at row. values is
// scratch memory with room for one line per node.
func (j *cpuJob) runTile(i, row, rows int, values []float32) {
	var n network[float32]
	j.open(&n, i)
	lanes := kernels.RoundUp(rows, lineStep)
	line := func(node int) []float32 { return values[node*lanes:][:lanes] }

	transpose(values, lanes, j.in[j.inputAt(row, i):], j.inputAt(1, 0), rows, j.Inputs)
	for k := 0; k < j.Inputs && rows < lanes; k++ {
		clear(line(k)[rows:])
	}
	for _, e := range n.schedule {
		node := e.node()
		r, x := n.records[node], line(int(node))
		if r.plain() {
			edges := r.firstEdge + r.count()
			start, shift := n.biases[node], float32(0)
			if r.aggregation() == Sum {
				start, shift = shift, start
			}
			sumRows(x, values, n.from[r.firstEdge:edges], n.weights[r.firstEdge:edges], start, r.response, shift)
		} else {
			for k := range x {
				x[k], _ = n.argument(node, r.response, values[k:], lanes)
			}
		}
		applyLine(e.function(), x, r.mask)
	}
	out, stride := j.out[j.outputAt(row, i):], j.outputAt(1, 0)
	for k := 0; k < len(n.ports); {
		adjacent := 1
		for k+adjacent < len(n.ports) && n.ports[k+adjacent] == n.ports[k]+uint32(adjacent) {
			adjacent++
		}
		transpose(out[k:], stride, values[int(n.ports[k])*lanes:], lanes, adjacent, rows)
		k += adjacent
	}
}
