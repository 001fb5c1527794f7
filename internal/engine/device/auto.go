package device

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/engine/tuning"
	"github.com/gpukit-go/gpukit/internal/progress"
)

var errNoGPU = errors.New("no hardware GPU is usable ('gpukit devices' says why)")

func gpuLocator(ctx context.Context, c engine.Config) engine.GPULocator {
	return engine.GPULocator{
		Find: func(ctx context.Context) (engine.Backend, error) { return findGPU(ctx, c) },
		Crossovers: func(gpu *driver.Info) map[string]float64 {
			if gpu != nil {
				tuned, _ := tuning.Crossovers(*gpu) // the earlier call with a nil gpu has already reported a damaged tuning file
				return tuned
			}
			lowest, err := tuning.Lowest()
			if err != nil {
				progress.Note(ctx, "auto uses its default crossovers: %v", err)
			}
			return lowest
		},
	}
}

// findGPU opens the GPU that auto uses. It tries CUDA before WebGPU, and skips software and emulated
// devices.
func findGPU(ctx context.Context, c engine.Config) (engine.Backend, error) {
	if !c.AnyAdapter && !mayHaveGPU() {
		return nil, errNoGPU
	}
	for _, c.Device = range []string{"cuda", "webgpu"} {
		b, err := backend(ctx, c)
		if err != nil {
			continue
		}
		if c.AnyAdapter || b.Info().IsHardwareGPU() {
			return b, nil
		}
		_ = b.Close()
	}
	return nil, errNoGPU
}

// mayHaveGPU returns false on a Linux machine that has no GPU device file. Auto then need not load the
// drivers, which takes tenths of a second.
func mayHaveGPU() bool {
	return runtime.GOOS != "linux" || slices.ContainsFunc(
		[]string{"/dev/dri/render*", "/dev/nv[ihg]*", "/dev/dxg", "/dev/mali*", "/dev/kgsl*"},
		func(pattern string) bool {
			found, _ := filepath.Glob(pattern)
			return len(found) > 0
		})
}
