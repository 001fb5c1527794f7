package align

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

// chains is the number of λ products under way at once. Each must be taken in
// order, and eight hide the latency of a multiplication.
const chains = 8

// A finisher turns paths into substitutions, and those into λ.
type finisher struct {
	changes []byte // a query's substitutions, a byte each
	subs    []uint32

	// The queued products: the cells of their factors, and where each result goes.
	cells   *[chains][MaxLength + 16]uint16
	lengths [chains]int
	targets [chains]*float64
	waiting int
}

// prepare allocates, on its first call, memory for queries of up to m bases.
func (f *finisher) prepare(h *kernels.Host, m int) {
	if f.cells == nil {
		f.cells = &kernels.Scratch[[chains][MaxLength + 16]uint16](h, 1)[0]
		f.changes, f.subs = h.Scratch(m+64), kernels.Scratch[uint32](h, PackedWords(m)+2)
	}
}

// substituteGo leaves the substitutions of the bases u in f.subs, and counts them.
func (f *finisher) substituteGo(path []uint32, c, u []byte) (count int) {
	whole := u[:(len(u)+15)&^15] // runs on into the record, where nothing changes
	paired := f.changes[:len(whole)]
	copy(paired, whole)
	eachRun(path, len(c), len(u), func(i, j, run int) { copy(paired[j:j+run], c[i:]) })
	out := kernels.As[uint16](kernels.Bytes(f.subs))
	for i := 0; i < len(whole); i += 8 {
		d := binary.LittleEndian.Uint64(paired[i:]) ^ binary.LittleEndian.Uint64(whole[i:])
		count += bits.OnesCount64(nonZero(d))
		d = (d | d>>6) & 0x000F000F000F000F
		d = (d | d>>12) & 0x000000FF000000FF
		out[i/8] = uint16(d | d>>24)
	}
	return count
}

// multiply queues a query's λ, which reaches target by the next flush.
func (f *finisher) multiply(rates []float64, u, quality []byte, subs []uint32, target *float64) {
	cells(f.cells[f.waiting][:], u, quality, subs[:PackedWords(len(u))])
	f.queue(rates, len(u), target)
}

// queue counts in the product whose cells were filled last.
func (f *finisher) queue(rates []float64, length int, target *float64) {
	f.lengths[f.waiting], f.targets[f.waiting] = length, target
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
	// A Cell is always inside the table, and bounds checks would take a third of the time.
	rate := func(cell uint16) float64 { return *(*float64)(unsafe.Add(unsafe.Pointer(table), 8*uintptr(cell))) }
	p0, p1, p2, p3, p4, p5, p6, p7 := 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0
	for j := range cells[0][:n] {
		p0 *= rate(cells[0][j])
		p1 *= rate(cells[1][j])
		p2 *= rate(cells[2][j])
		p3 *= rate(cells[3][j])
		p4 *= rate(cells[4][j])
		p5 *= rate(cells[5][j])
		p6 *= rate(cells[6][j])
		p7 *= rate(cells[7][j])
	}
	return [chains]float64{p0, p1, p2, p3, p4, p5, p6, p7}
}
