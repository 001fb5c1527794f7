package kernels

import (
	"context"
	"fmt"
)

// GPU is what a launch plan sees. Calls only queue work, in order. A call that
// fails unwinds the plan and fails the operation, so plans check no errors.
type GPU interface {
	Context() context.Context
	Caps() Caps

	In(i int) Region
	Out(i int) Region
	// Arity returns the numbers of inputs and outputs.
	Arity() (in, out int)

	// Scratch lends uninitialised device memory until the plan returns.
	Scratch(size int) Region
	// Upload is Scratch filled with data. It counts as bytes uploaded.
	Upload(data []byte) Region
	// Guard is a few u32. A kernel sets the first to non-zero (in WGSL by atomicStore)
	// when it finds that a loop did not finish. The next read-back then fails.
	Guard() Region
	// Ticket lets a launch report a caller's mistake without a read-back of its own.
	// The invocation that changes the guard's second word from zero stores the ticket,
	// site, x and y after it. The next read-back fails, once, with explain's error.
	Ticket(explain func(site, x, y uint32) error) uint32

	Zero(dst Region)
	Copy(dst, src Region)

	// Launch queues p on a grid of at most MaxGroups groups in each dimension;
	// an empty grid does nothing. There are at most 64 scalars (floats go as their
	// bits) and 8 regions of at most Caps().MaxBinding bytes each.
	//
	// WGSL takes the scalars as var<uniform> at @group(0) @binding(0) and the
	// regions as var<storage> at bindings 1, 2, …. One tensor or scratch area
	// cannot be bound both read-only and read_write in one launch. A CUDA kernel
	// takes one pointer per region and then the scalars, 32 bits each.
	//
	// A region that starts at a multiple of Caps().Align and lies in one device
	// buffer is bound in place. The engine copies any other there and back.
	Launch(p Program, groups [3]int, scalars []uint32, regions ...Region)
}

const (
	// MaxGroups is the most groups that every device accepts in one dimension of a grid.
	MaxGroups = 65535
	// MaxScalars is the most 32-bit words of scalars in one launch.
	MaxScalars = 64
	// MaxBlock is the most threads of a CUDA block and MaxShared the most bytes that
	// they share, on every card from compute capability 7.0.
	MaxBlock, MaxShared = 1024, 48 << 10
	// LoopBudget bounds the iterations of all loops of one WGSL invocation
	// together. Lavapipe 22 silently stops at 65535, and neighbouring
	// invocations that diverge spend that allowance jointly.
	LoopBudget = 60000
)

// Caps describes a GPU to a launch plan.
type Caps struct {
	CUDA bool // programs are PTX or CUDA C, not WGSL
	F64  bool
	// Software means that a few cores stand in for the GPU, so idle invocations cost time.
	Software bool
	// MaxBinding is the largest region of one launch, in bytes: a power of two
	// from 64 KiB (in tests) to 1 GiB. Tensors are stored in buffers of this size.
	MaxBinding int
	Align      int
	// Processors counts a CUDA card's multiprocessors. WebGPU does not tell, and has 0.
	Processors int
}

// LaunchWork bounds the multiply-adds, or their like, of one launch. A display's
// watchdog ends a launch after about two seconds, and this takes a fifth of one at
// 100 GFLOP/s, which is slow for a GPU. A large CUDA card gets more, and the tests'
// small buffers get so little that small products are split.
func (c Caps) LaunchWork() int { return min(max(1, c.Processors/8)<<33, c.MaxBinding<<6) }

// A Program is compiled once per session, keyed by Source and Entry.
type Program struct {
	Source string // WGSL, PTX or CUDA C
	// Hopper, if set, is PTX that replaces Source from compute capability 9.0 on.
	Hopper string
	Entry  string
	// CUDAC marks a source in CUDA C, which NVRTC compiles. Where NVRTC is
	// missing, the launch fails with an error that matches errors.ErrUnsupported.
	CUDAC bool
	// Unfused keeps NVRTC from fusing a product and a sum into one rounding.
	Unfused bool
	// Layout orders a CUDA kernel's parameters, with a letter for each: p takes the
	// next region, 4 the next scalar, and 8 the next two, low word first. If it is
	// empty, the regions come first and every scalar has 32 bits.
	Layout string
	// Block is the CUDA block size and Shared its dynamic shared memory in
	// bytes. WGSL states both in the source.
	Block  [3]int
	Shared int
}

// A Region is a byte range of a tensor or of scratch memory. It may span
// several device buffers.
type Region struct {
	Store        any // the engine's
	Offset, Size int
}

// Slice returns size bytes of r from offset, which is a multiple of 4.
func (r Region) Slice(offset, size int) Region {
	if offset < 0 || size < 0 || offset%4 != 0 || offset+size > r.Size {
		panic(fmt.Sprintf("kernels: bytes %d to %d of a region of %d", offset, offset+size, r.Size))
	}
	return Region{r.Store, r.Offset + offset, size}
}

// Scalars returns integers as the scalars of a launch.
func Scalars(values ...int) []uint32 {
	words := make([]uint32, len(values))
	for i, v := range values {
		words[i] = uint32(v)
	}
	return words
}

// Grid lays n groups out in two dimensions. A kernel numbers its group
// x + y·width and returns if that is n or more.
func Grid(n int) [3]int {
	rows := max(1, CeilDiv(n, MaxGroups))
	return [3]int{CeilDiv(n, rows), rows, 1}
}
