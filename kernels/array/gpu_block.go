package array

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// blockTerms is the most elements for each output that a block reduces.
	blockTerms = 64
	// maxDimensions bounds the dimensions of a program, each of which takes at least two scalars.
	maxDimensions = ir.MaxScalarWords / 2
)

// A blockShape describes a block: the rectangular part of an expression that one workgroup reads in one order and
// writes in another, through shared memory. Neighbouring threads thus both read and write neighbouring elements.
// Blocks serve for transposition, and for reductions that are too short to divide among lanes.
type blockShape struct {
	extents     [maxDimensions]uint16
	read, write [maxDimensions]uint8 // the dimension orders
}

// transposes reports whether the write order would scatter the reads of an operand.
func (l *gpuLaunch) transposes() bool {
	written := l.writeOrder()
	return slices.ContainsFunc(l.Operands, func(o Operand) bool { return written.scatters(&o, l.Shape) })
}

// paddedLength returns the length of a shared array for n elements. One unused element follows every warpSize, so
// that threads whose elements are a power of two apart use different banks of shared memory.
func paddedLength(n int) int { return n + n/warpSize }

// chooseBlock gives the launch's program a block, and returns the number of blocks.
func (l *gpuLaunch) chooseBlock(c kernels.Caps, cheap bool) int {
	read, written, elementBytes := l.readOrder(), l.writeOrder(), 0
	if l.Reduction != NoReduction {
		elementBytes = l.key.out.RegisterType().Size()
	} else {
		for i := range l.Operands {
			if o := &l.Operands[i]; written.scatters(o, l.Shape) {
				l.key.operands[i].staged, elementBytes = true, elementBytes+o.Type.RegisterType().Size()
			}
		}
	}
	room := 8 * ir.GroupSize
	if !cheap {
		room = 2 * ir.GroupSize
	}
	for paddedLength(room)*elementBytes > sharedLimit(c) {
		room /= 2
	}

	// A block has the whole of each reduced dimension. It grows along the order in which it covers the shorter run.
	extents := append(slices.Repeat([]int{1}, l.key.kept), l.reducedShape()...)
	// next returns the length of that run, and the dimension that would extend it or else −1.
	next := func(order []int) (run, d int) {
		run = 1
		for _, d := range order {
			if run *= extents[d]; extents[d] < l.Shape[d] {
				if Count(extents)/extents[d]*min(2*extents[d], l.Shape[d]) > room {
					break
				}
				return run, d
			}
		}
		return run, -1
	}
	for {
		readRun, d := next(read)
		if writeRun, other := next(written); d < 0 || other >= 0 && writeRun < min(readRun, warpSize) {
			d = other
		}
		if d < 0 {
			break
		}
		extents[d] = min(2*extents[d], l.Shape[d])
	}

	blocks := 1
	for d, extent := range extents {
		l.key.block.extents[d], l.key.block.read[d], l.key.block.write[d] = uint16(extent), uint8(read[d]), uint8(written[d])
		blocks *= kernels.CeilDiv(l.Shape[d], extent)
	}
	return blocks
}

// A blockBuilder emits the parts of a program that has a block.
type blockBuilder struct {
	*gpuProgramBuilder
	extents []int
	thread  ir.Reg
	// origin has the offsets of the block's first element, and left has the size of each dimension from there on.
	origin, left []ir.Reg
}

func (e *gpuProgramBuilder) startBlock() blockBuilder {
	b := blockBuilder{gpuProgramBuilder: e, extents: collect(len(e.sizes), func(d int) int { return int(e.block.extents[d]) })}
	var group ir.Reg
	group, b.thread = e.place()
	start := e.unravel(group, collect(e.kept, func(d int) ir.Reg { return e.divideUp(e.sizes[d], e.number(b.extents[d])) }))
	b.left = slices.Clone(e.sizes)
	for d := range start {
		start[d] = e.times(start[d], b.extents[d])
		b.left[d] = e.sub(e.sizes[d], start[d])
	}
	b.origin = e.moved(e.offsets, 0, start)
	return b
}

// A blockElement is one of the places in a block that a thread visits.
type blockElement struct {
	offsets []ir.Reg // of the nearest element that is inside the expression's shape
	inside  ir.Reg
	slot    ir.Reg // the position in the read order
}

