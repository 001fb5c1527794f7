package array

import (
	"math"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// mergeDepth is the number of elements for each thread when a workgroup sorts whole rows.
	mergeDepth = 8
	// mergeLength is the longest row that one workgroup sorts. Its 64-bit keys fill shared memory.
	mergeLength = mergeDepth * ir.GroupSize
)

func planSort(g kernels.GPU, s SortParams) error {
	switch {
	case s.Rows*s.Length == 0:
	case s.Length <= mergeLength:
		queueMergeSort(g, s)
	case s.Indices:
		queueRadixSort(g, radixJob{SortParams: s, bits: 8 * s.Type.Size(), keys: g.In(0), sortedPayload: g.Out(0), payloadType: ir.Int64})
	default:
		queueRadixSort(g, radixJob{SortParams: s, bits: 8 * s.Type.Size(), keys: g.In(0), sortedKeys: g.Out(0)})
	}
	return nil
}

// sortKey emits the function sortKey, for the bits of an element of type t.
func (b indexBuilder) sortKey(t ir.Type, element ir.Reg) ir.Reg {
	raw := b.Type(element)
	top := b.bits(raw, 1<<(8*t.Size()-1))
	switch {
	case t.IsSigned():
		return b.Do(ir.Xor, element, top)
	case !t.IsFloat():
		return element
	}
	isNaN := b.less(b.bits(raw, t.Bits(math.Inf(1))), b.and(element, b.Do(ir.Not, top)))
	number := b.choose(b.less(top, element), b.Do(ir.Neg, element), b.Do(ir.Or, element, top))
	return b.choose(isNaN, b.Int(raw, -1), number)
}

// queueMergeSort sorts short rows, of which each workgroup takes as many as it can.
func queueMergeSort(g kernels.GPU, s SortParams) {
	key, shape := mergeKey{s.Type, s.Indices}, []int{s.Rows, s.Length}
	views := []gpuView{{Dense(shape), s.Type, g.In(0)}, {Dense(shape), key.outType(), g.Out(0)}}
	tooLarge := func(size []int) int {
		return dimensionOverLimit(size, max(s.Length, maxLaunchElements(g.Caps(), 16*indexedCost)))
	}
	eachTile(g.Caps(), shape, views, tooLarge, func(t tile) {
		regions, firsts := t.bindAll(g.Caps(), views)
		perGroup := mergeLength / s.Length * s.Length
		launchGroups(g, "", key, kernels.CeilDiv(Count(t.size), perGroup), append(firsts, Count(t.size), s.Length, perGroup), regions...)
	})
}

type mergeKey struct {
	element ir.Type
	indices bool
}

func (f mergeKey) outType() ir.Type {
	if f.indices {
		return ir.Int64
	}
	return rawType(f.element)
}

// build returns a merge sort in which a thread keeps its elements, and tracks their positions. Each round merges
// pairs of sorted runs: an element moves forward by the number of elements in the other run that precede it, which it
// finds by binary search among the keys in shared memory.
func (f mergeKey) build() *ir.Program {
	b := newIndexBuilder()
	x, out := b.Buffer("x", rawType(f.element)), b.Buffer("out", f.outType())
	xFirst, outFirst, count, length, perGroup := b.argument(), b.argument(), b.argument(), b.argument(), b.argument()
	shared := b.Shared("keys", rawType(f.element).RegisterType(), mergeLength)
	// The searches probe positions that are powers of two apart, which slot spreads over the banks of shared memory.
	slot := func(i ir.Reg) ir.Reg { return b.Do(ir.Xor, i, b.and(b.shiftRight(i, 5), b.number(warpSize-1))) }

	group, thread := b.place()
	first := b.mul(group, perGroup)
	count = b.min(b.sub(count, first), perGroup)
	type entry struct{ inside, element, key, rowStart, index, position ir.Reg }
	own := collect(mergeDepth, func(j int) (e entry) {
		i := b.plus(thread, j*ir.GroupSize)
		e.inside, i = b.less(i, count), b.clamp(i, count)
		e.element, e.index = b.Load(x, b.add(b.add(xFirst, first), i)), b.Do(ir.Rem, i, length)
		e.key, e.rowStart, e.position = b.sortKey(f.element, e.element), b.sub(i, e.index), b.variable(e.index)
		return e
	})

	run := b.number(1)
	b.Loop(func() {
		b.While(b.less(run, length))
		for _, e := range own {
			b.when(e.inside, func() { b.Set(shared, slot(b.add(e.rowStart, e.position)), e.key) })
		}
		b.barrier()
		// A search goes through the other run, from start up to end. next is its first element that is not known to precede.
		type search struct{ isSecond, start, end, next ir.Reg }
		searches := collect(mergeDepth, func(j int) (s search) {
			e := own[j]
			s.isSecond = b.Do(ir.Not, b.isZero(b.and(e.position, run)))
			start := b.Do(ir.Xor, b.and(e.position, b.Do(ir.Neg, run)), run)
			s.start, s.end = b.add(e.rowStart, start), b.add(e.rowStart, b.min(b.add(start, run), length))
			s.next = b.variable(s.start)
			return s
		})
		step := b.variable(run)
		b.Loop(func() {
			b.While(b.less(b.number(0), step))
			for j, s := range searches {
				after := b.add(s.next, step)
				other := b.Get(shared, slot(b.sub(b.min(after, s.end), b.number(1))))
				precedes := b.Do(ir.Or, b.less(other, own[j].key), b.and(s.isSecond, b.equal(other, own[j].key)))
				b.Assign(s.next, b.choose(b.and(b.Do(ir.LessEqual, after, s.end), precedes), after, s.next))
			}
		}, func() { b.Assign(step, b.shiftRight(step, 1)) })
		for j, s := range searches {
			b.Assign(own[j].position, b.add(b.and(own[j].position, b.Do(ir.Not, run)), b.sub(s.next, s.start)))
		}
		b.barrier()
	}, func() { b.Assign(run, b.add(run, run)) })

	// The results pass through shared memory, so that neighbouring threads store neighbouring elements.
	for _, e := range own {
		result := e.element
		if f.indices {
			result = b.Convert(b.Type(e.key), e.index)
		}
		b.when(e.inside, func() { b.Set(shared, slot(b.add(e.rowStart, e.position)), result) })
	}
	b.barrier()
	for j, e := range own {
		b.when(e.inside, func() {
			i := b.plus(thread, j*ir.GroupSize)
			b.Store(out, b.add(b.add(outFirst, first), i), b.Convert(f.outType().RegisterType(), b.Get(shared, slot(i))))
		})
	}
	return b.Program()
}
