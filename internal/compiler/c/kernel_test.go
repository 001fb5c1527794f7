//go:build darwin || (linux && cgo && (amd64 || arm64))

package c

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// lower returns a kernel over two slices and two numbers.
func lower(body string) *ir.Program {
	return must(gofrontend.FromText("func k(i int32, y, x []int32, w, v int32) {\n" + body + "\n}")).ForAnyLaunch().Program
}

// In these kernels, spans end for every reason that planSpans knows. Some fail for some arguments.
var spanKernels = []string{
	"y[i] = x[i/w*w+max(i%w-1, 0)] + x[min(i+v, 299)]",
	"if i < w || v <= i || i == 77 { y[i] = x[i] }; if w+20 < i && i <= v+100 && i != 90 { y[i] += 3 }",
	"y[i] = (i+v)/w*1000 + (i+v)%w",
	"j := i + 2147483600; if j > v { y[i] = 1 }; if uint32(i-v) < uint32(w) { y[i] += int32(float32(j) / 1e6) }",
	"if i%w == 0 { return }; for k := range int32(3) { y[i] += x[i+k*v] }",
	"for k := i % 3; k < 5; k++ { if x[i]&1 == 0 { continue }; if k == w { return }; y[i] += x[i-v+k] }",
}

func TestSpansAgreeWithTheInterpreter(t *testing.T) {
	needCompiler(t)
	const first, n = 3, 300
	x, random := make([]byte, 4*n), rand.New(rand.NewPCG(1, 2))
	for i := range x {
		x[i] = byte(random.Uint32())
	}
	for _, body := range spanKernels {
		p := lower(body)
		for _, form := range []Form{Scalar, Lanes} {
			f := must(Build(KernelSource(p, form)))
			for _, w := range []int64{-40, 0, 1, 3, 16, 17, 64, 1000} {
				for _, v := range []int64{-50, -1, 0, 1, 33, 1<<31 - 100} {
					scalars := []uint64{n, n, ir.Int32.IntBits(w), ir.Int32.IntBits(v)}
					got, want := make([]byte, 4*n), make([]byte, 4*n)
					m := interpreter.New(t.Context(), p)
					m.Buffers, m.Scalars = [][]byte{want, x}, scalars
					// Lanes may meet the failures in another order than the interpreter does.
					failures := map[string]bool{}
					for i := first; i < n-10; i++ {
						if err := m.Run(i); err != nil {
							failures[err.Error()] = true
						}
					}
					err := f.RunKernel(t.Context(), p, [][]byte{got, x}, scalars, first, n-10)
					if err != nil && !failures[err.Error()] || err == nil && (len(failures) > 0 || !bytes.Equal(got, want)) {
						t.Errorf("%s\nform %d, w = %d, v = %d: got %v; the interpreter has %d failures", body, form, w, v, err, len(failures))
					}
				}
			}
		}
	}
}

func TestByteIsCheckedAgainstAShortTable(t *testing.T) {
	needCompiler(t)
	p := must(gofrontend.FromText("func k(i int32, y, table []uint8) { y[i] = table[y[i]] }")).ForAnyLaunch().Program
	f := must(Build(KernelSource(p, Scalar)))
	for length, want := range map[int]string{255: "index 255 is out of range for length 255", 256: "<nil>"} {
		err := f.RunKernel(t.Context(), p, [][]byte{{1, 255}, make([]byte, length)}, []uint64{2, uint64(length)}, 0, 2)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("a table of %d: %v", length, err)
		}
	}
}

func TestEndlessLoopsAreInterrupted(t *testing.T) {
	needCompiler(t)
	for _, body := range []string{"for w == 0 { y[i]++ }", "for x[i] == 0 { y[i]++ }"} {
		for _, form := range []Form{Scalar, Lanes} {
			p := lower(body)
			f := must(Build(KernelSource(p, form)))
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			err := f.RunKernel(ctx, p, [][]byte{make([]byte, 128), make([]byte, 128)}, []uint64{32, 32, 0, 0}, 0, 32)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v", body, err)
			}
		}
	}
}

func TestFormFollowsTheShape(t *testing.T) {
	for body, want := range map[string]Form{
		"y[i] += w * x[i]":                                             Lanes,
		"y[i] = x[i/w*w+max(i%w-1, 0)]":                                Lanes,
		"for k := x[i]; k > 1; k /= 2 { y[i] += k & 1 }":               Lanes,
		"y[i] = int32(int(x[i]) * int(w) / 7)":                         Lanes,
		"k := int(x[i]); for k%4 > 1 { k = 3*k + 1 }; y[i] = int32(k)": Scalar,
		"y[i] = x[x[i]]":                                               Scalar,
		"for k := x[i]; k < x[i+1]; k++ { y[i] += x[x[k]] }":           Scalar,
	} {
		if got := FasterForm(lower(body)); got != want {
			t.Errorf("%s gets form %d", body, got)
		}
	}
}

func TestSourceHasNoUsersText(t *testing.T) {
	p := must(gofrontend.FromText("func zebra(i int, zebras []int32) { zebras[i] = 1 }")).Program
	if !strings.Contains(string(p.Code()), "zebra") || strings.Contains(KernelSource(p, Lanes)+KernelSource(p, Scalar), "zebra") {
		t.Error("the program lacks the name, or the source has it")
	}
}

func TestLongOutputsAreStreamed(t *testing.T) {
	needCompiler(t)
	streams := func(body string) bool { return strings.Contains(KernelSource(lower(body), Lanes), "stream(&b0") }
	const body = "y[i] = i + v"
	if !streams(body) {
		t.Fatalf("%s is not streamed", body)
	}
	for _, other := range []string{"y[i] += v", "if x[i] > 0 { y[i] = v }", "y[i] = i / w"} {
		if streams(other) {
			t.Errorf("%s is streamed", other)
		}
	}
	const n, v = streamedBytes/4 + 5, 7
	p := lower(body)
	f := must(Build(KernelSource(p, Lanes)))
	for _, first := range []int{0, 3} { // an aligned start, and one that is not
		y := make([]byte, 4*n)
		if err := f.RunKernel(t.Context(), p, [][]byte{y, nil}, []uint64{n, 0, 0, v}, first, n); err != nil {
			t.Fatal(err)
		}
		for i := first; i < n; i++ {
			if got := int(binary.LittleEndian.Uint32(y[4*i:])); got != i+v {
				t.Fatalf("from index %d: y[%d] = %d, want %d", first, i, got, i+v)
			}
		}
	}
}

func TestUnrolledLoopsAgreeWithTheInterpreter(t *testing.T) {
	needCompiler(t)
	for body, unrolled := range map[string]bool{
		"for d := int32(-2); d <= 2; d++ { y[i] += d * x[min(max(i+d, 0), w)] }":                                         true,
		"var a [3]int32; for j := range 3 { for k := range j + 1 { a[j] += x[int(i)+k] } }; y[i] = a[1] * a[2]":          true,
		"j := int32(8); for ; j > 1; j /= 2 { if x[i] > 50 { y[i] += x[i+j] } }; y[i] -= j":                              true,
		"for j := range int32(3) { y[i] += x[i+j*v] }":                                                                   true, // fails in its last turn
		"for j := range int32(3) { if x[i+j] > 50 { break }; y[i]++ }; for j := int32(0); j < 4; j++ { y[i]++; j += w }": false,
	} {
		p := lower(body)
		if unroll(p).Uses(ir.Loop) == unrolled {
			t.Errorf("%s: unrolled is %v", body, !unrolled)
		}
		agreesWithInterpreter(t, p, []uint64{120, 120, 90, 60}, 100, 120, Lanes)
	}
}
