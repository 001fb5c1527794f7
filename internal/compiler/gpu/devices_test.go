package gpu_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/compiler/cuda"
	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/wgsl"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/internal/testkit/programtest"
	"github.com/gpukit-go/gpukit/kernels"
)

func TestMain(m *testing.M) { devtest.Main(m) }

type launch struct {
	Code    ir.Code
	Count   int
	Scalars []uint64
}

func plan(g kernels.GPU, l launch) error {
	p := devtest.Must(l.Code.Program())
	k, err := gpu.Render(p, g.Caps())
	if err != nil {
		return err
	}
	var regions []kernels.Region
	for i := range p.Buffers {
		regions = append(regions, g.Out(i))
	}
	k.Launch(g, "test", 0, l.Count, l.Scalars, regions...)
	return nil
}

var runProgram = kernels.Define(kernels.Op[launch]{
	Name: "test.program",
	Reference: func(h *kernels.Host, l launch) (err error) {
		m := interpreter.New(h.Ctx, devtest.Must(l.Code.Program()))
		m.Buffers, m.Scalars = h.Out, l.Scalars
		for i := 0; i < l.Count && err == nil; i++ {
			err = m.Run(i)
		}
		return err
	},
	WebGPU: plan,
	CUDA:   plan,
})

// run launches b's program on copies of buffers, and reads the results back into buffers.
func run(t *testing.T, s *gpukit.Session, b *ir.Builder, count int, scalars []uint64, buffers ...[]byte) error {
	t.Helper()
	var tensors []*gpukit.Tensor
	var targets []gpukit.Target
	for _, data := range buffers {
		tensor := devtest.Must(s.Upload(t.Context(), data))
		defer tensor.Release()
		tensors, targets = append(tensors, tensor), append(targets, tensor.Into(0, data))
	}
	err := s.Run(t.Context(), runProgram.With(launch{b.Program().Code(), count, scalars}), nil, tensors)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	} else if err != nil {
		return err
	}
	return s.Read(t.Context(), targets...)
}

// A single program for each type applies every operation, so that a device compiles only
// seven programs.
func TestOperationsMatchEval(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		for _, from := range ir.RegisterTypes {
			t.Run(from.String(), func(t *testing.T) { checkOperations(t, s, from) })
		}
	})
}

func checkOperations(t *testing.T, s *gpukit.Session, from ir.Type) {
	forms := programtest.Operations(from)
	forms = slices.DeleteFunc(forms, func(f programtest.TypedOp) bool { return f.Op > ir.Pow })
	var b ir.Builder
	stored := from
	if from == ir.Bool {
		stored = ir.Uint32
	}
	in, out := b.Buffer("in", stored), b.Buffer("out", ir.Float64)
	wholeOut := b.Buffer("whole", ir.Uint64) // a float64 would round 64-bit integers
	at := func(width, k int) ir.Reg {
		return b.Do(ir.Add, b.Do(ir.Mul, b.Index(), b.Const(ir.Int32, float64(width))), b.Const(ir.Int32, float64(k)))
	}
	x, y := b.Convert(from, b.Load(in, at(2, 0))), b.Convert(from, b.Load(in, at(2, 1)))
	for k, f := range forms {
		result := b.Register(f.To)
		instr := ir.Instr{Op: f.Op, Dst: result, A: x, B: y, C: x}
		if f.Op == ir.Select {
			instr.A = b.Convert(ir.Bool, x)
		}
		b.Emit(instr)
		if f.To.IsFloat() {
			b.Store(out, at(len(forms), k), b.Convert(ir.Float64, result))
		} else {
			b.Store(wholeOut, at(len(forms), k), b.Convert(ir.Uint64, b.Convert(f.To.Unsigned(), result)))
		}
	}
	// Each batch fits the smallest binding.
	for cases := range slices.Chunk(programtest.Pairs(from, rand.New(rand.NewPCG(1, 2)), 3000, false), 200) {
		inputs, results := make([]byte, 2*len(cases)*stored.Size()), make([]float64, len(cases)*len(forms))
		wholes := make([]uint64, len(results))
		for i, c := range cases {
			stored.Store(inputs, 2*i, c[0])
			stored.Store(inputs, 2*i+1, c[1])
		}
		if err := run(t, s, &b, len(cases), nil, inputs, kernels.Bytes(results), kernels.Bytes(wholes)); err != nil {
			t.Fatal(err)
		}
		for i, c := range cases {
			for k, f := range forms {
				a := c[0]
				if f.Op == ir.Select {
					a = ir.Eval(ir.Convert, ir.Bool, from, a, 0, 0)
				}
				got := wholes[i*len(forms)+k]
				if f.To.IsFloat() {
					got = f.To.Bits(results[i*len(forms)+k])
				}
				if err := f.CheckBits(got, a, c[1], c[0], true); err != nil {
					t.Error(err)
				}
			}
		}
		if t.Failed() {
			return
		}
	}
}

