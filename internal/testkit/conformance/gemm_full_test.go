//go:build full

package conformance

import (
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// Each operand in turn passes WebGPU's usual binding limit of 128 MiB.
func TestGEMMOverTheBindingLimit(t *testing.T) {
	const side = 5801 // a float32 square of 128.4 MiB, whose rows straddle the buffers
	s, cpu := devtest.Open(t, "webgpu"), devtest.Open(t, "cpu")
	x := make([]float32, side*side)
	for i := range x {
		x[i] = float32(uint32(i) * 2654435761 >> 29)
	}
	for _, c := range []gemmCase{{m: side, k: side, n: 2}, {m: 2, k: side, n: side}, {m: side, k: 2, n: side}} {
		a, b := x[:c.m*c.k], x[:c.k*c.n]
		got, err := gpukit.Multiply(t.Context(), s, a, b, c.m, c.k, c.n)
		if err != nil || !slices.Equal(got, devtest.Must(gpukit.Multiply(t.Context(), cpu, a, b, c.m, c.k, c.n))) {
			t.Errorf("%v differs: %v", c, err)
		}
	}
	x[len(x)-2] = 8
	reduceCheckWinners(t, devtest.Must(s.Argmax(t.Context(), gemmUpload(t, s, x))), x, 1, len(x))
}
