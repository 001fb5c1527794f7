package compare

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// measurePace returns how fast the machine is just now, in steps of a fixed loop
// per microsecond on every core at once. Other programs, a shared core and a
// throttled clock all lower it. A long run is interrupted more often than a short
// one, so the loop runs for about as long as the run that it is set beside.
func measurePace(run time.Duration) float64 {
	const shortest, longest = 500 * time.Microsecond, 20 * time.Millisecond
	length := min(max(run, shortest), longest)
	steps := int(length / 2) // a step takes a nanosecond or two
	var best float64
	for range min(3, longest/length) {
		var cores sync.WaitGroup
		start := time.Now()
		for range runtime.GOMAXPROCS(0) {
			cores.Go(func() { paceSink.Store(spin(steps)) })
		}
		cores.Wait()
		if took := time.Since(start); took > 0 {
			best = max(best, 1e3*float64(steps)/float64(took))
		}
	}
	return best
}

// corePace is the speed of the present core, in the unit of measurePace. Its runs are too
// short to be interrupted, as the fastest of a small size's are. On a virtual machine it
// changes by half from one second to the next.
func corePace() float64 {
	const steps = 8000
	var best float64
	for range 5 {
		start := time.Now()
		paceSink.Store(spin(steps))
		if took := time.Since(start); took > 0 {
			best = max(best, 1e3*steps/float64(took))
		}
	}
	return best
}

// paceSink keeps the compiler from dropping the loop.
var paceSink atomic.Uint64

// spin keeps a core's arithmetic units busy with independent chains, so that it slows
// down when another thread shares the core. Stored paces depend on it as it is.
func spin(steps int) uint64 {
	var a, b, c, d, e, f uint64 = 1, 2, 3, 4, 5, 6
	for i := range uint64(steps) {
		a, b, c = a*3+i, b*5^i, c*9+i
		d, e, f = d<<1^i, e>>1+i, f*3^i
	}
	return a ^ b ^ c ^ d ^ e ^ f
}