// The addends nearly cancel the product, or lie far below it while the product is close to a tie.
func TestFMARoundsOnce(t *testing.T) {
	const n = 2000
	for _, kind := range []ir.Type{ir.Float32, ir.Float64} {
		var b ir.Builder
		x, y, z := b.Buffer("x", kind), b.Buffer("y", kind), b.Buffer("z", kind)
		b.Store(z, b.Index(), b.Do(ir.FMA, b.Load(x, b.Index()), b.Load(y, b.Index()), b.Load(z, b.Index())))
		random, digits := rand.New(rand.NewPCG(5, 6)), map[ir.Type]int{ir.Float32: 24, ir.Float64: 53}[kind]
		factors := [2][]byte{make([]byte, n*kind.Size()), make([]byte, n*kind.Size())}
		addends, want := make([]byte, n*kind.Size()), make([]byte, n*kind.Size())
		for i := range n {
			u, v := random.NormFloat64(), random.NormFloat64()
			if i%2 == 0 {
				u, v = float64(random.Int64N(1<<(digits/2+1))|1), float64(random.Int64N(1<<(digits/2+1))|1)
			}
			w := []float64{math.Ldexp(random.NormFloat64(), random.IntN(150)-80), -u * v, random.NormFloat64()}[i%3]
			kind.Store(factors[0], i, kind.Bits(u))
			kind.Store(factors[1], i, kind.Bits(v))
			kind.Store(addends, i, kind.Bits(w))
			kind.Store(want, i, ir.Eval(ir.FMA, kind, kind, kind.Bits(u), kind.Bits(v), kind.Bits(w)))
		}
		devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
			got := slices.Clone(addends)
			if err := run(t, s, &b, n, nil, slices.Clone(factors[0]), slices.Clone(factors[1]), got); err != nil {
				t.Fatal(err)
			}
			for i := range n {
				if kind.Value(kind.Load(got, i)) != kind.Value(kind.Load(want, i)) {
					t.Fatalf("%v: case %d gives %#x; want %#x", kind, i, kind.Load(got, i), kind.Load(want, i))
				}
			}
		})
	}
}

func TestTablesKeepTheirBits(t *testing.T) {
	for _, kind := range ir.RegisterTypes {
		values := []uint64{kind.Bits(0), kind.Bits(-2.5), kind.Bits(1e9 + 7), kind.Bits(math.Inf(-1)), kind.Bits(0.1)}
		var b ir.Builder
		element := b.Get(b.Table(kind, values), b.Index())
		if kind.IsFloat() {
			element = b.Bitcast(map[ir.Type]ir.Type{ir.Float32: ir.Uint32, ir.Float64: ir.Uint64}[kind], element)
		}
		b.Store(b.Buffer("out", ir.Uint64), b.Index(), b.Convert(ir.Uint64, b.Convert(b.Type(element).Unsigned(), element)))
		devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
			got := make([]uint64, len(values))
			if err := run(t, s, &b, len(values), nil, kernels.Bytes(got)); err != nil || !slices.Equal(got, values) {
				t.Errorf("%v: got %x, %v; want %x", kind, got, err, values)
			}
		})
	}
}

