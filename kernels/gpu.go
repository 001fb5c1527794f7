package kernels

import (
	"context"
	"fmt"
)

// GPU is the interface through which an operation's launch plan queues work, which runs in order. A
// method that fails panics with [Abort], and the engine turns that into the operation's error. Plans
// therefore check no errors.
type GPU interface {
	Context() context.Context
	Caps() Caps

	In(i int) Region
	Out(i int) Region
	// Arity returns the numbers of inputs and outputs.
	Arity() (in, out int)

	// Scratch returns uninitialised device memory that is valid until the plan returns.
	Scratch(size int) Region
	// Upload returns scratch memory that is filled with data. The bytes are added
	// to the session's upload count.
	Upload(data []byte) Region
	// Guard returns u32 words in which kernels report failures. A WGSL kernel sets the first word to a
	// non-zero value, by atomicStore, when the driver has cut one of its loops short. The next read-back
	// then fails.
	Guard() Region
	// Ticket lets the next launch report a user's mistake, such as an index out of range, without a
	// read-back of its own. It returns the index of six words in Guard. The first invocation to set the
	// first of them to non-zero stores site, the low words of x and y, and their high words in the others.
	// Every read of the operation's outputs, and of anything computed from them, then fails with the
	// error explain(site, x, y).
	Ticket(explain func(site uint32, x, y uint64) error) uint32
	// KeepReadable exempts output i from that rule. It is for a log, which is wanted even after a failure,
	// and for an output that the launches do not touch.
	KeepReadable(i int)
	// OnlyWrites says, before the first launch, that the operation does not read output i. The output then
	// loses an error that has already been returned, so that a corrected call can use the same tensor.
	OnlyWrites(i int)

	Zero(dst Region)
	Copy(dst, src Region)

	// Launch queues p on a grid of at most Caps().MaxGrid() groups. An empty grid does nothing. A launch
	// takes at most Caps().MaxScalars() scalars, with floats passed as their bits, and at most MaxRegions
	// regions of up to Caps().MaxBinding bytes each. WebGPU guarantees only 8 regions.
	//
	// WGSL receives the scalars as var<uniform> at @group(0) @binding(0), and the regions as
	// var<storage> at bindings 1, 2, …. One launch cannot bind the same tensor or scratch area both
	// read-only and read_write. A CUDA kernel receives one pointer per region and then the scalars, of
	// 32 bits each.
	//
	// A region is bound in place if it starts at a multiple of Caps().Align and lies in one device
	// buffer. The engine copies any other region to scratch memory and back.
	Launch(p Program, groups [3]int, scalars []uint32, regions ...Region)

	// Pace divides n items of unknown cost into launches that are short enough for a display's watchdog.
	// It calls launch for each part, in no fixed order. A part starts at a multiple of least, and is
	// shorter than least only at the end.
	//
	// key must be comparable, and the same for calls whose items take about the same time. The first
	// call for a key starts with launches of least items, and waits for each launch in order to time it.
	// Later calls wait only if they need several launches.
	Pace(key any, n, least int, launch func(first, count int))
}

const (
	// MaxGroups is the most groups that every device accepts in one dimension of a grid.
	MaxGroups = 65535
	// MaxScalars is the most 32-bit words of scalars that every device accepts in one launch.
	MaxScalars = 64
	MaxRegions = 32
	// MaxBlock is the largest number of threads in a CUDA block, and MaxShared the most bytes of
	// shared memory, that every card from compute capability 7.0 allows.
	MaxBlock, MaxShared = 1024, 48 << 10
	// LoopBudget limits the total iterations of all loops in one WGSL invocation. Lavapipe 22 silently
	// ends the loops after 65535 iterations, and neighbouring invocations that diverge share that
	// count.
	LoopBudget = 60000
)

