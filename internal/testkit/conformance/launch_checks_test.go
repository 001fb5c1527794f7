package conformance

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestLaunchConvertsToDeclaredTypes(t *testing.T) {
	const buffers = `
@group(0) @binding(0) var<uniform> p: P;
@group(0) @binding(1) var<storage> x: array<T>;
@group(0) @binding(2) var<storage, read_write> y: array<T>;
@compute @workgroup_size(1) fn main() {`
	half := math.Float64bits(0.5)
	cases := map[string]struct {
		members, element, body string
		params                 []any
		want                   float32
	}{
		"an integer for a float":   {"n: u32, a: f32", "f32", "y[0] = f32(p.n) + p.a", []any{3, 1}, 4},
		"a whole float for an int": {"n: i32", "f32", "y[0] = f32(p.n)", []any{-3.0}, -3},
		"no word for the padding":  {"n: u32, v: vec2f", "f32", "y[0] = p.v.x + 2*p.v.y", []any{0, 1, 2}, 5},
		"a word for the padding":   {"n: u32, v: vec2f", "f32", "y[0] = p.v.x + 2*p.v.y", []any{0, 0, 1.0, 2.0}, 5},
		"an unused member":         {"a: f32, unused: u32", "f32", "y[0] = p.a", []any{1.5}, 1.5},
		"a spare parameter":        {"a: f32", "f32", "y[0] = p.a", []any{1.5, 7}, 1.5},
		"a member that is recast":  {"a: u32", "f32", "y[0] = bitcast<f32>(p.a)", []any{1.5}, 1.5},
		"floats moved as words":    {"n: u32", "u32", "y[p.n] = x[arrayLength(&x) - 1]", []any{0}, 9},
		"f64":                      {"n: u32, a: f64", "f32", "y[0] = f32(p.a)", []any{0, 0.5}, 0.5},
		"f64 as two words":         {"a: f64", "f32", "y[0] = f32(p.a)", []any{uint32(half), uint32(half >> 32)}, 0.5},
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if s.Info().Device != "webgpu" {
			return
		}
		ctx := t.Context()
		x, y := devtest.Must(s.Upload(ctx, []float32{9})), devtest.Must(s.Zeros(ctx, gpukit.Float32, 1))
		for name, c := range cases {
			if strings.HasPrefix(name, "f64") && !s.Info().F64 {
				continue
			}
			source := "struct P {" + c.members + "} alias T = " + c.element + ";" + buffers + c.body + "; }"
			err := s.Launch(ctx, gpukit.Kernel{Source: source, Groups: []int{1}, Params: c.params, In: []*gpukit.Tensor{x}, Out: []*gpukit.Tensor{y}})
			if got := devtest.Must(y.Float32s(ctx))[0]; err != nil || got != c.want {
				t.Errorf("%s: %v, %v; want %v", name, got, err, c.want)
			}
		}
	})
}

const cudaSource = `__global__ void axpy(size_t n, double a, float *y, const float *__restrict__ x, int step) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i] + step;
}`

func TestLaunchRunsUsersCUDA(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		ctx := t.Context()
		x, y := devtest.Must(s.Upload(ctx, []float32{1, 2, 3})), devtest.Must(s.Upload(ctx, []float32{10, 10, 10}))
		wide := devtest.Must(s.Zeros(ctx, gpukit.Float64, 3))
		good := gpukit.Kernel{Source: cudaSource, Groups: []int{2}, Block: []int{2}, Params: []any{3, 0.5, -1}, In: []*gpukit.Tensor{x}, Out: []*gpukit.Tensor{y}}
		mistakes := map[string]func(*gpukit.Kernel){
			"the parameters (n, a, step), but was given 1, 1 and 2": func(k *gpukit.Kernel) { k.Params = k.Params[:2] },
			`"const float *__restrict__ x" is float64[3]`:           func(k *gpukit.Kernel) { k.In = []*gpukit.Tensor{wide} },
			"step (int32): 0.5 is not a whole number":               func(k *gpukit.Kernel) { k.Params = []any{3, 1, 0.5} },
			"needs a block size":                                    func(k *gpukit.Kernel) { k.Block = nil },
			"1 to 1024 in all":                                      func(k *gpukit.Kernel) { k.Block = []int{64, 64} },
			"entry point: axpy":                                     func(k *gpukit.Kernel) { k.Entry = "other" },
		}
		err := s.Launch(ctx, good)
		if err != nil && (s.Info().Device == "cuda" || !errors.Is(err, errors.ErrUnsupported)) {
			t.Fatal(err)
		}
		ran := err == nil
		if ran {
			mistakes[`kernel.cu(3): error: identifier "z" is undefined`] = func(k *gpukit.Kernel) { k.Source = strings.Replace(k.Source, "x[i]", "z[i]", 1) }
		}
		for want, spoil := range mistakes {
			k := good
			spoil(&k)
			if err := s.Launch(ctx, k); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
		if !ran {
			return
		}
		before := s.Stats()
		if err := s.Launch(ctx, good); err != nil || s.Stats().Since(before).PipelinesCompiled != 0 {
			t.Errorf("a second launch failed or compiled again: %v", err)
		}
		if got := devtest.Must(y.Float32s(ctx)); !slices.Equal(got, []float32{9, 10, 11}) {
			t.Errorf("two launches gave %v", got)
		}
	})
}

func TestGPUsStateTheirLimits(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		info := s.Info()
		stated := info.MaxBinding >= 64<<10 && info.MaxGroupSize >= 256 && info.MaxGroupMemory >= 16<<10 && info.Limits() != ""
		if info.Device != "auto" && stated != (info.Threads == 0) {
			t.Errorf("%+v", info)
		}
	})
}
