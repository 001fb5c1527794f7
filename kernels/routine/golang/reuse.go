package golang

import (
	"maps"

	"github.com/gpukit-go/gpukit/kernels/program"
)

// A computation is an instruction without its result and its line.
type computation struct {
	op      program.Op
	to      program.Type
	a, b, c program.Reg
	imm     uint64
}

// A reuser drops the instructions that repeat an earlier one. It follows results
// that are assigned once, for as long as their operands are not assigned again.
type reuser struct {
	*program.Program
	uses
	replaced map[program.Reg]program.Reg
	readOnly map[uint64]bool // by buffer
}

func reuse(p *program.Program) {
	r := reuser{p, usesOf(p), map[program.Reg]program.Reg{}, map[uint64]bool{}}
	for i := range p.Buffers {
		written, _ := p.Access(i)
		r.readOnly[uint64(i)] = !written
	}
	p.Body = r.block(p.Body, map[computation]program.Reg{})
}

func (r reuser) block(body []program.Instr, known map[computation]program.Reg) []program.Instr {
	var out []program.Instr
	for _, in := range body {
		for _, operand := range []*program.Reg{&in.A, &in.B, &in.C}[:in.Op.Arity()] {
			if earlier, ok := r.replaced[*operand]; ok {
				*operand = earlier
			}
		}
		key, repeatable := r.computation(in)
		if earlier, ok := known[key]; ok && repeatable {
			if in.Op.Assigns() {
				r.replaced[in.Dst] = earlier
			}
			continue
		}
		if in.Op == program.If {
			in.Body, in.Else = r.block(in.Body, maps.Clone(known)), r.block(in.Else, maps.Clone(known))
		}
		program.Walk([]program.Instr{in}, func(inner *program.Instr) { r.forget(known, inner) })
		if in.Op == program.Loop {
			in.Body, in.Else = r.block(in.Body, maps.Clone(known)), r.block(in.Else, maps.Clone(known))
		}
		// A value that is kept from far back would cost a register all that time.
		const remembered = 200
		if len(known) == remembered {
			clear(known)
		}
		if repeatable {
			known[key] = in.Dst
		}
		out = append(out, in)
	}
	return out
}

func (r reuser) computation(in program.Instr) (key computation, repeatable bool) {
	if in.Op == program.Require {
		return computation{op: in.Op, a: in.A, b: none, c: none}, true
	}
	pure := in.Op.OnValues() || in.Op == program.Const || in.Op == program.Load && r.readOnly[in.Imm]
	if !pure || r.writes[in.Dst] != 1 {
		return key, false
	}
	operands := [3]program.Reg{none, none, none}
	copy(operands[:], in.Operands())
	return computation{in.Op, r.Registers[in.Dst], operands[0], operands[1], operands[2], in.Imm}, true
}

// forget drops what was computed from the register that in assigns again.
func (r reuser) forget(known map[computation]program.Reg, in *program.Instr) {
	if in.Op.Assigns() && r.writes[in.Dst] > 1 {
		maps.DeleteFunc(known, func(c computation, _ program.Reg) bool { return c.a == in.Dst || c.b == in.Dst || c.c == in.Dst })
	}
}
