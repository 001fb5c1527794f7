package activate

func apply(f Function, y, x []float32, mask float32) { applyGo(f, y, x, mask) }

func sumRows(x, values []float32, from []uint32, weights []float32, first int, start, scale, shift float32) {
	sumRowsGo(x, values, from, weights, first, start, scale, shift)
}

func sumNodes(x []float32, entries []entry, v *pack[float32], values, states []float32) {
	sumNodesGo(x, entries, v, values, states)
}