// Caps describes a GPU to a launch plan.
type Caps struct {
	CUDA bool // programs are PTX or CUDA C, not WGSL
	F64  bool
	// Software is set if the GPU is simulated on a few CPU cores, where even idle invocations take
	// time.
	Software bool
	// FXC is set on D3D12, where Microsoft's compiler FXC builds the shaders. Its time grows with the
	// square of a shader's workgroup memory, which wgpu always zeroes: it takes about 2 s for 2 KiB, 8 s
	// for 4 KiB and minutes for 16 KiB. Plans should then use at most 2 KiB.
	FXC bool
	// NoCompareAndSwap is set on Metal, D3D12 and OpenGL, for which wgpu cannot translate WGSL's
	// atomicCompareExchangeWeak.
	NoCompareAndSwap bool
	// MaxBinding is the largest region of one launch, in bytes: a power of two
	// from 64 KiB (in tests) to 1 GiB. Tensors are stored in buffers of this size.
	MaxBinding int
	Align      int
	// MaxRegions is the most regions that this device binds for one launch, from 8 to [MaxRegions].
	MaxRegions int
	// MaxGroupSize is the most threads in a workgroup, and MaxGroupMemory the most bytes that they share.
	MaxGroupSize, MaxGroupMemory int
	// Processors is the number of multiprocessors of a CUDA card. It is 0 on WebGPU, which does not
	// report it.
	Processors int
}

// MaxGrid returns the most groups along each dimension of a grid.
func (c Caps) MaxGrid() [3]int {
	if c.CUDA {
		return [3]int{1<<31 - 1, MaxGroups, MaxGroups}
	}
	return [3]int{MaxGroups, MaxGroups, MaxGroups}
}

// MaxScalars returns the most 32-bit words of scalars in one launch. CUDA allows 4 KiB of parameters.
func (c Caps) MaxScalars() int {
	if c.CUDA {
		return 1024
	}
	return MaxScalars
}

// LaunchWork returns the most multiply-adds, or similar operations, that one launch should do. A
// display's watchdog ends a launch after about two seconds. This much work takes about a fifth of a
// second at 100 GFLOP/s, which is slow for a GPU. The limit is higher on a large CUDA card. With the
// small buffers of the tests it is so low that even small products are split.
func (c Caps) LaunchWork() int { return min(max(1, c.Processors/8)<<33, c.MaxBinding<<6) }

// A Program is the source of a GPU kernel. A session keeps the programs that it used last compiled.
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
	// Layout gives the order of a CUDA kernel's parameters, with one character for each: p takes the
	// next region, 4 takes the next scalar, and 8 takes the next two scalars, low word first. Letters in
	// braces make up one parameter, such as a struct. If Layout is empty, the regions come first and
	// every scalar has 32 bits.
	Layout string
	// Block is the CUDA block size and Shared its dynamic shared memory in
	// bytes. WGSL states both in the source.
	Block  [3]int
	Shared int
}

// A Region is a byte range of a tensor or of scratch memory. It may span
// several device buffers.
type Region struct {
	Store        any // opaque to everything but the engine
	Offset, Size int
}

// Slice returns size bytes of r from offset, which is a multiple of 4.
func (r Region) Slice(offset, size int) Region {
	if offset < 0 || size < 0 || offset%4 != 0 || offset+size > r.Size {
		panic(fmt.Sprintf("kernels: bytes %d to %d of a region of %d", offset, offset+size, r.Size))
	}
	return Region{r.Store, r.Offset + offset, size}
}

// Scalars converts values to the 32-bit scalar arguments of [GPU.Launch].
func Scalars(values ...int) []uint32 {
	words := make([]uint32, len(values))
	for i, v := range values {
		words[i] = uint32(v)
	}
	return words
}

// Grid lays n workgroups out in two dimensions. The kernel computes its group's number as x + y·width,
// and must return at once if that number is n or more.
func Grid(n int) [3]int {
	rows := max(1, CeilDiv(n, MaxGroups))
	return [3]int{CeilDiv(n, rows), rows, 1}
}
