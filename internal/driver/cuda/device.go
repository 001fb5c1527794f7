//go:build cuda && cgo && linux

package cuda

import (
	"errors"
	"fmt"
	"runtime"

	"gorgonia.org/cu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

type device struct {
	info       driver.Info
	context    cu.CUContext
	stream     cu.Stream
	target     target
	processors int
	modules    map[kernels.Program]*module
	uploads    uploadRing
	clock      clock
	retired    []func() error // functions that free objects, to be run once the stream is idle
	counters   driver.Counters
	lost       error
}

func (d *device) Info() driver.Info         { return d.info }
func (d *device) Counters() driver.Counters { return d.counters }

// Caps returns the device's capabilities. Regions are aligned to 16 bytes, the widest vector access.
func (d *device) Caps() kernels.Caps {
	return kernels.Caps{CUDA: true, F64: true, MaxBinding: 1 << 30, Align: 16, MaxRegions: kernels.MaxRegions, Processors: d.processors,
		MaxGroupSize: kernels.MaxBlock, MaxGroupMemory: kernels.MaxShared}
}

// do runs f with the CUDA context current. A context is current for one OS thread, and goroutines move
// between threads, so do pushes and pops the context on every call. That also avoids disturbing any
// other user of CUDA in the process.
func (d *device) do(what string, f func() error) error {
	if d.lost != nil {
		return d.lost
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cu.PushCurrentCtx(d.context)
	if err == nil {
		err = f()
		_, _ = cu.PopCurrentCtx()
	}
	switch err = resultOf(err); {
	case err == nil:
		return nil
	case errors.Is(err, driver.ErrDeviceLost):
		// CUDA reports a kernel's fault in whichever call comes next, so naming this call in the error
		// would mislead.
		d.lost = fmt.Errorf("%w: %w", driver.ErrDeviceLost, err)
		return d.lost
	}
	return fmt.Errorf("%s: %w", what, err)
}

// finished reports whether an event or a stream is done, given the error from querying it. CUDA's "not
// ready" gives false and no error.
func finished(answer error) (bool, error) {
	if errors.Is(resultOf(answer), notReady) {
		return false, nil
	}
	return answer == nil, answer
}

// retire arranges for free to be called once no queued work can use the object that it frees. retire
// does not wait.
func (d *device) retire(free func() error) {
	d.counters.Objects--
	d.retired = append(d.retired, free)
	_ = d.do("freeing", func() error { return d.freeRetired(false) }) // if the device is lost, the next call reports it
}

func (d *device) Reclaim() bool {
	err := d.do("freeing", func() error { return d.freeRetired(false) })
	return err != nil || len(d.retired) == 0 // if the device is lost, the next call reports it
}

// freeRetired frees the retired objects if the stream is idle. If wait is set, it first waits for the
// stream.
func (d *device) freeRetired(wait bool) error {
	if len(d.retired) == 0 {
		return nil
	}
	ask := d.stream.Query
	if wait {
		ask = d.stream.Synchronize
	}
	idle, err := finished(ask())
	if !idle {
		return err
	}
	for _, free := range d.retired {
		if failure := free(); err == nil {
			err = failure
		}
	}
	d.retired = nil
	return err
}

// Close destroys the context, and with it everything that it holds.
func (d *device) Close() error {
	_ = d.do("closing", d.stream.Synchronize)
	d.counters.Objects = 0
	err := resultOf(d.context.Destroy())
	if d.lost != nil {
		return nil
	}
	d.lost = fmt.Errorf("%w: it was closed", driver.ErrDeviceLost)
	return err
}
