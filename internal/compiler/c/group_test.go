//go:build darwin || (linux && cgo && (amd64 || arm64))

package c

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// agreesWithInterpreter runs n indices of p on the block engine and in each form, on seeded buffers of the
// given length. Each must give the interpreter's result, or its error.
func agreesWithInterpreter(t *testing.T, p *ir.Program, scalars []uint64, n, length int, forms ...Form) {
	t.Helper()
	check(t, p.Check())
	newBuffers := func() (buffers [][]byte) {
		random := rand.New(rand.NewPCG(5, 6))
		for _, b := range p.Buffers {
			data := make([]byte, length*b.Type.Size())
			for i := range length {
				b.Type.Store(data, i, b.Type.Bits(100*random.Float64()))
			}
			buffers = append(buffers, data)
		}
		return buffers
	}
	m := interpreter.New(t.Context(), p)
	m.Buffers, m.Scalars = newBuffers(), scalars
	var want error
	for i := 0; i < n && want == nil; i++ {
		want = m.Run(i)
	}
	engines := map[string]func([][]byte) error{"the block engine": func(buffers [][]byte) error { return runOnBlocks(t, p, buffers, scalars, 0, n) }}
	for _, form := range forms {
		engines[fmt.Sprint("form ", form)] = func(buffers [][]byte) error {
			return must(Build(KernelSource(p, form))).RunKernel(t.Context(), p, buffers, scalars, 0, n)
		}
	}
	for name, run := range engines {
		got := newBuffers()
		if err := run(got); fmt.Sprint(err) != fmt.Sprint(want) || err == nil && !slices.EqualFunc(got, m.Buffers, bytes.Equal) {
			t.Errorf("%s differs from the interpreter: its error is %v, and the interpreter's %v", name, err, want)
		}
	}
}

// Each update is applied to elements on which the threads collide, in a shared array and in a buffer.
func TestAtomicsAgreeWithTheInterpreter(t *testing.T) {
	needCompiler(t)
	const threads, groups = 21, 3
	for _, keepsResult := range []bool{false, true} {
		var b ir.Builder
		first := b.Do(ir.Mul, b.Index(), b.Int(ir.Int32, threads))
		for _, element := range []ir.Type{ir.Int32, ir.Uint64, ir.Float32} {
			x := b.Buffer("x", element)
			for u := ir.Fetch; u.Accepts(element); u++ {
				y, olds, shared := b.Buffer("y", element), b.Buffer("olds", element), b.Shared("shared", element, threads)
				b.Threads(threads, func(thread ir.Reg) {
					i, at := b.Do(ir.Add, first, thread), b.Do(ir.And, thread, b.Int(ir.Int32, 3))
					v := b.Load(x, i)
					local, global := b.AtomicShared(u, shared, at, v, b.Int(element, 0)), b.Atomic(u, y, at, v, b.Load(x, at))
					if keepsResult {
						b.Store(olds, i, b.Do(ir.Add, local, global))
					}
				})
				b.Threads(threads, func(thread ir.Reg) {
					i := b.Do(ir.Add, b.Do(ir.Mul, b.Index(), b.Int(ir.Int32, threads)), thread)
					b.AtomicAdd(olds, i, b.Get(shared, thread))
				})
			}
		}
		agreesWithInterpreter(t, b.Program(), nil, groups, threads*groups, Lanes)
	}
}

func TestTablesAndClearedArraysAgreeWithTheInterpreter(t *testing.T) {
	needCompiler(t)
	var b ir.Builder
	y, own := b.Buffer("y", ir.Float64), b.Array(ir.Float64, 3)
	numbers, truths := b.Table(ir.Float64, []uint64{ir.Float64.Bits(0.5), ir.Float64.Bits(-7), 0}), b.Table(ir.Bool, []uint64{1, 0, 1})
	i, one := b.Index(), b.Int(ir.Int32, 1)
	at := b.Do(ir.Rem, i, b.Int(ir.Int32, 3))
	b.Set(own, one, b.Load(y, i))
	b.If(b.Get(truths, at), func() { b.Emit(ir.Instr{Op: ir.Clear, Imm: uint64(own)}) }, nil)
	b.Store(y, i, b.Do(ir.Add, b.Get(own, one), b.Do(ir.Mul, b.Get(numbers, at), b.Get(numbers, one))))
	agreesWithInterpreter(t, b.Program(), nil, 70, 70, Scalar, Lanes)
}

// Some loops have 24 threads, which fill vectors of 8 lanes but not of 16, and some have 21.
func TestGroupsAgreeWithTheInterpreter(t *testing.T) {
	needCompiler(t)
	const load, store = "var a, b [32]float32; for t := range kernel.Threads(32) { a[t] = x[g*32+t] }\n", "\nfor t := range kernel.Threads(32) { y[g*32+t] = a[t] - b[t] }"
	for name, body := range map[string]string{
		"a tree": "for h := w; h > 0; h /= 2 { for t := range kernel.Threads(21) { if t < h { a[t] += a[t+h] } } }",
		"butterflies": `for s := 1; s < 32; s += w / 4 {
			for t := range kernel.Threads(32) { if p := t ^ s; p > t && a[t] > a[p] { a[t], a[p] = a[p], a[t] } }
			for t := range kernel.Threads(24) { b[t^s] += x[t^s^64] + x[t^(s+w)] }
		}`,
		"a tile and a stride": `for t := range kernel.Threads(24) { b[t%8*4+t/8] = a[t/8*8+7-t%8] * a[t/8] }
			for t := range kernel.Threads(21) { for i := t; i < 30; i += 21 { if i >= w { b[i] += a[i-w] } } }`,
		"rows of their own": `var rows [32][3]float32; found := false
			for t := range kernel.Threads(32) { for r := range 3 { rows[t][r] = a[t] * float32(r) }; if t == w { found = a[t] > 50 } }
			for t := range kernel.Threads(32) { if found { b[t] = rows[t][2] - rows[t][1] } }`,
		"a failed check": "for t := range kernel.Threads(24) { b[t] = a[t+w] }",
	} {
		t.Run(name, func(t *testing.T) {
			const groups, length = 4, 128
			k, scalars := must(gofrontend.FromText("func k(g int, y, x []float32, w int) {\n"+load+body+store+"}")), []uint64{length, length, 13}
			agreesWithInterpreter(t, k.ForLaunch(groups, scalars).Program, scalars, groups, length, Lanes)
		})
	}
}
