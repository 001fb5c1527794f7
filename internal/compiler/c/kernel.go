package c

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A Form is a way to render a kernel. Groups always run one after another, and the form applies to their
// threads.
type Form uint8

const (
	// Scalar runs the indices one after another, as the plain Go loop does.
	Scalar Form = iota
	// Lanes runs consecutive indices side by side in vector registers, under masks.
	Lanes
	// Mixed runs each Threads loop of a group in the form that suits that loop.
	Mixed
)

// These constants are positions in the array numbers that a compiled kernel receives (see [Function]).
// From firstScalar on, that array holds the scalars and then the length of each buffer. The other
// array, pointers, holds the address of the cancellation flag and then those of the buffers.
const (
	firstIndex = iota
	endIndex
	failedB // the operands of the Require that failed
	failedC
	firstScalar
)

// cancelled is the value that a compiled kernel returns if it is cancelled. Otherwise the kernel
// returns 0 on success, or n+1 if Require number n has failed.
const cancelled = -1

// outline returns p as this package prints it.
func outline(p *ir.Program) *blocks.Outline { return blocks.NewOutline(transposeOwnRows(unroll(p))) }

// FasterForm estimates which form runs p faster.
func FasterForm(p *ir.Program) Form {
	o := outline(p)
	if o.Grouped {
		return Mixed
	}
	if lanesAreFaster(o.Program, &laneFacts{Divergence: blocks.Analyse(o.Program, planSpans(o.Program, Lanes).rises)}) {
		return Lanes
	}
	return Scalar
}

// lanesAreFaster estimates whether the form Lanes runs p faster than the form Scalar. It is slower when much
// of the work must be done one lane at a time, as for gathers, scatters and divisions by a variable.
func lanesAreFaster(p *ir.Program, d *laneFacts) bool {
	const assumedIterations, vectorOperationsPerGather, mostArrayElements = 16, 6, 1024
	constant := map[ir.Reg]bool{}
	var gain func(body []ir.Instr, diverged bool) float64
	gain = func(body []ir.Instr, diverged bool) (total float64) {
		for i := range body {
			switch in := &body[i]; {
			case in.Op == ir.Const, in.Op == ir.Convert && constant[in.A]:
				constant[in.Dst] = true
			case in.Op == ir.Loop:
				total += assumedIterations * (gain(in.Body, d.Diverges(in)) + gain(in.Else, d.Diverges(in)))
			case in.Op == ir.If:
				total += gain(in.Body, diverged) + gain(in.Else, diverged)
			case in.Op == ir.AtomicAdd && diverged && laneByLane(d, in): // the scalar form has this work too
				total--
			case (in.Op.AccessesBuffer() || in.Op.AccessesArray()) && laneByLane(d, in),
				in.Op == ir.MulHigh && p.Registers[in.A] == ir.Uint64 && d.Varying(in.Dst),
				(in.Op == ir.Div || in.Op == ir.Rem) && d.Varying(in.Dst) && p.Registers[in.A].IsInteger() && !constant[in.B]:
				total -= vectorOperationsPerGather
			case in.Op >= ir.Exp && in.Op <= ir.Pow:
				total += 20
			case in.Op == ir.Convert && p.Registers[in.A].IsInteger() && p.Registers[in.Dst].IsInteger(): // free in both forms
			case diverged && in.Op.IsALU() && p.OperandType(in).IsInteger64() && d.Varying(in.Dst):
				total-- // a vector holds few 64-bit lanes, and each iteration must widen its masks
			case in.Op == ir.Store, in.Op == ir.AtomicAdd, in.Op.Assigns() && d.Varying(in.Dst):
				total++
			}
		}
		return total
	}
	elements := 0
	for _, i := range usedArrays(p.Body) {
		elements += p.Arrays[i].Len
	}
	return elements <= mostArrayElements && gain(p.Body, false) > 0
}

// usedArrays lists the arrays whose elements body reads or writes.
func usedArrays(body []ir.Instr) (arrays []int) {
	ir.Walk(body, func(in *ir.Instr) {
		if in.Op.AccessesArray() && !slices.Contains(arrays, int(in.Imm)) {
			arrays = append(arrays, int(in.Imm))
		}
	})
	return arrays
}

// unrolledInstructions is the number of top-level instructions below which the Scalar form's main loop
// is unrolled, provided that the program has no Loop.
const unrolledInstructions = 40

