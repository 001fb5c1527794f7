package c

import (
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A span is a run of consecutive indices over which some registers are constant, and others rise
// by one from each index to the next without wrapping around. For a kernel on a grid, the inside
// of a row is a span: i/width is constant there, i%width and max(column-1, 0) rise, and every
// bounds check has one outcome. A kernel computes these registers once for each span, so its
// loads are plain vector loads, and most of its checks leave the inner loop.
//
// A spanPlan lists those registers. The value of register rN at a span's first index is in the C
// variable first_rN.
type spanPlan struct {
	// rises has an entry for each register of the plan: true if the register rises, and false if it is
	// constant.
	rises map[ir.Reg]bool
	// header holds the C statements that compute the planned registers at the start of a span. They
	// also reduce the C variable span to the number of indices for which the plan holds, which is at
	// least 1.
	header []string
	// proved holds the Require instructions that cannot fail in a span where all the C expressions
	// in conditions are true. The main loop runs only such spans, and leaves those checks out.
	proved     map[*ir.Instr]bool
	conditions []string
}

// leastRowLength is the shortest row that is worth treating as a span. A division of the index by a
// smaller constant is left out of the plan.
const leastRowLength = 32

func atSpanStart(r ir.Reg) string { return "first_" + r.String() }

// planSpans returns the plan for p, which covers registers that depend only on the index and the
// scalars. ALU operations cannot fail, so the header may compute them even if they lie in a branch
// that is not taken.
func planSpans(p *ir.Program, form Form) *spanPlan {
	plan, d, inAddress := &spanPlan{rises: map[ir.Reg]bool{}, proved: map[*ir.Instr]bool{}}, blocks.Analyse(p, nil), addressRegisters(p)
	// small marks the constants below leastRowLength. isByte marks the registers that hold an element of a
	// byte buffer. byteLimit maps the result of each comparison "byte < limit" to the register limit.
	small, isByte, byteLimit := map[ir.Reg]bool{}, map[ir.Reg]bool{}, map[ir.Reg]ir.Reg{}
	isIndex := map[ir.Reg]bool{}
	ir.Walk(p.Body, func(in *ir.Instr) {
		if !in.Op.IsPure() || in.Op == ir.Get || !d.AssignedOnce(in.Dst) {
			return
		}
		isIndex[in.Dst] = in.Op == ir.Index
		switch {
		case in.Op == ir.Load:
			isByte[in.Dst] = p.Buffers[in.Imm].Type == ir.Uint8
			return
		case in.Op == ir.Convert && p.Registers[in.Dst].IsInteger():
			isByte[in.Dst] = isByte[in.A]
		case in.Op == ir.Less && isByte[in.A] && form == Scalar:
			byteLimit[in.Dst] = in.B
		}
		rising := 0
		for _, r := range in.Operands() {
			rises, planned := plan.rises[r]
			if !planned {
				return
			}
			if rises {
				rising++
			}
		}
		to := p.Registers[in.Dst]
		small[in.Dst] = in.Op == ir.Const && to.Value(in.Imm) < leastRowLength || in.Op == ir.Convert && small[in.A]
		rises, limit, ok := in.Op == ir.Index, "", rising == 0
		switch {
		case rising != 1:
		case form == Scalar && (in.Op == ir.Min || in.Op == ir.Max || (in.Op == ir.Div || in.Op == ir.Rem) && !isIndex[in.A]):
			// These operations can make spans very short. Only the form Lanes gains enough to repay computing the
			// header so often. A division of the index itself gives the rows of a grid, which are seldom short.
		case (in.Op == ir.Div || in.Op == ir.Rem) && small[in.B]:
		case (in.Op == ir.Min || in.Op == ir.Max) && !inAddress[in.Dst]:
			// Where a Min or Max clamps its operand, each span has only one index. That cost is
			// worthwhile only if the result is a buffer index, whose load would otherwise be a gather.
		default:
			rises, limit, ok = plan.follow(p, in)
		}
		if !ok {
			return
		}
		value := "start"
		if in.Op != ir.Index {
			value = scalar.value(p, in, atSpanStart)
		}
		plan.rises[in.Dst] = rises
		plan.header = append(plan.header, fmt.Sprintf("const %s %s = %s;", scalar.typeName(to), atSpanStart(in.Dst), value))
		if limit != "" {
			plan.header = append(plan.header, limit)
		}
		if _, greatest := integerRange(to); rises {
			plan.header = append(plan.header, endSpanAt(to, atSpanStart(in.Dst), scalar.constant(to, greatest), 0))
		}
	})
	for _, check := range unconditionalChecks(p.Body) {
		limit, checksByte := byteLimit[check.A]
		if plan.constant(check.A) {
			plan.proved[check], plan.conditions = true, append(plan.conditions, atSpanStart(check.A))
		} else if checksByte && plan.constant(limit) {
			plan.proved[check], plan.conditions = true, append(plan.conditions, atSpanStart(limit)+" > 255")
		}
	}
	return plan
}

func (plan *spanPlan) constant(r ir.Reg) bool {
	rises, planned := plan.rises[r]
	return planned && !rises
}

// unconditionalChecks lists the Require instructions that lie in no branch, and that precede the first
// branch of any loop around them. In a correct kernel, their conditions hold in nearly every span. By
// contrast, the condition of a check inside a branch is often false for the indices that skip the
// branch.
func unconditionalChecks(body []ir.Instr) (checks []*ir.Instr) {
	for i := range body {
		switch in := &body[i]; in.Op {
		case ir.Require:
			checks = append(checks, in)
		case ir.Loop:
			branch := slices.IndexFunc(in.Body, func(in ir.Instr) bool { return in.Op == ir.If })
			checks = append(checks, unconditionalChecks(in.Body[:max(branch, 0)])...)
		}
	}
	return checks
}

// endSpanAt returns a statement that ends the span at the index where the rising value x reaches
// bound−margin. x must not be above that value.
func endSpanAt(t ir.Type, x, bound string, margin int) string {
	steps := scalar.cast(t.Unsigned(), scalar.wrapping(t, bound, "-", x))
	return fmt.Sprintf("span = shorten(span, %s - %d);", steps, margin)
}

// follow analyses an instruction that has one rising operand, and whose other operands are constant.
// rises says whether the result rises or is constant, and limit is the C statement that shortens the
// span to where that is true. ok is false if the result neither rises nor is constant.
func (plan *spanPlan) follow(p *ir.Program, in *ir.Instr) (rises bool, limit string, ok bool) {
	t, risingFirst := p.Registers[in.A], plan.rises[in.A]
	x, c := atSpanStart(in.A), atSpanStart(in.B)
	if !risingFirst {
		x, c = c, x
	}
	whileBelow := fmt.Sprintf("if (%s < %s) %s", x, c, endSpanAt(t, x, c, 1))
	whileAtMost := fmt.Sprintf("if (%s <= %s) %s", x, c, endSpanAt(t, x, c, 0))
	switch in.Op {
	case ir.Move, ir.Add:
		return true, "", true
	case ir.Convert:
		return true, "", p.Registers[in.Dst].IsInteger()
	case ir.Sub:
		return true, "", risingFirst
	case ir.Less, ir.LessEqual:
		if risingFirst == (in.Op == ir.Less) {
			return false, whileBelow, true
		}
		return false, whileAtMost, true
	case ir.Equal, ir.NotEqual:
		return false, fmt.Sprintf("%s else if (%s == %s) span = 1;", whileBelow, x, c), true
	case ir.Min:
		return true, whileAtMost + " else span = 1;", true
	case ir.Max:
		return true, fmt.Sprintf("if (%s < %s) span = 1;", x, c), true
	case ir.Div, ir.Rem:
		limit = fmt.Sprintf("if (%s >= 0 && %s > 0) %s else span = 1;", x, c, endSpanAt(t, infix(x, "%", c), c, 1))
		return in.Op == ir.Rem, limit, risingFirst
	}
	return false, "", false
}

// addressRegisters marks the registers from which an index into a buffer is computed.
func addressRegisters(p *ir.Program) []bool {
	marked := make([]bool, len(p.Registers))
	var all []*ir.Instr
	ir.Walk(p.Body, func(in *ir.Instr) { all = append(all, in) })
	for i := range all {
		switch in := all[len(all)-1-i]; {
		case in.Op == ir.Load || in.Op == ir.Store:
			marked[in.A] = true
		case in.Op.IsALU() && marked[in.Dst]:
			for _, r := range in.Operands() {
				marked[r] = true
			}
		}
	}
	return marked
}
