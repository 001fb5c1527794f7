package c

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// The C compiler could unroll short loops too, but only after this package has chosen between vector loads
// and gathers. Once a loop is unrolled, the clamped indices of a filter's taps rise over a span, and the
// elements of a small array can stay in registers.

// These limits keep the C compiler's time short.
const (
	mostUnrolledTurns = 32
	// mostPerLoop and mostPerProgram limit the instructions that unrolling produces.
	mostPerLoop, mostPerProgram = 800, 4000
)

// An unroller copies a program. It gives each copy of a register that is assigned once a new name, so
// that the copy is assigned once too.
type unroller struct {
	*ir.Builder
	original  *ir.Program
	once      func(ir.Reg) bool
	renamed   map[ir.Reg]ir.Reg
	constants map[ir.Reg]uint64 // by new name
	budget    int
}

// unroll returns p with its short loops of constant length unrolled, if they access memory.
func unroll(p *ir.Program) *ir.Program {
	if !p.Uses(ir.Loop) {
		return p
	}
	u := unroller{ir.Extend(p), p, blocks.Analyse(p, nil).AssignedOnce, map[ir.Reg]ir.Reg{}, map[ir.Reg]uint64{}, mostPerProgram}
	u.block(p.Body)
	return u.Program()
}

func (u *unroller) block(body []ir.Instr) {
	for i, in := range body {
		if in.Op == ir.Loop && u.unrollLoop(body[:i], &in) {
			continue
		}
		for _, r := range []*ir.Reg{&in.A, &in.B, &in.C}[:in.Op.Arity()] {
			*r = u.name(*r)
		}
		if in.Op.Assigns() && u.once(in.Dst) {
			u.renamed[in.Dst] = u.Register(u.Type(in.Dst))
			in.Dst = u.renamed[in.Dst]
			if bits, ok := u.fold(&in, u.constants); ok {
				in, u.constants[in.Dst] = ir.Instr{Op: ir.Const, Dst: in.Dst, Imm: bits, Line: in.Line}, bits
			}
		}
		in.Body, in.Else = u.Nested(func() { u.block(in.Body) }), u.Nested(func() { u.block(in.Else) })
		u.Line = in.Line
		u.Emit(in)
	}
}

func (u *unroller) name(r ir.Reg) ir.Reg {
	if renamed, ok := u.renamed[r]; ok {
		return renamed
	}
	return r
}

// fold returns the result of an instruction whose operands are known integers or Bools.
func (u *unroller) fold(in *ir.Instr, known map[ir.Reg]uint64) (bits uint64, ok bool) {
	for _, r := range in.Operands() {
		if _, ok := known[r]; !ok || u.Type(r).IsFloat() {
			return 0, false
		}
	}
	switch {
	case in.Op == ir.Const:
		return in.Imm, true
	case in.Op == ir.Get && known[in.A] < uint64(len(u.original.Arrays[in.Imm].Values)):
		return u.original.Arrays[in.Imm].Values[known[in.A]], true
	case in.Op.IsALU():
		return ir.Eval(in.Op, u.Type(in.Dst), u.Program().OperandType(in), known[in.A], known[in.B], known[in.C]), true
	}
	return 0, false
}

// unrollLoop emits a loop as copies of its body, and reports whether it could. before holds the instructions
// that precede the loop.
func (u *unroller) unrollLoop(before []ir.Instr, loop *ir.Instr) bool {
	test := slices.IndexFunc(loop.Body, func(in ir.Instr) bool { return !in.Op.IsALU() && in.Op != ir.Const })
	if test < 0 || !isLoopCondition(&loop.Body[test]) || len(loop.Else) == 0 || jumpsOut(loop.Body[test+1:]) {
		return false
	}
	counter, body := loop.Else[len(loop.Else)-1].Dst, slices.Delete(slices.Clone(loop.Body), test, test+1)
	accesses := false
	ir.Walk(body, func(in *ir.Instr) { accesses = accesses || in.Op.AccessesBuffer() || in.Op.AccessesArray() })
	if !accesses || contains(body, ir.Threads) || blocks.AssignedBy(&ir.Instr{Op: ir.Loop, Body: body})[counter] {
		return false
	}
	values := u.counterValues(before, loop, test, counter)
	if values == nil {
		return false
	}
	var copies []ir.Instr
	size := 0
	for _, v := range values[:len(values)-1] {
		turn := u.Nested(func() {
			u.renamed[counter] = u.Register(u.Type(counter))
			u.constants[u.renamed[counter]] = v
			u.Emit(ir.Instr{Op: ir.Const, Dst: u.renamed[counter], Imm: v})
			u.block(body)
		})
		delete(u.renamed, counter)
		ir.Walk(turn, func(*ir.Instr) { size, u.budget = size+1, u.budget-1 })
		if copies = append(copies, turn...); size > mostPerLoop || u.budget < 0 || contains(turn, ir.Loop) {
			return false
		}
	}
	u.Each(append(copies, ir.Instr{Op: ir.Const, Dst: counter, Imm: values[len(values)-1]}))
	return true
}

// counterValues returns the value of a loop's counter in each turn, and then its value after the loop. It
// returns nil unless they are constants, the turns are few, and the loop's test and its Else change no
// other variable. loop.Body[test] is the loop's condition.
func (u *unroller) counterValues(before []ir.Instr, loop *ir.Instr, test int, counter ir.Reg) (values []uint64) {
	if u.budget < 0 || !loop.Else[len(loop.Else)-1].Op.IsALU() {
		return nil
	}
	known := map[ir.Reg]uint64{}
	run := func(list []ir.Instr) bool {
		for _, in := range list {
			for _, r := range in.Operands() {
				if _, computed := known[r]; !computed {
					if bits, ok := u.constants[u.name(r)]; ok {
						known[r] = bits
					}
				}
			}
			bits, ok := u.fold(&in, known)
			if !ok || in.Dst != counter && !u.once(in.Dst) {
				return false
			}
			known[in.Dst] = bits
		}
		return true
	}
	start := len(before) - 1
	for start >= 0 && !blocks.AssignedBy(&before[start])[counter] {
		start--
	}
	if start < 0 || !run(before[start:start+1]) {
		return nil
	}
	for len(values) <= mostUnrolledTurns && run(loop.Body[:test]) {
		values = append(values, known[counter])
		if ends, ok := known[loop.Body[test].A]; ok && ends != 0 {
			return values
		} else if !ok || !run(loop.Else) {
			break
		}
	}
	return nil
}
