package array

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

const (
	// maxOperands is an upper bound on the operands that fit in MaxWords, with room for the
	// index operand of ArgMin and ArgMax.
	maxOperands = MaxWords + 2
	// elementsPerThread is the number of elements that a thread of a cheap elementwise kernel handles. With
	// fewer, a card has too few loads under way to use its bandwidth.
	elementsPerThread = 4
)

// An evaluateKey holds everything that the GPU program for an expression depends on, and is
// that program's cache key. Sizes, strides and plain numbers are launch arguments, so they
// are not part of it.
type evaluateKey struct {
	code ir.Code
	// For ArgMin and ArgMax an extra last operand, which the expression's own program does not read, gives
	// each element's index.
	operands  [maxOperands]operandKey
	out       ir.Type
	reduction Reduction
	// kept and reduced are the numbers of dimensions that the program iterates over.
	kept, reduced int
	// A thread handles this many vectors at once, each of width neighbours along the last dimension.
	vectors, width int
	// block is set if a workgroup passes its elements through shared memory.
	block blockShape
}

type operandKey struct {
	source  Source
	kind    ir.Type
	repeats bool // one element serves for a whole vector
	staged  bool // the operand is read in the block's read order, and passes through shared memory
}

// A gpuProgramBuilder builds the program for an evaluateKey. The program's buffers and scalars must be
// declared in the order in which gpuLaunch passes them.
type gpuProgramBuilder struct {
	indexBuilder
	evaluateKey
	function *ir.Program
	// sizes has an entry for each dimension.
	sizes []ir.Reg
	// These have an entry for each operand, and a last entry for the output. The offset of a plain number
	// holds its value, and it has no strides. The output has strides only for the kept dimensions.
	buffers []int
	offsets []ir.Reg
	strides [][]ir.Reg
}

func (f evaluateKey) build() *ir.Program {
	e := gpuProgramBuilder{indexBuilder: newIndexBuilder(), evaluateKey: f}
	e.function, _ = f.code.Program() // the plan has checked it
	e.sizes = e.arguments(f.kept + f.reduced)
	count := len(e.function.Scalars)
	if f.reduction.findsIndex() {
		count++
	}
	for _, o := range f.operands[:count] {
		e.declare(o, f.kept+f.reduced)
	}
	e.declare(operandKey{kind: f.out}, f.kept)
	switch blocked := f.block != (blockShape{}); {
	case f.reduction == NoReduction && blocked:
		e.transpose()
	case f.reduction == NoReduction:
		e.elementwise()
	case blocked:
		e.reduceBlock()
	default:
		e.reduceAcrossLanes()
	}
	return e.Program()
}

func (e *gpuProgramBuilder) arguments(n int) []ir.Reg {
	return collect(n, func(int) ir.Reg { return e.argument() })
}

func (e *gpuProgramBuilder) declare(o operandKey, dimensions int) {
	buffer, t := -1, ir.Uint32
	switch o.source {
	case FromTensor:
		buffer = e.Buffer("", o.kind)
	case FromNumber:
		t, dimensions = o.kind.RegisterType(), 0
	}
	e.buffers, e.offsets = append(e.buffers, buffer), append(e.offsets, e.Scalar(t))
	e.strides = append(e.strides, e.arguments(dimensions))
}

// output returns the number of the output's entry in buffers, offsets and strides.
func (e *gpuProgramBuilder) output() int { return len(e.offsets) - 1 }

// resultType returns the type of the expression's value at one element.
func (e *gpuProgramBuilder) resultType() ir.Type { return e.function.Registers[e.function.Results[0]] }

// unravel emits the coordinates of the ith element in the row-major order of the given sizes.
func (b indexBuilder) unravel(i ir.Reg, sizes []ir.Reg) []ir.Reg {
	coordinates := make([]ir.Reg, len(sizes))
	for d := len(sizes) - 1; d > 0; d-- {
		i, coordinates[d] = b.divide(i, sizes[d])
	}
	coordinates[0] = i
	return coordinates
}

// moved emits the offsets that result from moving by the given coordinates, which start at dimension first.
func (e *gpuProgramBuilder) moved(offsets []ir.Reg, first int, coordinates []ir.Reg) []ir.Reg {
	offsets = slices.Clone(offsets)
	for k, strides := range e.strides {
		for d := first; d < min(len(strides), first+len(coordinates)); d++ {
			offsets[k] = e.add(offsets[k], e.mul(coordinates[d-first], strides[d]))
		}
	}
	return offsets
}

// An element is the expression's value at one place. For ArgMin and ArgMax it also has an index.
type element struct{ value, index ir.Reg }

// elements emits the evaluation of width neighbouring elements, the first of which is at offsets. staged gives
// the values of the staged operands.
func (e *gpuProgramBuilder) elements(offsets []ir.Reg, width int, staged func(operand int) ir.Reg) []element {
	operands := collect(e.output(), func(k int) []ir.Reg {
		switch o := e.operands[k]; {
		case o.source == FromNumber:
			return offsets[k : k+1]
		case o.source == FromPosition:
			step := e.strides[k][len(e.sizes)-1]
			return collect(width, func(j int) ir.Reg { return e.Convert(ir.Int32, e.add(offsets[k], e.times(step, j))) })
		case o.staged:
			return []ir.Reg{staged(k)}
		case o.repeats:
			return e.loadVector(e.buffers[k], offsets[k], 1)
		}
		return e.loadVector(e.buffers[k], offsets[k], width)
	})
	return collect(width, func(j int) (x element) {
		args := collect(len(operands), func(k int) ir.Reg { return operands[k][j%len(operands[k])] })
		if e.reduction.findsIndex() {
			x.index = e.Convert(ir.Int32, args[len(args)-1])
		}
		x.value = e.Inline(e.function, args...)[0]
		return x
	})
}

// elementwise emits a program without a reduction, whose threads follow the row-major order.
func (e *gpuProgramBuilder) elementwise() {
	count := e.argument()
	// evaluate emits the loads and the arithmetic from element i on, and returns a function that emits the store.
	evaluate := func(i ir.Reg, width int) func() {
		offsets := e.moved(e.offsets, 0, e.unravel(i, e.sizes))
		elements := e.elements(offsets, width, nil)
		return func() {
			e.storeVector(e.buffers[e.output()], offsets[e.output()], collect(width, func(j int) ir.Reg { return elements[j].value }))
		}
	}
	if e.vectors*e.width == 1 {
		evaluate(e.invocation(), 1)()
		return
	}
	vectors, left := e.divide(count, e.number(e.width))
	own := e.items(e.vectors)
	stores := collect(e.vectors, func(j int) func() { return evaluate(e.times(e.clamp(own[j], vectors), e.width), e.width) })
	for j, store := range stores {
		e.when(e.less(own[j], vectors), store)
	}
	if i := e.invocation(); e.width > 1 && e.kept == 1 {
		e.when(e.less(i, left), func() { evaluate(e.add(e.sub(count, left), i), 1)() })
	}
}
