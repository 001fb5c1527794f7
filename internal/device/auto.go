package device

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gpukit-go/gpukit/internal/engine"
)

var errNoGPU = errors.New("no hardware GPU is usable ('gpukit devices' says why)")

// findGPU opens the GPU for auto: CUDA before WebGPU, and never a stand-in.
func findGPU(ctx context.Context, c engine.Config) (engine.Route, error) {
	if !c.AnyAdapter && !mayHaveGPU() {
		return engine.Route{}, errNoGPU
	}
	for _, c.Device = range []string{"cuda", "webgpu"} {
		b, err := backend(ctx, c)
		if err != nil {
			continue
		}
		if info := b.Info(); c.AnyAdapter || !info.Software && !info.Emulated {
			return engine.Route{GPU: b}, nil
		}
		_ = b.Close()
	}
	return engine.Route{}, errNoGPU
}

// mayHaveGPU spares a Linux machine without any GPU device file the tenths of a
// second that loading drivers takes.
func mayHaveGPU() bool {
	return runtime.GOOS != "linux" || slices.ContainsFunc(
		[]string{"/dev/dri/render*", "/dev/nv[ihg]*", "/dev/dxg", "/dev/mali*", "/dev/kgsl*"},
		func(pattern string) bool {
			found, _ := filepath.Glob(pattern)
			return len(found) > 0
		})
}
