package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// onDevice runs f on each configuration of the named device.
func onDevice(t *testing.T, device string, f func(t *testing.T, s *gpukit.Session)) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if s.Info().Device == device {
			f(t, s)
		}
	})
}

// expectRefusals checks that each change to k.Bind is refused with the error that is its key.
func expectRefusals(t *testing.T, s *gpukit.Session, k gpukit.Kernel, changes map[string]map[string]any) {
	t.Helper()
	for want, change := range changes {
		bad := k
		bad.Bind = maps.Clone(k.Bind)
		maps.Copy(bad.Bind, change)
		if err := s.Launch(t.Context(), bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

const namedWGSL = `struct Light { on: u32, colour: vec3f, padding: f32 }
@group(3) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(0) var<storage> source: array<f32>;
@group(1) @binding(9) var<uniform> light: Light;
@group(1) @binding(1) var<uniform> table: array<vec4f, 32>;
@group(0) @binding(1) var<uniform> shift: f32;
@group(0) @binding(2) var unused: texture_2d<f32>;
override width: u32;
override gain = 2.0;
@compute @workgroup_size(width) fn shade(@builtin(local_invocation_index) i: u32) {
	result[i] = gain * source[i] + f32(light.on) * light.colour[i] + table[i].y + shift;
}`

func TestLaunchBindsWGSLByName(t *testing.T) {
	onDevice(t, "webgpu", func(t *testing.T, s *gpukit.Session) {
		ctx := t.Context()
		x, y := devtest.Must(s.Upload(ctx, []float32{1, 2, 3})), devtest.Must(s.Zeros(ctx, gpukit.Float32, 3))
		type light struct {
			On     bool
			Colour [3]float32
		}
		k := gpukit.Kernel{Source: namedWGSL, Groups: []int{1}, Constants: map[string]any{"width": 3}, Bind: map[string]any{
			"source": x, "result": y, "light": light{true, [3]float32{10, 20, 30}}, "table": [][4]int{{}, {0, 100, 0, 0}}, "shift": 0.5,
		}}
		expect := func(want ...float32) {
			t.Helper()
			if got := devtest.Must(devtest.Must(y, s.Launch(ctx, k)).Float32s(ctx)); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		expect(12.5, 124.5, 36.5)
		k.Constants["gain"], k.Bind["shift"] = -1, x
		k.Bind["light"] = devtest.Must(s.Upload(ctx, make([]float32, 8)))
		expect(0, 99, -2)
		expectRefusals(t, s, k, map[string]map[string]any{
			"nothing named reslt to bind; shade takes (result, source, light, table, shift)": {"reslt": y},
			"line 2: result takes a tensor":                   {"result": []int{1}},
			"line 4: there is no value for light.colour":      {"light": map[string]any{"on": 1}},
			"line 4: light takes at least 32 bytes":           {"light": x},
			"result and source have the same tensor":          {"source": y},
			"source is array<f32>, but its tensor is int64[3": {"source": devtest.Must(s.Zeros(ctx, gpukit.Int64, 3))},
		})
	})
}

func TestLaunchPlacesAStructThatHasAnAlignedMember(t *testing.T) {
	const source = `struct Inner { @align(16) a: f32 }
struct Middle { inner: Inner }
struct Outer { first: f32, middle: Middle, second: f32, list: array<Inner, 2>, @align(64) last: Inner }
@group(0) @binding(0) var<storage> p: Outer;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1) fn main() { y[0] = p.middle.inner.a; y[1] = p.second; y[2] = p.list[1].a; y[3] = p.last.a; }`
	onDevice(t, "webgpu", func(t *testing.T, s *gpukit.Session) {
		y := devtest.Must(s.Zeros(t.Context(), gpukit.Float32, 4))
		err := s.Launch(t.Context(), gpukit.Kernel{Source: source, Groups: []int{1}, Bind: map[string]any{"p": []int{1, 2, 3, 4, 5, 6}, "y": y}})
		if got := devtest.Must(devtest.Must(y, err).Float32s(t.Context())); !slices.Equal(got, []float32{2, 3, 5, 6}) {
			t.Errorf("got %v", got)
		}
	})
}

const wholeProgram = `#include <cstdint>
#include <cstdio>
#include <iostream>
#include <cuda_runtime.h>
struct View { int8_t step; const float *x; float2 scale; };
__constant__ float offsets[3];
template <typename T, int N>
__global__ void apply(bool negate, View in, short add, T *out, T *same, T *optional) {
  uint32_t i = threadIdx.x;
  T value = fminf(in.x[i * in.step], INFINITY) * in.scale.y + add + N + offsets[i] + EXTRA;
  out[i] = negate && !optional && out == same ? -value : value;
  if (i == 1) printf("%s %d: %.1f %llu\n", "thread", i, out[i], UINT64_MAX);
}
#define N 1
int main() { apply<float, 1><<<1, 1>>>(); std::cout << "done"; }`

func TestLaunchRunsAKernelOfAWholeCUDAProgram(t *testing.T) {
	onDevice(t, "cuda", func(t *testing.T, s *gpukit.Session) {
		var printed string
		ctx := gpukit.WithOutput(t.Context(), func(text string) { printed += text })
		x, y := devtest.Must(s.Upload(ctx, []float32{1, 2, 3})), devtest.Must(s.Zeros(ctx, gpukit.Float64, 2))
		k := gpukit.Kernel{
			Source: wholeProgram, Entry: "apply<double, 100>", Groups: []int{1}, Block: []int{2},
			Constants: map[string]any{"offsets": []float64{0.25, 0.5}, "EXTRA": 1000},
			Bind: map[string]any{
				"negate": true, "in": map[string]any{"step": 2, "x": x, "scale": []int{0, 10}}, "add": -7, "out": y, "same": y, "optional": nil,
			},
		}
		got := devtest.Must(devtest.Must(y, s.Launch(ctx, k)).Float64s(ctx))
		if !slices.Equal(got, []float64{-1103.25, -1123.5}) || printed != "thread 1: -1123.5 18446744073709551615\n" {
			t.Errorf("got %v, and printed %q", got, printed)
		}
		expectRefusals(t, s, k, map[string]map[string]any{
			`line 8: the tensor for "T *out" is float32[3]`:  {"out": x},
			"in.x is a pointer, and takes a tensor":          {"in": []any{1, 2, []int{3, 4}}},
			"add (int16): 70000 does not fit 16 bits":        {"add": 70000},
			"40000 does not fit a signed integer of 16 bits": {"add": 40000},
		})
	})
}

func TestLaunchTakesALongGridAndBoundsPrintf(t *testing.T) {
	const blocks = 70000
	onDevice(t, "cuda", func(t *testing.T, s *gpukit.Session) {
		var printed string
		ctx := gpukit.WithOutput(t.Context(), func(text string) { printed += text })
		last := devtest.Must(s.Zeros(ctx, gpukit.Int32, 1))
		source := `__global__ void f(int *last) { atomicMax(last, (int)blockIdx.x); printf("%c\n", 'x'); }`
		err := s.Launch(ctx, gpukit.Kernel{Source: source, Groups: []int{blocks}, Block: []int{1}, Out: []*gpukit.Tensor{last}})
		if got := devtest.Must(devtest.Must(last, err).Int32s(ctx)); got[0] != blocks-1 {
			t.Errorf("the last block was %d", got[0])
		}
		shown := strings.Count(printed, "x\n")
		if rest := printed[2*shown:]; shown < 2000 || !strings.HasPrefix(rest, fmt.Sprintf("(%d more calls", blocks-shown)) {
			t.Errorf("%d lines, and then %q", shown, rest)
		}
	})
}

// The packing makes the struct's layout differ from the one that gpukit works out.
func TestLaunchRefusesAMisreadStruct(t *testing.T) {
	onDevice(t, "cuda", func(t *testing.T, s *gpukit.Session) {
		source := "#pragma pack(1)\nstruct P { char c; int n; };\n__global__ void f(P p) {}"
		err := s.Launch(t.Context(), gpukit.Kernel{Source: source, Groups: []int{1}, Block: []int{1}, Params: []any{[]int{1, 2}}})
		if err == nil || !strings.Contains(err.Error(), "misread the type of p.n") {
			t.Errorf("got %v", err)
		}
	})
}

func TestLaunchRefusesWhatCUDAWouldRunWrongly(t *testing.T) {
	onDevice(t, "cuda", func(t *testing.T, s *gpukit.Session) {
		y := devtest.Must(s.Zeros(t.Context(), gpukit.Float32, 2))
		for want, k := range map[string]gpukit.Kernel{
			"misread the type of y": {Source: "namespace a { typedef float real; } namespace b { typedef double real; }\n__global__ void f(b::real *y) { *y = 1; }"},
			"modifiable":            {Source: "__device__ int count;\n__global__ void f(float *y) { *y = ++count; }", Constants: map[string]any{"count": 0}},
		} {
			k.Groups, k.Block, k.Out = []int{1}, []int{1}, []*gpukit.Tensor{y}
			if err := s.Launch(t.Context(), k); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	})
}

func TestLaunchRefusesATensorWithoutItsPadding(t *testing.T) {
	const source = `@group(0) @binding(0) var<storage, read_write> y: array<vec3f>;
@compute @workgroup_size(1) fn main() { y[1].x = 1; }`
	onDevice(t, "webgpu", func(t *testing.T, s *gpukit.Session) {
		for _, c := range []struct {
			shape  []int
			padded bool
		}{{[]int{4, 3}, false}, {[]int{9}, false}, {[]int{2, 2, 3}, false}, {[]int{3, 4}, true}, {[]int{12}, true}} {
			y := devtest.Must(s.Zeros(t.Context(), gpukit.Float32, c.shape...))
			err := s.Launch(t.Context(), gpukit.Kernel{Source: source, Groups: []int{1}, Bind: map[string]any{"y": y}})
			if c.padded != (err == nil) || err != nil && !strings.Contains(err.Error(), "takes 16 bytes with its padding") {
				t.Errorf("the shape %v: %v", c.shape, err)
			}
		}
	})
}

// Each statement is valid WGSL that our wgpu refuses as it stands, or that it accepts and that must keep
// its meaning. The results are those that the standard defines.
func TestLaunchConvertsAbstractIntegers(t *testing.T) {
	const head = `const N = 4; const BIG = 0xffffffff; const SIZE = 1 << 3; const TABLE = array(10u, 20u, 30u, 40u);
override half = N / 2 + 0.5;
alias Count = u32;
struct S { a: Count, b: vec2f }
var<private> count = 1u;
var<workgroup> w: atomic<u32>;
var<workgroup> list: array<S, N * 2>;
@group(0) @binding(0) var<storage, read_write> y: array<f32>;
fn add(x: u32, s: S) -> u32 { if x == 0 { return 7; } return x + s.a; }
@compute @workgroup_size(1) fn main() {`
	cases := []struct {
		statements string
		want       float32
	}{
		{"u = 1; u += N; u <<= 1; u >>= 1; f = f32(u)", 5},
		{"f = 7 / 2; f *= -2", -6},
		{"f = f * (N / 3) + N * 0.5 + half", 6},
		{"f = f32(min(u, 1) + select(u, 0xffffffff, false)) + max(f, 2) + pow(2, 3) + abs(-1)", 15},
		{"f = f32((u | (1 << 3)) + SIZE + (BIG >> 30) + (u & ~1))", 24},
		{"f = f * (1 << 2) + f32(1 << u)", 14},
		{"f = f32(add(0, S(N, vec2f(N, 1))) + add(1, S(2, vec2(0))))", 10},
		{"atomicStore(&w, 2); atomicAdd(&w, N); list[7].a = 1; list[7].b.y = 2; f = f32(atomicLoad(&w) + list[7].a) + list[7].b.y", 9},
		{"const M = 3; let k: u32 = M; for (var i = 0u; i < N; i += 1) { f += f32(k * M); }", 37.5},
		{"switch u { case 1, N: { f = 0; } case 3: { f = 9; } default: {} }", 9},
		{"let near = array(1.0, 2.0); f = f32(TABLE[u]) + near[u - 2]", 42},
		{"var v = vec3f(); v = vec3(1, 2, N); f = max(v, vec3(3)).x + v.z + (v + vec3(1) / 2).x", 8},
		{"{ let u = 1.5; f = u * N; } u = 2; f += f32(extractBits(u, 1, 1))", 7},
		{"u = max(N - 8, 1); f = f32(u + ((1 << 32) - 1) / 0x7fffffff)", 3},
		{"const TOP = 1 << 31; f = f32(TOP) + f * 2 * (1 << 31)", 1 << 33},
		{"const n = 100000; const k = N / 2; var a: array<f32, k>; a[1] = f32(n * n); f = a[1]", 1e10},
		{"const NEAR = 1.0000001; const M = -N; f = (NEAR - 1) * 1e7 - M + -M", 9},
		{"for (var i = 0; i < 3; i++) { var sum: f32; var s: S; var a: array<u32, N * 2>; sum += 1; s.a++; a[i]++; f += sum + f32(s.a + a[0]); }", 8.5},
		{"const PI = 3.14; f = f32(u32(PI) + u32(bool(N))) + f32(vec2i(vec2(PI, 1)).x) + unpack4x8unorm(N).y", 7},
		{"count += 2; f = f32(count)", 3},
	}
	source := head
	for i, c := range cases {
		source += fmt.Sprintf("\n{ var u = 3u; var f = 1.5; %s; y[%d] = f; }", c.statements, i)
	}
	onDevice(t, "webgpu", func(t *testing.T, s *gpukit.Session) {
		y := devtest.Must(s.Zeros(t.Context(), gpukit.Float32, len(cases)))
		if err := s.Launch(t.Context(), gpukit.Kernel{Source: source + "}", Groups: []int{1}, Bind: map[string]any{"y": y}}); err != nil {
			t.Fatal(err)
		}
		for i, got := range devtest.Must(y.Float32s(t.Context())) {
			if got != cases[i].want {
				t.Errorf("%s: got %v, want %v", cases[i].statements, got, cases[i].want)
			}
		}
	})
}
