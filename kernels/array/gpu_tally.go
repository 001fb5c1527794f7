package array

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// tallySums is the most sums that a workgroup keeps in shared memory, as two words each.
const tallySums = sharedBytes / 8

// queueTally queues SegmentSum for one tile of integers, whose sum does not depend on the order of the additions. They
// are added atomically, which saves the sorting. If there are few sums, threads would queue up for each one, so every
// workgroup first adds into its own copy.
func queueTally(g kernels.GPU, s SegmentParams, t tile, regions []kernels.Region, firsts []int) {
	const mostPerThread = 1 << 12 // bounds a thread's loop
	n, key := t.size[0]*t.size[1], tallyKey{s.IndexType, t.size[1]*t.size[2] <= tallySums && !g.Caps().FXC}
	groups := max(min(fullGroups, kernels.CeilDiv(n, leastTerms*ir.GroupSize)), kernels.CeilDiv(n, mostPerThread*ir.GroupSize))
	launchGroups(g, "segment_sum", key, groups,
		append(firsts, n, t.size[1], s.Cols, s.Count, t.start[2], t.size[2], groups*ir.GroupSize), regions...)
}

type tallyKey struct {
	index    ir.Type
	inShared bool
}

func (f tallyKey) build() *ir.Program {
	b := newIndexBuilder()
	x, indices, out := b.boundView("x", ir.Uint64), b.boundView("index", f.index), b.boundView(gathered, ir.Uint64)
	n, cols, stride, count := b.argument(), b.argument(), b.argument(), b.argument()
	firstSegment, segments, step := b.argument(), b.argument(), b.argument()
	offset := func(v boundView, row, column ir.Reg) ir.Reg { return b.add(b.add(v.first, column), b.mul(row, stride)) }

	_, thread := b.place()
	add := func(segment, column, value ir.Reg) { b.AtomicAdd(out.buffer, offset(out, segment, column), value) }
	flush := func() {}
	if f.inShared {
		words, addToOut := b.Shared("sums", ir.Uint32, 2*tallySums), add
		b.clearShared(words, 2*tallySums, thread)
		add = func(segment, column, value ir.Reg) {
			i, low := b.add(b.mul(segment, cols), column), b.Convert(ir.Uint32, value)
			before := b.AtomicShared(ir.FetchAdd, words, i, low, low)
			high := b.add(b.Convert(ir.Uint32, b.shiftRight(value, 32)), b.Convert(ir.Uint32, b.less(b.add(before, low), low)))
			b.If(b.isZero(high), nil, func() { b.addShared(words, b.plus(i, tallySums), high) })
		}
		flush = func() {
			b.barrier()
			b.For(thread, b.mul(segments, cols), b.number(ir.GroupSize), func(i ir.Reg) {
				word := func(i ir.Reg) ir.Reg { return b.Convert(ir.Uint64, b.Get(words, i)) }
				segment, column := b.divide(i, cols)
				addToOut(segment, column, b.add(word(i), b.Do(ir.Shl, word(b.plus(i, tallySums)), b.Const(ir.Uint64, 32))))
			})
		}
	}

	// A thread may not fail before the last barrier, so it keeps its greatest index until then.
	unsigned := f.index.Unsigned()
	greatest := b.Const(unsigned, 0)
	b.For(b.invocation(), n, b.times(step, elementsPerThread), func(first ir.Reg) {
		for _, addElement := range collect(elementsPerThread, func(j int) func() {
			i := b.add(first, b.times(step, j))
			row, column := b.divide(b.choose(b.less(i, n), i, first), cols)
			index, value := b.Convert(unsigned, b.Load(indices.buffer, b.add(indices.first, row))), b.Load(x.buffer, offset(x, row, column))
			b.Assign(greatest, b.Do(ir.Max, greatest, index))
			segment := b.sub(b.Convert(ir.Uint32, index), firstSegment)
			return func() { b.when(b.and(b.less(i, n), b.less(segment, segments)), func() { add(segment, column, value) }) }
		}) {
			addElement()
		}
	})
	flush()
	b.RequireIndex(b.Convert(f.index, greatest), count, fmt.Sprintf(outsideSegments, "{0}", "{1}"))
	return b.Program()
}
