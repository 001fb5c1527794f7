package gpu_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

func TestD3D12RefusesWhatItsCompilerCannotBuild(t *testing.T) {
	shared := func(n int) func(*ir.Builder) {
		return func(b *ir.Builder) {
			a := b.Shared("tile", ir.Int32, n)
			b.Threads(64, func(thread ir.Reg) { b.Set(a, thread, b.Register(ir.Int32)) })
		}
	}
	for _, c := range []struct {
		build func(*ir.Builder)
		cause string
	}{
		{func(b *ir.Builder) { b.Array(ir.Int32, 3840) }, ""},
		{func(b *ir.Builder) { b.Array(ir.Int32, 4096) }, "4096 elements"},
		{func(b *ir.Builder) { b.Array(ir.Int32, 2000); b.Table(ir.Int64, make([]uint64, 1000)) }, "4000 elements"},
		{shared(1024), ""},
		{shared(2048), "8192 bytes"},
	} {
		var b ir.Builder
		c.build(&b)
		caps := kernels.Caps{MaxRegions: 8, MaxGroupSize: 256, MaxGroupMemory: 16 << 10}
		if _, err := gpu.Render(b.Program(), caps); err != nil {
			t.Errorf("without FXC: %v", err)
		}
		caps.FXC = true
		_, err := gpu.Render(b.Program(), caps)
		refused := errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), c.cause)
		if c.cause == "" && err != nil || c.cause != "" && !refused {
			t.Errorf("got %v, want the cause %q", err, c.cause)
		}
	}
}
