package gofrontend

import (
	"maps"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A computation is an instruction without its destination and its line. Two instructions
// with the same computation give the same value.
type computation struct {
	op      ir.Op
	to      ir.Type
	a, b, c ir.Reg
	imm     uint64
}

// A cseState holds the state of common subexpression elimination. The pass remembers each
// result whose register is assigned only once, and forgets it when an operand is reassigned.
type cseState struct {
	*ir.Program
	useCounts
	replaced map[ir.Reg]ir.Reg
	copied   map[ir.Reg]ir.Reg // maps a register that is assigned once, by a Move, to the Move's source
	readOnly map[uint64]bool   // keyed by buffer number
}

func eliminateCommonSubexpressions(p *ir.Program) {
	r := cseState{p, countUses(p), map[ir.Reg]ir.Reg{}, map[ir.Reg]ir.Reg{}, map[uint64]bool{}}
	for i := range p.Buffers {
		written, _ := p.Access(i)
		r.readOnly[uint64(i)] = !written
	}
	p.Body = r.block(p.Body, map[computation]ir.Reg{})
}

func (r cseState) block(body []ir.Instr, known map[computation]ir.Reg) []ir.Instr {
	var out []ir.Instr
	for _, in := range body {
		for _, operand := range []*ir.Reg{&in.A, &in.B, &in.C}[:in.Op.Arity()] {
			if earlier, ok := r.replaced[*operand]; ok {
				*operand = earlier
			}
			*operand = r.original(*operand, known)
		}
		key, repeatable := r.computation(in)
		if earlier, ok := known[key]; ok && repeatable {
			if in.Op.Assigns() {
				r.replaced[in.Dst] = earlier
			}
			continue
		}
		if in.Op == ir.If || in.Op == ir.Threads {
			in.Body, in.Else = r.block(in.Body, maps.Clone(known)), r.block(in.Else, maps.Clone(known))
		}
		ir.Walk([]ir.Instr{in}, func(inner *ir.Instr) { r.forget(known, inner) })
		if in.Op == ir.Loop {
			in.Body, in.Else = r.block(in.Body, maps.Clone(known)), r.block(in.Else, maps.Clone(known))
		}
		// Reusing a very old value would keep its register live for too long, so the table
		// is limited in size.
		const remembered = 200
		if len(known) == remembered {
			clear(known)
		}
		if repeatable {
			known[key] = in.Dst
			if in.Op == ir.Move {
				r.copied[in.Dst] = in.A
			}
		}
		out = append(out, in)
	}
	return out
}

// original returns the register of which reg is a copy, if that register still has the same value.
// Otherwise it returns reg.
func (r cseState) original(reg ir.Reg, known map[computation]ir.Reg) ir.Reg {
	source, isCopy := r.copied[reg]
	if dst, ok := known[computation{ir.Move, r.Registers[reg], source, noReg, noReg, 0}]; isCopy && ok && dst == reg {
		return source
	}
	return reg
}

func (r cseState) computation(in ir.Instr) (key computation, repeatable bool) {
	if in.Op == ir.Require {
		return computation{op: in.Op, a: in.A, b: noReg, c: noReg}, true
	}
	pure := in.Op.IsALU() || in.Op == ir.Const || in.Op == ir.Load && r.readOnly[in.Imm]
	if !pure || r.writes[in.Dst] != 1 {
		return key, false
	}
	operands := [3]ir.Reg{noReg, noReg, noReg}
	copy(operands[:], in.Operands())
	return computation{in.Op, r.Registers[in.Dst], operands[0], operands[1], operands[2], in.Imm}, true
}

// forget removes from known every result that depends on the register that the instruction
// overwrites.
func (r cseState) forget(known map[computation]ir.Reg, in *ir.Instr) {
	if in.Op.Assigns() && r.writes[in.Dst] > 1 {
		maps.DeleteFunc(known, func(c computation, _ ir.Reg) bool { return c.a == in.Dst || c.b == in.Dst || c.c == in.Dst })
	}
}
