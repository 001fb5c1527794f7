//go:build cuda

package kernels

// SetCUDA gives op its CUDA plan, and the programs that a warm-up loads for it.
// Without programs, op.Programs already answers for CUDA. Call it from init.
func (op *Op[P]) SetCUDA(plan func(GPU, P) error, programs ...Program) {
	op.CUDA = plan
	if len(programs) == 0 {
		return
	}
	others := op.Programs
	op.Programs = func(c Caps) []Program {
		switch {
		case c.CUDA:
			return programs
		case others == nil:
			return nil
		}
		return others(c)
	}
}
