package array

import (
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// A scanShape says how a workgroup covers a slab of a row-major matrix, to take cumulative sums down its columns. Each
// column has GroupSize/columns threads, its lanes, and each lane has depth rows.
type scanShape struct{ columns, depth int }

// chooseScan returns the shape for a matrix of the given size.
func chooseScan(rows, cols, depth int) scanShape {
	if cols > 2*warpSize {
		cols = min(cols, max(warpSize, powerOfTwoBelow(ir.GroupSize/kernels.CeilDiv(rows, depth))))
	}
	return scanShape{cols, depth}
}

// rows returns the number of rows in a slab.
func (s scanShape) rows() int { return ir.GroupSize / s.columns * s.depth }

// scanDepth returns the greatest depth at which a slab fits shared memory, and a thread's rows fit its registers. It is
// odd, so that the lanes of a warp use different banks of that memory.
func scanDepth(elementBytes int) int { return min(11, (sharedBytes/ir.GroupSize/elementBytes-1)|1) }

// A slabBuilder emits the cumulative sums of a slab, which start again at the first row of each segment.
//
// To load and store neighbouring elements, the lanes take turns at the rows. To sum, each takes depth rows that follow
// each other. The elements pass between these two arrangements through shared memory.
type slabBuilder struct {
	indexBuilder
	op                                   ir.Op
	identity                             ir.Reg
	depth, shared                        int
	thread, columns, lanes, lane, column ir.Reg
}

func newSlabBuilder(b indexBuilder, f Reduction, t ir.Type, depth int, thread, columns ir.Reg) slabBuilder {
	s := slabBuilder{indexBuilder: b, op: f.op(), identity: b.bits(t, f.identity(t)), depth: depth, thread: thread, columns: columns}
	s.shared, s.lanes = b.Shared("slab", t, depth*ir.GroupSize), b.Do(ir.Div, b.number(ir.GroupSize), columns)
	s.lane, s.column = b.divide(thread, columns)
	return s
}

// hasLane emits whether the thread takes part. The last few do not if the columns do not divide the workgroup.
func (s slabBuilder) hasLane() ir.Reg { return s.less(s.lane, s.lanes) }

// loadedRow emits the jth row that the thread loads and stores, and summedRow the jth row that it sums.
func (s slabBuilder) loadedRow(j int) ir.Reg { return s.add(s.times(s.lanes, j), s.lane) }
func (s slabBuilder) summedRow(j int) ir.Reg {
	return s.plus(s.times(s.clamp(s.lane, s.lanes), s.depth), j)
}

// exchange passes the thread's values for the rows from into shared memory, and returns those for the rows to.
func (s slabBuilder) exchange(values []ir.Reg, from, to func(j int) ir.Reg) []ir.Reg {
	slot := func(row ir.Reg) ir.Reg { return s.add(s.mul(row, s.columns), s.column) }
	s.when(s.hasLane(), func() {
		for j, v := range values {
			s.Set(s.shared, slot(from(j)), v)
		}
	})
	s.barrier()
	last := s.number(s.depth*ir.GroupSize - 1)
	values = collect(s.depth, func(j int) ir.Reg { return s.Get(s.shared, s.min(slot(to(j)), last)) })
	s.barrier()
	return values
}

// A segmentation says where the segments of a slab start. Its rows are those that the thread sums.
type segmentation struct {
	// continues emits whether row j is in the segment of the row before it, and inherits whether it is in the segment of
	// the previous lane's last row.
	continues, inherits func(j int) ir.Reg
	// joins emits whether the thread's last row is in the segment of the last row of the lane that is distance before it.
	joins func(distance ir.Reg) ir.Reg
}

// sums emits the cumulative sums of the values, both for the rows that the thread loads. It adds carry to the slab's
// first row, and also returns the sum in the slab's last row. segments is called after a barrier.
func (s slabBuilder) sums(values []ir.Reg, carry ir.Reg, segments func() segmentation) (sums []ir.Reg, last ir.Reg) {
	sums = s.exchange(values, s.loadedRow, s.summedRow)
	in := segments()
	sums[0] = s.Do(s.op, s.choose(s.isZero(s.lane), carry, s.identity), sums[0])
	for j := 1; j < s.depth; j++ {
		sums[j] = s.choose(in.continues(j), s.Do(s.op, sums[j-1], sums[j]), sums[j])
	}
	totals := s.scan(threadScan{s.op, s.shared, s.thread, s.columns, in.joins}, sums[s.depth-1])
	totalOf := func(lane ir.Reg) ir.Reg {
		return s.Get(s.shared, s.add(totals, s.add(s.mul(s.min(lane, s.sub(s.lanes, s.number(1))), s.columns), s.column)))
	}
	before, last := s.choose(s.isZero(s.lane), s.identity, totalOf(s.sub(s.lane, s.number(1)))), totalOf(s.lanes)
	s.barrier()
	for j := range sums {
		sums[j] = s.choose(in.inherits(j), s.Do(s.op, before, sums[j]), sums[j])
	}
	return s.exchange(sums, s.summedRow, s.loadedRow), last
}

func planCumsum(g kernels.GPU, l CumsumParams) error {
	queueScan(g, l, l.Type, g.In(0), g.Out(0))
	return nil
}

// queueScan queues Cumsum. The elements of x have the type in, which is l.Type or is loaded as that.
func queueScan(g kernels.GPU, l CumsumParams, in ir.Type, x, y kernels.Region) {
	if l.count() == 0 {
		return
	}
	shape := []int{l.Outer, l.Length, l.Inner}
	views := []gpuView{{Dense(shape), in, x}, {Dense(shape), l.Type, y}}
	tooLarge := func(size []int) int { return dimensionOverLimit(size, maxLaunchElements(g.Caps(), indexedCost)) }
	// A dimension is cut only once those before it have size 1, so the elements of a tile have no gaps between them.
	eachTile(g.Caps(), shape, views, tooLarge, func(t tile) { queueScanTile(g, l, t, views) })
}

// queueScanTile queues the scan of one tile, after the tiles before it. If there are many lines, a workgroup takes whole
// ones. Otherwise the lines are divided into parts, and the sum at which each part starts is computed first.
func queueScanTile(g kernels.GPU, l CumsumParams, t tile, views []gpuView) {
	const (
		fewSlabs  = 4   // a line of this many slabs takes less time than the launches that would divide it
		mostSlabs = 256 // bounds a thread's loop, and the rounding error of its carry
	)
	lines, length, cols := t.size[0], t.size[1], t.size[2]
	shape := chooseScan(lines*length, cols, scanDepth(l.Type.Size()))
	strips, slabs, parts := kernels.CeilDiv(cols, shape.columns), kernels.CeilDiv(length, shape.rows()), 1
	if groups := lines * strips; slabs > mostSlabs || slabs > fewSlabs && groups < fullGroups/4 || slabs > 1 && groups < fullGroups/16 && l.count() >= 16*tunedElements {
		parts = min(slabs, max(kernels.CeilDiv(fullGroups, groups), kernels.CeilDiv(slabs, mostSlabs)))
	}
	partLength := kernels.CeilDiv(slabs, parts) * shape.rows()
	parts = kernels.CeilDiv(length, partLength)
	linesPerGroup := 1
	if parts == 1 {
		linesPerGroup = max(1, min(max(shape.rows(), lines*length*strips/(4*fullGroups)), fewSlabs*shape.rows())/length)
		partLength = linesPerGroup * length
	}

	// starts has the sum before each part. The first part has none, unless the line began in an earlier tile.
	inherited := min(1, t.start[1])
	starts := CumsumParams{Lines{l.Type, lines, parts - 1 + inherited, cols}, l.Multiply}
	totals, sums := g.Scratch(starts.count()*l.Type.Size()), g.Scratch(starts.count()*l.Type.Size())
	offset, strides := t.offset(views[0].View), views[0].Strides
	if inherited > 0 {
		queue(g, Expression{
			Code: copyCode(l.Type), Shape: []int{cols}, Operands: []Operand{{Type: l.Type, View: View{offset - l.Inner, []int{1}}}},
			Out: Dense([]int{cols}), OutType: l.Type,
		}, []kernels.Region{views[1].region}, totals)
	}
	queue(g, Expression{
		Code: copyCode(l.Type), Shape: []int{lines, parts - 1, cols, partLength}, Reduction: l.reduction(), ReducedDims: 1,
		Operands: []Operand{{Type: views[0].kind, View: View{offset, []int{strides[0], partLength * l.Inner, 1, l.Inner}}}},
		Out:      View{inherited * cols, []int{starts.Length * cols, cols, 1, 0}}, OutType: l.Type,
	}, []kernels.Region{views[0].region}, totals)
	if starts.Length > 1 {
		queueScan(g, starts, l.Type, totals, sums)
	} else {
		sums = totals
	}

	regions, firsts := t.bindAll(g.Caps(), views)
	launchGroups(g, "", scanKey{views[0].kind, l.Type, l.reduction()}, kernels.CeilDiv(lines, linesPerGroup)*parts*strips,
		append(firsts, lines*length, length, cols, shape.columns, strips, parts, partLength, linesPerGroup*length, 1-inherited), append(regions, sums)...)
}

type scanKey struct {
	in, element ir.Type
	reduction   Reduction
}

func (f scanKey) build() *ir.Program {
	b := newIndexBuilder()
	x, y, starts := b.Buffer("x", f.in), b.Buffer("y", f.element), b.Buffer("starts", f.element)
	xFirst, yFirst, rows, length, cols, columns := b.argument(), b.argument(), b.argument(), b.argument(), b.argument(), b.argument()
	strips, parts, partLength, batchLength, unstarted := b.argument(), b.argument(), b.argument(), b.argument(), b.argument()

	// The rows of all lines are counted through. A batch is one line, or several short ones.
	group, thread := b.place()
	at := b.unravel(group, []ir.Reg{rows, parts, strips})
	batch, part := at[0], at[1]
	s := newSlabBuilder(b, f.reduction, f.element, scanDepth(f.element.Size()), thread, columns)
	column := b.add(b.mul(at[2], columns), s.column)
	working := b.and(s.hasLane(), b.less(column, cols))
	column = b.clamp(column, cols)
	batchStart := b.mul(batch, batchLength)
	first := b.add(batchStart, b.mul(part, partLength))
	end := b.min(b.add(first, partLength), b.min(b.add(batchStart, batchLength), rows))

	carry := b.variable(s.identity)
	b.when(b.Do(ir.LessEqual, unstarted, part), func() {
		row := b.add(b.mul(batch, b.sub(parts, unstarted)), b.sub(part, unstarted))
		b.Assign(carry, b.Load(starts, b.add(b.mul(row, cols), column)))
	})
	slabRows := b.times(s.lanes, s.depth)
	b.For(first, end, slabRows, func(top ir.Reg) {
		own := collect(s.depth, func(j int) ir.Reg { return b.add(top, s.loadedRow(j)) })
		offset := func(j int) ir.Reg { return b.add(b.mul(b.clamp(own[j], end), cols), column) }
		values := collect(s.depth, func(j int) ir.Reg { return b.Load(x, b.add(xFirst, offset(j))) })
		sums, last := s.sums(values, carry, func() segmentation {
			positions := []ir.Reg{b.Do(ir.Rem, b.add(top, s.summedRow(0)), length)} // of each row in its line
			for j := 1; j < s.depth; j++ {
				next := b.plus(positions[j-1], 1)
				positions = append(positions, b.choose(b.less(next, length), next, b.number(0)))
			}
			return segmentation{
				continues: func(j int) ir.Reg { return b.less(b.number(0), positions[j]) },
				inherits:  func(j int) ir.Reg { return b.less(b.number(j), positions[j]) },
				joins:     func(d ir.Reg) ir.Reg { return b.Do(ir.LessEqual, b.times(d, s.depth), positions[s.depth-1]) },
			}
		})
		for j, sum := range sums {
			b.when(b.and(working, b.less(own[j], end)), func() { b.Store(y, b.add(yFirst, offset(j)), sum) })
		}
		b.Assign(carry, b.choose(b.isZero(b.Do(ir.Rem, b.add(top, slabRows), length)), s.identity, last))
	})
	return b.Program()
}
