package races

import (
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
)

// Own returns the uses of shared arrays in which each thread keeps to its own part. An array that a loop
// of n turns uses has n equal parts, and part t belongs to thread t. The result holds for every launch.
func Own(p *ir.Program) map[Use]bool {
	// The analysis runs on a program with one invocation for each thread of one group. Beside each
	// access to a shared array, that program loads from a buffer that stands for the Use. The load's index
	// is the distance from the start of the thread's part.
	b := ir.Extend(p)
	probes := map[Use]int{}
	partLen := func(use Use) int64 { return int64(p.Arrays[use.Number].Len / int(use.Loop.Imm)) }
	var loop *ir.Instr
	probed := b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		m, _ := in.Memory()
		switch {
		case in.Op == ir.Threads:
			loop = in
			keepAsBranch(b, in, b.Index(), keep)
			loop = nil
		case in.Op == ir.Index, in.Op == ir.Scalar:
			assignUnknown(b, in)
		case loop != nil && m.Array && p.IsShared(m) && p.Arrays[m.Number].Len%int(loop.Imm) == 0:
			use := Use{loop, m}
			if _, ok := probes[use]; !ok {
				probes[use] = b.Buffer("", ir.Int32)
			}
			start := b.Do(ir.Mul, loop.Dst, b.Int(ir.Int32, partLen(use)))
			b.Load(probes[use], b.Do(ir.Sub, b.Convert(ir.Int32, in.A), start))
			assignUnknown(b, in)
		default:
			keep(*in)
		}
	})
	own := map[Use]bool{}
	if len(probes) == 0 {
		return own
	}
	facts := ranges.Analyse(probed, make([]uint64, len(p.Scalars)), 0, p.Threads())
	for use, buffer := range probes {
		if distance := facts.Touched(buffer); distance.Lo >= 0 && distance.Hi < partLen(use) {
			own[use] = true
		}
	}
	return own
}
