package blocks

import (
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// iterationsPerCheck is the number of loop iterations between checks for cancellation.
const iterationsPerCheck = 1 << 10

// statement compiles an instruction that assigns no register. loops is the number of loops
// that enclose it.
func (c *compiler) statement(n *node, loops int) blockStep {
	switch n.Op {
	case ir.If:
		return c.ifElse(n, loops)
	case ir.Loop:
		return c.loop(n, loops)
	case ir.Break:
		return func(m *Runner) {
			m.loops[loops-1].broke.add(&m.active)
			m.deactivateAll()
		}
	case ir.Continue:
		return func(m *Runner) {
			m.loops[loops-1].continued.add(&m.active)
			m.deactivateAll()
		}
	case ir.Return:
		return (*Runner).deactivateAll
	case ir.Require:
		return c.require(n)
	case ir.Clear:
		return func(m *Runner) { m.clearArray(int(n.Imm)) }
	case ir.Set:
		return c.set(n)
	}
	return c.store(n)
}

func (c *compiler) ifElse(n *node, loops int) blockStep {
	condition, then, otherwise := n.A, c.compileRegion(n.regions[0], loops), c.compileRegion(n.regions[1], loops)
	if c.uniformityOf(condition) == uniform {
		return func(m *Runner) {
			if m.scalars[condition] != 0 {
				m.run(then)
			} else {
				m.run(otherwise)
			}
		}
	}
	return func(m *Runner) {
		truths := &m.masks[condition]
		if !m.active.intersects(truths) {
			m.run(otherwise)
			return
		}
		if m.active.subsetOf(truths) {
			m.run(then)
			return
		}
		others := m.active
		others.remove(truths)
		m.active.intersect(truths)
		m.fitActiveRange()
		m.run(then)
		done := m.active
		if len(otherwise) > 0 {
			m.activate(&others)
			m.run(otherwise)
			others = m.active
		}
		done.add(&others)
		m.activate(&done)
	}
}

func (c *compiler) loop(n *node, depth int) blockStep {
	c.code.hasDivergentLoop = c.code.hasDivergentLoop || n.divergentBreak
	body, next := c.compileRegion(n.regions[0], depth+1), c.compileRegion(n.regions[1], depth+1)
	return func(m *Runner) {
		if len(m.loops) == depth {
			m.loops = append(m.loops, loopState{})
		}
		m.loops[depth] = loopState{}
		for m.n > 0 {
			m.run(body)
			if waiting := &m.loops[depth].continued; !waiting.empty() {
				m.active.add(waiting)
				*waiting = laneMask{}
				m.fitActiveRange()
			}
			m.run(next)
			m.iterations++
			if m.iterations%iterationsPerCheck == 0 && m.err == nil {
				m.err = m.ctx.Err()
				m.fitActiveRange()
			}
		}
		m.activate(&m.loops[depth].broke)
	}
}

func (c *compiler) require(n *node) blockStep {
	ok := n.A
	fail := func(m *Runner, lane int) {
		m.err = c.RequireError(n.source, c.valueIn(m, n.B, lane), c.valueIn(m, n.C, lane))
		m.deactivateAll()
	}
	if c.uniformityOf(ok) == uniform {
		return func(m *Runner) {
			if m.scalars[ok] == 0 {
				fail(m, m.active.next(0, 0))
			}
		}
	}
	return func(m *Runner) {
		if !m.active.subsetOf(&m.masks[ok]) {
			m.active.remove(&m.masks[ok])
			fail(m, m.active.next(0, 0))
		}
	}
}
