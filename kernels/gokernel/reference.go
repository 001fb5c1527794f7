package gokernel

import (
	"fmt"
	"strconv"

	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// reference runs the indices in order, and a group's threads too. It fails on a data race: that is, on
// two accesses that conflict.
func reference(h *kernels.Host, p Params) error {
	r, err := p.decode()
	if err != nil {
		return err
	}
	m := interpreter.New(h.Ctx, r.Program)
	m.Buffers, m.Scalars = r.hostBuffers(h), p.Scalars
	w := raceDetector{decodedKernel: r, machine: m, byIndex: make([][]elementAccess, len(r.Buffers)), byThread: map[ir.Memory][]threadAccess{}}
	for i, b := range r.Buffers {
		if r.written[i] {
			w.byIndex[i] = make([]elementAccess, len(m.Buffers[i])/b.Type.Size())
		}
	}
	m.OnAccess, m.OnShared = w.accessBuffer, w.accessInGroup
	for ; w.index < p.Count; w.index++ {
		if err := m.Run(w.index); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		if w.index%1024 == 0 && h.Ctx.Err() != nil {
			return h.Ctx.Err()
		}
	}
	return nil
}

// An elementAccess summarises the accesses to one element so far. Its users, which are indices or threads,
// run in order, so it is enough to keep the first.
type elementAccess struct {
	user, line int32
	kinds      ir.AccessKind // zero if the element has not been accessed
	op         ir.Op         // of the instruction on line
}

// add enters an access, and reports whether it conflicts with the first user's.
func (a *elementAccess) add(user int, in *ir.Instr) (conflict bool) {
	_, kind := in.Memory()
	if a.kinds != 0 && int(a.user) != user {
		return a.kinds|kind == ir.Writes
	}
	if a.kinds|kind != a.kinds && (kind != ir.Reads || a.kinds == 0) {
		a.user, a.line, a.op = int32(user), int32(in.Line), plainestOp(in)
	}
	a.kinds |= kind
	return false
}

// A threadAccess is an elementAccess within one run of a Threads loop.
type threadAccess struct {
	elementAccess
	loop int
}

// A raceDetector checks each access against the earlier accesses to the same element.
type raceDetector struct {
	*decodedKernel
	machine  *interpreter.Interpreter
	index    int
	byIndex  [][]elementAccess // by buffer and element; nil for an input
	byThread map[ir.Memory][]threadAccess
}

var verbs = map[ir.Op]string{
	ir.Load: "reads", ir.Get: "reads", ir.Store: "writes", ir.Set: "writes", ir.AtomicAdd: "adds to", ir.Atomic: "updates", ir.AtomicShared: "updates",
}

// plainestOp returns the instruction's operation, but AtomicAdd for any atomic addition.
func plainestOp(in *ir.Instr) ir.Op {
	if in.Op.IsAtomic() && in.Update == ir.FetchAdd {
		return ir.AtomicAdd
	}
	return in.Op
}

func (w *raceDetector) accessBuffer(in *ir.Instr, element int) error {
	if w.byIndex[in.Imm] == nil {
		return nil
	}
	earlier := &w.byIndex[in.Imm][element]
	if !earlier.add(w.index, in) {
		return w.accessInGroup(in, element)
	}
	user, users := w.userNames()
	advice := "write the result to another slice than the one that is read"
	switch {
	case in.Op == ir.Atomic || earlier.op == ir.Atomic:
		advice = "make both accesses atomic, as kernel.Load and kernel.Store are"
	case earlier.op == ir.Store && (in.Op == ir.Store || w.accumulates(in)):
		advice = "give each " + user + " elements of its own, or add with +="
	}
	return fmt.Errorf("%s; %s run in no fixed order, so %s", w.describe(user, w.index, in, element, *earlier), users, advice)
}

func (w *raceDetector) accessInGroup(in *ir.Instr, element int) error {
	thread, loop := w.machine.Turn()
	if thread < 0 {
		return nil
	}
	m, _ := in.Memory()
	accesses := w.byThread[m]
	if accesses == nil {
		if m.Array {
			accesses = make([]threadAccess, w.Arrays[m.Number].Len)
		} else {
			accesses = make([]threadAccess, len(w.byIndex[m.Number]))
		}
		w.byThread[m] = accesses
	}
	earlier := &accesses[element]
	if earlier.loop != loop {
		*earlier = threadAccess{loop: loop}
	}
	if !earlier.add(thread, in) {
		return nil
	}
	return fmt.Errorf("%s, in group %d; %s", w.describe("thread", thread, in, element, earlier.elementAccess), w.index, w.threadAdvice(m))
}

func (w *raceDetector) describe(noun string, user int, in *ir.Instr, element int, earlier elementAccess) string {
	m, _ := in.Memory()
	return fmt.Sprintf("%s: %s %d %s %s, which %[2]s %[6]d %s on %s", ir.LineName(in.Line), noun, user, verbs[plainestOp(in)],
		w.elementName(m, strconv.Itoa(element)), earlier.user, verbs[earlier.op], ir.LineName(int(earlier.line)))
}

// accumulates reports whether the program also stores to the element that load reads, as +=
// does.
func (w *raceDetector) accumulates(load *ir.Instr) (found bool) {
	ir.Walk(w.Body, func(in *ir.Instr) {
		found = found || in.Op == ir.Store && in.Imm == load.Imm && in.A == load.A
	})
	return found
}
