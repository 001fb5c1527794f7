package conformance

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

const launchSource = `struct Params { n: u32, a: f32 }
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@binding(2) @group(0) var<storage, read_write> y: array<f32>;
/* @group(1) /* nested */ @binding(0) var<storage> gone: u32; */
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
	if id.x < p.n { y[id.x] += p.a * x[id.x]; }
}`

// Several of these mistakes abort the process if they reach the library.
func TestLaunchRunsUsersWGSLAndSurvivesTheirMistakes(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		ctx := t.Context()
		x, y := devtest.Must(s.Upload(ctx, []float32{1, 2, 3})), devtest.Must(s.Upload(ctx, []float32{10, 10, 10}))
		empty, released := devtest.Must(s.Zeros(ctx, gpukit.Float32, 0)), devtest.Must(s.Zeros(ctx, gpukit.Float32, 3))
		defer x.Release()
		defer y.Release()
		released.Release()
		wide, whole := devtest.Must(s.Zeros(ctx, gpukit.Float64, 3)), devtest.Must(s.Zeros(ctx, gpukit.Int32, 3))
		good := gpukit.Kernel{Source: launchSource, Groups: []int{1}, Params: []any{3, 0.5}, In: []*gpukit.Tensor{x}, Out: []*gpukit.Tensor{y}}
		err := s.Launch(ctx, good)
		if info := s.Info(); info.Device != "webgpu" && (info.Device != "auto" || err != nil) {
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("away from WebGPU: %v", err)
			}
			return
		} else if err != nil {
			t.Fatal(err)
		}
		edit := func(from, to string) func(*gpukit.Kernel) {
			return func(k *gpukit.Kernel) { k.Source = strings.Replace(k.Source, from, to, 1) }
		}
		for want, spoil := range map[string]func(*gpukit.Kernel){
			"wgsl:7:":               edit("p.a *", "nonesuch *"),
			"line 3: write @group":  edit("@group(0) @binding(1)", "@group(1) @binding(1)"),
			"is an output":          edit("read>", "read_write>"),
			"workgroup":             edit("(64)", "(100000)"),
			"the source has none":   func(k *gpukit.Kernel) { k.Source = "" },
			"entry point":           func(k *gpukit.Kernel) { k.Entry = "other" },
			"65535":                 func(k *gpukit.Kernel) { k.Groups = []int{70000} },
			"workgroup counts":      func(k *gpukit.Kernel) { k.Groups = nil },
			"parameter 1 is string": func(k *gpukit.Kernel) { k.Params = []any{"3"} },
			"there are 1 tensors":   func(k *gpukit.Kernel) { k.Out = nil },
			"another argument":      func(k *gpukit.Kernel) { k.In = k.Out },
			"released":              func(k *gpukit.Kernel) { k.In = []*gpukit.Tensor{released} },
			"no parameter for p.a":  func(k *gpukit.Kernel) { k.Params = []any{3} },
			"(p.n u32): 2.5 is not": func(k *gpukit.Kernel) { k.Params = []any{2.5, 1} },
			"does not fit 32 bits":  func(k *gpukit.Kernel) { k.Params = []any{1 << 40, 1} },
			"line 3: x is array<f32>, but its tensor is float64[3]": func(k *gpukit.Kernel) { k.In = []*gpukit.Tensor{wide} },
			"its tensor is int32[3]":                                func(k *gpukit.Kernel) { k.In = []*gpukit.Tensor{whole} },
			"are for cuda c":                                        func(k *gpukit.Kernel) { k.Block = []int{64} },
			"nil":                                                   func(k *gpukit.Kernel) { k.In = []*gpukit.Tensor{nil} },
		} {
			k := good
			spoil(&k)
			if err := s.Launch(ctx, k); err == nil || !strings.Contains(strings.ToLower(err.Error()), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
		idle := good
		idle.In, idle.Params = []*gpukit.Tensor{empty}, []any{0, 0}
		if err := s.Launch(ctx, idle); err != nil {
			t.Errorf("an empty tensor: %v", err)
		}
		if got := devtest.Must(y.Float32s(ctx)); !slices.Equal(got, []float32{10.5, 11, 11.5}) {
			t.Errorf("the work queued before the mistakes gave %v", got)
		}
	})
}
