package gofrontend

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// OverGrid returns k as a kernel whose first dimensions parameters are indices. Its launch has an index for
// each point of the grid, row by row. It has k's Params, of which the first dimensions−1 now take the
// grid's extents after the first.
func (k *Kernel) OverGrid(dimensions int) (*Kernel, error) {
	return k.grids.Get(dimensions, func() (*Kernel, error) {
		for i := range dimensions - 1 {
			if i >= len(k.Params) || !k.Params[i].isIndex() {
				return nil, fmt.Errorf("the grid has %d dimensions, so the function must start with %[1]d indices, as in func f(%s int, ...)",
					dimensions, map[int]string{2: "row, column", 3: "layer, row, column"}[dimensions])
			}
		}
		b := ir.Extend(k.Program)
		first, others := b.Index(), map[uint64]ir.Reg{}
		for _, p := range slices.Backward(k.Params[:dimensions-1]) {
			given := b.Register(p.Type)
			b.Emit(ir.Instr{Op: ir.Scalar, Dst: given, Imm: uint64(p.Scalar)})
			extent := b.Convert(ir.Int32, given)
			others[uint64(p.Scalar)] = b.Convert(p.Type, b.Do(ir.Rem, first, extent))
			first = b.Do(ir.Div, first, extent)
		}
		program := b.Transform(k.Program, func(in *ir.Instr, keep func(ir.Instr)) {
			switch index, isIndex := others[in.Imm]; {
			case in.Op == ir.Index:
				b.Assign(in.Dst, first)
			case in.Op == ir.Scalar && isIndex:
				b.Assign(in.Dst, index)
			default:
				keep(*in)
			}
		})
		return &Kernel{Name: k.Name, Arguments: k.Arguments, Params: k.Params, Prints: k.Prints, Program: optimise(program)}, nil
	})
}

func (p Param) isIndex() bool {
	t := types.Typ[p.Kind]
	return !p.Slice && p.Path == nil && isInteger(t) && !isShortInteger(t)
}
