package ranges

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A Specialisation lists the ways in which a program can be made cheaper for a launch. Many
// launches have the same one, so it serves as the key of a cache. It holds one byte for each
// register, then one for each buffer, and then one for each Require.
type Specialisation string

// The bytes of a Specialisation.
const (
	unchanged = iota
	// fits32 marks a 64-bit register whose bits always equal those of a sign-extended int32.
	fits32
	// fits31 marks an unsigned 64-bit register whose value is always below 2³¹.
	fits31
	// addsApart marks a buffer in which no two indices add to the same element.
	addsApart
	// passes marks a Require that cannot fail.
	passes
)

// Specialisation returns the changes that the facts allow.
func (f *Facts) Specialisation() Specialisation {
	p := f.program
	marks := make([]byte, len(p.Registers)+len(p.Buffers))
	for r, t := range p.Registers {
		switch bounds := f.registers[r]; {
		case !t.IsInteger64() || !bounds.within(anyInt32):
		case t == ir.Uint64 && bounds.Lo >= 0:
			marks[r] = fits31
		default:
			marks[r] = fits32
		}
	}
	for i := range p.Buffers {
		// The threads of a group may collide even if the groups do not.
		if f.added[i] == nil || p.Threads() == 0 && f.distinct(f.added[i]) {
			marks[len(p.Registers)+i] = addsApart
		}
	}
	for _, check := range p.Requires() {
		marks = append(marks, unchanged)
		if f.mayFail != nil && !f.mayFail[check] {
			marks[len(marks)-1] = passes
		}
	}
	return Specialisation(marks)
}

// Apply returns a cheaper copy of p that gives the same results in the launches that s describes. A
// 64-bit register that needs only 32 bits is narrowed, an AtomicAdd that cannot collide becomes a plain load,
// add and store, and a Require that cannot fail is dropped. Scalars may be narrowed too, so pass them through [Scalars].
func (s Specialisation) Apply(p *ir.Program) *ir.Program {
	w := rewriter{marks: s, checks: s[len(p.Registers)+len(p.Buffers):], old: p, Program: *p}
	w.Registers, w.Scalars = slices.Clone(p.Registers), slices.Clone(p.Scalars)
	for r, t := range p.Registers {
		if s[r] != unchanged {
			w.Registers[r] = narrowed(t)
		}
	}
	w.Body = w.block(p.Body)
	return &w.Program
}

// Scalars clears, in place, the high 32 bits of each scalar that has a 32-bit type in p.
func Scalars(p *ir.Program, scalars []uint64) {
	for i, t := range p.Scalars {
		if t.Size() == 4 {
			scalars[i] = uint64(uint32(scalars[i]))
		}
	}
}

func narrowed(t ir.Type) ir.Type {
	switch t {
	case ir.Int64:
		return ir.Int32
	case ir.Uint64:
		return ir.Uint32
	}
	return t
}

// A rewriter builds the specialised program. Registers keep their numbers.
type rewriter struct {
	ir.Program
	old    *ir.Program
	marks  Specialisation
	checks Specialisation // the marks of the Require instructions that are still to come
	out    []ir.Instr     // the block that is being written
	line   int
}

func (w *rewriter) block(body []ir.Instr) []ir.Instr {
	outer := w.out
	w.out = nil
	for _, in := range body {
		in.Body, in.Else = w.block(in.Body), w.block(in.Else)
		w.line = in.Line
		w.instruction(in)
	}
	inner := w.out
	w.out = outer
	return inner
}

// temporary appends an instruction that assigns a new register of type t, and returns the register.
func (w *rewriter) temporary(t ir.Type, in ir.Instr) ir.Reg {
	in.Dst, in.Line = ir.Reg(len(w.Registers)), w.line
	w.Registers, w.out = append(w.Registers, t), append(w.out, in)
	return in.Dst
}

func (w *rewriter) convert(t ir.Type, r ir.Reg) ir.Reg {
	if w.Registers[r] == t {
		return r
	}
	return w.temporary(t, ir.Instr{Op: ir.Convert, A: r})
}

