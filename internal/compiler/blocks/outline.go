package blocks

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// An Outline is a program in the form that the CPU runs. It is exported for package c.
//
// One core runs a whole group, so a group needs no barriers, and its shared arrays are like buffers
// that no other core sees. Each Threads loop is then a small launch of its own, whose index is the
// thread's number.
type Outline struct {
	// Program has one more buffer for each of its arrays. An array that is Moved is accessed as that buffer.
	*ir.Program
	// Grouped is set if each index is a group.
	Grouped bool
	// Moved marks the arrays that lanes have in common: the constant tables, and a group's own arrays.
	Moved []bool
	// Loops describes each Threads instruction of Program.
	Loops map[*ir.Instr]*ThreadLoop
}

// A ThreadLoop is the body of a Threads instruction, as a program with the registers of the whole.
type ThreadLoop struct {
	*ir.Program
	// Captured lists the group's registers that the loop reads. They are the program's scalars.
	Captured []ir.Reg
}

// ArrayBuffer returns the number of the buffer that stands for an array.
func (o *Outline) ArrayBuffer(array int) int { return len(o.Buffers) - len(o.Arrays) + array }

// HasGroups reports whether p has a Threads loop or a shared array.
func HasGroups(p *ir.Program) bool {
	return p.Uses(ir.Threads) || slices.ContainsFunc(p.Arrays, func(a ir.Array) bool { return a.Shared })
}

// NewOutline returns the outline of p.
func NewOutline(p *ir.Program) *Outline {
	o := &Outline{Program: p, Grouped: HasGroups(p), Loops: map[*ir.Instr]*ThreadLoop{}}
	b := ir.Extend(p)
	for _, a := range p.Arrays {
		o.Moved = append(o.Moved, a.Values != nil || a.Shared)
		if a.Type == ir.Bool {
			a.Type = ir.Uint32
		}
		b.Buffer("", a.Type)
	}
	if len(p.Arrays) == 0 && !o.Grouped && !p.Uses(ir.Atomic) {
		return o
	}
	if o.Grouped {
		o.moveArraysOfGroup(p.Body)
	}
	read := readRegisters(p)
	body := ir.Rewrite(p.Body, func(in ir.Instr) []ir.Instr {
		b.Line = in.Line
		return b.Nested(func() {
			if in.Op.AccessesArray() && o.Moved[in.Imm] {
				in.Op = map[ir.Op]ir.Op{ir.Get: ir.Load, ir.Set: ir.Store, ir.AtomicShared: ir.Atomic}[in.Op]
				in.Imm += uint64(len(p.Buffers))
			}
			switch {
			case in.Op == ir.Threads: // the loop has an index and scalars of its own, so it takes the group's from outside
				ir.Walk(in.Body, func(inner *ir.Instr) {
					if inner.Op == ir.Index || inner.Op == ir.Scalar {
						outside := b.Register(b.Type(inner.Dst))
						b.Emit(ir.Instr{Op: inner.Op, Dst: outside, Imm: inner.Imm})
						inner.Op, inner.A = ir.Move, outside
					}
				})
			case in.Op == ir.Load && b.Type(in.Dst) == ir.Bool:
				in = ir.Instr{Op: ir.Convert, Dst: in.Dst, A: b.Load(int(in.Imm), in.A)}
			case in.Op == ir.Store && b.Type(in.B) == ir.Bool:
				in.B = b.Convert(ir.Uint32, in.B)
			case in.Op == ir.Atomic && in.Update == ir.FetchAdd && !read[in.Dst]:
				in.Op = ir.AtomicAdd
			}
			b.Emit(in)
		})
	})
	o.Program = b.Program()
	o.Body = body
	constants := Constants(o.Program)
	ir.Walk(o.Body, func(in *ir.Instr) {
		if in.Op == ir.Threads {
			o.Loops[in] = o.threadLoop(in, constants)
		}
	})
	return o
}

// moveArraysOfGroup marks the arrays that are used outside the Threads loops.
func (o *Outline) moveArraysOfGroup(body []ir.Instr) {
	for _, in := range body {
		if in.Op.AccessesArray() || in.Op == ir.Clear {
			o.Moved[in.Imm] = true
		}
		if in.Op != ir.Threads {
			o.moveArraysOfGroup(in.Body)
			o.moveArraysOfGroup(in.Else)
		}
	}
}

// threadLoop returns the ThreadLoop for a Threads instruction. The loop's program starts with an assignment
// to each register that it takes from outside. The rest of it shares its instructions with threads.Body.
func (o *Outline) threadLoop(threads *ir.Instr, constants map[ir.Reg]uint64) *ThreadLoop {
	loop := &ThreadLoop{Program: &ir.Program{Buffers: o.Buffers, Arrays: o.Arrays, Registers: o.Registers, Messages: o.Messages}}
	start, assigned := []ir.Instr{{Op: ir.Index, Dst: threads.Dst}}, AssignedBy(threads)
	ir.Walk(threads.Body, func(in *ir.Instr) {
		for _, r := range in.Operands() {
			switch bits, constant := constants[r]; {
			case assigned[r]:
			case constant:
				start = append(start, ir.Instr{Op: ir.Const, Dst: r, Imm: bits})
			default:
				start = append(start, ir.Instr{Op: ir.Scalar, Dst: r, Imm: uint64(len(loop.Captured))})
				loop.Captured, loop.Scalars = append(loop.Captured, r), append(loop.Scalars, o.Registers[r])
			}
			assigned[r] = true
		}
	})
	loop.Body = slices.Concat(start, threads.Body)
	threads.Body = loop.Body[len(start):]
	return loop
}

// AssignedBy returns the registers that the instruction in assigns, or one that is nested in it.
func AssignedBy(in *ir.Instr) map[ir.Reg]bool {
	assigned := map[ir.Reg]bool{}
	ir.Walk([]ir.Instr{*in}, func(in *ir.Instr) {
		if in.Op.Assigns() {
			assigned[in.Dst] = true
		}
	})
	return assigned
}

// Constants returns the bits of each register that holds one number wherever p reads it.
func Constants(p *ir.Program) map[ir.Reg]uint64 {
	d, constants := Analyse(p, nil), map[ir.Reg]uint64{}
	ir.Walk(p.Body, func(in *ir.Instr) {
		switch a, known := constants[in.A]; {
		case !in.Op.Assigns() || !d.AssignedOnce(in.Dst):
		case in.Op == ir.Const:
			constants[in.Dst] = in.Imm
		case known && (in.Op == ir.Move || in.Op == ir.Convert):
			constants[in.Dst] = ir.Eval(in.Op, p.Registers[in.Dst], p.Registers[in.A], a, 0, 0)
		}
	})
	return constants
}

func readRegisters(p *ir.Program) []bool {
	read := make([]bool, len(p.Registers))
	ir.Walk(p.Body, func(in *ir.Instr) {
		for _, r := range in.Operands() {
			read[r] = true
		}
	})
	return read
}
