//go:build cuda && cgo && linux

package cuda

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/kernels"
)

func cudaC(source, entry string) kernels.Program {
	return kernels.Program{Source: source, Entry: entry, CUDAC: true, Block: [3]int{64, 1, 1}}
}

// nvrtcRig is newRig for a test that compiles CUDA C.
func nvrtcRig(t *testing.T) rig {
	t.Helper()
	r := newRig(t)
	if _, err := findNVRTC(r.Driver.(*device).target); err != nil {
		missing(t, err)
	}
	return r
}

func TestCUDACRuns(t *testing.T) {
	r := nvrtcRig(t)
	p := cudaC(`
__global__ void reverse(unsigned long long wide, const unsigned *x, int add, unsigned *y) {
  __shared__ unsigned first[64];
  extern __shared__ unsigned second[];
  first[threadIdx.x] = x[threadIdx.x];
  second[threadIdx.x] = wide >> 32;
  __syncthreads();
  y[63 - threadIdx.x] = first[63 - threadIdx.x] + second[63 - threadIdx.x] + add;
}`, "reverse")
	p.Layout, p.Shared = "8p4p", 256
	x, y := r.alloc(64), r.alloc(64)
	r.must(r.Write(x, kernels.Bytes(count(64, 0))))
	r.must(r.launch(p, [3]int{1, 1, 1}, []uint32{1, 100, 20}, x, y))
	r.expect(count(64, 120), y)

	p.Block[0] = 32
	_, err := r.Compile(p)
	r.must(err)
	if n := len(r.Driver.(*device).modules); n != 1 {
		t.Errorf("one source with two block sizes made %d modules", n)
	}
}

func TestUnfusedRoundsTheProduct(t *testing.T) {
	r := nvrtcRig(t)
	p := cudaC(`extern "C" __global__ void f(float *y, float a, float c) { y[0] = a * a + c; }`, "f")
	p.Unfused = true
	y := r.alloc(1)
	// Fused, this would leave the 2^-24 that the product's rounding drops.
	scalars := []uint32{math.Float32bits(1 + 0x1p-12), math.Float32bits(-1 - 0x1p-11)}
	r.must(r.launch(p, [3]int{1, 1, 1}, scalars, y))
	r.expect([]uint32{0}, y)
}

func TestCompileErrorShowsTheLine(t *testing.T) {
	r := nvrtcRig(t)
	_, err := r.Compile(cudaC("__global__ void f(float *y) {\n  y[0] = nothing;\n}", "f"))
	for _, want := range []string{"kernel.cu(2)", `"nothing" is undefined`, "y[0] = nothing;"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v does not say %q", err, want)
		}
	}
}

func TestMachineCodeForAKnownCard(t *testing.T) {
	release := nvrtcRig(t).Driver.(*device).target.release
	p := cudaC(`__global__ void f(float *y) { y[0] = 1; }`, "f")
	for capability, start := range map[int]string{80: "\x7fELF", 990: "//"} {
		image, symbol, err := compileC(p, target{capability: capability, release: release})
		if err != nil || !strings.HasPrefix(image, start) || symbol != "_Z1fPf" {
			t.Errorf("capability %d: %.8q with the symbol %q, %v", capability, image, symbol, err)
		}
	}
	if _, _, err := compileC(p, target{capability: 10, release: release}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a card older than NVRTC knows: %v", err)
	}
}

func TestWithoutNVRTC(t *testing.T) {
	r := newRig(t)
	if !inChild() {
		if out, err := rerun(t, nvrtcVariable+"=/nowhere/libnvrtc.so.12"); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	_, err := r.Compile(cudaC("__global__ void f() {}", "f"))
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "conda install") {
		t.Errorf("got %v, want ErrUnsupported with a remedy", err)
	}
	a, b := r.alloc(4), r.alloc(4)
	r.must(r.Zero(a))
	r.must(r.launch(trial("add"), [3]int{1, 1, 1}, []uint32{4, 1}, a, b))
	r.expect([]uint32{1, 1, 1, 1}, b)
}
