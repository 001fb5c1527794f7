//go:build darwin || (linux && cgo && (amd64 || arm64))

package c

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/testkit/programtest"
	"github.com/gpukit-go/gpukit/kernels"
)

func needCompiler(t *testing.T) {
	if !kernels.AVX2 && !kernels.NEON {
		t.Skip("this processor or build runs no compiled code")
	}
}

func runOnBlocks(t *testing.T, p *ir.Program, buffers [][]byte, scalars []uint64, first, end int) error {
	code := blocks.Compile(p)
	m := code.NewRunner(&kernels.Host{Ctx: t.Context(), Scratch: func(n int) []byte { return make([]byte, n) }}, code.Width(), scalars)
	m.Buffers = buffers
	return m.Run(first, end)
}

func storedType(t ir.Type) ir.Type {
	if t == ir.Bool {
		return ir.Uint8
	}
	return t
}

// everyOperation returns a kernel that applies each operation to its first two buffers, and
// stores each result in a buffer of its own.
func everyOperation(from ir.Type, operations []programtest.TypedOp) *ir.Program {
	var b ir.Builder
	i := b.Index()
	x := b.Convert(from, b.Load(b.Buffer("x", storedType(from)), i))
	y := b.Convert(from, b.Load(b.Buffer("y", storedType(from)), i))
	for _, f := range operations {
		in := ir.Instr{Op: f.Op, Dst: b.Register(f.To), A: x, B: y, C: x}
		if f.Op == ir.Select {
			in.A = b.Convert(ir.Bool, x)
		}
		b.Emit(in)
		b.Store(b.Buffer("", storedType(f.To)), i, b.Convert(storedType(f.To).RegisterType(), in.Dst))
	}
	return b.Program()
}

func TestOperationsMatchEvalAndTheBlockEngine(t *testing.T) {
	needCompiler(t)
	for _, from := range ir.RegisterTypes {
		operations := slices.DeleteFunc(programtest.Operations(from), func(f programtest.TypedOp) bool { return f.Op > ir.Pow })
		p, pairs := everyOperation(from, operations), programtest.Pairs(from, rand.New(rand.NewPCG(1, 2)), 3000, true)
		newBuffers := func() (buffers [][]byte) {
			for _, b := range p.Buffers {
				buffers = append(buffers, make([]byte, len(pairs)*b.Type.Size()))
			}
			for i, pair := range pairs {
				p.Buffers[0].Type.Store(buffers[0], i, pair[0])
				p.Buffers[1].Type.Store(buffers[1], i, pair[1])
			}
			return buffers
		}
		want := newBuffers()
		check(t, runOnBlocks(t, p, want, nil, 0, len(pairs)))
		for _, form := range []Form{Scalar, Lanes} {
			got := newBuffers()
			check(t, must(Build(KernelSource(p, form))).RunKernel(t.Context(), p, got, nil, 0, len(pairs)))
			for k, f := range operations {
				for i, pair := range pairs {
					a, stored := pair[0], storedType(f.To)
					if f.Op == ir.Select {
						a = ir.Eval(ir.Convert, ir.Bool, from, a, 0, 0)
					}
					bits, blockBits := stored.Load(got[2+k], i), stored.Load(want[2+k], i)
					err := f.CheckBits(bits, a, pair[1], pair[0], false)
					if bits != blockBits && (!math.IsNaN(f.To.Value(bits)) || !math.IsNaN(f.To.Value(blockBits))) {
						err = fmt.Errorf("%v of %#x is %#x, and %#x on the block engine", f, pair, bits, blockBits)
					}
					if err != nil {
						t.Errorf("form %d: %v", form, err)
						break
					}
				}
			}
		}
	}
}

func TestVectorFunctionsShareASource(t *testing.T) {
	needCompiler(t)
	var b ir.Builder
	p := b.Program(b.Do(ir.Add, b.Do(ir.Exp, b.Scalar(ir.Float32)), b.Const(ir.Float32, 2)))
	source := FunctionPrelude(p, LaneCount(p)) + VectorFunction("f", p) + VectorFunction("g", p) + `
int64_t run(void **pointers, uint64_t *numbers) {
    v_float32 x = v_read_float32(pointers[0]);
    f(x, &x);
    g(x, &x);
    v_write_float32(pointers[0], x);
    return LANES;
}`
	x := make([]float32, 16)
	lanes := must(Build(source)).Call([]unsafe.Pointer{unsafe.Pointer(&x[0])}, nil)
	if want := math.Exp(3) + 2; int(lanes) != VectorBytes()/4 || math.Abs(float64(x[lanes-1])-want) > 1e-5 {
		t.Errorf("got %v in %d lanes; want %v", x, lanes, want)
	}
}

// The block engine computes a function of the scalars once, outside its vector loops.
func TestFunctionsOfScalarsHaveTheSameBitsOnBothEngines(t *testing.T) {
	needCompiler(t)
	var b ir.Builder
	x, random := b.Scalar(ir.Float64), rand.New(rand.NewPCG(3, 4))
	b.Store(b.Buffer("y", ir.Float64), b.Index(), b.Do(ir.Sub, b.Do(ir.Exp, x), b.Do(ir.Tanh, x)))
	p := b.Program()
	f := must(Build(KernelSource(p, Scalar)))
	for range 200 {
		scalars, got, want := []uint64{math.Float64bits(random.NormFloat64())}, make([]byte, 8), make([]byte, 8)
		check(t, f.RunKernel(t.Context(), p, [][]byte{got}, scalars, 0, 1))
		check(t, runOnBlocks(t, p, [][]byte{want}, scalars, 0, 1))
		if !slices.Equal(got, want) {
			t.Fatalf("for %#x, compiled code gives %x and the block engine %x", scalars[0], got, want)
		}
	}
}
