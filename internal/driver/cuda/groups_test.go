//go:build cuda && cgo && linux

package cuda

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	cudasource "github.com/gpukit-go/gpukit/internal/compiler/cuda"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
	"github.com/gpukit-go/gpukit/kernels"
)

// generated returns the CUDA C for a launch of a Go kernel.
func generated(t *testing.T, source string, groups int, scalars ...uint64) string {
	t.Helper()
	k, err := gofrontend.FromText(source)
	if err != nil {
		t.Fatal(err)
	}
	return cudasource.Source(k.ForLaunch(groups, scalars).Program)
}

// tiledProduct gives each thread 4×4 elements of a tile of 64×64.
const tiledProduct = `func product(g int, c, a, b []float32, n int) {
	var left, right [16][64]float32
	var sum [16][16][4][4]float32
	top, side := g/(n/64)*64, g%(n/64)*64
	for first := 0; first < n; first += 16 {
		for t := range kernel.Threads(256) {
			for i := range 4 {
				left[t%16][t/16+16*i] = a[(top+t/16+16*i)*n+first+t%16]
				right[t/64+4*i][t%64] = b[(first+t/64+4*i)*n+side+t%64]
			}
		}
		for t := range kernel.Threads(256) {
			for k := range 16 {
				for i := range 4 {
					for j := range 4 { sum[t/16][t%16][i][j] += left[k][t/16*4+i] * right[k][t%16*4+j] }
				}
			}
		}
	}
	for t := range kernel.Threads(256) {
		for i := range 4 {
			for j := range 4 { c[(top+t/16*4+i)*n+side+t%16*4+j] = sum[t/16][t%16][i][j] }
		}
	}
}`

// memoryOnHopper builds CUDA C for sm_90. It returns the bytes of shared memory, and those of each thread's
// stack frame, which holds spilled registers and the arrays that are not in registers.
func memoryOnHopper(r rig, source string) (shared, frame int) {
	r.t.Helper()
	p := kernels.Program{Source: source, Entry: render.Entry, CUDAC: true, Unfused: true}
	image, _, err := compileC(p, target{capability: 90, release: r.Driver.(*device).target.release})
	r.must(err)
	const versionOffset = 20 // NVRTC puts its own release there, which package elf refuses
	cubin, err := elf.NewFile(strings.NewReader(image[:versionOffset] + "\x01\x00\x00\x00" + image[versionOffset+4:]))
	r.must(err)
	if section := cubin.Section(".nv.shared." + render.Entry); section != nil {
		shared = int(section.Size)
	}
	// The section's attributes have a format, a name and a length. That of the frame holds a symbol and the size.
	info, err := cubin.Section(".nv.info").Data()
	r.must(err)
	const withLength, frameSize = 4, 0x11
	for len(info) > 0 {
		length := 4
		if info[0] == withLength {
			length += int(binary.LittleEndian.Uint16(info[2:]))
		}
		if info[1] == frameSize {
			frame += int(binary.LittleEndian.Uint32(info[8:]))
		}
		info = info[length:]
	}
	return shared, frame
}

func TestTiledProductFitsHopper(t *testing.T) {
	r := nvrtcRig(t)
	const n, tiles, reserved = 2048, 2 * 16 * 64 * 4, 1024 // sm_90 reserves some shared memory of each block
	source := generated(t, tiledProduct, n*n/64/64, n*n, n*n, n*n, n)
	if shared, frame := memoryOnHopper(r, source); shared < tiles || shared > tiles+reserved || frame != 0 {
		t.Errorf("it uses %d bytes of shared memory and %d of local; want %d and 0", shared, frame, tiles)
	}
	if barriers := strings.Count(source, "__syncthreads"); barriers != 2 || strings.Contains(source, "fail(") || strings.Contains(source, "atomic") {
		t.Errorf("want two barriers, no bounds checks and no atomics:\n%s", source)
	}
	const local = "func k(i int, y []int32) { var a [1024]int32; for _, v := range y { a[v]++ }; y[1] = a[y[2]] }"
	if _, frame := memoryOnHopper(r, generated(t, local, 1, 3)); frame == 0 {
		t.Error("an array that is indexed by data was not seen in local memory")
	}
}

// Every barrier that the compiler places is needed, and the emulator shows that by a wrong result.
func TestEmulatorCatchesAMissingBarrier(t *testing.T) {
	emulatedRig(t)
	r := nvrtcRig(t)
	const barrier = "__syncthreads();"
	source := generated(t, `func k(g int, y []uint32) {
		var a [64]uint32
		for step := range uint32(3) {
			for t := range kernel.Threads(64) { a[t] = uint32(t) + step }
			for t := range kernel.Threads(64) { y[t] = y[t]*64 + a[63-t] }
		}
	}`, 1, 64)
	want := make([]uint32, 64)
	for i := range want {
		want[i] = uint32((63-i)*(64*64+64+1) + 64 + 2)
	}
	isRight := func(source string) bool {
		return !slices.ContainsFunc([]string{"forward", "reverse"}, func(order string) bool {
			t.Setenv("GPUKIT_EMULATOR_ORDER", order)
			y := r.alloc(64)
			r.must(r.Write(y, make([]byte, y.Size)))
			r.must(r.launch(cudaC(source, render.Entry), [3]int{1, 1, 1}, []uint32{1, 0, 0, 0, 64}, y))
			got, err := r.tryRead(y)
			r.must(err)
			return !slices.Equal(got, want)
		})
	}
	pieces := strings.Split(source, barrier)
	if len(pieces) != 3 || !isRight(source) {
		t.Fatalf("want the right result from two barriers:\n%s", source)
	}
	for i := 1; i < len(pieces); i++ {
		if isRight(strings.Join(pieces[:i], barrier) + strings.Join(pieces[i:], barrier)) {
			t.Errorf("the result is right without barrier %d", i)
		}
	}
}