// KernelSource returns the C source of p, which must have passed Check and have no instruction that is only for GPUs.
// [Function.RunKernel] runs the compiled result. The source omits p's names and messages, so no text
// from the user reaches the C compiler. Code for which [blocks.OrderMatters] always gets the form Scalar.
func KernelSource(p *ir.Program, form Form) string {
	o := outline(p)
	w := kernelPrinter{Program: o.Program, outline: o, plan: new(spanPlan), constants: blocks.Constants(o.Program), requires: map[checkSite]int{}}
	for i, in := range p.Requires() {
		w.requires[siteOf(p, in)] = i
	}
	lanes := LaneCount(p)
	switch {
	case o.Grouped:
		lanes = w.planThreads(form)
	case form == Lanes && !blocks.OrderMatters(o.Program):
		w.plan = planSpans(o.Program, form)
		w.divergence = &laneFacts{Divergence: blocks.Analyse(o.Program, w.plan.rises)}
		lanes = laneCount(o.Program, w.divergence.Varying)
	default:
		w.plan, form = planSpans(o.Program, Scalar), Scalar
	}
	w.text.WriteString(Prelude(lanes))
	w.mathFunctions(p, scalar)
	if form != Scalar {
		w.mathFunctions(p, vector)
		w.text.WriteString(lanesPrelude)
	}
	w.printf("INLINE uint64_t shorten(uint64_t span, uint64_t last) { return last < span ? last + 1 : span; }")

	w.printf("int64_t run(void **pointers, uint64_t *numbers) {")
	w.printf("const volatile int32_t *stop = pointers[0];")
	for i, b := range p.Buffers {
		w.printf("%s *restrict b%d = pointers[%d];", scalar.typeName(b.Type), i, 1+i)
		w.printf("const uint64_t length%d = numbers[%d];", i, firstScalar+len(p.Scalars)+i)
	}
	for i, t := range p.Scalars {
		w.printf("const %s s%d = %s;", scalar.typeName(t), i, fromBits(t, fmt.Sprintf("numbers[%d]", firstScalar+i)))
	}
	w.declareTables()
	if o.Grouped {
		w.groups()
	} else {
		w.spans(form)
	}
	w.printf("end_streaming();")
	w.printf("return 0;")
	w.printf("}")
	return w.text.String()
}

// declareTables declares the buffers that stand for constant tables.
func (w *kernelPrinter) declareTables() {
	for i, a := range w.Arrays {
		if a.Values == nil {
			continue
		}
		buffer, elements := w.outline.ArrayBuffer(i), make([]string, a.Len)
		for k, bits := range a.Values {
			elements[k] = fmt.Sprintf("%#x", bits)
		}
		w.printf("static const uint%d_t table%d[] = {%s};", 8*a.Type.Size(), i, strings.Join(elements, ", "))
		w.printf("const %s *const b%d = (const void *)table%d;", scalar.typeName(w.Buffers[buffer].Type), buffer, i)
		w.printf("const uint64_t length%d = %d;", buffer, a.Len)
	}
}

// spans prints the loop over the indices of a program that has no groups.
func (w *kernelPrinter) spans(form Form) {
	w.printf("for (uint64_t start = numbers[%d], end = numbers[%d], span; start < end; start += span) {", firstIndex, endIndex)
	w.printf("uint64_t offset = 0;")
	w.printf("span = end - start;")
	for _, statement := range w.plan.header {
		w.printf("%s", statement)
	}
	w.printf("if (%s) {", strings.Join(append(w.plan.conditions, "1"), " && "))
	w.omitted = w.plan.proved
	if form == Lanes {
		w.printf("for (; offset + LANES <= span; offset += LANES) {")
		w.declare(w.shapeOf, vector)
		w.lanesInvocation(w.Body, "v_splat_bool(-1)", "ALL_LANES")
	} else {
		if len(w.Body) < unrolledInstructions && !w.Uses(ir.Loop) {
			w.printf("#pragma GCC unroll 4")
		}
		w.printf("for (; offset < span; offset++) {")
		w.scalarInvocation()
	}
	w.printf("}")
	w.printf("}")
	// A final loop runs the span's remaining indices, with no check omitted.
	w.omitted = nil
	w.printf("for (; offset < span; offset++) {")
	w.scalarInvocation()
	w.printf("}")
	w.printf("}")
}

// A checkSite is what the error of a Require depends on, apart from the values of its operands. It identifies
// the Require in copies of the program.
type checkSite struct {
	message uint64
	line    int
	b, c    ir.Type
}

func siteOf(p *ir.Program, in *ir.Instr) checkSite {
	return checkSite{in.Imm, in.Line, p.Registers[in.B], p.Registers[in.C]}
}

// A kernelPrinter prints the body of a kernel. The index of the invocation, or of lane 0, is
// start+offset in the C source.
type kernelPrinter struct {
	printer
	*ir.Program
	outline    *blocks.Outline
	constants  map[ir.Reg]uint64
	inLanes    map[*ir.Instr]*laneFacts // for each Threads loop that runs in lanes
	plan       *spanPlan
	divergence *laneFacts
	requires   map[checkSite]int  // the position of each Require in Program.Requires
	omitted    map[*ir.Instr]bool // the Require instructions that the current loop leaves out
	labels     int
}

