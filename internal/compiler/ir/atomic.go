package ir

// An Update says how an Atomic or an AtomicShared changes its element. The operands B and C have the
// element's type, whether or not the Update reads them.
type Update uint8

// The updates. Integers have all of them, and floats have those up to FetchMax.
const (
	Fetch    Update = iota // leaves the element as it is
	Swap                   // sets it to B
	FetchAdd               // applies Add to it and B
	FetchMin
	FetchMax
	FetchAnd
	FetchOr
	CompareAndSwap // sets it to B if it equals C
)

// Op returns the ALU operation that u applies to the element and B, if there is one.
func (u Update) Op() (op Op, ok bool) {
	if u < FetchAdd || u > FetchOr {
		return 0, false
	}
	return [...]Op{FetchAdd: Add, FetchMin: Min, FetchMax: Max, FetchAnd: And, FetchOr: Or}[u], true
}

// Accepts reports whether u can change an element of type t.
func (u Update) Accepts(t Type) bool {
	return t.IsInteger() && u <= CompareAndSwap || t.IsFloat() && u <= FetchMax
}

// Atomic updates element i of a buffer with x, and returns its old value. Only CompareAndSwap reads
// expected; pass x for the others.
func (b *Builder) Atomic(u Update, buffer int, i, x, expected Reg) Reg {
	return b.value(b.Type(x), Instr{Op: Atomic, Update: u, Imm: uint64(buffer), A: i, B: x, C: expected})
}

// AtomicShared is [Builder.Atomic] for a shared array.
func (b *Builder) AtomicShared(u Update, array int, i, x, expected Reg) Reg {
	return b.value(b.Type(x), Instr{Op: AtomicShared, Update: u, Imm: uint64(array), A: i, B: x, C: expected})
}

// Updated returns what u leaves in an element that held old. It is for an element that no other thread
// uses, and that therefore needs no atomic instruction.
func (b *Builder) Updated(u Update, old, x, expected Reg) Reg {
	if op, ok := u.Op(); ok {
		return b.Do(op, old, x)
	}
	switch u {
	case Swap:
		return x
	case CompareAndSwap:
		return b.Do(Select, b.Do(Equal, old, expected), x, old)
	}
	return old
}
