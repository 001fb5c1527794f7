// Package blocks is the CPU back end that needs no compiler. It runs a program until package c has
// compiled that program to native code.
//
// A block is a group of invocations that run side by side, one in each lane. A mask says which lanes
// are active in the current branch. Each instruction runs as one loop of package vector over the
// block.
//
// A register that is uniform (the same in all lanes) or linear (rising by one from lane to lane) is
// computed only once for a block. Loop counters, most bounds checks and the addresses of consecutive
// elements therefore cost nothing per lane.
package blocks

import (
	"context"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks/vector"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// A blockStep is a compiled instruction, which runs on the active lanes of a block.
type blockStep func(*Runner)

// An Executable is a program compiled for a [Runner].
type Executable struct {
	program *ir.Program // the outline's program, or that of one of its Threads loops
	outline *Outline
	loops   []compiledLoop
	// ownArrays marks the arrays of which each lane has its own.
	ownArrays []bool
	// isGroup is set if each index is a group. Groups run one at a time, and so do the indices of a
	// program for which [OrderMatters].
	isGroup, orderMatters bool
	// prologue sets the registers that are the same for a whole launch.
	prologue, body []blockStep
	// A slot is the memory for one register's lanes. slots gives each register's slot number,
	// or -1 if it has none. sizes gives each slot's element size in bytes. Registers that are
	// never live together share a slot.
	slots, sizes []int
	// hasDivergentLoop is set if some lanes of a block may have to wait while others finish
	// a loop.
	hasDivergentLoop bool
}

// Width returns the number of lanes in a block: as many as fit in the L1 cache. A program
// with a divergent loop gets fewer, because all lanes run until the slowest
// has finished.
func (c *Executable) Width() int {
	const cache, least, mostIfDivergent = 28 << 10, 128, 256
	if c.isGroup || c.orderMatters {
		return vector.Lanes
	}
	perLane := 8 + c.arrayBytes()
	for _, size := range c.sizes {
		perLane += size
	}
	width := min(max(cache/perLane, least), maxWidth)
	if c.hasDivergentLoop {
		width = min(width, mostIfDivergent)
	}
	return width / vector.Lanes * vector.Lanes
}

// layout returns the offset of each slot in a runner's memory, and the total size. The
// runner's spare slot comes first, at offset 0.
func (c *Executable) layout() (starts []int, end int) {
	// The ramp loop (see rampGo) may write past the end of a slot, into this margin. The
	// margin also keeps the slots from mapping to the same cache sets.
	const margin = 4*vector.Lanes + 64
	width := c.Width()
	end = 8*width + margin
	for _, size := range c.sizes {
		starts = append(starts, end)
		end += size*width + margin
	}
	return starts, end
}

func (c *Executable) arrayBytes() (n int) {
	for i := range c.ownArrays {
		n += c.laneBytes(i)
	}
	return n
}

// laneBytes returns how much memory an array takes in each lane.
func (c *Executable) laneBytes(array int) int {
	if !c.ownArrays[array] {
		return 0
	}
	a := c.program.Arrays[array]
	return a.Len * a.Type.Size()
}

// A Runner holds one thread's state, and runs blocks one at a time.
type Runner struct {
	// Buffers are the launch's buffers. They may be replaced between runs.
	Buffers [][]byte
	// InOrder makes each index end before the next one starts.
	InOrder bool

	// common holds the arrays that the outline has moved to buffers. buffers is Buffers followed by common.
	common, buffers [][]byte
	threads         []*Runner // for each Threads loop

	code       *Executable
	ctx        context.Context
	arguments  []uint64
	width      int
	first      int // the invocation index that lane 0 is running
	iterations int // loop iterations so far, summed over all loops
	err        error

	// scalars holds the value of each uniform register, and lane 0 of each linear register.
	// masks holds the lanes of each Bool register. vectors points to the lanes of every other
	// register, which lie either in the register's slot or in a buffer. owned always points
	// to the slot.
	scalars        []uint64
	masks          []laneMask
	vectors, owned []unsafe.Pointer
	spare          unsafe.Pointer // a temporary slot for a result whose active lanes are then copied to a register
	arrays         [][]byte       // the program's arrays; all lanes of one element are stored together

	// Every active lane lies in the range from lo up to lo+n. Both lo and n are multiples of
	// vector.Lanes.
	active laneMask
	lo, n  int
	loops  []loopState // indexed by nesting depth

	truths [maxWidth]uint32 // scratch space for a mask expanded to one 32-bit Bool per lane
}

// A loopState holds the lanes that have left a loop with Break, and those that wait for its
// next iteration after a Continue.
type loopState struct{ broke, continued laneMask }

// NewRunner returns a runner for blocks of up to width lanes. width must be a multiple of
// vector.Lanes and at most c.Width(). The runner takes its memory from h's scratch space,
// and may be used for as long as that memory is valid.
func (c *Executable) NewRunner(h *kernels.Host, width int, scalars []uint64) *Runner {
	m := c.newRunner(h, width)
	m.allocateCommon(h)
	m.Reset(h.Ctx, scalars)
	return m
}

func (c *Executable) newRunner(h *kernels.Host, width int) *Runner {
	registers := len(c.program.Registers)
	m := &Runner{
		code: c, width: width,
		scalars: make([]uint64, registers), masks: make([]laneMask, registers), owned: make([]unsafe.Pointer, registers),
	}
	starts, total := c.layout()
	memory := h.Scratch(total + c.arrayBytes()*width)
	clear(memory[:total]) // inactive lanes are computed too, and would be slow on stale subnormal numbers
	m.spare = unsafe.Pointer(&memory[0])
	for r, slot := range c.slots {
		if slot >= 0 {
			m.owned[r] = unsafe.Pointer(&memory[starts[slot]])
		}
	}
	m.vectors = append(m.vectors, m.owned...)
	for i := range c.ownArrays {
		size := c.laneBytes(i) * width
		m.arrays = append(m.arrays, memory[total:total+size])
		total += size
	}
	return m
}

// Reset prepares the runner for another launch.
func (m *Runner) Reset(ctx context.Context, scalars []uint64) {
	m.ctx, m.arguments, m.err = ctx, scalars, nil
	m.activate(new(laneRange(0, int64(m.width))))
	m.run(m.code.prologue)
}

// Run runs the invocations from first up to end, a block at a time.
func (m *Runner) Run(first, end int) error {
	m.buffers = append(append(m.buffers[:0], m.Buffers...), m.common...)
	return m.runIndices(first, end)
}

func (m *Runner) runIndices(first, end int) error {
	together := m.width
	if m.InOrder || m.code.isGroup || m.code.orderMatters {
		together = 1
	}
	for m.first = first; m.first < end && m.err == nil; m.first += together {
		for _, a := range m.arrays {
			clear(a)
		}
		for i, a := range m.common {
			if m.code.program.Arrays[i].Values == nil {
				clear(a)
			}
		}
		m.active = laneRange(0, int64(min(together, end-m.first)))
		m.fitActiveRange()
		m.run(m.code.body)
	}
	return m.err
}

// run runs steps in order, and stops early if no lane is active any more.
func (m *Runner) run(steps []blockStep) {
	for _, s := range steps {
		if m.n == 0 {
			return
		}
		s(m)
	}
}

func (m *Runner) activate(lanes *laneMask) {
	m.active = *lanes
	m.fitActiveRange()
}

// fitActiveRange sets lo and n to cover the active lanes. After an error, no lane is active.
func (m *Runner) fitActiveRange() {
	if m.err != nil {
		m.active = laneMask{}
	}
	lo, hi := m.active.extent()
	m.lo = lo &^ (vector.Lanes - 1)
	m.n = (hi+vector.Lanes-1)&^(vector.Lanes-1) - m.lo
}

func (m *Runner) deactivateAll() { m.active, m.n = laneMask{}, 0 }

// at returns the address of lane m.lo of register r, whose elements have size bytes.
func (m *Runner) at(r ir.Reg, size int) unsafe.Pointer {
	return unsafe.Add(m.vectors[r], m.lo*size)
}

// lane returns a register's bits in one lane. A register that is not varying must have been
// passed to requireLanes.
func (m *Runner) lane(r ir.Reg, lane int) uint64 {
	switch m.code.program.Registers[r] {
	case ir.Bool:
		return m.masks[r][lane/64] >> (lane % 64) & 1
	case ir.Float64, ir.Int64, ir.Uint64:
		return *(*uint64)(unsafe.Add(m.vectors[r], 8*lane))
	}
	return uint64(*(*uint32)(unsafe.Add(m.vectors[r], 4*lane)))
}

func (m *Runner) setLane(r ir.Reg, lane int, bits uint64) {
	switch m.code.program.Registers[r] {
	case ir.Bool:
		word := &m.masks[r][lane/64]
		*word = *word&^(1<<(lane%64)) | bits<<(lane%64)
	case ir.Float64, ir.Int64, ir.Uint64:
		*(*uint64)(unsafe.Add(m.vectors[r], 8*lane)) = bits
	default:
		*(*uint32)(unsafe.Add(m.vectors[r], 4*lane)) = uint32(bits)
	}
}
