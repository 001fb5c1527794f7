package array

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// A thread reduces at most mostTerms elements, which bounds the rounding error of a sum. It gets at least
	// leastTerms if there are enough, so that combining the threads' results takes little of the time.
	leastTerms, mostTerms = 16, 256
	// termsAtOnce is the number of elements that a thread of a cheap reduction loads before it needs the first.
	termsAtOnce = 8
	// reductionWords is the number of scalar words that a reduction adds to a launch.
	reductionWords = 11
)

// A finish says what a launch does with the results that it has reduced.
type finish struct {
	resume  bool // they are combined with what earlier tiles left in the output
	divisor int  // of a Mean
}

func (l *gpuEvaluation) finishOf(t tile) finish {
	f := finish{divisor: Count(l.reducedShape())}
	for d := len(l.keptShape()); d < len(l.Shape); d++ {
		f.resume = f.resume || t.start[d] > 0
		if t.start[d]+t.size[d] < l.Shape[d] {
			f.divisor = 1
		}
	}
	return f
}

// finishScalars returns the scalars that gpuProgramBuilder.finisher declares.
func (l *gpuLaunch) finishScalars(f finish) []uint64 {
	var resume uint64
	if f.resume {
		resume = 1
	}
	return append(words(l.indexOffset-l.Out.Offset), resume, l.key.out.RegisterType().Bits(float64(f.divisor)))
}

// A laneLayout divides a reduction among threads. Each output is reduced in one or more parts, and each part by
// inner·outer threads of one workgroup, its lanes. As a thread's number rises, it goes first through inner lanes, then
// through columns outputs, then through outer lanes, and then through further outputs. That mirrors the order
// of the elements in memory.
type laneLayout struct{ inner, columns, outer, parts int }

func (t laneLayout) lanes() int { return t.inner * t.outer }

// outputsPerGroup returns the number of outputs that one workgroup works on.
func (t laneLayout) outputsPerGroup() int { return ir.GroupSize / (t.lanes() * t.columns) * t.columns }

// runs returns the number of neighbouring elements in memory that go into one output, and the number of outputs
// through which the memory then runs.
func (l *gpuLaunch) runs() (terms, outputs int) {
	terms, outputs = 1, 1
	for _, d := range l.readOrder() {
		switch {
		case d < l.key.kept:
			outputs *= l.Shape[d]
		case outputs == 1:
			terms *= l.Shape[d]
		case l.Shape[d] > 1:
			return terms, outputs
		}
	}
	return terms, outputs
}

// chooseLanes returns a layout that keeps a card busy. Unless maySplit is set, it has only as many parts as mostTerms
// requires.
func (l *gpuLaunch) chooseLanes(maySplit bool) laneLayout {
	outputs, n := Count(l.keptShape()), Count(l.reducedShape())
	least := leastTerms
	if !maySplit {
		least = 4
	}
	wanted := max(min(fullGroups*ir.GroupSize/outputs, n/least), kernels.CeilDiv(n, mostTerms), 1) // threads for each output
	t := laneLayout{columns: 1, outer: 1}
	if terms, columns := l.runs(); terms >= warpSize || columns == 1 || terms == n {
		t.inner = min(max(powerOfTwoBelow(n/least), min(warpSize/l.key.width, powerOfTwoBelow(n))), ir.GroupSize)
	} else {
		if terms*columns > 2*warpSize {
			columns = kernels.CeilDiv(warpSize, terms)
		}
		t.inner, t.columns = terms, columns
		t.outer = min(max(kernels.CeilDiv(wanted, terms), warpSize/(terms*columns)), ir.GroupSize/(terms*columns), n/terms)
	}
	t.parts = kernels.CeilDiv(n, t.lanes()*mostTerms)
	if maySplit {
		t.parts = max(t.parts, wanted/t.lanes())
	}
	return t
}

