package gokernel

import "github.com/gpukit-go/gpukit/internal/compiler/ir"

// positionRegisters marks the integer registers that hold an element's position, or a step on the way to
// one, as in row*n+k. A kernel's cost leaves their arithmetic out: compilers hoist most of it from loops or
// do it once for a vector, so it is no part of the least that a device must do.
func positionRegisters(p *ir.Program) []bool {
	marked := make([]bool, len(p.Registers))
	for changed := true; changed; {
		changed = false
		mark := func(registers ...ir.Reg) {
			for _, r := range registers {
				if !marked[r] && p.Registers[r].IsInteger() {
					marked[r], changed = true, true
				}
			}
		}
		ir.Walk(p.Body, func(in *ir.Instr) {
			switch in.Op {
			case ir.Move, ir.Convert, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.Min, ir.Max:
				if marked[in.Dst] {
					mark(in.Operands()...)
				}
			default:
				if in.Op.AccessesBuffer() || in.Op.AccessesArray() {
					mark(in.A)
				}
			}
		})
	}
	return marked
}
