package peak

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/rawkernel"
)

var (
	//go:embed probes.wgsl
	wgslProbes string
	//go:embed probes.cu
	cudaProbes string
)

// These constants must match the source code of the GPU probes.
const (
	groupSize = 256
	// chainFlops is the number of float operations in one invocation of the "chains" probe: 256 rounds of
	// a multiply-add on each of 16 values.
	chainFlops = 256 * 16 * 2
	// streamBytes is the number of bytes that one invocation of the "stream" probe reads. It writes as
	// many.
	streamBytes = 16
	// gatherAccesses is the number of reads by one invocation of the "gather" probe.
	gatherAccesses = 8
)

// A gpuProbe launches the probes (micro-benchmark kernels) on an engine. Every probe takes an input
// tensor, an output tensor and one scalar.
type gpuProbe struct {
	engine.Engine
	ctx     context.Context
	in, out engine.ID
}

// MeasureGPU measures the GPU of e, which nothing else may use meanwhile. It leaves tensors in e, so
// close e afterwards. On CUDA it needs NVRTC.
func MeasureGPU(ctx context.Context, e engine.Engine) (r Rates, err error) {
	p := gpuProbe{Engine: e, ctx: ctx}
	size := min(largestLevel, e.Info().MaxBinding)
	for {
		if err = p.allocate(size); !errors.Is(err, driver.ErrOutOfMemory) || size <= smallestLevel {
			break
		}
		size /= 2
	}
	if err != nil {
		return r, err
	}
	launch, err := p.secondsPerLaunch("stream", false, 1, 0)
	if err != nil {
		return r, err
	}
	r.Launch = time.Duration(launch * float64(time.Second))
	if r.Float32, err = p.arithmetic(false); err != nil {
		return r, err
	}
	if e.Info().F64 {
		if r.Float64, err = p.arithmetic(true); err != nil {
			return r, err
		}
	}
	for bytes := smallestLevel; bytes <= size; bytes *= 2 {
		groups := bytes / 2 / streamBytes / groupSize
		stream, err := p.secondsPerLaunch("stream", false, groups, 0)
		if err != nil {
			return r, err
		}
		groups = min(groups, 1<<11)
		gather, err := p.secondsPerLaunch("gather", false, groups, bytes/streamBytes-1)
		if err != nil {
			return r, err
		}
		r.Memory = append(r.Memory, Level{
			Bytes: float64(bytes), Bandwidth: float64(bytes) / stream, RandomAccesses: float64(groups*groupSize*gatherAccesses) / gather,
		})
		if stream > slowProbe.Seconds()/4 {
			break
		}
	}
	r.smooth()
	return r, nil
}

func (p *gpuProbe) allocate(size int) (err error) {
	p.Free(p.in)
	if p.in, err = p.Alloc(p.ctx, size, true); err == nil {
		p.out, err = p.Alloc(p.ctx, size/2, true)
	}
	return err
}

// arithmetic returns the GPU's floating-point operations per second, measured on chains of
// multiply-adds. It enlarges the launch until the launch overhead is negligible.
func (p *gpuProbe) arithmetic(f64 bool) (rate float64, err error) {
	for groups, seconds := 16, 0.0; groups <= 1<<14 && seconds < 0.004; groups *= 4 {
		if seconds, err = p.secondsPerLaunch("chains", f64, groups, 0); err != nil {
			return 0, err
		}
		rate = max(rate, float64(groups)*groupSize*chainFlops/seconds)
	}
	return rate, nil
}

// secondsPerLaunch returns the time of one launch of the probe named entry. Short launches are queued
// in batches, so that the wait for the device adds little to each.
func (p *gpuProbe) secondsPerLaunch(entry string, f64 bool, groups, number int) (float64, error) {
	call, launches := p.call(entry, f64, groups, number), 1
	batch := func() error {
		for range launches {
			if err := p.Run(p.ctx, call, []engine.ID{p.in}, []engine.ID{p.out}); err != nil {
				return err
			}
		}
		return p.Wait(p.ctx, engine.IgnoreFaults)
	}
	seconds, err := fastest(2, batch) // the first batch may compile the probe
	if err != nil {
		return 0, err
	}
	launches = min(max(int(0.004/seconds), 1), 64)
	seconds, err = fastest(3, batch)
	before := p.Stats()
	if err == nil {
		err = batch()
	}
	// Prefer the time from the GPU's own clock, because profiles time operations with that clock. It
	// excludes the time spent on the host and in a worker process.
	if onDevice := p.Stats().Since(before).DeviceTime.Seconds(); onDevice > 0 {
		seconds = min(seconds, onDevice)
	}
	return seconds / float64(launches), err
}

func (p *gpuProbe) call(entry string, f64 bool, groups, number int) kernels.Call {
	grid, scalars := [3]int{groups, 1, 1}, kernels.Scalars(number)
	if p.Info().Device == "cuda" {
		source := cudaProbes
		if f64 {
			source = strings.Replace(source, "typedef float Real", "typedef double Real", 1)
		}
		return rawkernel.LaunchCUDA.With(rawkernel.CUDAParams{
			Source: source, Entry: entry, Groups: grid, Block: [3]int{groupSize, 1, 1}, Layout: "pp4", Pointers: []int{0, 1}, Scalars: scalars,
		})
	}
	source := wgslProbes
	if f64 {
		source = strings.ReplaceAll(source, "f32", "f64")
	}
	return rawkernel.Launch.With(rawkernel.Params{Source: source, Entry: entry, Groups: grid, Scalars: scalars})
}
