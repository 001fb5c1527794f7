//go:build !amd64 || purego

package activate

// These are functions, since a call through a variable would move its arguments
// to the heap.

func applyLine(f Function, x []float32, mask float32) { applyLineGo(f, x, mask) }
func applyRuns(y, x []float32, runs []run)            { applyRunsGo(y, x, runs) }
func widen(to []float64, from []float32)              { widenGo(to, from) }

func sumRows(x, values []float32, from []uint32, weights []float32, start, scale, shift float32) {
	sumRowsGo(x, values, from, weights, start, scale, shift)
}

func sumGroups(sums []float32, groups []group, stream []uint32, values []float32) {
	sumGroupsGo(sums, groups, stream, values)
}

func runNodes(n *network[float32], entries []entry, values []float32) { runNodesGo(n, entries, values) }

func narrow(to []float32, rows [][]float64, width int) bool { return narrowGo(to, rows, width) }

func transpose(to []float32, lanes int, from []float32, stride, rows, columns int) {
	transposeGo(to, lanes, from, stride, rows, columns)
}
