package gokernel

import (
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// A kernel's first launch has not been timed, so it must be short on the slowest GPU. These are its
// numbers of threads, for a kernel without loops and for one with loops.
const (
	firstLaunchWithoutLoops = 1 << 22
	firstLaunchWithLoops    = 1 << 10
)

// A paceKey identifies the launches that should take about the same time for each index. An integer
// argument or a slice's length may be a loop's bound, so the key holds the magnitude of each.
type paceKey struct {
	kernel     *gpu.Kernel
	magnitudes [ir.MaxScalarWords]uint8
}

// launchAll queues all of a launch's indices, with the whole of each buffer bound.
func launchAll(g kernels.GPU, k *gpu.Kernel, p Params, scalars []uint64, regions []kernels.Region) {
	launchRange(g, k, p, 0, p.Count, scalars, regions)
}

// launchRange queues n indices from start on, in launches that are short enough for the watchdog of a card
// that drives a display.
func launchRange(g kernels.GPU, k *gpu.Kernel, p Params, start, n int, scalars []uint64, regions []kernels.Region) {
	k.Bind(g, p.Name, scalars, regions, func(scalars []uint64, regions []kernels.Region) { launchBound(g, k, p, start, n, scalars, regions) })
}

func launchBound(g kernels.GPU, k *gpu.Kernel, p Params, start, n int, scalars []uint64, regions []kernels.Region) {
	r, _ := p.decode() // the plan has decoded p already
	least := r.leastLaunch(g.Caps())
	if n <= least {
		k.Launch(g, p.Name, start, n, scalars, regions...)
		return
	}
	key := paceKey{kernel: k}
	for i, t := range r.Scalars {
		if r.loops && !t.IsFloat() {
			key.magnitudes[i] = magnitude(t, p.Scalars[i])
		}
	}
	g.Pace(key, n, least, func(first, count int) { k.Launch(g, p.Name, start+first, count, scalars, regions...) })
}

// leastLaunch returns the number of indices in a launch that is safe without having been timed.
func (r *decodedKernel) leastLaunch(caps kernels.Caps) int {
	threads := max(r.Threads(), 1)
	if !r.loops {
		return firstLaunchWithoutLoops / threads
	}
	// One group on each multiprocessor takes no longer than one group in all.
	return max(firstLaunchWithLoops, caps.Processors*max(threads, ir.GroupSize)) / threads
}

// magnitude returns the number of bits in the absolute value of an integer.
func magnitude(t ir.Type, value uint64) uint8 {
	v := t.Value(value)
	return uint8(bits.Len64(uint64(min(max(v, -v), 1<<62))))
}