// reduce queues the reduction of one tile.
func (l *gpuEvaluation) reduce(t tile, f finish) {
	launch := l.bind(t)
	terms, columns := launch.runs()
	outputs, n := Count(launch.keptShape()), Count(launch.reducedShape())
	// Lanes suit a short reduction only if each thread can have an output to itself.
	if l.tuned && n <= blockTerms && (terms > 1 || columns < warpSize || n < termsAtOnce) {
		launch.queue(l.g, launch.chooseBlock(l.g.Caps(), l.cheap)*ir.GroupSize, launch.finishScalars(f)...)
		return
	}
	if l.tuned && l.cheap {
		launch.unroll(termsAtOnce, l.g.Caps().CUDA && terms >= warpSize)
	}
	layout := launch.chooseLanes(l.tuned)
	run := func(f finish) {
		perGroup := layout.outputsPerGroup()
		groups := kernels.CeilDiv(outputs, perGroup)
		scalars := words(outputs, n, layout.inner, layout.columns, layout.outer, layout.parts, perGroup, groups)
		launch.queue(l.g, groups*layout.parts*ir.GroupSize, append(scalars, launch.finishScalars(f)...)...)
	}
	if layout.parts == 1 {
		run(f)
		return
	}

	// The first launch writes each part's result to scratch memory, and a second one reduces those.
	kept, kind := len(l.keptShape()), l.key.out.RegisterType()
	partial := View{Strides: append(Dense(t.size[:kept]).Strides, outputs)}
	second := *l
	second.tuned, second.in = false, []kernels.Region{l.g.Scratch(outputs * layout.parts * kind.Size())}
	second.Expression = Expression{
		Code: copyCode(kind), Shape: append(slices.Clone(t.size[:kept]), layout.parts), Operands: []Operand{{Type: kind, View: partial}},
		Reduction: l.Reduction, ReducedDims: 1, Out: View{t.offset(l.Out), append(slices.Clone(l.Out.Strides[:kept]), 0)},
	}
	if l.Reduction.findsIndex() {
		second.in = append(second.in, l.g.Scratch(outputs*layout.parts*ir.Int64.Size()))
		second.Operands = append(second.Operands, Operand{Type: ir.Int64, Tensor: 1, View: partial})
	}
	copy(launch.regions[len(launch.regions)-len(second.in):], second.in)
	launch.key.out, launch.Out, launch.indexOffset = kind, Dense(launch.keptShape()), 0
	run(finish{divisor: 1})
	second.prepare()
	second.reduce(tile{make([]int, len(second.Shape)), second.Shape}, f)
}

// reduceAcrossLanes emits a reduction with a laneLayout. Lane l of part p accumulates vector p·lanes + l and
// every (parts·lanes)th vector after it. The lanes then combine their results in a tree.
func (e *gpuProgramBuilder) reduceAcrossLanes() {
	outputs, n, inner, columns, outer := e.argument(), e.argument(), e.argument(), e.argument(), e.argument()
	parts, perGroup, groups := e.argument(), e.argument(), e.argument()
	finish := e.finisher()

	group, thread := e.place()
	part, group := e.divide(group, groups)
	at := e.unravel(thread, []ir.Reg{perGroup, outer, columns, inner})
	lanes, lane, own := e.mul(inner, outer), e.add(e.mul(at[1], inner), at[3]), e.add(e.mul(at[0], columns), at[2])
	output := e.add(e.mul(group, perGroup), own)
	working := e.and(e.less(own, perGroup), e.less(output, outputs))
	offsets := e.moved(e.offsets, 0, e.unravel(output, e.sizes[:e.kept]))
	terms := func(i ir.Reg, width int) []element {
		return e.elements(e.moved(offsets, e.kept, e.unravel(i, e.sizes[e.kept:])), width, nil)
	}

	best := e.identity()
	e.when(working, func() {
		vectors, left := e.divide(n, e.number(e.width))
		first, step := e.add(e.mul(part, lanes), lane), e.mul(parts, lanes)
		e.For(first, vectors, e.times(step, e.vectors), func(i ir.Reg) {
			for j := range e.vectors {
				next := e.add(i, e.times(step, j))
				inside := e.less(next, vectors)
				for _, x := range terms(e.times(e.choose(inside, next, i), e.width), e.width) {
					if op := e.reduction.op(); j > 0 && op != ir.Min && op != ir.Max { // those may see an element twice
						x.value = e.choose(inside, x.value, e.identity().value)
					}
					e.accumulate(best, x)
				}
			}
		})
		if e.width > 1 && e.reduced == 1 {
			e.For(e.add(e.sub(n, left), first), n, step, func(i ir.Reg) { e.accumulate(best, terms(i, 1)[0]) })
		}
	})
	e.combineLanes(best, working, lane, lanes, e.add(e.mul(own, lanes), lane))
	e.when(e.and(working, e.isZero(lane)), func() { finish(best, e.add(offsets[e.output()], e.mul(part, outputs))) })
}

