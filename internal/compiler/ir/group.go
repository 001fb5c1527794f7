package ir

// Threads returns the number of threads in a group, which is the length of p's longest Threads loop. It
// returns 0 if p has no such loop.
//
// An invocation of a program with Threads loops is a group, and Index is the group's number. The code
// outside those loops runs once for the group. Each turn of a loop is a thread. The interpreter runs the
// turns in order, and the other back ends may run them side by side. So that both give one result:
//
//   - The loops are not nested, and no Break, Continue or Return leaves one.
//   - A register that a loop assigns, or an array that it changes and that is not Shared, belongs to one
//     turn. The turn sets it before reading it, and no code outside the loop uses it.
//   - No turn changes an element of a buffer or of a Shared array that another turn of the same loop
//     uses, unless both use atomic instructions.
func (p *Program) Threads() (threads int) {
	Walk(p.Body, func(in *Instr) {
		if in.Op == Threads {
			threads = max(threads, int(in.Imm))
		}
	})
	return threads
}

// Shared declares an array of n elements that a group's threads share, and returns its number.
func (b *Builder) Shared(name string, t Type, n int) int {
	b.p.Arrays = append(b.p.Arrays, Array{Type: t, Len: n, Shared: true, Name: name})
	return len(b.p.Arrays) - 1
}

// Threads appends a loop of n turns that may run side by side. thread is an Int32.
func (b *Builder) Threads(n int, body func(thread Reg)) {
	thread, line := b.Register(Int32), b.Line
	inner := b.Nested(func() { body(thread) })
	b.Line = line
	b.Emit(Instr{Op: Threads, Dst: thread, Imm: uint64(n), Body: inner})
}
