package c

import (
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// This file prints the Lanes form of a kernel. A varying register is a C vector. A uniform or linear
// register is a C scalar, which holds the value of lane 0. The C variables mask and active both say
// which lanes are active: mask as a vector, and active as one bit per lane. An instruction runs only
// if some lane is active, so a load from a uniform index needs no mask: that lane has passed the
// bounds check.

const lanesPrelude = `#define ACTIVATE(lanes) (mask = (lanes), active = v_bits(mask))
#define DEACTIVATE_ALL() (mask = (v_bool){0}, active = 0)
#define EACH_LANE_UNROLLED _Pragma("GCC unroll 16") EACH_LANE
#define EACH_ACTIVE_LANE for (uint32_t left = active, l; left && (l = __builtin_ctz(left), 1); left &= left - 1)
`

// laneFacts say how a program's registers differ between lanes.
type laneFacts struct {
	*blocks.Divergence
	// butterflies marks registers such as t^stride, for a thread's number t. Their lanes hold the LANES
	// numbers from some multiple of LANES on, and the lanes that they pair up swap places.
	butterflies map[ir.Reg]bool
}

// A jumpContext says where control goes from the instructions being printed.
type jumpContext struct {
	// idle is the label to jump to once no lane is active.
	idle string
	// loop names the innermost loop, and is part of the names of its variables and labels.
	loop string
	// together is set if all lanes leave that loop at once, so that it needs no masks.
	together bool
}

func (w *kernelPrinter) shapeOf(r ir.Reg) shape {
	if w.divergence.Varying(r) {
		return vector
	}
	return scalar
}

// ramp returns the C expression for the vector (x, x+1, x+2, …), where x is a scalar.
func ramp(t ir.Type, x string) string {
	return vector.wrapping(t, vector.spread(t, x), "+", vector.convert(t, "v_lane_numbers()"))
}

// lanes returns a C expression for register r as a vector.
func (w *kernelPrinter) lanes(r ir.Reg) string {
	switch {
	case w.divergence.Uniform(r):
		return vector.spread(w.Registers[r], r.String())
	case w.divergence.Linear(r):
		return ramp(w.Registers[r], r.String())
	}
	return r.String()
}

// lane returns the C expression for register r in one lane, whose number is in the C variable l.
func (w *kernelPrinter) lane(r ir.Reg) string {
	switch {
	case w.divergence.Linear(r):
		return w.plus(r, r.String(), "l")
	case w.divergence.Uniform(r) && w.Registers[r] == ir.Bool:
		return "-" + r.String()
	case w.divergence.Uniform(r):
		return r.String()
	}
	return r.String() + "[l]"
}

// laneByLane reports whether in, an access to a buffer or an array, must be done one lane at a time.
func laneByLane(d *laneFacts, in *ir.Instr) bool {
	switch in.Op {
	case ir.Load:
		return d.Varying(in.A) && !d.butterflies[in.A]
	case ir.Store, ir.AtomicAdd:
		return !d.Linear(in.A) && !d.butterflies[in.A]
	case ir.Get, ir.Set:
		return !d.Uniform(in.A)
	}
	return true
}

// lanesInvocation prints body for the lanes that the C expressions mask and active select.
func (w *kernelPrinter) lanesInvocation(body []ir.Instr, mask, active string) {
	w.printf("v_bool mask = %s;", mask)
	w.printf("uint32_t active = %s;", active)
	w.untilIdle(body, jumpContext{})
}

// untilIdle prints instructions, and after them the label to which they jump when no lane is active.
func (w *kernelPrinter) untilIdle(body []ir.Instr, at jumpContext) {
	at.idle = w.newLabel("idle")
	w.lanesBlock(body, at)
	w.printf("%s:;", at.idle)
}

func (w *kernelPrinter) lanesBlock(body []ir.Instr, at jumpContext) {
	for i := range body {
		switch in := &body[i]; in.Op {
		default:
			w.lanesAssignment(in)
		case ir.Store, ir.AtomicAdd:
			w.lanesStore(in, body[:i])
		case ir.Atomic:
			w.printf("EACH_ACTIVE_LANE %s", w.atomic(in, w.lane(in.Dst), element(in, w.lane(in.A)), w.lane(in.B), w.lane(in.C)))
		case ir.Clear:
			w.clear(in, vector)
		case ir.Set:
			if laneByLane(w.divergence, in) {
				w.printf("EACH_ACTIVE_LANE a%d[%s][l] = %s;", in.Imm, w.lane(in.A), w.lane(in.B))
			} else {
				target := fmt.Sprintf("a%d[%v]", in.Imm, in.A)
				w.printf("%s = %s;", target, vector.choose(w.Registers[in.B], "mask", w.lanes(in.B), target))
			}
		case ir.If:
			w.lanesIf(in, at)
		case ir.Loop:
			w.lanesLoop(in, at)
		case ir.Break, ir.Continue, ir.Return:
			if in.Op != ir.Return && at.together {
				w.printf("goto %v_%s;", in.Op, at.loop)
				continue
			}
			if in.Op != ir.Return {
				w.printf("%v_%s |= mask;", in.Op, at.loop)
			}
			w.printf("DEACTIVATE_ALL(); goto %s;", at.idle)
		case ir.Require:
			if !w.omitted[in] {
				w.lanesRequire(in, body[:i])
			}
		}
	}
}

func (w *kernelPrinter) lanesAssignment(in *ir.Instr) {
	if !w.divergence.Varying(in.Dst) {
		w.printf("%v = %s;", in.Dst, w.scalarValue(in))
		return
	}
	t := w.Registers[in.Dst]
	assign := func(value string) string {
		if w.divergence.Masked(in) {
			value = vector.choose(t, "mask", value, in.Dst.String())
		}
		return fmt.Sprintf("%v = %s;", in.Dst, value)
	}
	switch {
	case in.Op == ir.Index:
		w.printf("%s", assign(ramp(t, w.scalarValue(in))))
	case in.Op == ir.Get && laneByLane(w.divergence, in):
		w.printf("EACH_ACTIVE_LANE %v[l] = a%d[%s][l];", in.Dst, in.Imm, w.lane(in.A))
	case in.Op == ir.Get:
		w.printf("%s", assign(w.scalarValue(in)))
	case in.Op != ir.Load:
		w.printf("%s", assign(vector.value(w.Program, in, w.lanes)))
	case w.divergence.Uniform(in.A):
		w.printf("%s", assign(vector.spread(t, w.scalarValue(in))))
	default:
		stored := w.Buffers[in.Imm].Type
		if w.divergence.butterflies[in.A] && stored != ir.Uint8 {
			first := butterflyStart(in.A)
			w.printf("if (%s) %s else", fitsVector(in, first), assign(permute(t, vector.call("read", t, "&"+element(in, first)), in.A)))
		}
		if w.divergence.Linear(in.A) {
			value := vector.call("read", stored, "&"+w.indexed(in))
			if stored == ir.Uint8 {
				value = "v_widen(" + value + ")"
			}
			w.printf("if (active == ALL_LANES || %s) %s else", fitsVector(in, in.A.String()), assign(value))
		}
		// Inactive lanes read element 0. That is safe: an active lane has a valid index, so the buffer
		// is not empty.
		w.printf("{ v_int32 at = (v_int32)%s & mask; %s x[LANES]; EACH_LANE x[l] = %s; %s }",
			w.lanes(in.A), scalar.typeName(t), element(in, "at[l]"), assign(vector.call("read", t, "x")))
	}
}

// fitsVector returns a C condition that the buffer of the instruction in has LANES elements from index first on.
func fitsVector(in *ir.Instr, first string) string {
	return fmt.Sprintf("(uint32_t)%s + (uint64_t)LANES <= length%d", first, in.Imm)
}

// butterflyStart returns the C expression for the least lane of a butterfly.
func butterflyStart(r ir.Reg) string { return fmt.Sprintf("(%v[0] & -LANES)", r) }

// permute returns the vector x with its lanes swapped as a butterfly swaps them.
func permute(t ir.Type, x string, butterfly ir.Reg) string {
	return vector.call("permute", t, x, vector.cast(ir.Int32, butterfly.String()))
}

// streamedBytes is the size from which a kernel's output is unlikely to stay in a cache, and so is written
// with non-temporal stores, which do not fetch each cache line from memory first.
const streamedBytes = 32 << 20

// mayStream reports whether non-temporal stores suit in, a Store to consecutive elements. They are
// fast only when they fill whole cache lines that nothing reads. So in must be the only access to its
// buffer and run for every index, and the program must not divide, which cuts its indices into rows.
func (w *kernelPrinter) mayStream(in *ir.Instr) bool {
	accesses, unconditional := 0, false
	ir.Walk(w.Body, func(other *ir.Instr) {
		if other.Op.AccessesBuffer() && other.Imm == in.Imm {
			accesses++
		}
	})
	for i := range w.Body {
		unconditional = unconditional || in == &w.Body[i]
	}
	return in.Op == ir.Store && !w.outline.Grouped && accesses == 1 && unconditional && w.Buffers[in.Imm].Type != ir.Uint8 && !w.Uses(ir.Return) && !w.Uses(ir.Div) && !w.Uses(ir.Rem)
}

// lanesStore writes only the elements of active lanes, because other threads may be writing the
// neighbouring elements. In a group's own array it may write the others back as they were. before holds the
// instructions that precede in.
func (w *kernelPrinter) lanesStore(in *ir.Instr, before []ir.Instr) {
	if w.divergence.Linear(in.A) {
		stored, value := w.Buffers[in.Imm].Type, w.lanes(in.B)
		if stored == ir.Uint8 {
			value = "v_narrow(" + value + ")"
		}
		if in.Op == ir.AtomicAdd {
			value = vector.operation(ir.Add, stored, stored, vector.call("read", stored, "&"+w.indexed(in)), value)
		}
		if w.mayStream(in) {
			w.printf("if (active == ALL_LANES && length%d >= %d) { %s x = %s; stream(&%s, &x, sizeof x); } else",
				in.Imm, streamedBytes/stored.Size(), vector.typeName(stored), value, w.indexed(in))
		}
		w.printf("if (active == ALL_LANES) %s; else", vector.call("write", stored, "&"+w.indexed(in), value))
	}
	if t := w.Registers[in.B]; in.Op == ir.Store && int(in.Imm) >= w.outline.ArrayBuffer(0) && !laneByLane(w.divergence, in) {
		first, mask, value := in.A.String(), "mask", w.lanes(in.B)
		if w.divergence.butterflies[in.A] {
			first, mask, value = butterflyStart(in.A), permute(ir.Bool, mask, in.A), permute(t, value, in.A)
		}
		address := "&" + element(in, first)
		w.printf("if (%s) %s; else", fitsVector(in, first), vector.call("write", t, address, vector.choose(t, mask, value, vector.call("read", t, address))))
	}
	// The vectors are copied to at and x before they are indexed, so that the C compiler can keep the
	// originals in registers.
	w.printf("{ v_uint32 at = (v_uint32)%s; %s x = %s;", w.lanes(in.A), vector.typeName(w.Registers[in.B]), w.lanes(in.B))
	w.printf("  if (active == ALL_LANES) { EACH_LANE_UNROLLED %s }", w.store(in, element(in, w.scatterIndex(in.A, before)), "x[l]"))
	w.printf("  else EACH_ACTIVE_LANE %s }", w.store(in, element(in, "at[l]"), "x[l]"))
}

// scatterIndex returns the C expression for lane l of r, the index of a scatter in which all lanes are active.
// If the instructions in before load r from consecutive elements, as a histogram's do, the expression loads it
// again. That is much quicker than taking it out of the vector.
func (w *kernelPrinter) scatterIndex(r ir.Reg, before []ir.Instr) string {
	changed := map[ir.Reg]bool{}
	for i := len(before) - 1; i >= 0 && before[i].Body == nil && before[i].Else == nil; i-- {
		in := &before[i]
		if !in.Op.Assigns() {
			continue
		}
		if changed[in.Dst] = true; in.Dst != r {
			continue
		}
		if written, _ := w.outline.Access(int(in.Imm)); in.Op == ir.Load && !written && w.divergence.Linear(in.A) && !changed[in.A] {
			return fmt.Sprintf("(&%s)[l]", w.indexed(in))
		}
		if in.Op != ir.Move && in.Op != ir.Convert || !w.Registers[in.A].IsInteger() {
			break
		}
		r = in.A
	}
	return "at[l]"
}

// contains reports whether body has the instruction op at any depth.
func contains(body []ir.Instr, op ir.Op) bool {
	return slices.ContainsFunc(body, func(in ir.Instr) bool { return in.Op == op || contains(in.Body, op) || contains(in.Else, op) })
}

// jumpsOut reports whether a lane can leave body other than at its end.
func jumpsOut(body []ir.Instr) bool {
	return contains(body, ir.Return) || slices.ContainsFunc(body, func(in ir.Instr) bool {
		return in.Op == ir.Break || in.Op == ir.Continue || in.Op == ir.If && (jumpsOut(in.Body) || jumpsOut(in.Else))
	})
}

// isLoopCondition reports whether in is a branch that only breaks.
func isLoopCondition(in *ir.Instr) bool {
	return in.Op == ir.If && len(in.Body) == 1 && in.Body[0].Op == ir.Break && len(in.Else) == 0
}

func (w *kernelPrinter) lanesIf(in *ir.Instr, at jumpContext) {
	if w.divergence.Uniform(in.A) {
		w.printf("if (%v) {", in.A)
		w.lanesBlock(in.Body, at)
		w.printf("} else {")
		w.lanesBlock(in.Else, at)
		w.printf("}")
		return
	}
	if isLoopCondition(in) {
		w.printf("break_%s |= mask & %v;", at.loop, in.A)
		w.printf("if (!ACTIVATE(mask & ~%v)) goto %s;", in.A, at.idle)
		return
	}
	name := w.newLabel("if")
	w.printf("{")
	w.printf("const v_bool before_%s = mask, others_%[1]s = mask & ~%v;", name, in.A)
	w.printf("const uint32_t active_%s = active;", name)
	w.printf("if (ACTIVATE(mask & %v)) {", in.A)
	w.untilIdle(in.Body, at)
	w.printf("}")
	w.printf("const v_bool done_%s = mask;", name)
	w.printf("if (ACTIVATE(others_%s)) {", name)
	w.untilIdle(in.Else, at)
	w.printf("}")
	if jumpsOut(in.Body) || jumpsOut(in.Else) {
		w.printf("if (!ACTIVATE(mask | done_%s)) goto %s;", name, at.idle)
	} else {
		w.printf("mask = before_%s, active = active_%[1]s;", name)
	}
	w.printf("}")
}

func (w *kernelPrinter) lanesLoop(in *ir.Instr, outer jumpContext) {
	at := jumpContext{idle: outer.idle, loop: w.newLabel("loop"), together: !w.divergence.Diverges(in)}
	if at.together {
		w.printf("for (;;) {")
		w.lanesBlock(in.Body, at)
		w.printf("continue_%s:;", at.loop)
		w.lanesBlock(in.Else, at)
		w.pollCancellation()
		w.printf("}")
		w.printf("break_%s:;", at.loop)
		return
	}
	w.printf("{")
	w.printf("v_bool before_%s = mask, break_%[1]s = {0};", at.loop)
	w.printf("const uint32_t active_%s = active;", at.loop)
	w.printf("for (;;) {")
	w.printf("v_bool continue_%s = {0};", at.loop)
	w.untilIdle(in.Body, at)
	if contains(in.Body, ir.Continue) {
		w.printf("ACTIVATE(mask | continue_%s);", at.loop)
	}
	w.printf("if (!active) break;")
	w.untilIdle(in.Else, at)
	w.pollCancellation()
	w.printf("}")
	if contains(in.Body, ir.Return) {
		w.printf("if (!ACTIVATE(break_%s)) goto %s;", at.loop, outer.idle)
	} else {
		w.printf("mask = before_%s, active = active_%[1]s;", at.loop)
	}
	w.printf("}")
}

// lanesRequire prints the Require instruction in. before holds the instructions that precede it. If
// the check fails, the printed code reports the lowest failing lane.
func (w *kernelPrinter) lanesRequire(in *ir.Instr, before []ir.Instr) {
	failing := fmt.Sprintf("(active & ~v_bits(%v))", in.A)
	if w.divergence.Uniform(in.A) {
		failing = fmt.Sprintf("(%v ? 0 : active)", in.A)
	} else if n := len(before); n > 0 {
		// If the index is linear, a bounds check needs to test only the first lane and the last.
		test := &before[n-1]
		if test.Op == ir.Less && test.Dst == in.A && w.divergence.Linear(test.A) && w.divergence.Uniform(test.B) {
			room := scalar.cast(w.Registers[test.A].Unsigned(), scalar.wrapping(w.Registers[test.A], test.B.String(), "-", test.A.String()))
			w.printf("if (UNLIKELY(%v >= %v || %s < LANES))", test.A, test.B, room)
		}
	}
	w.printf("if (UNLIKELY(%s)) { int l = __builtin_ctz(%[1]s); %s }", failing, w.failure(in, w.lane(in.B), w.lane(in.C)))
}
