package render

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A thread whose Require fails may not return, because the others would wait for it at the next barrier.
// It sets its variable failed, and skips the rest of its turn and its later turns. The next barrier then
// tells all the threads, and they return together.

// ThreadsMayFail reports whether p has a Require in a Threads loop.
func ThreadsMayFail(p *ir.Program) bool {
	return ir.Contains(p.Body, func(in *ir.Instr) bool { return in.Op == ir.Threads && mayFail(in) })
}

func mayFail(in *ir.Instr) bool {
	isRequire := func(in *ir.Instr) bool { return in.Op == ir.Require }
	return ir.Contains(in.Body, isRequire) || ir.Contains(in.Else, isRequire)
}

// GroupSize returns the number of threads in each of p's workgroups.
func GroupSize(p *ir.Program) int {
	if threads := p.Threads(); threads > 0 {
		return threads
	}
	return ir.GroupSize
}

// WholeGroups reports whether the invocations of a program without Threads loops wait for each other, so
// that all those of a workgroup must run, even beyond the launch's count.
func WholeGroups(p *ir.Program) bool { return p.Uses(ir.Barrier) }

// turn prints a Threads loop as the turn of the thread whose number is in the Int32 variable thread.
func (w *Printer) turn(in *ir.Instr) {
	condition := fmt.Sprintf("thread < %d", in.Imm)
	if w.ThreadsMayFail {
		condition += " && !failed"
	}
	w.Braces("if ("+condition+")", func() {
		w.Printf("%v = thread;", in.Dst)
		if !mayFail(in) {
			w.Block(in.Body)
			return
		}
		// The switch gives a failed thread something to break out of.
		w.inTurn = true
		w.Braces("switch (0)", func() { w.Braces("default:", func() { w.Block(in.Body) }) })
		w.inTurn = false
	})
}
