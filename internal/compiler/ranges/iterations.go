package ranges

import "github.com/gpukit-go/gpukit/internal/compiler/ir"

// Iterations estimates the most iterations of a loop that counts in even steps, from its counter's range.
// bounded is false for any other loop, and for one whose end is read from memory.
func (f *Facts) Iterations(loop *ir.Instr) (n float64, bounded bool) {
	const noBound = 1 << 30 // a range this wide comes from the counter's type
	for _, in := range loop.Else {
		if in.Op != ir.Add && in.Op != ir.Sub || !f.program.Registers[in.A].IsInteger() {
			continue
		}
		counter, step := f.registers[in.A], f.registers[in.B]
		if counter.Empty() { // the loop is never reached
			return 0, true
		}
		if width := float64(counter.Hi) - float64(counter.Lo); width < noBound {
			return width / max(float64(step.Lo), -float64(step.Hi), 1), true
		}
	}
	return 0, false
}
