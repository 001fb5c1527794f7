package gofrontend

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// optimise cleans up after lowering. It removes loops that never repeat, dead code, common
// subexpressions, needless copies and unused registers.
func optimise(p *ir.Program) *ir.Program {
	p.Body = removeSinglePassLoops(p.Body)
	// Each round can expose more to remove. Few kernels need three rounds, and stopping
	// early is always correct.
	for range 3 {
		p.Body = countUses(p).removeDeadCode(p.Body)
		eliminateCommonSubexpressions(p)
	}
	dropUnreadSums(p)
	renumber(p)
	return p
}

func isJump(in ir.Instr) bool {
	return in.Op == ir.Break || in.Op == ir.Continue || in.Op == ir.Return
}

// removeSinglePassLoops turns each Loop that never repeats into plain branches, and drops
// unreachable code after a jump.
func removeSinglePassLoops(body []ir.Instr) []ir.Instr {
	var out []ir.Instr
	for _, in := range body {
		in.Body, in.Else = removeSinglePassLoops(in.Body), removeSinglePassLoops(in.Else)
		if in.Op == ir.Loop && !jumps(in.Body, ir.Continue) && alwaysBreaks(in.Body) {
			if straight, ok := removeBreaks(in.Body, 0); ok {
				out = append(out, straight...)
				continue
			}
		}
		out = append(out, in)
	}
	if last := slices.IndexFunc(out, isJump); last >= 0 {
		return out[:last+1]
	}
	return out
}

// jumps reports whether body contains the jump op outside any nested Loop.
func jumps(body []ir.Instr, op ir.Op) bool {
	return slices.ContainsFunc(body, func(in ir.Instr) bool {
		return in.Op == op || in.Op == ir.If && (jumps(in.Body, op) || jumps(in.Else, op))
	})
}

func alwaysBreaks(body []ir.Instr) bool {
	return slices.ContainsFunc(body, func(in ir.Instr) bool {
		return in.Op == ir.Break || in.Op == ir.If && alwaysBreaks(in.Body) && alwaysBreaks(in.Else)
	})
}

// removeBreaks rewrites the body of a Loop that runs once so that it needs no Break. The
// code after an If that breaks in one branch moves into the other branch. It reports false
// if that would duplicate code or nest it too deeply.
func removeBreaks(body []ir.Instr, depth int) ([]ir.Instr, bool) {
	const maxDepth = 6
	at := slices.IndexFunc(body, func(in ir.Instr) bool { return jumps([]ir.Instr{in}, ir.Break) })
	if at < 0 {
		return body, true
	}
	before, in, rest := body[:at:at], body[at], body[at+1:]
	switch {
	case in.Op == ir.Break:
		return before, true
	case depth == maxDepth:
		return nil, false
	case len(rest) == 0 || rest[0].Op == ir.Break:
	case alwaysBreaks(in.Body):
		in.Else = slices.Concat(in.Else, rest)
	case alwaysBreaks(in.Else):
		in.Body = slices.Concat(in.Body, rest)
	default:
		return nil, false
	}
	var first, second bool
	in.Body, first = removeBreaks(in.Body, depth+1)
	in.Else, second = removeBreaks(in.Else, depth+1)
	return append(before, in), first && second
}

// useCounts counts how often each register is read and written.
type useCounts struct{ reads, writes []int }

func countUses(p *ir.Program) useCounts {
	u := useCounts{make([]int, len(p.Registers)), make([]int, len(p.Registers))}
	ir.Walk(p.Body, func(in *ir.Instr) {
		for _, r := range in.Operands() {
			u.reads[r]++
		}
		if in.Op.Assigns() {
			u.writes[in.Dst]++
		}
	})
	return u
}

// removeDeadCode drops the instructions whose results are never read. If a result is read
// only by a Move, it is assigned straight to the Move's destination. The pass works
// backwards, so that dropping an instruction exposes the instructions that computed its
// operands.
func (u useCounts) removeDeadCode(body []ir.Instr) []ir.Instr {
	var out []ir.Instr
	// overwritten holds the registers that a later instruction assigns, with no read or jump
	// in between.
	overwritten := map[ir.Reg]bool{}
	for _, in := range slices.Backward(body) {
		in.Else, in.Body = u.removeDeadCode(in.Else), u.removeDeadCode(in.Body)
		idle := in.Op == ir.If && len(in.Body)+len(in.Else) == 0
		if idle || in.Op.IsPure() && (u.reads[in.Dst] == 0 || overwritten[in.Dst]) {
			for _, r := range in.Operands() {
				u.reads[r]--
			}
			continue
		}
		if len(out) > 0 && in.Op.IsPure() && u.reads[in.Dst] == 1 && u.writes[in.Dst] == 1 {
			if at := copyOf(in.Dst, out); at >= 0 {
				in.Dst = out[at].Dst
				out = slices.Delete(out, at, at+1)
			}
		}
		if in.Op >= ir.If && in.Op != ir.Require {
			clear(overwritten)
		} else if in.Op.Assigns() {
			overwritten[in.Dst] = true
		}
		for _, r := range in.Operands() {
			delete(overwritten, r)
		}
		out = append(out, in)
	}
	slices.Reverse(out)
	return out
}

// copyOf looks for a nearby Move that copies r, such that the instruction that computes r could assign
// the Move's destination directly. It returns the Move's index in following, or -1. following holds
// the instructions after r's assignment, in reverse order.
func copyOf(r ir.Reg, following []ir.Instr) int {
	const reach = 8
	for at := len(following) - 1; at >= max(0, len(following)-reach) && following[at].Op < ir.If; at-- {
		if following[at].Op != ir.Move || following[at].A != r {
			continue
		}
		dst := following[at].Dst
		touches := func(in ir.Instr) bool {
			return slices.Contains(in.Operands(), dst) || in.Op.Assigns() && in.Dst == dst
		}
		if !slices.ContainsFunc(following[at+1:], touches) {
			return at
		}
	}
	return -1
}

// renumber drops the unused registers, and numbers the others in the order of their first
// use.
func renumber(p *ir.Program) {
	numbers := map[ir.Reg]ir.Reg{}
	old := p.Registers
	p.Registers = nil
	ir.Walk(p.Body, func(in *ir.Instr) {
		for i, r := range []*ir.Reg{&in.A, &in.B, &in.C, &in.Dst} {
			if used := i < in.Op.Arity() || i == 3 && in.Op.Assigns(); !used {
				*r = 0
				continue
			}
			if _, known := numbers[*r]; !known {
				numbers[*r] = ir.Reg(len(p.Registers))
				p.Registers = append(p.Registers, old[*r])
			}
			*r = numbers[*r]
		}
	})
}
