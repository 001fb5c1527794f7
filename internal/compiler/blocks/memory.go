package blocks

import (
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

func (c *compiler) load(n *node) blockStep {
	buffer, index, element := n.Imm, n.A, c.Buffers[n.Imm].Type
	size := element.Size()
	if c.uniformityOf(index) != linear || element == ir.Uint8 {
		c.requireLanes(index)
		gather := gathers[size]
		fetch := func(m *Runner, dst unsafe.Pointer) {
			data := m.buffers[buffer]
			gather((*byte)(dst), &data[0], (*byte)(m.at(index, 4)), uint32(len(data)/size-1), m.n)
		}
		if n.Dst == index { // gather may not overwrite its indices
			return c.copyFrom(n, func(m *Runner, _ int) unsafe.Pointer {
				fetch(m, m.spare)
				return m.spare
			})
		}
		return c.assignResult(n, fetch)
	}

	// The index is linear, so the elements are consecutive. The indices of inactive lanes
	// may lie beyond either end of the buffer.
	fetch := c.assignResult(n, func(m *Runner, dst unsafe.Pointer) {
		first := int(int32(m.scalars[index])) + m.lo
		skip := max(0, -first)
		copy(bytesAt(dst, m.n*size)[skip*size:], m.buffers[buffer][(first+skip)*size:])
	})
	dst := n.Dst
	if written, _ := c.code.outline.Access(int(buffer)); written || n.masked || c.registers[dst].writes > 1 || c.registers[dst].readBeforeWrite {
		return fetch
	}
	// Neither the buffer nor the register is written again, so the register can point into
	// the buffer instead of holding a copy.
	return func(m *Runner) {
		first, data := int(int32(m.scalars[index])), m.buffers[buffer]
		if first >= 0 && (first+m.lo+m.n)*size <= len(data) {
			m.vectors[dst] = unsafe.Pointer(&data[first*size])
			return
		}
		m.vectors[dst] = m.owned[dst]
		fetch(m)
	}
}

// store compiles a Store or an AtomicAdd. It touches only the elements of active lanes,
// because other threads may be writing the neighbouring elements. An AtomicAdd is a plain
// addition here, so the caller must not let two runners add to the same buffer.
func (c *compiler) store(n *node) blockStep {
	buffer, index, value, element := n.Imm, n.A, n.B, c.Buffers[n.Imm].Type
	c.requireLanes(value)
	if n.Op == ir.Store && c.uniformityOf(index) == linear && element != ir.Uint8 {
		size := element.Size()
		return func(m *Runner) {
			first, data := int(int32(m.scalars[index])), m.buffers[buffer]
			for lo, hi := range m.active.runs {
				copy(data[(first+lo)*size:(first+hi)*size], bytesAt(m.vectors[value], hi*size)[lo*size:])
			}
		}
	}
	c.requireLanes(index)
	switch element {
	case ir.Float32:
		return scatter[float32, float32](n)
	case ir.Float64:
		return scatter[float64, float64](n)
	case ir.Int64, ir.Uint64:
		return scatter[uint64, uint64](n)
	case ir.Uint8:
		return scatter[uint8, uint32](n)
	}
	return scatter[uint32, uint32](n)
}

type number interface {
	uint8 | uint32 | uint64 | float32 | float64
}

func scatter[Element, Value number](n *node) blockStep {
	buffer, index, value, adds := n.Imm, n.A, n.B, n.Op == ir.AtomicAdd
	return func(m *Runner) {
		data := kernels.As[Element](m.buffers[buffer])
		for lo, hi := range m.active.runs {
			indices, values := view[uint32]((*byte)(m.vectors[index]), hi)[lo:], view[Value]((*byte)(m.vectors[value]), hi)[lo:]
			if adds {
				for i, v := range values {
					data[indices[i]] += Element(v)
				}
				continue
			}
			for i, v := range values {
				data[indices[i]] = Element(v)
			}
		}
	}
}

// element returns the address of lane m.lo of the array element that n indexes. The index
// must be uniform.
func (m *Runner) element(n *node, size int) unsafe.Pointer {
	return unsafe.Pointer(&m.arrays[n.Imm][(int(m.scalars[n.A])*m.width+m.lo)*size])
}

func (c *compiler) get(n *node) blockStep {
	t := c.Arrays[n.Imm].Type
	if c.uniformityOf(n.A) == uniform && t != ir.Bool {
		return c.copyFrom(n, func(m *Runner, size int) unsafe.Pointer { return m.element(n, size) })
	}
	c.requireLanes(n.A)
	return func(m *Runner) {
		for lane := range m.active.lanes {
			m.setLane(n.Dst, lane, t.Load(m.arrays[n.Imm], int(m.lane(n.A, lane))*m.width+lane))
		}
	}
}

func (c *compiler) set(n *node) blockStep {
	t := c.Arrays[n.Imm].Type
	c.requireLanes(n.B)
	if c.uniformityOf(n.A) == uniform && t != ir.Bool {
		size := t.Size()
		blend := blends[size]
		return func(m *Runner) {
			blend((*byte)(m.element(n, size)), (*byte)(m.at(n.B, size)), m.active.from(m.lo), m.n)
		}
	}
	c.requireLanes(n.A)
	return func(m *Runner) {
		for lane := range m.active.lanes {
			t.Store(m.arrays[n.Imm], int(m.lane(n.A, lane))*m.width+lane, m.lane(n.B, lane))
		}
	}
}
