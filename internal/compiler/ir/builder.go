package ir

import "slices"

// A Builder appends instructions to a program. Its zero value is ready to use. Each method
// that computes a value returns a new register, which only Assign changes afterwards.
type Builder struct {
	// Line is the source line that is recorded in each new instruction.
	Line int
	p    Program
}

// Extend returns a Builder that has p's declarations and an empty body. p is not changed.
func Extend(p *Program) *Builder {
	return &Builder{p: Program{
		Buffers: slices.Clone(p.Buffers), Scalars: slices.Clone(p.Scalars), Arrays: slices.Clone(p.Arrays),
		Registers: slices.Clone(p.Registers), Messages: slices.Clone(p.Messages),
	}}
}

// Program returns the program built so far, with the given result registers.
func (b *Builder) Program(results ...Reg) *Program {
	p := b.p
	p.Results = results
	return &p
}

// Type returns the type of a register.
func (b *Builder) Type(r Reg) Type { return b.p.Registers[r] }

// Register returns a new register. It is zeroed once, when the invocation starts, and not at
// each iteration of a loop.
func (b *Builder) Register(t Type) Reg {
	b.p.Registers = append(b.p.Registers, t)
	return Reg(len(b.p.Registers) - 1)
}

// Buffer declares the next buffer and returns its number.
func (b *Builder) Buffer(name string, t Type) int {
	b.p.Buffers = append(b.p.Buffers, Buffer{name, t})
	return len(b.p.Buffers) - 1
}

// Array declares an array of n elements and returns its number.
func (b *Builder) Array(t Type, n int) int {
	b.p.Arrays = append(b.p.Arrays, Array{Type: t, Len: n})
	return len(b.p.Arrays) - 1
}

// Table declares a constant array with the given bits as its elements, and returns its number.
func (b *Builder) Table(t Type, values []uint64) int {
	b.p.Arrays = append(b.p.Arrays, Array{Type: t, Len: len(values), Values: values})
	return len(b.p.Arrays) - 1
}

// Emit appends an instruction, and sets its line to b.Line.
func (b *Builder) Emit(in Instr) {
	in.Line = b.Line
	b.p.Body = append(b.p.Body, in)
}

func (b *Builder) value(t Type, in Instr) Reg {
	in.Dst = b.Register(t)
	b.Emit(in)
	return in.Dst
}

// Scalar declares the program's next scalar parameter, and returns a register that holds its
// value.
func (b *Builder) Scalar(t Type) Reg {
	b.p.Scalars = append(b.p.Scalars, t)
	return b.value(t, Instr{Op: Scalar, Imm: uint64(len(b.p.Scalars) - 1)})
}

// Const returns v as a constant of type t.
func (b *Builder) Const(t Type, v float64) Reg { return b.value(t, Instr{Op: Const, Imm: t.Bits(v)}) }

// Int returns v as a constant of type t. Unlike Const, it is exact for every 64-bit integer.
func (b *Builder) Int(t Type, v int64) Reg { return b.value(t, Instr{Op: Const, Imm: t.IntBits(v)}) }

// Index returns the invocation's number.
func (b *Builder) Index() Reg { return b.value(Int32, Instr{Op: Index}) }

// Do appends an ALU operation, and returns the result's register. Convert and
// Bitcast have methods of their own, because they need the result's type.
func (b *Builder) Do(op Op, operands ...Reg) Reg {
	var r [3]Reg
	copy(r[:], operands)
	in := Instr{Op: op, A: r[0], B: r[1], C: r[2]}
	if op.IsComparison() {
		return b.value(Bool, in)
	}
	return b.value(b.p.OperandType(&in), in)
}

// Convert returns x converted to type t, or x itself if it already has that type.
func (b *Builder) Convert(t Type, x Reg) Reg {
	if b.Type(x) == t {
		return x
	}
	return b.value(t, Instr{Op: Convert, A: x})
}

// Bitcast returns the bits of x as a value of type t.
func (b *Builder) Bitcast(t Type, x Reg) Reg { return b.value(t, Instr{Op: Bitcast, A: x}) }

// Assign copies x to dst.
func (b *Builder) Assign(dst, x Reg) { b.Emit(Instr{Op: Move, Dst: dst, A: x}) }

// Load reads an element of a buffer.
func (b *Builder) Load(buffer int, i Reg) Reg {
	return b.value(b.p.Buffers[buffer].Type.RegisterType(), Instr{Op: Load, Imm: uint64(buffer), A: i})
}