// slotStrides returns the strides of the block's elements in the read order.
func (b blockBuilder) slotStrides() []int {
	return dimensionOrder(collect(len(b.extents), func(i int) int { return int(b.block.read[i]) })).dense(b.extents).Strides
}

// visit emits the elements that a thread visits when the workgroup goes through the block's first dimensions in the
// given order.
func (b blockBuilder) visit(order [maxDimensions]uint8, dimensions int) []blockElement {
	count, slotStrides := Count(b.extents[:dimensions]), b.slotStrides()
	return collect(kernels.CeilDiv(count, ir.GroupSize), func(j int) blockElement {
		rest := b.plus(b.thread, j*ir.GroupSize)
		x, coordinates := blockElement{inside: b.less(rest, b.number(count)), slot: b.number(0)}, make([]ir.Reg, dimensions)
		for _, d := range order[:len(b.extents)] {
			if int(d) >= dimensions {
				continue
			}
			rest, coordinates[d] = b.divide(rest, b.number(b.extents[d]))
			x.slot = b.add(x.slot, b.times(coordinates[d], slotStrides[d]))
			if int(d) < b.kept {
				x.inside, coordinates[d] = b.and(x.inside, b.less(coordinates[d], b.left[d])), b.clamp(coordinates[d], b.left[d])
			}
		}
		x.offsets = b.moved(b.origin, 0, coordinates)
		return x
	})
}

// padded emits the index of a slot in a shared array. See paddedLength.
func (b blockBuilder) padded(slot ir.Reg) ir.Reg {
	return b.add(slot, b.Do(ir.Div, slot, b.number(warpSize)))
}

// stage emits the filling of a new shared array with a value for each element, in the read order.
func (b blockBuilder) stage(t ir.Type, value func(offsets []ir.Reg) ir.Reg) (shared int) {
	shared = b.Shared("block", t, paddedLength(Count(b.extents)))
	own := b.visit(b.block.read, len(b.extents))
	values := collect(len(own), func(j int) ir.Reg { return value(own[j].offsets) })
	for j, v := range values {
		slot := b.plus(b.thread, j*ir.GroupSize)
		b.when(b.less(slot, b.number(Count(b.extents))), func() { b.Set(shared, b.padded(slot), v) })
	}
	return shared
}

// transpose emits a program without a reduction that has a block.
func (e *gpuProgramBuilder) transpose() {
	b, shared := e.startBlock(), map[int]int{}
	for k, o := range e.operands {
		if o.staged {
			shared[k] = b.stage(o.kind.RegisterType(), func(offsets []ir.Reg) ir.Reg { return e.Load(e.buffers[k], offsets[k]) })
		}
	}
	e.barrier()
	own := b.visit(e.block.write, e.kept)
	values := collect(len(own), func(j int) ir.Reg {
		return e.elements(own[j].offsets, 1, func(k int) ir.Reg { return e.Get(shared[k], b.padded(own[j].slot)) })[0].value
	})
	for j, x := range own {
		e.when(x.inside, func() { e.Store(e.buffers[e.output()], x.offsets[e.output()], values[j]) })
	}
}

// reduceBlock emits a reduction in which one thread takes all of an output's terms from the block.
func (e *gpuProgramBuilder) reduceBlock() {
	finish, b := e.finisher(), e.startBlock()
	shared := b.stage(e.resultType(), func(offsets []ir.Reg) ir.Reg { return e.elements(offsets, 1, nil)[0].value })
	e.barrier()
	reduced, slotStrides, index := b.extents[e.kept:], b.slotStrides()[e.kept:], e.output()-1
	for _, x := range b.visit(e.block.write, e.kept) {
		e.when(x.inside, func() {
			best := e.identity()
			e.For(e.number(0), e.number(Count(reduced)), e.number(1), func(i ir.Reg) {
				slot, coordinates := x.slot, e.unravel(i, collect(e.reduced, func(d int) ir.Reg { return e.number(reduced[d]) }))
				for d, along := range coordinates {
					slot = e.add(slot, e.times(along, slotStrides[d]))
				}
				term := element{value: e.Get(shared, b.padded(slot))}
				if e.reduction.findsIndex() {
					term.index = e.Convert(ir.Int32, e.moved(x.offsets, e.kept, coordinates)[index])
				}
				e.accumulate(best, term)
			})
			finish(best, x.offsets[e.output()])
		})
	}
}