func TestOnlyVulkanComparesAndSwaps(t *testing.T) {
	for update, refused := range map[ir.Update]bool{ir.CompareAndSwap: true, ir.FetchMin: false, ir.FetchAdd: false} {
		var b ir.Builder
		b.Atomic(update, b.Buffer("y", ir.Int32), b.Index(), b.Index(), b.Index())
		_, err := gpu.Render(b.Program(), kernels.Caps{NoCompareAndSwap: true, MaxRegions: 8})
		if errors.Is(err, errors.ErrUnsupported) != refused {
			t.Errorf("update %d: %v", update, err)
		}
	}
}

func TestFloatsAreNotReassociated(t *testing.T) {
	chains := []struct {
		op        ir.Op
		constants []float64
	}{
		{ir.Mul, []float64{0.1, 10}}, {ir.Mul, []float64{1e300, 1e300, 1e-300, 1e-300}}, {ir.Add, []float64{1e17, -1e17}}, {ir.Sub, []float64{0.1, 2.9}},
	}
	var b ir.Builder
	out, start := b.Buffer("out", ir.Float64), b.Scalar(ir.Float64)
	var want []float64
	for i, chain := range chains {
		r, bits := start, ir.Float64.Bits(3)
		for _, c := range chain.constants {
			r, bits = b.Do(chain.op, r, b.Const(ir.Float64, c)), ir.Eval(chain.op, ir.Float64, ir.Float64, bits, ir.Float64.Bits(c), 0)
		}
		b.Store(out, b.Int(ir.Int32, int64(i)), r)
		want = append(want, ir.Float64.Value(bits))
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		got := make([]float64, len(want))
		if err := run(t, s, &b, 1, []uint64{ir.Float64.Bits(3)}, kernels.Bytes(got)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestAtomicAddsOf64BitsCarry(t *testing.T) {
	const n, step = 1000, -3<<31 - 1
	var b ir.Builder
	sums, index := b.Buffer("sums", ir.Int64), b.Convert(ir.Int64, b.Index())
	first := b.Scalar(ir.Int32) // a narrow scalar before a wide one tests their layout
	b.AtomicAdd(sums, first, b.Do(ir.Mul, index, b.Scalar(ir.Int64)))
	b.If(b.Do(ir.Equal, b.Index(), first), func() { b.Store(sums, b.Int(ir.Int32, 1), b.Load(sums, b.Int(ir.Int32, 2))) }, nil)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		got, want := []int64{5, 0, 1<<40 + 1}, []int64{5 + n*(n-1)/2*step, 1<<40 + 1, 1<<40 + 1}
		if err := run(t, s, &b, n, []uint64{0, ir.Int64.IntBits(step)}, kernels.Bytes(got)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

// collatz builds a program that counts the Collatz steps from index+1 down to 1. It uses
// every kind of control flow.
func collatz(b *ir.Builder) {
	whole := func(v float64) ir.Reg { return b.Const(ir.Int32, v) }
	steps, total, mean := b.Buffer("steps", ir.Uint8), b.Buffer("total", ir.Int32), b.Buffer("mean", ir.Float32)
	tally := b.Array(ir.Int32, 2)
	n, count := b.Do(ir.Add, b.Index(), whole(1)), whole(0)
	b.If(b.Do(ir.Equal, n, b.Scalar(ir.Int32)), func() { b.Emit(ir.Instr{Op: ir.Return}) }, nil)
	b.Loop(func() {
		b.While(b.Do(ir.NotEqual, n, whole(1)))
		odd := b.Do(ir.And, n, whole(1))
		b.Set(tally, odd, b.Do(ir.Add, b.Get(tally, odd), whole(1)))
		b.If(b.Convert(ir.Bool, odd), func() {
			b.Assign(n, b.Do(ir.Add, b.Do(ir.Mul, n, whole(3)), whole(1)))
			b.Emit(ir.Instr{Op: ir.Continue})
		}, func() { b.Assign(n, b.Do(ir.Shr, n, whole(1))) })
	}, func() {
		b.Assign(count, b.Do(ir.Add, count, whole(1)))
		b.Line = 7
		b.RequireIndex(count, b.Scalar(ir.Int32), "step {0} passes {1}")
	})
	b.Store(steps, b.Index(), b.Convert(ir.Uint32, count))
	b.AtomicAdd(total, whole(0), b.Get(tally, whole(1)))
	b.AtomicAdd(mean, whole(0), b.Do(ir.Mul, b.Convert(ir.Float32, count), b.Scalar(ir.Float32)))
}

func TestControlFlow(t *testing.T) {
	const n, skipped = 301, 27
	wantSteps, odds, all := make([]byte, n), int32(0), float32(0)
	for i := range n {
		for v := i + 1; v != 1 && i+1 != skipped; wantSteps[i]++ {
			all += 0.5
			if v%2 == 1 {
				v, odds = 3*v+1, odds+1
			} else {
				v /= 2
			}
		}
	}
	var b ir.Builder
	collatz(&b)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		for _, limit := range []uint64{100, 1000} { // the session goes on after a failure
			steps, total, mean := make([]byte, n), []int32{0}, []float32{0}
			err := run(t, s, &b, n, []uint64{skipped, limit, ir.Float32.Bits(0.5)}, steps, kernels.Bytes(total), kernels.Bytes(mean))
			switch {
			case limit == 100:
				if err == nil || !strings.Contains(err.Error(), "line 7: step 100 passes 100") {
					t.Errorf("got the error %v", err)
				}
			case err != nil:
				t.Fatal(err)
			case !slices.Equal(steps, wantSteps) || total[0] != odds || mean[0] != all:
				t.Errorf("got %v, %v and %v; want %v, %v and %v", steps, total, mean, wantSteps, odds, all)
			}
		}
	})
}

// Lavapipe 22 silently ends a loop after 65,535 iterations, which must be reported as a lost
// device. Other devices must run the loop to its end.
func TestLongLoopIsRightOrReported(t *testing.T) {
	const turns = 70000
	var b ir.Builder
	out, sum := b.Buffer("out", ir.Uint32), b.Const(ir.Uint32, 1)
	b.For(b.Const(ir.Uint32, 0), b.Scalar(ir.Uint32), b.Const(ir.Uint32, 1), func(i ir.Reg) {
		b.Assign(sum, b.Do(ir.Xor, b.Do(ir.Mul, sum, b.Const(ir.Uint32, 3)), i))
	})
	b.Store(out, b.Index(), sum)
	want := uint32(1)
	for i := range uint32(turns) {
		want = want*3 ^ i
	}
	for _, variant := range devtest.Variants() {
		got := []uint32{0}
		err := run(t, devtest.Open(t, variant), &b, 1, []uint64{turns}, kernels.Bytes(got))
		if !errors.Is(err, gpukit.ErrDeviceLost) && (err != nil || got[0] != want) {
			t.Errorf("%s: got %v, %v; want %v", variant, got, err, want)
		}
	}
}

func TestCodeRoundTrips(t *testing.T) {
	var b ir.Builder
	collatz(&b)
	b.Const(ir.Float64, math.Pi)
	code := b.Program().Code()
	if again := devtest.Must(code.Program()); again.Code() != code || wgsl.Source(again) != wgsl.Source(b.Program()) {
		t.Error("the decoded program differs")
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range len(code) {
		if _, err := code[:i].Program(); err == nil {
			t.Fatalf("the first %d bytes decode", i)
		}
		damaged := []byte(code)
		damaged[i] = byte(random.IntN(64))
		if p, err := ir.Code(damaged).Program(); err == nil && (wgsl.Source(p) == "" || cuda.Source(p) == "") {
			t.Fatalf("a change of byte %d passes Check but is not rendered", i)
		}
	}
}
