package blocks

import (
	"slices"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks/vector"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

type compiler struct {
	*analysis
	code        *Executable
	loopNumbers map[*ir.Instr]int // the position of each Threads instruction in code.loops
}

// Compile compiles a program that has passed Check and has no instruction that is only for GPUs.
func Compile(p *ir.Program) *Executable {
	o := NewOutline(p)
	if o.Grouped {
		return compile((&analysis{Program: o.Program, group: o}).run(), o)
	}
	return compile(analyse(o.Program), o)
}

// compile compiles the program of a, which is o's or that of one of o's Threads loops.
func compile(a *analysis, o *Outline) *Executable {
	c := &compiler{analysis: a, code: &Executable{program: a.Program, outline: o, isGroup: a.group != nil, orderMatters: OrderMatters(a.Program)}}
	c.code.ownArrays = make([]bool, len(o.Arrays))
	for _, n := range c.all {
		if (n.Op.AccessesArray() || n.Op == ir.Clear) && !o.Moved[n.Imm] {
			c.code.ownArrays[n.Imm] = true
		}
	}
	c.compileLoops()
	// The program is compiled twice. The first pass only discovers which registers are read as vectors
	// (needsLanes). The second pass generates the steps that are kept.
	c.compileRegion(c.root, 0)
	c.code.prologue = nil
	for id, r := range c.registers {
		if r.readBeforeWrite {
			c.code.body = append(c.code.body, c.zero(ir.Reg(id)))
		}
	}
	c.code.body = append(c.code.body, c.compileRegion(c.root, 0)...)
	c.allocate()
	return c.code
}

// compileRegion compiles region b. loops is the number of loops that enclose b.
func (c *compiler) compileRegion(b *region, loops int) (steps []blockStep) {
	for _, n := range b.nodes {
		switch {
		case n.Op == ir.Threads:
			steps = append(steps, c.threads(n))
		case !n.Op.Assigns():
			steps = append(steps, c.statement(n, loops))
		case c.uniformityOf(n.Dst) == varying:
			steps = append(steps, c.varying(n))
		case c.registers[n.Dst].launchConstant:
			c.code.prologue = append(c.code.prologue, c.perBlock(n)...)
		default:
			steps = append(steps, c.perBlock(n)...)
		}
	}
	return steps
}

// requireLanes records that the registers are read as vectors.
func (c *compiler) requireLanes(registers ...ir.Reg) {
	for _, r := range registers {
		c.registers[r].needsLanes = true
	}
}

func (c *compiler) size(r ir.Reg) int { return c.Registers[r].Size() }

// perBlock compiles an instruction with a uniform or linear result. The result is computed
// for lane 0 only, and broadcast if it is also read as a vector.
func (c *compiler) perBlock(n *node) []blockStep {
	if !c.registers[n.Dst].needsLanes {
		return []blockStep{c.scalar(n)}
	}
	return []blockStep{c.scalar(n), c.broadcast(n.Dst, c.uniformityOf(n.Dst))}
}

// scalar compiles an instruction that is computed for lane 0 only. The operations that are
// common in counters and indices have fast cases, and the rest call ir.Eval.
func (c *compiler) scalar(n *node) blockStep {
	op, dst, a, b, third, imm := n.Op, n.Dst, n.A, n.B, n.C, n.Imm
	to, from := c.Registers[dst], n.from
	switch {
	case op == ir.Const:
		return func(m *Runner) { m.scalars[dst] = imm }
	case op == ir.Scalar:
		return func(m *Runner) { m.scalars[dst] = m.arguments[imm] }
	case op == ir.Index:
		return func(m *Runner) { m.scalars[dst] = uint64(m.first) }
	case op == ir.Load:
		element := c.Buffers[imm].Type
		return func(m *Runner) { m.scalars[dst] = element.Load(m.buffers[imm], int(m.scalars[a])) }
	case op == ir.Atomic:
		return c.atomic(n)
	case op >= ir.Exp && op <= ir.Pow:
		return c.scalarMathFunction(n)
	case c.keepsBits(n):
		return func(m *Runner) { m.scalars[dst] = m.scalars[a] }
	case op == ir.Not && from == ir.Bool:
		return func(m *Runner) { m.scalars[dst] = m.scalars[a] ^ 1 }
	case !isInteger32(from):
	case op == ir.Add:
		return func(m *Runner) { m.scalars[dst] = uint64(uint32(m.scalars[a] + m.scalars[b])) }
	case op == ir.Sub:
		return func(m *Runner) { m.scalars[dst] = uint64(uint32(m.scalars[a] - m.scalars[b])) }
	case op == ir.Mul:
		return func(m *Runner) { m.scalars[dst] = uint64(uint32(m.scalars[a] * m.scalars[b])) }
	case op == ir.Less:
		bias := signBias(from)
		return func(m *Runner) { m.scalars[dst] = ((m.scalars[a] ^ bias) - (m.scalars[b] ^ bias)) >> 63 }
	}
	return func(m *Runner) {
		m.scalars[dst] = ir.Eval(op, to, from, m.scalars[a], m.scalars[b], m.scalars[third])
	}
}

// scalarMathFunction compiles a math function of uniform operands. It calls the function's vector loop,
// whose last bits compiled code shares and ir.Eval does not.
func (c *compiler) scalarMathFunction(n *node) blockStep {
	loop, t, o := vector.LoopFor(n.Op, n.from, n.from), n.from, c.operands(n)
	return func(m *Runner) {
		a, b := m.spare, unsafe.Pointer(&m.truths)
		vector.Fill(a, t, m.scalars[o.a], vector.Lanes)
		vector.Fill(b, t, m.scalars[o.b], vector.Lanes)
		loop(a, a, b, nil, vector.Lanes)
		m.scalars[n.Dst] = t.Load(bytesAt(a, t.Size()), 0)
	}
}

// valueIn returns the bits of register r in one lane, whatever its uniformity.
func (c *compiler) valueIn(m *Runner, r ir.Reg, lane int) uint64 {
	switch c.uniformityOf(r) {
	case uniform:
		return m.scalars[r]
	case linear:
		return uint64(uint32(m.scalars[r]) + uint32(lane))
	}
	return m.lane(r, lane)
}

// signBias returns the value to xor with integers of type t so that they compare correctly
// as unsigned integers.
func signBias(t ir.Type) uint64 {
	if t == ir.Int32 {
		return 1 << 31
	}
	return 0
}

// broadcast returns a step that fills a register's lanes from its value in lane 0.
func (c *compiler) broadcast(r ir.Reg, v uniformity) blockStep {
	t := c.Registers[r]
	if t == ir.Bool {
		return func(m *Runner) {
			m.masks[r] = laneMask{}
			if m.scalars[r] != 0 {
				m.masks[r] = everyLane
			}
		}
	}
	if t.Size() == 8 {
		return func(m *Runner) { vector.Fill(m.at(r, 8), t, m.scalars[r], m.n) }
	}
	slope := uint32(v) // 0 for uniform and 1 for linear
	return func(m *Runner) { ramp((*byte)(m.at(r, 4)), uint32(m.scalars[r])+slope*uint32(m.lo), slope, m.n) }
}

func (c *compiler) zero(r ir.Reg) blockStep {
	c.requireLanes(r)
	spread := c.broadcast(r, uniform)
	return func(m *Runner) {
		m.scalars[r] = 0
		spread(m)
	}
}

// allocate assigns a slot to each register that needs lanes. An instruction's result never
// shares a slot with its operands.
func (c *compiler) allocate() {
	code := c.code
	code.slots = slices.Repeat([]int{-1}, len(c.registers))
	var busyUntil []int
	constants := map[[2]uint64]int{}
	place := func(id ir.Reg, from, until int) {
		r := &c.registers[id]
		if c.Registers[id] == ir.Bool || r.uniformity != varying && !r.needsLanes {
			return
		}
		if r.launchConstant && r.firstUse.Op == ir.Const {
			key := [2]uint64{uint64(c.size(id)), r.firstUse.Imm}
			if slot, known := constants[key]; known {
				code.slots[id] = slot
				return
			}
			constants[key] = len(busyUntil)
		}
		slot := 0
		for slot < len(busyUntil) && (busyUntil[slot] >= from || code.sizes[slot] != c.size(id)) {
			slot++
		}
		if slot == len(busyUntil) {
			busyUntil, code.sizes = append(busyUntil, 0), append(code.sizes, c.size(id))
		}
		code.slots[id], busyUntil[slot] = slot, until
	}
	for id, r := range c.registers {
		if r.launchConstant || r.readBeforeWrite {
			place(ir.Reg(id), 0, len(c.all))
		}
	}
	for _, n := range c.all {
		if !n.Op.Assigns() {
			continue
		}
		if r := c.registers[n.Dst]; r.firstUse == n && !r.launchConstant && !r.readBeforeWrite {
			place(n.Dst, n.at, r.liveUntil)
		}
	}
}
