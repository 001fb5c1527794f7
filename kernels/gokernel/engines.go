package gokernel

import (
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/blocks/vector"
	"github.com/gpukit-go/gpukit/internal/compiler/c"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// stepCost is the smallest number of instructions worth handing to another thread.
	stepCost = 1 << 18
	// compiledSteps is the largest number of steps (see cpuEngines.step) in one call of compiled code.
	compiledSteps = 64
)

// cpuEngines holds a kernel in the two forms that the CPU runs: for the block
// engine (package blocks), and as compiled C. Both give the same bits, so a
// launch starts on the block engine and changes to compiled C as soon as that
// is ready.
type cpuEngines struct {
	program  *ir.Program
	blocks   *blocks.Executable
	compiled *c.Lazy
	// oneByOne is set if each index must end before the next starts on the same thread.
	oneByOne bool
	// unit is the number of indices that the block engine runs together, or 1 if each index is a group.
	// step is the number that cost about stepCost, in whole units.
	unit, step int
}

type enginesKey struct {
	code    ir.Code
	inOrder bool
	racing  string // a byte for each Threads loop
}

var preparedEngines memo.Cache[enginesKey, *cpuEngines]

func (r *decodedKernel) enginesFor(code ir.Code, s cpuSchedule) *cpuEngines {
	e, _ := preparedEngines.Get(enginesKey{code, s.inOrder, string(kernels.Bytes(s.racing))}, func() (*cpuEngines, error) {
		p := withPlainLoops(r.Program, s.racing)
		e := &cpuEngines{program: p, blocks: blocks.Compile(p), unit: 1}
		if !blocks.HasGroups(p) { // groups always run one after another
			e.oneByOne, e.unit = s.inOrder, e.blocks.Width()
		}
		e.step = kernels.RoundUp(int(stepCost/(r.cost+1))+1, e.unit)
		e.compiled = c.NewLazy(func() string {
			if e.oneByOne {
				return c.KernelSource(p, c.Scalar)
			}
			return c.KernelSource(p, c.FasterForm(p))
		})
		return e, nil
	})
	return e
}

// withPlainLoops returns p with an ordinary loop in place of each Threads loop that racing marks.
func withPlainLoops(p *ir.Program, racing []bool) *ir.Program {
	if !slices.Contains(racing, true) {
		return p
	}
	b, loop := ir.Extend(p), -1
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		if in.Op == ir.Threads {
			loop++
		}
		if in.Op != ir.Threads || !racing[loop] {
			keep(*in)
			return
		}
		b.For(b.Int(ir.Int32, 0), b.Int(ir.Int32, int64(in.Imm)), b.Int(ir.Int32, 1), func(thread ir.Reg) {
			b.Assign(in.Dst, thread)
			b.Each(in.Body)
		})
	})
}

// taskSize returns how many of a launch's indices one task runs. Each thread gets several tasks,
// because some indices may take longer than others.
func (e *cpuEngines) taskSize(h *kernels.Host, count int) int {
	const tasksPerThread = 8
	share := kernels.RoundUp(kernels.CeilDiv(count, tasksPerThread*h.Threads), min(e.unit, vector.Lanes))
	if e.program.Uses(ir.Loop) { // the cost of an index is a guess, and may be far too low
		return min(share, compiledSteps*e.step)
	}
	return min(max(share, e.step), compiledSteps*e.step)
}

// A cpuThread holds what one thread keeps between the tasks of a launch.
type cpuThread struct{ runner *blocks.Runner }

// run runs the indices from first up to end.
func (t *cpuThread) run(h *kernels.Host, e *cpuEngines, buffers [][]byte, scalars []uint64, first, end int) (err error) {
	var next int
	for ; first < end && err == nil; first = next {
		f := e.compiled.Function(h.Ctx)
		if err := h.Ctx.Err(); err != nil {
			return err
		}
		if f != nil {
			next = min(first+compiledSteps*e.step, end)
			err = f.RunKernel(h.Ctx, e.program, buffers, scalars, first, next)
			continue
		}
		next = min(first+e.step, end)
		start := time.Now()
		err = t.runBlocks(h, e, buffers, scalars, first, next)
		e.compiled.Spent(time.Since(start))
	}
	return err
}

func (t *cpuThread) runBlocks(h *kernels.Host, e *cpuEngines, buffers [][]byte, scalars []uint64, first, end int) error {
	if t.runner == nil {
		width := min(e.blocks.Width(), vector.Padded(end-first))
		if e.oneByOne {
			width = vector.Lanes
		}
		t.runner = e.blocks.NewRunner(h, width, scalars)
	}
	t.runner.Buffers, t.runner.InOrder = buffers, e.oneByOne
	return t.runner.Run(first, end)
}
