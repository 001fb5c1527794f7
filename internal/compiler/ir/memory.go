package ir

// A Memory identifies one of a program's buffers or arrays.
type Memory struct {
	Array  bool
	Number int
}

// An AccessKind is a set of ways in which an element is used.
type AccessKind uint8

// The kinds of access. Any number of users may read an element, or any number may use it atomically.
// Writes is the union of those two, so that a set of accesses by several users is a race exactly if
// their union is Writes.
const (
	Reads AccessKind = 1 << iota
	Atomically
	Writes = Reads | Atomically
)

// Memory returns the buffer or array of which the instruction uses element A, and how it does so. The
// kind is zero if the instruction uses neither.
func (in *Instr) Memory() (Memory, AccessKind) {
	m := Memory{in.Op.AccessesArray(), int(in.Imm)}
	switch in.Op {
	case Load, Get:
		return m, Reads
	case Store, Set:
		return m, Writes
	case AtomicAdd, Atomic, AtomicShared:
		return m, Atomically
	}
	return Memory{}, 0
}

// Describe returns the name of a buffer or an array, and the type of its elements.
func (p *Program) Describe(m Memory) (name string, t Type) {
	if m.Array {
		return p.Arrays[m.Number].Name, p.Arrays[m.Number].Type
	}
	return p.Buffers[m.Number].Name, p.Buffers[m.Number].Type
}

// IsShared reports whether several threads can use m, that is, whether it is a buffer or a shared array.
func (p *Program) IsShared(m Memory) bool { return !m.Array || p.Arrays[m.Number].Shared }

// Reads returns, for each register, how many operands of body's instructions it is.
func (p *Program) Reads(body []Instr) []int {
	reads := make([]int, len(p.Registers))
	Walk(body, func(in *Instr) {
		for _, r := range in.Operands() {
			reads[r]++
		}
	})
	return reads
}

// Contains reports whether f is true of any instruction of body, nested ones included.
func Contains(body []Instr, f func(*Instr) bool) bool {
	for i := range body {
		if in := &body[i]; f(in) || Contains(in.Body, f) || Contains(in.Else, f) {
			return true
		}
	}
	return false
}
