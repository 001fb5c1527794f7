package activate

// The plain Go twins of the assembly. They round each product where it fuses
// multiply and add, and take functions from the float64 definitions.

// applyGo sets y to mask·f(x). The assembly rounds the length up to a whole
// vector, so both slices need that capacity.
func applyGo(f Function, y, x []float32, mask float32) {
	define := definitions[f]
	for i, v := range x {
		y[i] = mask * float32(define(float64(v)))
	}
}

// sumRowsGo sets x to scale·(start + Σ weight·line) + shift. Lines are as long
// as x, a whole number of vectors, and values starts with that of node first.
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

// sumNodesGo sets x to the arguments of the first entries, which are plain, and
// stores their states.
func sumNodesGo(x []float32, entries []entry, v *pack[float32], values, states []float32) {
	for k := range x {
		node := entries[k].node()
		x[k], states[node] = v.argument(node, v.records[node].response, values, 1, 0)
	}
}
