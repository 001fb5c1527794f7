// Package arithmetic counts the arithmetic in a program's instructions, by the rules of
// [kernels.Cost]. Array expressions and Go kernels share it.
package arithmetic

import (
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// Add counts n operations on values of type t in c.
func Add(c *kernels.Cost, t ir.Type, n float64) {
	switch t {
	case ir.Float32:
		c.Float32 += n
	case ir.Float64:
		c.Float64 += n
	default:
		c.Integer += n
	}
}

// AddInstruction adds to c the arithmetic of running in, an instruction of p, the given number of
// times. Conversions, sign changes, selections and Boolean logic count as zero. So do comparisons of
// integers, which are mostly loop conditions and bounds checks.
func AddInstruction(c *kernels.Cost, p *ir.Program, in *ir.Instr, times float64) {
	if _, computes := in.Update.Op(); in.Op == ir.AtomicAdd || in.Op.IsAtomic() && computes {
		Add(c, p.Registers[in.B], times)
	}
	if !in.Op.IsALU() || p.OperandType(in) == ir.Bool {
		return
	}
	t := p.OperandType(in)
	if in.Op.IsMathFunction(t) {
		Add(c, t, kernels.FunctionCost*times)
		return
	}
	switch in.Op {
	case ir.FMA, ir.MulAdd:
		Add(c, t, 2*times)
	case ir.Add, ir.Sub, ir.Mul, ir.MulHigh, ir.Div, ir.Rem, ir.Sqrt, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr:
		Add(c, t, times)
	case ir.Less, ir.LessEqual, ir.Equal, ir.NotEqual:
		if t.IsFloat() {
			Add(c, t, times)
		}
	}
}
