package activate

import "math"

// The plain Go twins of the assembly. They round each product where it fuses
// multiply and add, and take functions from the float64 definitions.

// applyLineGo sets x, a line of rows, to mask·f(x).
func applyLineGo(f Function, x []float32, mask float32) {
	define := definitions[f]
	for i, v := range x {
		x[i] = mask * float32(define(float64(v)))
	}
}

// applyRunsGo sets y to the hints' functions of x. The assembly may read and
// write up to a vector beyond.
func applyRunsGo(y, x []float32, hints []hint) {
	for i := range y {
		y[i] = float32(definitions[hints[i].function](float64(x[i])))
	}
}

// sumRowsGo sets x to scale·(start + Σ weight·line) + shift. Lines are as long
// as x, a multiple of lineStep, and values starts with that of node first.
func sumRowsGo(x, values []float32, from []uint32, weights []float32, first int, start, scale, shift float32) {
	for i := range x {
		x[i] = start
	}
	for e, w := range weights {
		for i, a := range values[(int(from[e])-first)*len(x):][:len(x)] {
			x[i] += float32(a * w)
		}
	}
	for i, s := range x {
		x[i] = float32(scale*s) + shift
	}
}

// sumNodesGo sets x to the arguments of the first entries, which add, and
// stores their states.
func sumNodesGo(x []float32, hints []hint, entries []entry, v *pack[float32], values, states []float32) {
	for _, h := range hints[:len(x)] {
		node := entries[h.place].node()
		x[h.place], states[node] = v.argument(node, v.records[node].response, values, 1, 0)
	}
}

// runNodesGo evaluates a pack whose nodes all add, one after another.
func runNodesGo(v *pack[float32], values, states []float32) {
	for _, e := range v.schedule {
		r := &v.records[e.node()]
		x, s := v.argument(e.node(), r.response, values, 1, 0)
		values[e.node()], states[e.node()] = r.mask*float32(definitions[e.function()](float64(x))), s
	}
}

// narrowGo rounds the rows into to, and reports whether each has that many
// values and every result is finite.
func narrowGo(to []float32, rows [][]float64, width int) bool {
	for i, row := range rows {
		if len(row) != width {
			return false
		}
		for k, x := range row {
			y := float32(x)
			to[i*width+k] = y
			if !(y >= -math.MaxFloat32 && y <= math.MaxFloat32) {
				return false
			}
		}
	}
	return true
}

func widenGo(to []float64, from []float32) {
	for i, x := range from {
		to[i] = float64(x)
	}
}

// transposeGo sets to[k·lanes + i] to from[i·stride + k].
func transposeGo(to []float32, lanes int, from []float32, stride, rows, columns int) {
	for k := range columns {
		for i := range rows {
			to[k*lanes+i] = from[i*stride+k]
		}
	}
}
