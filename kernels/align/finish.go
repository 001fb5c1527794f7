package align

import "github.com/gpukit-go/gpukit/kernels"

// chains is the number of λ products under way at once. Each must be taken in
// order, and eight hide the latency of a multiplication.
const chains = 8

// A finisher turns paths into substitutions, and those into λ.
type finisher struct {
	paired []byte
	subs   []uint32

	// The products that wait: their factors' cells, and where each goes.
	cells   *[chains][MaxLength + 16]uint16
	lengths [chains]int
	targets [chains]*float64
	waiting int
}

// prepare gets memory for queries of up to m bases, the first time.
func (f *finisher) prepare(h *kernels.Host, m int) {
	if f.cells == nil {
		f.cells = &kernels.Scratch[[chains][MaxLength + 16]uint16](h, 1)[0]
		f.paired, f.subs = h.Scratch(m+32), kernels.Scratch[uint32](h, PackedWords(m)+2)
	}
}

// eachRun calls visit for each run of columns that hold two bases. A nil path
// pairs position with position.
func eachRun(path []uint32, n, m int, visit func(i, j, run int)) {
	if path == nil {
		visit(0, 0, min(n, m))
		return
	}
	for w := (walk{path: path, i: n, j: m}); ; {
		i, j, run, move := w.next()
		if run > 0 {
			visit(i, j, run)
		}
		if move == diagonal {
			return
		}
	}
}

// substitute leaves the substitutions of a record's bases u in f.subs, and counts them.
func (f *finisher) substitute(path []uint32, c, u []byte) int {
	whole := u[:(len(u)+31)&^31] // runs on into the record, and so does paired
	paired := f.paired[:len(whole)]
	copy(paired, whole)
	eachRun(path, len(c), len(u), func(i, j, run int) { copy(paired[j:j+run], c[i:]) })
	return differences(f.subs, paired, whole)
}

// multiply queues a query's λ, which reaches target by the next flush.
func (f *finisher) multiply(rates []float64, u, quality []byte, subs []uint32, target *float64) {
	cells(f.cells[f.waiting][:], u, quality, subs[:PackedWords(len(u))])
	f.lengths[f.waiting], f.targets[f.waiting] = len(u), target
	if f.waiting++; f.waiting == chains {
		f.flush(rates)
	}
}

func (f *finisher) flush(rates []float64) {
	if f.waiting == 0 {
		return
	}
	table, common := (*[RateCells]float64)(rates), MaxLength
	for _, n := range f.lengths[:f.waiting] {
		common = min(common, n)
	}
	for k := f.waiting; k < chains; k++ {
		copy(f.cells[k][:common], f.cells[0][:])
	}
	products := interleaved(table, f.cells, common)
	for k, lambda := range products[:f.waiting] {
		for _, cell := range f.cells[k][common:f.lengths[k]] {
			lambda *= table[cell%RateCells]
		}
		*f.targets[k] = lambda
	}
	f.waiting = 0
}

// interleaved returns the product of the first n factors of each chain.
func interleaved(table *[RateCells]float64, cells *[chains][MaxLength + 16]uint16, n int) [chains]float64 {
	p0, p1, p2, p3, p4, p5, p6, p7 := 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0
	for j := range cells[0][:n] {
		p0 *= table[cells[0][j]%RateCells]
		p1 *= table[cells[1][j]%RateCells]
		p2 *= table[cells[2][j]%RateCells]
		p3 *= table[cells[3][j]%RateCells]
		p4 *= table[cells[4][j]%RateCells]
		p5 *= table[cells[5][j]%RateCells]
		p6 *= table[cells[6][j]%RateCells]
		p7 *= table[cells[7][j]%RateCells]
	}
	return [chains]float64{p0, p1, p2, p3, p4, p5, p6, p7}
}
