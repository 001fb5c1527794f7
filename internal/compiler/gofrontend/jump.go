package gofrontend

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// The IR's Break and Continue apply only to the innermost Loop. A switch and an inlined
// function therefore each become a Loop that runs once, which Break can leave. A jump across
// several Loops sets a flag, which is tested after each Loop on its way.

// A jumpTarget is a Loop instruction whose body is being lowered.
type jumpTarget struct {
	label             string
	repeats, function bool
	turn              bool // the body of a Threads loop
	// flags holds the flag for Break and the flag for Continue. A jump to this target from a
	// nested Loop sets one of them.
	flags map[ir.Op]ir.Reg
	// escapingJumps lists the jumps that leave this Loop on the way to an outer target.
	escapingJumps []jump
}

type jump struct {
	to *jumpTarget
	op ir.Op
}

// goLoop emits the Loop for a for statement.
func (l *lowerer) goLoop(label string, body, next func()) {
	defer l.nest()()
	l.loops++
	l.enclose(&jumpTarget{label: label, repeats: true}, body, next)
	l.loops--
}

// breakableBlock emits a Loop that runs once, so that a jump can leave body early.
func (l *lowerer) breakableBlock(label string, body func(*jumpTarget)) {
	t := &jumpTarget{label: label}
	l.enclose(t, func() {
		body(t)
		l.Emit(ir.Instr{Op: ir.Break})
	}, nil)
}

func (l *lowerer) enclose(t *jumpTarget, body, next func()) {
	t.flags = map[ir.Op]ir.Reg{}
	l.targets = append(l.targets, t)
	l.Loop(func() {
		// The optimiser later removes the flags that no jump sets.
		t.flags[ir.Break] = l.Const(ir.Bool, 0)
		t.flags[ir.Continue] = l.Const(ir.Bool, 0)
		body()
	}, next)
	l.targets = l.targets[:len(l.targets)-1]
	for _, j := range t.escapingJumps {
		l.If(j.to.flags[j.op], func() { l.leave(j) }, nil)
	}
}

// jump emits op, a Break or a Continue. Its target, to, may be any enclosing Loop.
func (l *lowerer) jump(to *jumpTarget, op ir.Op) {
	if to != l.targets[len(l.targets)-1] {
		l.Assign(to.flags[op], l.Const(ir.Bool, 1))
	}
	l.leave(jump{to, op})
}

// leave emits the instruction that takes jump j out of the innermost Loop's body. If that Loop is j's
// target, the instruction is j's Break or Continue. Otherwise it is a Break.
func (l *lowerer) leave(j jump) {
	inner := l.targets[len(l.targets)-1]
	if inner == j.to {
		l.Emit(ir.Instr{Op: j.op})
		return
	}
	if !slices.Contains(inner.escapingJumps, j) {
		inner.escapingJumps = append(inner.escapingJumps, j)
	}
	l.Emit(ir.Instr{Op: ir.Break})
}

func (l *lowerer) branch(s *ast.BranchStmt) {
	op, ok := map[token.Token]ir.Op{token.BREAK: ir.Break, token.CONTINUE: ir.Continue}[s.Tok]
	for _, t := range slices.Backward(l.targets) {
		if !ok || t.function {
			break
		}
		if t.turn {
			l.leaveTurn(s, op, t)
			return
		}
		if (t.repeats || op == ir.Break) && (s.Label == nil || s.Label.Name == t.label) {
			l.jump(t, op)
			return
		}
	}
	l.refuse("a kernel has no %v here; use a loop, with a label for break or continue", s.Tok)
}