func (w *kernelPrinter) newLabel(purpose string) string {
	w.labels++
	return fmt.Sprint(purpose, w.labels)
}

// declare declares the registers and the arrays, which all start at zero.
func (w *kernelPrinter) declare(shapeOf func(ir.Reg) shape, arrays shape) {
	used := map[ir.Reg]bool{}
	ir.Walk(w.Body, func(in *ir.Instr) { used[in.Dst], used[in.A], used[in.B], used[in.C] = true, true, true, true })
	for r, t := range w.Registers {
		if used[ir.Reg(r)] {
			w.printf("%s %v = {0};", shapeOf(ir.Reg(r)).typeName(t), ir.Reg(r))
		}
	}
	w.declareArrays(w.Body, arrays)
}

func (w *kernelPrinter) declareArrays(body []ir.Instr, s shape) {
	for _, i := range usedArrays(body) {
		w.printf("%s a%d[%d] = {0};", s.typeName(w.Arrays[i].Type), i, w.Arrays[i].Len)
	}
}

// scalarValue returns the C expression that the instruction in assigns, for a single invocation.
func (w *kernelPrinter) scalarValue(in *ir.Instr) string {
	switch rises, planned := w.plan.rises[in.Dst]; {
	case rises:
		return w.plus(in.Dst, atSpanStart(in.Dst), "offset")
	case planned:
		return atSpanStart(in.Dst)
	case in.Op == ir.Index:
		return "(s_int32)(start + offset)"
	case in.Op == ir.Load:
		return w.indexed(in)
	case in.Op == ir.Get:
		return fmt.Sprintf("a%d[%v]", in.Imm, in.A)
	case in.Op == ir.Mul && w.Registers[in.Dst] == ir.Uint64 && w.hasHighHalf(in):
		return scalar.call("mulLow", ir.Uint64, in.A.String(), in.B.String())
	}
	return scalar.value(w.Program, in, ir.Reg.String)
}

// hasHighHalf reports whether the program also takes the high half of a product, as bits.Mul64 does.
func (w *kernelPrinter) hasHighHalf(product *ir.Instr) (found bool) {
	ir.Walk(w.Body, func(in *ir.Instr) { found = found || in.Op == ir.MulHigh && in.A == product.A && in.B == product.B })
	return found
}

// plus returns the C expression a + b for two scalars, in the type of register r.
func (w *kernelPrinter) plus(r ir.Reg, a, b string) string {
	return scalar.wrapping(w.Registers[r], a, "+", b)
}

// element returns the C expression for element index of the buffer that the instruction in accesses.
func element(in *ir.Instr, index string) string {
	return fmt.Sprintf("b%d[(uint32_t)%s]", in.Imm, index)
}

// indexed returns the C expression for the buffer element at index in.A, which must be a C scalar. An
// index that rises over the span (see spanPlan) is computed in 64 bits, so that the compiler can turn
// it into a pointer increment.
func (w *kernelPrinter) indexed(in *ir.Instr) string {
	if w.plan.rises[in.A] {
		return fmt.Sprintf("b%d[(int64_t)%s + (int64_t)offset]", in.Imm, atSpanStart(in.A))
	}
	return element(in, in.A.String())
}

// store returns the statement of a Store or an AtomicAdd. An AtomicAdd is a plain addition, so the
// caller must not let two threads add to the same buffer.
func (w *kernelPrinter) store(in *ir.Instr, target, value string) string {
	if t := w.Registers[in.B]; in.Op == ir.AtomicAdd {
		value = scalar.operation(ir.Add, t, t, target, value)
	}
	return target + " = " + value + ";"
}

// atomic returns the statement of an Atomic on the element target, which leaves the old value in result.
// Like an AtomicAdd, it is made of plain loads and stores.
func (w *kernelPrinter) atomic(in *ir.Instr, result, target, x, expected string) string {
	t, update := w.Registers[in.Dst], ""
	switch op, combines := in.Update.Op(); {
	case combines:
		update = fmt.Sprintf("%s = %s;", target, scalar.operation(op, t, t, "old", x))
	case in.Update == ir.Swap:
		update = fmt.Sprintf("%s = %s;", target, x)
	case in.Update == ir.CompareAndSwap:
		update = fmt.Sprintf("if (old == %s) %s = %s;", expected, target, x)
	}
	return fmt.Sprintf("{ const %s old = %s; %s %s = old; }", scalar.typeName(t), target, update, result)
}

