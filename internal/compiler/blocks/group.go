package blocks

import (
	"github.com/gpukit-go/gpukit/internal/compiler/blocks/vector"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// A group runs on a block of one lane, in which every register is uniform. Each of its Threads loops has
// a runner of its own, whose lanes are the threads.

// A compiledLoop is a Threads loop of count turns.
type compiledLoop struct {
	code  *Executable
	count int
}

// compileLoops compiles the Threads loops of a group.
func (c *compiler) compileLoops() {
	c.loopNumbers = map[*ir.Instr]int{}
	for _, n := range c.all {
		if n.Op == ir.Threads {
			loop := c.code.outline.Loops[n.source]
			c.loopNumbers[n.source] = len(c.code.loops)
			c.code.loops = append(c.code.loops, compiledLoop{compile(analyse(loop.Program), c.code.outline), int(n.Imm)})
		}
	}
}

func (c *compiler) threads(n *node) blockStep {
	number := c.loopNumbers[n.source]
	return func(m *Runner) {
		inner := m.threads[number]
		arguments := inner.arguments[:0]
		for _, r := range n.reads {
			arguments = append(arguments, m.scalars[r])
		}
		inner.buffers = m.buffers
		inner.Reset(m.ctx, arguments)
		if m.err = inner.runIndices(0, int(n.Imm)); m.err != nil {
			m.deactivateAll()
		}
	}
}

// allocateCommon allocates the arrays that the runner's lanes have in common, and the runners of its
// Threads loops.
func (m *Runner) allocateCommon(h *kernels.Host) {
	o := m.code.outline
	m.common = make([][]byte, len(o.Arrays))
	for i, a := range o.Arrays {
		if !o.Moved[i] {
			continue
		}
		t := o.Buffers[o.ArrayBuffer(i)].Type
		m.common[i] = h.Scratch(a.Len * t.Size())
		for k, bits := range a.Values {
			t.Store(m.common[i], k, bits)
		}
	}
	for _, loop := range m.code.loops {
		m.threads = append(m.threads, loop.code.newRunner(h, min(loop.code.Width(), vector.Padded(loop.count))))
	}
}

// clearArray sets an array to zero in the active lanes.
func (m *Runner) clearArray(array int) {
	o := m.code.outline
	if o.Moved[array] {
		clear(m.buffers[o.ArrayBuffer(array)])
		return
	}
	size := o.Arrays[array].Type.Size()
	for lo, hi := range m.active.runs {
		for data := m.arrays[array]; len(data) > 0; data = data[m.width*size:] {
			clear(data[lo*size : hi*size])
		}
	}
}
