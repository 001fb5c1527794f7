package c

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// This file prints a kernel with groups. A group's own code is scalar, its arrays are on the stack, and each
// of its Threads loops is a C loop over the threads, in either form. That loop starts at thread 0, so the
// thread in lane 0 always has a multiple of LANES as its number.

// leastTileLanes is the fewest lanes to which a vector is narrowed so that it fits a tile's row.
const leastTileLanes = 8

// planThreads decides which Threads loops run in lanes, and returns the number of lanes.
func (w *kernelPrinter) planThreads(form Form) (lanes int) {
	w.inLanes = map[*ir.Instr]*laneFacts{}
	fitted := VectorBytes() / 4
	for _, loop := range w.outline.Loops {
		_, rows := w.threadCoordinates(loop.Program, min(fitted, leastTileLanes))
		for _, row := range rows {
			fitted = min(fitted, row&-row)
		}
	}
	lanes = fitted
	for in, loop := range w.outline.Loops {
		known, _ := w.threadCoordinates(loop.Program, fitted)
		d := &laneFacts{blocks.Analyse(loop.Program, known), map[ir.Reg]bool{}}
		ir.Walk(loop.Body, func(in *ir.Instr) {
			if in.Op.IsALU() && d.AssignedOnce(in.Dst) && !d.Masked(in) && w.Registers[in.Dst].IsInteger() {
				d.butterflies[in.Dst] = in.Op == ir.Xor && (known[in.A] && d.Uniform(in.B) || known[in.B] && d.Uniform(in.A)) ||
					(in.Op == ir.Move || in.Op == ir.Convert) && d.butterflies[in.A]
			}
		})
		if !blocks.OrderMatters(loop.Program) && (form == Lanes || form == Mixed && in.Imm > 2 && lanesAreFaster(loop.Program, d)) {
			w.inLanes[in], lanes = d, min(lanes, laneCount(loop.Program, d.Varying))
		}
	}
	return lanes
}

// threadCoordinates finds where the body of a Threads loop divides the thread's number into the row and
// the column of a tile, by a row length that is a multiple of lanes. No vector then spans two rows, so
// the row is uniform and the column is linear. known maps the uniform registers to false and the linear
// ones to true, and rows lists the row lengths.
func (w *kernelPrinter) threadCoordinates(p *ir.Program, lanes int) (known map[ir.Reg]bool, rows []int) {
	d, known := blocks.Analyse(p, nil), map[ir.Reg]bool{}
	ir.Walk(p.Body, func(in *ir.Instr) {
		if !in.Op.IsPure() || !d.AssignedOnce(in.Dst) || !p.Registers[in.Dst].IsInteger() {
			return
		}
		if in.Op == ir.Index || known[in.A] && (in.Op == ir.Move || in.Op == ir.Convert) {
			known[in.Dst] = true
			return
		}
		b, constant := w.constants[in.B]
		if !in.Op.IsALU() || !known[in.A] || !constant || b > ir.MaxThreads {
			return
		}
		row := 0
		switch {
		case in.Op == ir.Div, in.Op == ir.Rem:
			row = int(b)
		case in.Op == ir.Shr && b < 16:
			row = 1 << b
		case in.Op == ir.And && b&(b+1) == 0:
			row = int(b) + 1
		}
		if row > 0 && row%lanes == 0 {
			known[in.Dst], rows = in.Op == ir.Rem || in.Op == ir.And, append(rows, row)
		}
	})
	return known, rows
}

// groups prints the loop over the groups.
func (w *kernelPrinter) groups() {
	w.printf("for (uint64_t start = numbers[%d], end = numbers[%d], offset = 0; start < end; start++) {", firstIndex, endIndex)
	for i, a := range w.Arrays {
		if buffer := w.outline.ArrayBuffer(i); w.outline.Moved[i] && a.Values == nil {
			w.printf("_Alignas(64) %s b%d[%d] = {0};", scalar.typeName(w.Buffers[buffer].Type), buffer, a.Len)
			w.printf("const uint64_t length%d = %d;", buffer, a.Len)
		}
	}
	w.scalarInvocation()
	w.pollCancellation()
	w.printf("}")
}

// threadsCondition returns the condition of the C loop over the threads. If the whole body lies under a guard
// such as t < half, as in a reduction, the loop ends at the first thread that fails it.
func (w *kernelPrinter) threadsCondition(loop *ir.Instr, assigned map[ir.Reg]bool) string {
	all := fmt.Sprint("thread < ", loop.Imm)
	isThread, limits := map[ir.Reg]bool{loop.Dst: true}, map[ir.Reg]ir.Reg{}
	for i, in := range loop.Body {
		limit, guards := limits[in.A]
		if in.Op == ir.If && guards && in.Else == nil && i == len(loop.Body)-1 {
			return fmt.Sprintf("%s && thread < %v", all, limit)
		}
		if !in.Op.IsPure() {
			break
		}
		compares := in.Op == ir.Less && isThread[in.A] && !assigned[in.B]
		isThread[in.Dst] = (in.Op == ir.Move || in.Op == ir.Convert) && isThread[in.A] && w.Registers[in.Dst].IsSigned()
		if delete(limits, in.Dst); compares {
			limits[in.Dst] = in.B
		}
	}
	return all
}

// threads prints a Threads loop. The registers that it assigns hide the group's variables of the same names.
func (w *kernelPrinter) threads(in *ir.Instr) {
	group, assigned := w.Program, blocks.AssignedBy(in)
	w.Program, w.divergence = w.outline.Loops[in].Program, w.inLanes[in]
	defer func() { w.Program, w.divergence = group, nil }()
	step, arrays, shapeOf := "1", scalar, func(ir.Reg) shape { return scalar }
	if w.divergence != nil {
		step, arrays, shapeOf = "LANES", vector, w.shapeOf
	}
	w.printf("for (int32_t thread = 0; %s; thread += %s) {", w.threadsCondition(in, assigned), step)
	for r, t := range w.Registers {
		if assigned[ir.Reg(r)] {
			w.printf("%s %v = {0};", shapeOf(ir.Reg(r)).typeName(t), ir.Reg(r))
		}
	}
	w.declareArrays(in.Body, arrays)
	if shapeOf(in.Dst) == vector {
		w.printf("%v = %s;", in.Dst, ramp(ir.Int32, "thread"))
	} else {
		w.printf("%v = thread;", in.Dst)
	}
	if w.divergence == nil {
		w.scalarBlock(in.Body, "", "")
	} else {
		whole, within := fmt.Sprintf("%d %% LANES == 0", in.Imm), vector.compare(ramp(ir.Int32, "thread"), "<", fmt.Sprint(in.Imm))
		w.lanesInvocation(in.Body, whole+" ? v_splat_bool(-1) : "+within, whole+" ? ALL_LANES : v_bits(mask)")
	}
	w.printf("}")
}
