// Package ir is the intermediate representation to which array expressions and Go kernels
// are lowered. The packages beside it are its back ends: interpreter defines a program's
// result, blocks runs a program fast on the CPU, and wgsl and cuda render it for a GPU.
//
// A program describes one invocation, that is, the work for one index of a launch. It has
// structured control flow and typed registers. A register starts at zero and may be assigned
// any number of times.
package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Reg is the index of a register in Program.Registers.
type Reg int32

// String returns the register's name in rendered source.
func (r Reg) String() string { return fmt.Sprintf("r%d", int(r)) }

// An Instr is one instruction. The comment on its Op says which fields it uses.
type Instr struct {
	Op      Op
	Update  Update // what an Atomic or an AtomicShared does
	Dst     Reg
	A, B, C Reg
	Imm     uint64
	Line    int // the line in the user's source, or 0 if there is none; see CellLine
	// Body and Else are the two branches of an If. In a Loop, Else is like the post
	// statement of a for loop: it ends each iteration, also after a Continue.
	Body, Else []Instr
}

// Operands returns the registers that the instruction reads.
func (in *Instr) Operands() []Reg { return []Reg{in.A, in.B, in.C}[:in.Op.Arity()] }

// A Buffer is a tensor that a launch binds.
type Buffer struct {
	Name string
	Type Type
}

// An Array is a small array of which each invocation has its own. It starts zeroed.
type Array struct {
	Type Type
	Len  int
	// Shared is set for an array that all the threads of a group use. See [Program.Threads].
	Shared bool
	// Name is what an error calls the array. It may be empty.
	Name string
	// Values, if it is not nil, holds the bits of each element of a constant table, which the
	// program may only Get.
	Values []uint64
}

// A Program is run once for each index of a launch. A program that has Results and no
// buffers is a pure function of its scalars, which [Builder.Inline] can call.
type Program struct {
	Buffers   []Buffer
	Scalars   []Type
	Arrays    []Array
	Registers []Type
	// Messages are the error messages of the Require instructions. {0} and {1} stand for the
	// values of the instruction's operands B and C.
	Messages []string
	Body     []Instr
	Results  []Reg
}

// Walk calls f with every instruction of body, nested ones included.
func Walk(body []Instr, f func(*Instr)) {
	for i := range body {
		f(&body[i])
		Walk(body[i].Body, f)
		Walk(body[i].Else, f)
	}
}

// Rewrite returns a copy of body in which each instruction is replaced by what f returns for it. f is
// called for the instructions nested in an instruction before it is called for that instruction.
func Rewrite(body []Instr, f func(Instr) []Instr) (out []Instr) {
	for _, in := range body {
		in.Body, in.Else = Rewrite(in.Body, f), Rewrite(in.Else, f)
		out = append(out, f(in)...)
	}
	return out
}

// Requires lists the Require instructions in the order of Walk. A GPU reports a
// failure by its position in this list.
func (p *Program) Requires() (list []*Instr) {
	Walk(p.Body, func(in *Instr) {
		if in.Op == Require {
			list = append(list, in)
		}
	})
	return list
}

// Uses reports whether p contains an instruction with the operation op.
func (p *Program) Uses(op Op) (found bool) {
	Walk(p.Body, func(in *Instr) { found = found || in.Op == op })
	return found
}

// Access reports whether p changes a buffer, and whether it does so by AtomicAdd or Atomic.
// Every Atomic counts as a change.
func (p *Program) Access(buffer int) (written, atomic bool) {
	Walk(p.Body, func(in *Instr) {
		if in.Op.AccessesBuffer() && in.Op != Load && in.Imm == uint64(buffer) {
			written = true
			atomic = atomic || in.Op != Store
		}
		written = written || in.Op == StoreVector && in.Imm == uint64(buffer)
	})
	return written, atomic
}

// OperandType returns the type that an ALU operation computes in. That is the type of its
// first operand, or for Select the type of its second.
func (p *Program) OperandType(in *Instr) Type {
	if in.Op == Select {
		return p.Registers[in.B]
	}
	return p.Registers[in.A]
}

func unknown(op Op, t Type) string { return fmt.Sprintf("ir: there is no %v of %v", op, t) }

// RequireError returns the error for a Require instruction that failed while its operands B and
// C held the bits b and c.
func (p *Program) RequireError(in *Instr, b, c uint64) error {
	text := func(r Reg, bits uint64) string {
		if t := p.Registers[r]; t.IsSigned() {
			return strconv.FormatInt(t.Int(bits), 10)
		}
		return strconv.FormatUint(bits, 10)
	}
	message := strings.NewReplacer("{0}", text(in.B, b), "{1}", text(in.C, c)).Replace(p.Messages[in.Imm])
	if in.Line > 0 {
		return fmt.Errorf("%s: %s", LineName(in.Line), message)
	}
	return fmt.Errorf("%s", message)
}

// UsesFloat64 reports whether p needs a device with float64.
func (p *Program) UsesFloat64() bool {
	return slices.Contains(p.Registers, Float64) || slices.Contains(p.Scalars, Float64) ||
		slices.ContainsFunc(p.Buffers, func(b Buffer) bool { return b.Type == Float64 })
}