// negativeAsUnsigned reports whether r is a Uint64 narrowed to 32 bits that may hold a sign-extended
// negative number. Narrowing keeps the order and the low bits of such values, but not their magnitude.
func (w *rewriter) negativeAsUnsigned(r ir.Reg) bool {
	return w.old.Registers[r] == ir.Uint64 && w.marks[r] == fits32
}

// widen returns a register with r's value in r's original type.
func (w *rewriter) widen(r ir.Reg) ir.Reg {
	t := w.old.Registers[r]
	if w.negativeAsUnsigned(r) {
		r = w.convert(ir.Int32, r)
	}
	return w.convert(t, r)
}

// sameNumber returns a register that holds the number that r held before narrowing. That is r itself,
// or a 64-bit copy if narrowing may have changed the number (see negativeAsUnsigned).
func (w *rewriter) sameNumber(r ir.Reg) ir.Reg {
	if w.negativeAsUnsigned(r) {
		return w.widen(r)
	}
	return r
}

func (w *rewriter) instruction(in ir.Instr) {
	operands := []*ir.Reg{&in.A, &in.B, &in.C}[:in.Op.Arity()]
	narrowResult := in.Op.Assigns() && w.marks[in.Dst] != unchanged
	switch {
	case in.Op == ir.Require:
		mark := w.checks[0]
		if w.checks = w.checks[1:]; mark == passes {
			return
		}
		in.B, in.C = w.sameNumber(in.B), w.sameNumber(in.C)
	case in.Op == ir.Const && narrowResult:
		in.Imm = uint64(uint32(in.Imm))
	case in.Op == ir.Scalar && narrowResult && w.readOnce(in.Imm):
		w.Scalars[in.Imm] = w.Registers[in.Dst]
	case in.Op == ir.Convert && (!narrowResult || !w.Registers[in.A].IsFloat()):
		if to := w.Registers[in.Dst]; to.IsFloat() || to.IsInteger64() {
			in.A = w.sameNumber(in.A)
		}
		if w.Registers[in.A] == w.Registers[in.Dst] {
			in.Op = ir.Move
		}
	case w.worksIn32Bits(&in, narrowResult):
		for _, r := range operands {
			*r = w.convert(narrowed(w.Registers[*r]), *r)
		}
	default:
		for _, r := range operands {
			*r = w.widen(*r)
		}
		if narrowResult {
			in = ir.Instr{Op: ir.Convert, Dst: in.Dst, A: w.temporary(w.old.Registers[in.Dst], in), Line: in.Line}
		}
	}
	if in.Op == ir.AtomicAdd && w.marks[len(w.old.Registers)+int(in.Imm)] == addsApart {
		t := w.Registers[in.B]
		element := w.temporary(t, ir.Instr{Op: ir.Load, Imm: in.Imm, A: in.A})
		in.Op, in.B = ir.Store, w.temporary(t, ir.Instr{Op: ir.Add, A: element, B: in.B})
	}
	w.out = append(w.out, in)
}

// readOnce reports whether exactly one instruction reads the given scalar parameter. Only such a
// parameter may be narrowed.
func (w *rewriter) readOnce(scalar uint64) bool {
	n := 0
	ir.Walk(w.old.Body, func(in *ir.Instr) {
		if in.Op == ir.Scalar && in.Imm == scalar {
			n++
		}
	})
	return n == 1
}

// worksIn32Bits reports whether the instruction in, which operates on 64-bit integers, gives the same
// result when computed on the low 32 bits of its operands.
func (w *rewriter) worksIn32Bits(in *ir.Instr, narrowResult bool) bool {
	operands := in.Operands()
	allNarrow := !slices.ContainsFunc(operands, func(r ir.Reg) bool { return w.marks[r] == unchanged })
	switch in.Op {
	case ir.Move, ir.Select, ir.Neg, ir.Not, ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor:
		return narrowResult // the low bits of the result depend only on the low bits of the operands
	case ir.Less, ir.LessEqual, ir.Equal, ir.NotEqual:
		return allNarrow
	case ir.Min, ir.Max, ir.Abs, ir.Shl:
		return allNarrow && narrowResult
	case ir.Div, ir.Rem, ir.Shr:
		return allNarrow && narrowResult && !slices.ContainsFunc(operands, w.negativeAsUnsigned)
	}
	return false
}
