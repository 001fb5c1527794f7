package blocks

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// An AtomicUse says what the instructions Atomic and AtomicAdd do to one buffer.
type AtomicUse struct {
	// Combine is Add, Min, Max, And or Or if they all apply that operation, and Move if they change nothing.
	Combine ir.Op
	// Ordered is set if their order shows in the result other than by rounding: they swap, they apply
	// different operations, or the program reads an old value. Combine then has no meaning.
	Ordered bool
}

// AtomicUses returns the AtomicUse of each of p's buffers.
func AtomicUses(p *ir.Program) []AtomicUse {
	uses, read, observed := make([]AtomicUse, len(p.Buffers)), readRegisters(p), make([]bool, len(p.Buffers))
	ir.Walk(p.Body, func(in *ir.Instr) {
		if in.Op != ir.Atomic && in.Op != ir.AtomicAdd {
			return
		}
		use, update := &uses[in.Imm], ir.FetchAdd
		if in.Op == ir.Atomic {
			update, observed[in.Imm] = in.Update, observed[in.Imm] || read[in.Dst]
		}
		if op, combines := update.Op(); combines && (use.Combine == ir.Move || use.Combine == op) {
			use.Combine = op
		} else if update != ir.Fetch {
			use.Ordered = true
		}
		use.Ordered = use.Ordered || observed[in.Imm] && use.Combine != ir.Move
	})
	return uses
}

// OrderMatters reports whether p's atomic instructions could give another result if its invocations ran
// side by side than if they ran one after another. That is so if they are Ordered, or if one invocation
// may add to a buffer of floats more than once, because lanes would interleave those additions and round
// the sums differently.
func OrderMatters(p *ir.Program) bool {
	additions := make([]int, len(p.Buffers))
	count := func(in *ir.Instr) {
		if in.Op == ir.AtomicAdd && p.Buffers[in.Imm].Type.IsFloat() {
			additions[in.Imm]++
		}
	}
	ir.Walk(p.Body, func(in *ir.Instr) {
		count(in)
		if in.Op == ir.Loop { // visit the body again, so that an addition in a loop counts as repeated
			ir.Walk(in.Body, count)
			ir.Walk(in.Else, count)
		}
	})
	return slices.ContainsFunc(additions, func(n int) bool { return n > 1 }) ||
		slices.ContainsFunc(AtomicUses(p), func(use AtomicUse) bool { return use.Ordered })
}

// atomic compiles an Atomic, which runs for one lane after another. It uses plain loads and stores, so
// the caller must not let two runners update the same element.
func (c *compiler) atomic(n *node) blockStep {
	t, perBlock := c.Buffers[n.Imm].Type, c.uniformityOf(n.Dst) == uniform
	op, combines := n.Update.Op()
	return func(m *Runner) {
		data := m.buffers[n.Imm]
		for lane := range m.active.lanes {
			element, x := int(c.valueIn(m, n.A, lane)), c.valueIn(m, n.B, lane)
			old := t.Load(data, element)
			switch {
			case combines:
				t.Store(data, element, ir.Eval(op, t, t, old, x, 0))
			case n.Update == ir.Swap, n.Update == ir.CompareAndSwap && old == c.valueIn(m, n.C, lane):
				t.Store(data, element, x)
			}
			if perBlock {
				m.scalars[n.Dst] = old
			} else {
				m.setLane(n.Dst, lane, old)
			}
		}
	}
}
