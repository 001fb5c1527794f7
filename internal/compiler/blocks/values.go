package blocks

import (
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks/vector"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A producer computes the m.n lanes that start at m.lo, and writes them to dst.
type producer func(m *Runner, dst unsafe.Pointer)

// varying compiles an instruction whose result differs between lanes.
func (c *compiler) varying(n *node) blockStep {
	to := c.Registers[n.Dst]
	switch {
	case n.Op == ir.Load:
		return c.load(n)
	case n.Op == ir.Atomic:
		return c.atomic(n)
	case n.Op == ir.Get:
		return c.get(n)
	case n.Op == ir.Const, n.Op == ir.Scalar, n.Op == ir.Index:
		return c.immediate(n)
	case to == ir.Bool && n.from == ir.Bool && (n.Op == ir.Convert || n.Op == ir.Select):
		return c.laneByLane(n)
	case n.Op == ir.Convert && n.from == ir.Bool, n.Op == ir.Select:
		return c.assignResult(n, c.applyToMask(n))
	case to == ir.Bool:
		return c.boolOperation(n)
	case c.keepsBits(n):
		c.requireLanes(n.A)
		return c.copyFrom(n, func(m *Runner, size int) unsafe.Pointer { return m.at(n.A, size) })
	case c.dividesRamp(n):
		return c.assignResult(n, c.divideRamp(n))
	case !n.masked:
		// This is the commonest case, so it calls the loop directly, saving the extra call that
		// assignResult would add.
		c.requireLanes(n.Operands()...)
		loop, dst, size, operands := vector.LoopFor(n.Op, to, n.from), n.Dst, to.Size(), c.operands(n)
		return func(m *Runner) {
			a, b, third := operands.at(m)
			loop(m.at(dst, size), a, b, third, m.n)
		}
	}
	return c.assignResult(n, c.apply(n))
}

// operands holds an instruction's operand registers, whose elements all have the same size.
type operands struct {
	a, b, c ir.Reg
	size    int
}

// operands returns n's operands. If n has fewer than three, its last operand is repeated.
func (c *compiler) operands(n *node) operands {
	list := n.Operands()
	return operands{list[0], list[min(1, len(list)-1)], list[len(list)-1], c.size(n.A)}
}

func (o *operands) at(m *Runner) (a, b, c unsafe.Pointer) {
	v, offset := m.vectors, m.lo*o.size
	return unsafe.Add(v[o.a], offset), unsafe.Add(v[o.b], offset), unsafe.Add(v[o.c], offset)
}

func (c *compiler) apply(n *node) producer {
	c.requireLanes(n.Operands()...)
	loop, operands := vector.LoopFor(n.Op, c.Registers[n.Dst], n.from), c.operands(n)
	return func(m *Runner, dst unsafe.Pointer) {
		a, b, third := operands.at(m)
		loop(dst, a, b, third, m.n)
	}
}

// applyToMask returns the producer for a Convert or a Select whose first operand is a Bool, and so is
// stored as a mask.
func (c *compiler) applyToMask(n *node) producer {
	c.requireLanes(n.Operands()...)
	loop, o, size := vector.LoopFor(n.Op, c.Registers[n.Dst], n.from), c.operands(n), c.size(n.Dst)
	return func(m *Runner, dst unsafe.Pointer) {
		var yes, no unsafe.Pointer
		if n.Op == ir.Select {
			yes, no = m.at(o.b, size), m.at(o.c, size)
		}
		unpack(m.truths[:m.n], m.masks[o.a].from(m.lo))
		loop(dst, unsafe.Pointer(&m.truths), yes, no, m.n)
	}
}

// assignResult returns a step that puts a producer's result in n.Dst. If inactive lanes must
// keep their values, the result goes to the spare slot first and is then blended.
func (c *compiler) assignResult(n *node, produce producer) blockStep {
	dst, size := n.Dst, c.size(n.Dst)
	if !n.masked {
		return func(m *Runner) { produce(m, m.at(dst, size)) }
	}
	blend := blends[size]
	return func(m *Runner) {
		produce(m, m.spare)
		blend((*byte)(m.at(dst, size)), (*byte)(m.spare), m.active.from(m.lo), m.n)
	}
}

// copyFrom returns a step that copies a result to n.Dst from the address that source returns. Like
// assignResult, it preserves the inactive lanes if needed.
func (c *compiler) copyFrom(n *node, source func(m *Runner, size int) unsafe.Pointer) blockStep {
	dst, size := n.Dst, c.size(n.Dst)
	if !n.masked {
		return func(m *Runner) { copy(bytesAt(m.at(dst, size), m.n*size), bytesAt(source(m, size), m.n*size)) }
	}
	blend := blends[size]
	return func(m *Runner) { blend((*byte)(m.at(dst, size)), (*byte)(source(m, size)), m.active.from(m.lo), m.n) }
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }

// immediate compiles a Const, a Scalar or an Index whose destination is a varying register.
func (c *compiler) immediate(n *node) blockStep {
	compute, t := c.scalar(n), c.Registers[n.Dst]
	if t == ir.Bool {
		return c.assignMask(n, func(m *Runner, dst *laneMask) {
			compute(m)
			*dst = laneRange(0, int64(m.scalars[n.Dst])*maxWidth)
		})
	}
	return c.assignResult(n, func(m *Runner, dst unsafe.Pointer) {
		compute(m)
		if n.Op == ir.Index {
			ramp((*byte)(dst), uint32(m.first+m.lo), 1, m.n)
		} else {
			vector.Fill(dst, t, m.scalars[n.Dst], m.n)
		}
	})
}

// laneByLane compiles an operation that is evaluated one lane at a time. It is used only for the rare
// conversions and selections of Bools.
func (c *compiler) laneByLane(n *node) blockStep {
	c.requireLanes(n.Operands()...)
	o := c.operands(n)
	return func(m *Runner) {
		for lane := range m.active.lanes {
			m.setLane(n.Dst, lane, ir.Eval(n.Op, c.Registers[n.Dst], n.from, m.lane(o.a, lane), m.lane(o.b, lane), m.lane(o.c, lane)))
		}
	}
}

func (c *compiler) dividesRamp(n *node) bool {
	return (n.Op == ir.Div || n.Op == ir.Rem) && c.uniformityOf(n.A) == linear && c.uniformityOf(n.B) == uniform
}

// divideRamp compiles the division of a linear value by a uniform one, as in i/width and
// i%width for a grid. Along a row the quotient is constant and the remainder rises by one,
// so no lane needs a division.
func (c *compiler) divideRamp(n *node) producer {
	general := vector.LoopFor(n.Op, n.from, n.from)
	c.requireLanes(n.B)
	return func(m *Runner, dst unsafe.Pointer) {
		first, divisor := int(int32(m.scalars[n.A]))+m.lo, int(int32(m.scalars[n.B]))
		if first < 0 || first+m.n > 1<<31 || divisor < vector.Lanes {
			ramp((*byte)(dst), uint32(first), 1, m.n)
			general(dst, dst, m.at(n.B, 4), nil, m.n)
			return
		}
		quotient, remainder := first/divisor, first%divisor
		for lane := 0; lane < m.n; quotient, remainder = quotient+1, 0 {
			row, count := (*byte)(unsafe.Add(dst, 4*lane)), min(divisor-remainder, m.n-lane)
			if n.Op == ir.Div {
				ramp(row, uint32(quotient), 0, count)
			} else {
				ramp(row, uint32(remainder), 1, count)
			}
			lane += count
		}
	}
}

// assignMask returns a step that stores the mask from produce in the Bool register n.Dst. Like
// assignResult, it preserves the inactive lanes if needed.
func (c *compiler) assignMask(n *node, produce func(m *Runner, dst *laneMask)) blockStep {
	dst := n.Dst
	if !n.masked {
		return func(m *Runner) { produce(m, &m.masks[dst]) }
	}
	return func(m *Runner) {
		kept := m.masks[dst]
		kept.remove(&m.active)
		produce(m, &m.masks[dst])
		m.masks[dst].intersect(&m.active)
		m.masks[dst].add(&kept)
	}
}

// boundsRamp reports whether n tests a linear value against a uniform limit. The lanes that
// pass then form a range, which can be computed without testing each lane.
func (c *compiler) boundsRamp(n *node) bool {
	return n.Op == ir.Less && c.uniformityOf(n.A) == linear && c.uniformityOf(n.B) == uniform
}

// boolOperation compiles an operation whose result is a Bool.
func (c *compiler) boolOperation(n *node) blockStep {
	switch {
	case n.from == ir.Bool:
		c.requireLanes(n.Operands()...)
		return c.assignMask(n, logic(n.Op, c.operands(n)))
	case c.boundsRamp(n):
		a, b, bias := n.A, n.B, signBias(n.from)
		return c.assignMask(n, func(m *Runner, dst *laneMask) {
			first, limit := int64(m.scalars[a]^bias), int64(m.scalars[b]^bias)
			if first+maxWidth <= limit {
				*dst = everyLane
				return
			}
			*dst = laneRange(0, limit-first)
			dst.add(new(laneRange(1<<32-first, 1<<32-first+limit))) // the lanes whose value has wrapped around
		})
	}
	compare := c.apply(n)
	return c.assignMask(n, func(m *Runner, dst *laneMask) {
		compare(m, m.spare)
		pack(dst.from(m.lo), (*byte)(m.spare), m.n)
	})
}

// logic compiles an operation on Bools. Every such operation is computed by the formula
//
//	(a & b & both) ^ ((a ^ b) & either) ^ flip
//
// where both, either and flip are constants that depend on op. For a unary operation, b equals a.
func logic(op ir.Op, o operands) func(*Runner, *laneMask) {
	const on = ^uint64(0)
	form := map[ir.Op]struct{ both, either, flip uint64 }{
		ir.Move: {on, 0, 0}, ir.Not: {on, 0, on}, ir.And: {on, 0, 0}, ir.Or: {on, on, 0},
		ir.Xor: {0, on, 0}, ir.NotEqual: {0, on, 0}, ir.Equal: {0, on, on},
	}[op]
	return func(m *Runner, dst *laneMask) {
		a, b := &m.masks[o.a], &m.masks[o.b]
		for i := m.lo / 64; i < (m.lo+m.n+63)/64; i++ {
			dst[i] = a[i]&b[i]&form.both ^ (a[i]^b[i])&form.either ^ form.flip
		}
	}
}