// combineLanes emits a tree that leaves the result of all of an output's lanes in lane 0. In each round the upper half
// of the lanes hand their results to the lower half. A lane does so only once, at its own slot of shared memory,
// so a round needs only one barrier.
func (e *gpuProgramBuilder) combineLanes(best element, working, lane, lanes, slot ir.Reg) {
	values, indices := e.Shared("values", e.resultType(), ir.GroupSize), 0
	if e.reduction.findsIndex() {
		indices = e.Shared("indices", ir.Int32, ir.GroupSize)
	}
	left := e.variable(lanes)
	e.Loop(func() {
		e.While(e.less(e.number(1), left))
		half := e.shiftRight(e.plus(left, 1), 1)
		e.when(e.and(working, e.less(e.sub(lane, half), e.sub(left, half))), func() {
			e.Set(values, slot, best.value)
			if e.reduction.findsIndex() {
				e.Set(indices, slot, best.index)
			}
		})
		e.barrier()
		e.when(e.and(working, e.less(e.add(lane, half), left)), func() {
			other := element{value: e.Get(values, e.add(slot, half))}
			if e.reduction.findsIndex() {
				other.index = e.Get(indices, e.add(slot, half))
			}
			e.accumulate(best, other)
		})
		e.Assign(left, half)
	}, nil)
}

// finisher declares the scalars of a finish, and returns a function that emits the storing of a result at an offset
// in the output.
func (e *gpuProgramBuilder) finisher() func(best element, at ir.Reg) {
	out, indices := e.buffers[e.output()], 0
	if e.reduction.findsIndex() {
		indices = e.Buffer("", ir.Int64)
	}
	indexShift, resume, divisor := e.argument(), e.Scalar(ir.Bool), e.Scalar(e.resultType())
	return func(best element, at ir.Reg) {
		e.when(resume, func() {
			earlier := element{value: e.Load(out, at)}
			if e.reduction.findsIndex() {
				earlier.index = e.Convert(ir.Int32, e.Load(indices, e.add(at, indexShift)))
			}
			e.accumulate(best, earlier)
		})
		if e.reduction == Mean {
			e.Assign(best.value, e.Do(ir.Div, best.value, divisor))
		}
		e.Store(out, at, best.value)
		if e.reduction.findsIndex() {
			e.Store(indices, e.add(at, indexShift), e.Convert(ir.Int64, best.index))
		}
	}
}

// identity emits the registers of a reduction that has seen no element yet.
func (e *gpuProgramBuilder) identity() element {
	return element{e.bits(e.resultType(), e.reduction.identity(e.resultType())), e.Const(ir.Int32, 1<<31-1)}
}

// accumulate emits code that combines x with best. A tie goes to the lower index, so the order in which
// elements arrive does not matter.
func (e *gpuProgramBuilder) accumulate(best, x element) {
	merged := e.Do(e.reduction.op(), best.value, x.value)
	if e.reduction.findsIndex() {
		wins := func(v ir.Reg) ir.Reg {
			if e.Type(v).IsFloat() {
				return e.Do(ir.Or, e.equal(v, merged), e.Do(ir.IsNaN, v))
			}
			return e.equal(v, merged)
		}
		challenger := e.choose(wins(x.value), x.index, best.index)
		e.Assign(best.index, e.choose(wins(best.value), e.min(best.index, challenger), x.index))
	}
	e.Assign(best.value, merged)
}
