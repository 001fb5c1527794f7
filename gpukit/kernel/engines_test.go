//go:build darwin || (linux && cgo && (amd64 || arm64))

package kernel_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/c"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/kernels"
)

// randomArguments returns seeded arguments for a random kernel.
func randomArguments(k *gofrontend.Kernel) (buffers [][]byte, scalars []uint64) {
	const length = randomIndices + 20
	random := rand.New(rand.NewPCG(3, 4))
	for _, param := range k.Params {
		if !param.Slice {
			scalars = append(scalars, param.Type.Bits(6.75))
			continue
		}
		data := make([]byte, length*param.Type.Size())
		for i := range length {
			bits := random.Uint64() >> random.IntN(64)
			if param.Type.IsFloat() {
				bits = param.Type.Bits(random.NormFloat64())
			}
			param.Type.Store(data, i, bits)
		}
		buffers, scalars = append(buffers, data), append(scalars, length)
	}
	return buffers, scalars
}

// The device cpu chooses an engine and a form. This test runs each of them.
func TestRandomKernelsAgreeOnEveryEngine(t *testing.T) {
	if !kernels.AVX2 && !kernels.NEON {
		t.Skip("this processor or build runs no compiled code")
	}
	if _, err := c.Status(); err != nil {
		devtest.Missing(t, "%v", err)
	}
	for seed := range randomOnCPU / 5 { // each takes a second or two to compile
		k := devtest.Must(gofrontend.FromText(randomKernel(seed)))
		m := interpreter.New(t.Context(), k.Program)
		m.Buffers, m.Scalars = randomArguments(k)
		for i := range randomIndices {
			if err := m.Run(i); err != nil {
				t.Fatal(err)
			}
		}
		// Every third kernel keeps its 64-bit integers, which the others lose where a range is proved.
		p, scalars := k.Program, m.Scalars
		if seed%3 != 0 {
			p = k.ForLaunch(randomIndices, scalars).Program
		}
		for name, run := range engines(t, p) {
			buffers, _ := randomArguments(k)
			if err := run(buffers, scalars); err != nil || !slices.EqualFunc(buffers, m.Buffers, bytes.Equal) {
				t.Errorf("seed %d: %s differs from the interpreter; %v", seed, name, err)
			}
		}
	}
}

func engines(t *testing.T, p *ir.Program) map[string]func(buffers [][]byte, scalars []uint64) error {
	compiled := func(form c.Form) func([][]byte, []uint64) error {
		return func(buffers [][]byte, scalars []uint64) error {
			f, err := c.Build(c.KernelSource(p, form))
			if err != nil {
				return err
			}
			return f.RunKernel(t.Context(), p, buffers, scalars, 0, randomIndices)
		}
	}
	return map[string]func([][]byte, []uint64) error{
		"the scalar form": compiled(c.Scalar),
		"the lanes form":  compiled(c.Lanes),
		"the block engine": func(buffers [][]byte, scalars []uint64) error {
			code := blocks.Compile(p)
			m := code.NewRunner(&kernels.Host{Ctx: t.Context(), Scratch: func(n int) []byte { return make([]byte, n) }}, code.Width(), scalars)
			m.Buffers = buffers
			return m.Run(0, randomIndices)
		},
	}
}