// clear prints a Clear. An array that is never read or written has no declaration.
func (w *kernelPrinter) clear(in *ir.Instr, s shape) {
	switch array, t := int(in.Imm), w.Arrays[in.Imm].Type; {
	case w.outline.Moved[array]:
		w.printf("__builtin_memset(b%d, 0, sizeof b%[1]d);", w.outline.ArrayBuffer(array))
	case !slices.Contains(usedArrays(w.Body), array):
	case s == scalar:
		w.printf("__builtin_memset(a%d, 0, sizeof a%[1]d);", array)
	default:
		element := fmt.Sprintf("a%d[k]", array)
		w.printf("if (active == ALL_LANES) __builtin_memset(a%d, 0, sizeof a%[1]d);", array)
		w.printf("else for (int k = 0; k < %d; k++) %s = %s;", w.Arrays[array].Len, element, vector.choose(t, "mask", vector.number(t, 0), element))
	}
}

// failure returns the statements that report a failed Require whose operands are b and c.
func (w *kernelPrinter) failure(in *ir.Instr, b, c string) string {
	return fmt.Sprintf("numbers[%d] = %s; numbers[%d] = %s; return %d;",
		failedB, scalar.cast(w.Registers[in.B].Unsigned(), b), failedC, scalar.cast(w.Registers[in.C].Unsigned(), c), w.requires[siteOf(w.Program, in)]+1)
}

func (w *kernelPrinter) pollCancellation() { w.printf("if (UNLIKELY(*stop)) return %d;", cancelled) }

func (w *kernelPrinter) scalarInvocation() {
	w.declare(func(ir.Reg) shape { return scalar }, scalar)
	done := w.newLabel("done")
	w.scalarBlock(w.Body, "", done)
	w.printf("%s:;", done)
}

// scalarBlock prints instructions for one invocation. A Continue jumps to the label next, and a
// Return to the label done.
func (w *kernelPrinter) scalarBlock(body []ir.Instr, next, done string) {
	for i := range body {
		switch in := &body[i]; in.Op {
		default:
			w.printf("%v = %s;", in.Dst, w.scalarValue(in))
		case ir.Store, ir.AtomicAdd:
			w.printf("%s", w.store(in, w.indexed(in), in.B.String()))
		case ir.Atomic:
			w.printf("%s", w.atomic(in, in.Dst.String(), w.indexed(in), in.B.String(), in.C.String()))
		case ir.Clear:
			w.clear(in, scalar)
		case ir.Threads:
			w.threads(in)
		case ir.Set:
			w.printf("a%d[%v] = %v;", in.Imm, in.A, in.B)
		case ir.If:
			w.printf("if (%v) {", in.A)
			w.scalarBlock(in.Body, next, done)
			w.printf("} else {")
			w.scalarBlock(in.Else, next, done)
			w.printf("}")
		case ir.Loop:
			inner := w.newLabel("next")
			w.printf("for (;;) {")
			w.scalarBlock(in.Body, inner, done)
			w.printf("%s:;", inner)
			w.scalarBlock(in.Else, "", done)
			w.pollCancellation()
			w.printf("}")
		case ir.Break:
			w.printf("break;")
		case ir.Continue:
			w.printf("goto %s;", next)
		case ir.Return:
			w.printf("goto %s;", done)
		case ir.Require:
			if !w.omitted[in] {
				w.printf("if (UNLIKELY(!%v)) { %s }", in.A, w.failure(in, in.B.String(), in.C.String()))
			}
		}
	}
}

// RunKernel runs the indices from first up to end. f must have been built from the KernelSource of
// p. A buffer that p changes must not overlap another. Cancelling ctx interrupts p's loops.
func (f *Function) RunKernel(ctx context.Context, p *ir.Program, buffers [][]byte, scalars []uint64, first, end int) error {
	stop := new(atomic.Int32)
	defer context.AfterFunc(ctx, func() { stop.Store(1) })()
	pointers := append(make([]unsafe.Pointer, 0, 1+len(buffers)), unsafe.Pointer(stop))
	numbers := slices.Concat([]uint64{firstIndex: uint64(first), endIndex: uint64(end), failedC: 0}, scalars, make([]uint64, len(buffers)))
	for i, data := range buffers {
		pointers = append(pointers, unsafe.Pointer(unsafe.SliceData(data)))
		numbers[firstScalar+len(scalars)+i] = uint64(len(data) / p.Buffers[i].Type.Size())
	}
	switch result := f.Call(pointers, numbers); result {
	case 0:
		return nil
	case cancelled:
		return ctx.Err()
	default:
		return p.RequireError(p.Requires()[result-1], numbers[failedB], numbers[failedC])
	}
}
