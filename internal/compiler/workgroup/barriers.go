package workgroup

import (
	"maps"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
)

// An access stands for instructions that use a buffer or a shared array.
type access struct {
	ir.Memory
	op ir.Op
	// parts, if it is not 0, says that the memory has that many parts, and that thread t uses only part t.
	parts uint64
}

// mustPrecede reports whether all threads must finish the access a before any starts the access b.
func (a access) mustPrecede(b access) bool {
	commute := a.op == b.op && (a.op == ir.Load || a.op == ir.Get || a.op == ir.AtomicAdd)
	return a.Memory == b.Memory && !commute && (a.parts == 0 || a.parts != b.parts)
}

type accessSet map[access]bool

// barrier returns a barrier that orders the accesses in s, and empties s.
func (s accessSet) barrier() ir.Instr {
	in := ir.Instr{Op: ir.Barrier}
	for a := range s {
		if !a.Array {
			in.Imm = 1
		}
	}
	clear(s)
	return in
}

// A barrierPlacer walks the code outside the Threads loops, with the set of accesses that may have been
// made since the last barrier. It puts a barrier before each statement that must follow one of them.
type barrierPlacer struct {
	*ir.Program
	own map[races.Use]bool
	// atStart holds, for each Loop, the accesses that may be pending when an iteration starts.
	atStart map[*ir.Instr]accessSet
	// atBreak and atContinue hold those that may be pending at the jumps of the innermost Loop.
	atBreak, atContinue accessSet
}

func withBarriers(p *ir.Program) *ir.Program {
	w := barrierPlacer{Program: p, own: races.Own(p), atStart: map[*ir.Instr]accessSet{}}
	q := *p
	q.Body = w.block(p.Body, accessSet{})
	return &q
}

// block returns body with barriers, and updates pending.
func (w *barrierPlacer) block(body []ir.Instr, pending accessSet) (out []ir.Instr) {
	for i := range body {
		in, whole := body[i], body[i:i+1]
		hasThreads := ir.Contains(whole, func(in *ir.Instr) bool { return in.Op == ir.Threads })
		switch {
		case in.Op == ir.Barrier:
			in = pending.barrier()
		case in.Op == ir.If && hasThreads:
			other := maps.Clone(pending)
			in.Body, in.Else = w.block(in.Body, pending), w.block(in.Else, other)
			maps.Copy(pending, other)
		case in.Op == ir.Loop && hasThreads:
			in = w.loop(&body[i], pending)
		default:
			out = append(out, w.barrierBefore(whole, pending)...)
			if jumpsOut(whole, false) && w.atBreak != nil {
				maps.Copy(w.atBreak, pending)
				if ir.Contains(whole, func(in *ir.Instr) bool { return in.Op == ir.Continue }) {
					maps.Copy(w.atContinue, pending)
				}
			}
		}
		out = append(out, in)
	}
	return out
}

func (w *barrierPlacer) loop(loop *ir.Instr, pending accessSet) ir.Instr {
	defer func(atBreak, atContinue accessSet) { w.atBreak, w.atContinue = atBreak, atContinue }(w.atBreak, w.atContinue)
	if w.atStart[loop] == nil {
		w.atStart[loop] = accessSet{}
	}
	in, start := *loop, w.atStart[loop]
	maps.Copy(start, pending)
	for known := -1; known != len(start); {
		known = len(start)
		w.atBreak, w.atContinue = accessSet{}, accessSet{}
		now := maps.Clone(start)
		in.Body = w.block(loop.Body, now)
		maps.Copy(now, w.atContinue)
		in.Else = w.block(loop.Else, now)
		maps.Copy(start, now)
	}
	clear(pending)
	maps.Copy(pending, w.atBreak)
	return in
}

// barrierBefore returns the barrier that must precede the one statement in whole, if there is one. It
// updates pending to the accesses that are pending after that statement.
func (w *barrierPlacer) barrierBefore(whole []ir.Instr, pending accessSet) (barrier []ir.Instr) {
	statement, next := &whole[0], accessSet{}
	ir.Walk(whole, func(in *ir.Instr) {
		m, kind := in.Memory()
		if in.Op == ir.Clear {
			m, kind = ir.Memory{Array: true, Number: int(in.Imm)}, ir.Writes
		}
		if kind == 0 || !w.IsShared(m) {
			return
		}
		if !m.Array {
			if written, _ := w.Access(m.Number); !written {
				return
			}
		}
		a := access{Memory: m, op: in.Op}
		if statement.Op == ir.Threads && (statement.Imm == 1 || w.own[races.Use{Loop: statement, Memory: m}]) {
			a.parts = statement.Imm
		}
		next[a] = true
	})
	needed := false
	for earlier := range pending {
		for later := range next {
			needed = needed || earlier.mustPrecede(later)
		}
	}
	if needed {
		barrier = []ir.Instr{pending.barrier()}
	}
	maps.Copy(pending, next)
	return barrier
}