// Store writes an element of a buffer.
func (b *Builder) Store(buffer int, i, x Reg) {
	b.Emit(Instr{Op: Store, Imm: uint64(buffer), A: i, B: x})
}

// LoadVector reads n elements of a buffer in one access.
func (b *Builder) LoadVector(buffer int, i Reg, n int) (elements []Reg) {
	for range n {
		elements = append(elements, b.Register(b.p.Buffers[buffer].Type.RegisterType()))
	}
	b.Emit(Instr{Op: LoadVector, Imm: uint64(buffer), A: i, B: elements[0], C: elements[n-1]})
	return elements
}

// StoreVector writes elements of a buffer in one access.
func (b *Builder) StoreVector(buffer int, i Reg, elements []Reg) {
	first := Reg(len(b.p.Registers))
	for _, x := range elements {
		b.Do(Move, x)
	}
	b.Emit(Instr{Op: StoreVector, Imm: uint64(buffer), A: i, B: first, C: first + Reg(len(elements)-1)})
}

// AtomicAdd adds to an element of a buffer.
func (b *Builder) AtomicAdd(buffer int, i, x Reg) {
	b.Emit(Instr{Op: AtomicAdd, Imm: uint64(buffer), A: i, B: x})
}

// Get reads an element of an array.
func (b *Builder) Get(array int, i Reg) Reg {
	return b.value(b.p.Arrays[array].Type, Instr{Op: Get, Imm: uint64(array), A: i})
}

// Set writes an element of an array.
func (b *Builder) Set(array int, i, x Reg) { b.Emit(Instr{Op: Set, Imm: uint64(array), A: i, B: x}) }

// Require ends the invocation and fails the launch if ok is false. In message, {0} and {1}
// are replaced by the values of x and y.
func (b *Builder) Require(ok Reg, message string, x, y Reg) {
	at := slices.Index(b.p.Messages, message)
	if at < 0 {
		at = len(b.p.Messages)
		b.p.Messages = append(b.p.Messages, message)
	}
	b.Emit(Instr{Op: Require, Imm: uint64(at), A: ok, B: x, C: y})
}

// RequireIndex is a bounds check: it fails the launch unless 0 ≤ i < length. In message, {0}
// and {1} are replaced by i and length.
func (b *Builder) RequireIndex(i, length Reg, message string) {
	t := b.Type(i).Unsigned()
	b.Require(b.Do(Less, b.Convert(t, i), b.Convert(t, length)), message, i, length)
}

// Nested calls f and returns the instructions that f appended, as a separate list. f may be
// nil.
func (b *Builder) Nested(f func()) []Instr {
	if f == nil {
		return nil
	}
	outer := b.p.Body
	b.p.Body = nil
	f()
	inner := b.p.Body
	b.p.Body = outer
	return inner
}

// If appends a conditional branch. otherwise may be nil.
func (b *Builder) If(condition Reg, then, otherwise func()) {
	b.Emit(Instr{Op: If, A: condition, Body: b.Nested(then), Else: b.Nested(otherwise)})
}

// Loop appends a loop that runs body and then next in each iteration, until body breaks. next
// may be nil.
func (b *Builder) Loop(body, next func()) {
	b.Emit(Instr{Op: Loop, Body: b.Nested(body), Else: b.Nested(next)})
}

// While appends a Break of the innermost loop, which is taken if condition is false.
func (b *Builder) While(condition Reg) {
	b.If(b.Do(Not, condition), func() { b.Emit(Instr{Op: Break}) }, nil)
}

// For repeats body with i = from, from+step, … while i < to.
func (b *Builder) For(from, to, step Reg, body func(i Reg)) {
	i := b.Do(Move, from)
	b.Loop(func() {
		b.While(b.Do(Less, i, to))
		body(i)
	}, func() { b.Assign(i, b.Do(Add, i, step)) })
}

// Inline appends the body of f with args in place of f's scalars, and returns f's results. f
// must hold only constants, scalars and ALU operations.
func (b *Builder) Inline(f *Program, args ...Reg) []Reg {
	here := make([]Reg, len(f.Registers))
	for _, in := range f.Body {
		if in.Op == Scalar {
			here[in.Dst] = args[in.Imm]
			continue
		}
		in.A, in.B, in.C = here[in.A], here[in.B], here[in.C]
		here[in.Dst] = b.value(f.Registers[in.Dst], in)
	}
	results := make([]Reg, len(f.Results))
	for i, r := range f.Results {
		results[i] = here[r]
	}
	return results
}
