package wgsl_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
	"github.com/gpukit-go/gpukit/internal/compiler/wgsl"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/kernels"
)

var runShader = kernels.Define(kernels.Op[string]{
	Name: "test.shader",
	WebGPU: func(g kernels.GPU, source string) error {
		g.Launch(kernels.Program{Source: source, Entry: render.Entry}, [3]int{1, 1, 1}, kernels.Scalars(g.Out(0).Size/4), g.Out(0), g.In(0))
		return nil
	},
})

// Software adapters divide exactly, so the shader is also run with the division of AMD's driver, which
// multiplies with a reciprocal that it flushes to zero if it is subnormal.
func TestDivisionByTheLargestNumbers(t *testing.T) {
	var b ir.Builder
	dividends, divisors := b.Buffer("a", ir.Float32), b.Buffer("b", ir.Float32)
	b.Store(dividends, b.Index(), b.Do(ir.Div, b.Load(dividends, b.Index()), b.Load(divisors, b.Index())))
	exact := wgsl.Source(b.Program())
	reciprocal := strings.Replace(exact, ") / mul_f32(", ") * reciprocal_of_product(", 1) + `
fn reciprocal_of_product(a: f32, b: f32) -> f32 {
    let r = opaque_f32(1.0 / mul_f32(a, b));
    return select(r, 0.0, abs(r) < 0x1p-126f);
}`
	unscaled := strings.Replace(reciprocal, "f32(0.25)", "f32(1.0)", 1)

	s, ctx := devtest.Open(t, "webgpu"), t.Context()
	want := []float32{1, -1.5, 0x1p-100, 3, 0}
	for source, right := range map[string]bool{exact: true, reciprocal: true, unscaled: false} {
		x := devtest.Must(s.Upload(ctx, []float32{0x1p127, 0x1.8p127, 0x1p27, 6, 0x1p-126}))
		y := devtest.Must(s.Upload(ctx, []float32{0x1p127, -0x1p127, 0x1p127, 2, 3e38}))
		if err := s.Run(ctx, runShader.With(source), []*gpukit.Tensor{y}, []*gpukit.Tensor{x}); err != nil {
			t.Fatal(err)
		}
		if got := devtest.Must(x.Float32s(ctx)); slices.Equal(got, want) != right {
			t.Errorf("got %v, and the right values are %v, from\n%s", got, want, source)
		}
	}
}
