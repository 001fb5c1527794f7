// Package interpreter runs a program one invocation at a time, in plain Go. It is the back
// end of the device named reference, and defines the result that every other back end must
// give.
package interpreter

import (
	"context"
	"errors"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// An Interpreter runs a program one invocation at a time.
type Interpreter struct {
	// Buffers and Scalars are the launch's arguments. They may change between runs.
	Buffers [][]byte
	Scalars []uint64
	// OnAccess, if it is not nil, is called before each access to a buffer. An error
	// from it fails the invocation.
	OnAccess func(in *ir.Instr, element int) error
	// OnShared is like OnAccess, for the accesses to shared arrays.
	OnShared func(in *ir.Instr, element int) error
	// MaxIterations, if it is not 0, fails a run once the loops of all runs have made that many iterations.
	MaxIterations int

	program             *ir.Program
	ctx                 context.Context
	eval                Evaluator
	registers           []uint64
	arrays              [][]uint64
	index               int
	thread, threadLoops int // see Turn
	iterations          int // loop iterations so far, summed over all loops
	err                 error
}

// New returns an interpreter for p. Cancelling ctx interrupts the program's loops.
func New(ctx context.Context, p *ir.Program) *Interpreter {
	m := &Interpreter{program: p, ctx: ctx, eval: EvaluatorOf(ctx), registers: make([]uint64, len(p.Registers))}
	for _, a := range p.Arrays {
		elements := a.Values
		if elements == nil {
			elements = make([]uint64, a.Len)
		}
		m.arrays = append(m.arrays, elements)
	}
	return m
}

// Run runs the invocation with the given index.
func (m *Interpreter) Run(index int) error {
	clear(m.registers)
	for i, a := range m.arrays {
		if m.program.Arrays[i].Values == nil {
			clear(a)
		}
	}
	m.index, m.thread, m.err = index, -1, nil
	m.block(m.program.Body)
	return m.err
}

// Result returns the bits of one of the program's Results after a Run.
func (m *Interpreter) Result(i int) uint64 { return m.registers[m.program.Results[i]] }

// Turn returns the number of the thread that is running, or -1 outside a Threads loop. It also returns
// how many Threads loops have started, in all runs.
func (m *Interpreter) Turn() (thread, loops int) { return m.thread, m.threadLoops }

// iterationsPerCheck is the number of loop iterations between checks for cancellation.
const iterationsPerCheck = 1 << 14

// block runs body. It returns the jump that ended it (Break, Continue or Return), or Move if
// it ran to its end.
func (m *Interpreter) block(body []ir.Instr) ir.Op {
	p, r := m.program, m.registers
	for i := range body {
		in := &body[i]
		switch in.Op {
		default:
			r[in.Dst] = m.eval(in.Op, p.Registers[in.Dst], p.OperandType(in), r[in.A], r[in.B], r[in.C])
		case ir.Const:
			r[in.Dst] = in.Imm
		case ir.Scalar:
			r[in.Dst] = m.Scalars[in.Imm]
		case ir.Index:
			r[in.Dst] = uint64(uint32(m.index))
		case ir.Load:
			m.watch(in)
			r[in.Dst] = p.Buffers[in.Imm].Type.Load(m.Buffers[in.Imm], int(r[in.A]))
		case ir.Store, ir.AtomicAdd:
			m.watch(in)
			m.store(in)
		case ir.Get:
			m.watchArray(in)
			r[in.Dst] = m.arrays[in.Imm][r[in.A]]
		case ir.Set:
			m.watchArray(in)
			m.arrays[in.Imm][r[in.A]] = r[in.B]
		case ir.Clear:
			clear(m.arrays[in.Imm])
		case ir.Atomic:
			m.watch(in)
			t, data, element := p.Buffers[in.Imm].Type, m.Buffers[in.Imm], int(r[in.A])
			old := t.Load(data, element)
			t.Store(data, element, m.update(in, old))
			r[in.Dst] = old
		case ir.AtomicShared:
			m.watchArray(in)
			element := &m.arrays[in.Imm][r[in.A]]
			r[in.Dst], *element = *element, m.update(in, *element)
		case ir.Threads:
			m.threadLoops++
			for m.thread = 0; m.thread < int(in.Imm) && m.err == nil; m.thread++ {
				r[in.Dst] = uint64(m.thread)
				m.block(in.Body)
			}
			m.thread = -1
		case ir.Barrier:
		case ir.Group, ir.LoadVector, ir.StoreVector:
			panic("interpreter: " + in.Op.String() + " exists only on GPUs")
		case ir.If:
			branch := in.Else
			if r[in.A] != 0 {
				branch = in.Body
			}
			if end := m.block(branch); end != ir.Move {
				return end
			}
		case ir.Loop:
			if m.loop(in) == ir.Return {
				return ir.Return
			}
		case ir.Break, ir.Continue, ir.Return:
			return in.Op
		case ir.Require:
			if r[in.A] == 0 {
				m.err = p.RequireError(in, r[in.B], r[in.C])
			}
		}
		if m.err != nil {
			return ir.Return
		}
	}
	return ir.Move
}

func (m *Interpreter) loop(in *ir.Instr) ir.Op {
	for m.err == nil {
		if end := m.block(in.Body); end == ir.Break || end == ir.Return {
			return end
		}
		m.block(in.Else)
		m.iterations++
		if m.err == nil && m.iterations%iterationsPerCheck == 0 {
			m.err = m.ctx.Err()
		}
		if m.err == nil && m.MaxIterations > 0 && m.iterations >= m.MaxIterations {
			m.err = errors.New("the loops made too many iterations")
		}
	}
	return ir.Return
}

func (m *Interpreter) watch(in *ir.Instr) {
	if m.OnAccess != nil {
		m.err = m.OnAccess(in, int(m.registers[in.A]))
	}
}

func (m *Interpreter) watchArray(in *ir.Instr) {
	if m.OnShared != nil && m.program.Arrays[in.Imm].Shared {
		m.err = m.OnShared(in, int(m.registers[in.A]))
	}
}

// update returns what an atomic instruction leaves in an element that held old.
func (m *Interpreter) update(in *ir.Instr, old uint64) uint64 {
	t, b := m.program.Registers[in.Dst], m.registers[in.B]
	if op, ok := in.Update.Op(); ok {
		return m.eval(op, t, t, old, b, 0)
	}
	if in.Update == ir.Swap || in.Update == ir.CompareAndSwap && old == m.registers[in.C] {
		return b
	}
	return old
}

func (m *Interpreter) store(in *ir.Instr) {
	t, data := m.program.Buffers[in.Imm].Type, m.Buffers[in.Imm]
	element, value := int(m.registers[in.A]), m.registers[in.B]
	if in.Op == ir.AtomicAdd {
		value = m.eval(ir.Add, t, t, t.Load(data, element), value, 0)
	}
	t.Store(data, element, value)
}
