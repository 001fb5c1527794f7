package array

import (
	"fmt"
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// gathered is the name of a buffer that a program reads at places that the user's indices choose.
const gathered = "gathered"

// maskedTerms is the most work for which every segment goes through all rows, because sorting would take more launches.
const maskedTerms = 1 << 20

// planSegmentSum sorts rows of floats by their segments, and adds up each run of rows with one segment. The order of the
// additions thus depends only on the indices.
func planSegmentSum(g kernels.GPU, s SegmentParams) error {
	if s.Count*s.Cols == 0 {
		return nil
	}
	g.Zero(g.Out(0))
	if s.Rows == 0 {
		return nil
	}
	views := []gpuView{
		{View{Strides: []int{s.Cols, 1, 0}}, s.Type, g.In(0)},
		{View{Strides: []int{1, 0, 0}}, s.IndexType, g.In(1)},
		{View{Strides: []int{0, 1, s.Cols}}, s.Type, g.Out(0)},
	}
	tooLarge := func(size []int) int { return dimensionOverLimit(size[:2], maxLaunchElements(g.Caps(), indexedCost)) }
	eachTile(g.Caps(), []int{s.Rows, s.Cols, s.Count}, views, tooLarge, func(t tile) {
		regions, firsts := t.bindAll(g.Caps(), views)
		if !s.Type.IsFloat() {
			queueTally(g, s, t, regions, firsts)
			return
		}
		rows, cols, segments := t.size[0], t.size[1], t.size[2]
		keys := g.Scratch(4 * rows)
		launchGroups(g, "segment_sum", segmentIndexKey{s.IndexType}, kernels.CeilDiv(rows, elementsPerThread*ir.GroupSize),
			[]int{firsts[1], rows, s.Count, t.start[2], segments}, regions[1], keys)
		if rows*cols*segments <= maskedTerms && rows == s.Rows {
			queueMaskedSums(g, t, views, keys)
			return
		}

		greatest := segments - 1
		if segments < s.Count {
			greatest++
		}
		job := radixJob{SortParams: SortParams{Type: ir.Uint32, Rows: 1, Length: rows}, bits: bits.Len(uint(greatest)), keys: keys}
		sums := runSums{
			kind: s.Type, rows: rows, cols: cols, keys: keys, keyStep: 1, x: regions[0], xFirst: firsts[0], xStride: s.Cols,
			out: regions[2], outFirst: firsts[2], outStride: s.Cols, segments: segments, resume: t.start[0] > 0,
		}
		if greatest > 0 {
			sums.keys = g.Scratch(4 * rows)
			if s.Cols == 1 && firsts[0] == 0 { // a single value is sorted along with its key
				sums.x = g.Scratch(rows * s.Type.Size())
				job.payloadType, job.payload, job.sortedPayload = s.Type, regions[0], sums.x
			} else {
				sums.order = g.Scratch(4 * rows)
				job.Indices, job.payloadType, job.sortedPayload = true, ir.Uint32, sums.order
			}
			job.sortedKeys = sums.keys
			queueRadixSort(g, job)
		}
		sums.queue(g)
	})
	return nil
}

// queueMaskedSums queues, for each segment of a tile, the sum of where(key == segment, x, 0) over all rows.
func queueMaskedSums(g kernels.GPU, t tile, views []gpuView, keys kernels.Region) {
	x, out, b := views[0], views[2], newIndexBuilder()
	value, key, segment := b.Scalar(x.kind), b.Scalar(ir.Uint32), b.Scalar(ir.Int32)
	masked := b.choose(b.equal(key, b.Convert(ir.Uint32, segment)), value, b.Const(x.kind, 0))
	stride := x.Strides[0]
	queue(g, Expression{
		Code: b.Program(masked).Code(), Shape: []int{t.size[2], t.size[1], t.size[0]}, Reduction: Sum, ReducedDims: 1,
		Operands: []Operand{
			{Type: x.kind, View: View{t.offset(x.View), []int{0, 1, stride}}},
			{Type: ir.Uint32, Tensor: 1, View: View{Strides: []int{0, 0, 1}}},
			{Source: FromPosition, Type: ir.Int32, View: View{Strides: []int{1, 0, 0}}},
		},
		Out: View{t.offset(out.View), []int{stride, 1, 0}}, OutType: x.kind,
	}, []kernels.Region{x.region, keys}, out.region)
}

// A segmentIndexKey describes the program that checks the indices, and converts them to keys. A key counts from the
// tile's first segment. The segments outside the tile all get the key after its last one.
type segmentIndexKey struct{ index ir.Type }

func (f segmentIndexKey) build() *ir.Program {
	b := newIndexBuilder()
	indices, keys := b.boundView("index", f.index), b.Buffer("keys", ir.Uint32)
	rows, count, firstSegment, segments := b.argument(), b.argument(), b.argument(), b.argument()
	own := b.items(elementsPerThread)
	given := collect(len(own), func(j int) ir.Reg { return b.Load(indices.buffer, b.add(indices.first, b.clamp(own[j], rows))) })
	for j, index := range given {
		b.when(b.less(own[j], rows), func() { b.Store(keys, own[j], b.min(b.sub(b.Convert(ir.Uint32, index), firstSegment), segments)) })
	}
	for _, index := range given {
		b.RequireIndex(index, count, fmt.Sprintf(outsideSegments, "{0}", "{1}"))
	}
	return b.Program()
}

// runSums adds up runs of rows that have equal keys, into the rows of out that the keys name.
type runSums struct {
	kind       ir.Type
	rows, cols int
	// Row i has the last key of the ith group of keyStep sorted keys. It is row order[i] of x, or row i if order is empty.
	keys, order, x, out                           kernels.Region
	keyStep, xFirst, xStride, outFirst, outStride int
	segments                                      int  // the rows of out; a greater key is left out
	resume                                        bool // the sums are added to what out holds
}

// queue queues the sums. A workgroup scans one slab of rows. Its last run may go on in the next slab, so it hands
// that run's sum to a further launch, which works in the same way.
func (r runSums) queue(g kernels.GPU) {
	shape := chooseScan(r.rows, r.cols, runDepth(r.kind))
	slabs, strips := kernels.CeilDiv(r.rows, shape.rows()), kernels.CeilDiv(r.cols, shape.columns)
	lastSums := g.Scratch((slabs - 1) * r.cols * r.kind.Size())
	regions, resume := []kernels.Region{r.x, r.out, r.keys, lastSums}, 0
	if r.order.Size > 0 {
		regions = append(regions, r.order)
	}
	if r.resume {
		resume = 1
	}
	launchGroups(g, "", runSumKey{r.kind, r.order.Size > 0}, slabs*strips,
		[]int{r.xFirst, r.outFirst, r.rows, r.cols, r.xStride, r.outStride, r.segments, r.keyStep, shape.columns, strips, resume}, regions...)
	if slabs > 1 {
		r.rows, r.keyStep, r.resume = slabs-1, r.keyStep*shape.rows(), true
		r.order, r.x, r.xFirst, r.xStride = kernels.Region{}, lastSums, 0, r.cols
		r.queue(g)
	}
}

// runDepth returns the depth of a slab that has a key for each element.
func runDepth(t ir.Type) int { return scanDepth(t.Size() + 4) }

type runSumKey struct {
	element ir.Type
	ordered bool
}

func (f runSumKey) build() *ir.Program {
	b, name := newIndexBuilder(), "x"
	if f.ordered {
		name = gathered
	}
	x, out, keys := b.boundView(name, f.element), b.boundView(gathered, f.element), b.Buffer("keys", ir.Uint32)
	lastSums, order := b.Buffer("last sums", f.element), 0
	if f.ordered {
		order = b.Buffer("order", ir.Uint32)
	}
	rows, cols, xStride, outStride, segments := b.argument(), b.argument(), b.argument(), b.argument(), b.argument()
	keyStep, columns, strips, resume := b.argument(), b.argument(), b.argument(), b.Scalar(ir.Bool)

	group, thread := b.place()
	slab, strip := b.divide(group, strips)
	s := newSlabBuilder(b, Sum, f.element, runDepth(f.element), thread, columns)
	column, slabRows := b.add(b.mul(strip, columns), s.column), b.times(s.lanes, s.depth)
	top := b.mul(slab, slabRows)
	count := b.min(b.sub(rows, top), slabRows)

	slabKeys := b.Shared("keys", ir.Uint32, s.depth*ir.GroupSize)
	keyOf := func(row ir.Reg) ir.Reg { return b.Get(slabKeys, b.clamp(row, count)) }
	loaded := collect(s.depth, func(j int) ir.Reg {
		end := b.add(top, b.min(b.plus(thread, j*ir.GroupSize+1), count))
		return b.Load(keys, b.sub(b.mul(end, keyStep), b.number(1)))
	})
	values := collect(s.depth, func(j int) ir.Reg {
		row := b.add(top, b.clamp(s.loadedRow(j), count))
		if f.ordered {
			row = b.Load(order, row)
		}
		return b.Load(x.buffer, b.add(b.add(x.first, b.clamp(column, cols)), b.mul(row, xStride)))
	})
	for j, key := range loaded {
		b.Set(slabKeys, b.plus(thread, j*ir.GroupSize), key)
	}
	sums, _ := s.sums(values, s.identity, func() segmentation {
		own, previous := collect(s.depth, func(j int) ir.Reg { return keyOf(s.summedRow(j)) }), keyOf(b.sub(s.summedRow(0), b.number(1)))
		return segmentation{
			continues: func(j int) ir.Reg { return b.equal(own[j], own[j-1]) },
			inherits:  func(j int) ir.Reg { return b.equal(own[j], previous) },
			joins: func(distance ir.Reg) ir.Reg {
				return b.equal(own[s.depth-1], keyOf(b.sub(s.summedRow(s.depth-1), b.times(distance, s.depth))))
			},
		}
	})

	working := b.and(s.hasLane(), b.less(column, cols))
	for j, sum := range sums {
		row := s.loadedRow(j)
		key, isLast := keyOf(row), b.equal(b.plus(row, 1), count)
		endsRun := b.Do(ir.Or, isLast, b.Do(ir.NotEqual, key, keyOf(b.plus(row, 1))))
		b.when(b.and(working, endsRun), func() {
			b.If(b.and(isLast, b.less(b.add(top, count), rows)), func() {
				b.Store(lastSums, b.add(b.mul(slab, cols), column), sum)
			}, func() {
				b.when(b.less(key, segments), func() {
					at, total := b.add(b.add(out.first, column), b.mul(key, outStride)), b.variable(sum)
					b.when(resume, func() { b.Assign(total, b.add(b.Load(out.buffer, at), sum)) })
					b.Store(out.buffer, at, total)
				})
			})
		})
	}
	return b.Program()
}
