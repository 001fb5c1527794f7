// Package gokernel runs a user's Go kernel once for each index of a launch. Package
// gofrontend has already lowered the kernel to a program.
package gokernel

import (
	"sync"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
	"github.com/gpukit-go/gpukit/kernels"
)

// Params describe a launch for the indices from 0 up to Count. The buffers that the program
// only reads are the operation's inputs, in order. The buffers that it changes are the
// outputs.
type Params struct {
	Name    string
	Code    ir.Code
	Count   int
	Scalars []uint64
	// Log is set if the last output holds what the kernel prints.
	Log bool
}

// Run is the operation that runs a kernel. Users' crossover files store its name, so the
// name must not change.
var Run = kernels.Define(kernels.Op[Params]{
	Name:      "routine.run",
	Reference: reference,
	CPU:       cpu,
	WebGPU:    plan,
	CUDA:      plan,
	Work:      work,
	Crossover: 2e8,
	StartUp:   2e10,
	Unbounded: true,
})

// A decodedKernel is a decoded program, with the facts about it that every launch needs.
type decodedKernel struct {
	*ir.Program
	written, added []bool // for each buffer: whether it is changed at all, and whether atomically
	onlyWritten    []int  // the outputs that are never read
	loops          bool
	cost           float64
	// suspects returns the result of races.Find.
	suspects func() races.Suspects
}

var decodedKernels memo.Cache[ir.Code, *decodedKernel]

func (p Params) decode() (*decodedKernel, error) {
	return decodedKernels.Get(p.Code, func() (*decodedKernel, error) {
		decoded, err := p.Code.Program()
		if err != nil {
			return nil, err
		}
		r := &decodedKernel{Program: decoded, loops: decoded.Uses(ir.Loop), cost: cost(decoded.Body, nil)}
		r.suspects = sync.OnceValue(func() races.Suspects { return races.Find(decoded) })
		outputs := 0
		for i := range r.Buffers {
			written, added := r.Access(i)
			if written {
				if !added && !r.loads(i) {
					r.onlyWritten = append(r.onlyWritten, outputs)
				}
				outputs++
			}
			r.written, r.added = append(r.written, written), append(r.added, added)
		}
		return r, nil
	})
}

func (r *decodedKernel) loads(buffer int) (found bool) {
	ir.Walk(r.Body, func(in *ir.Instr) {
		found = found || (in.Op == ir.Load || in.Op == ir.LoadVector) && in.Imm == uint64(buffer)
	})
	return found
}

// inBufferOrder returns the inputs and the outputs in the order of r's buffers.
func inBufferOrder[T any](r *decodedKernel, in, out func(int) T) []T {
	buffers := make([]T, len(r.Buffers))
	nextIn, nextOut := 0, 0
	for i, written := range r.written {
		if written {
			buffers[i] = out(nextOut)
			nextOut++
		} else {
			buffers[i] = in(nextIn)
			nextIn++
		}
	}
	return buffers
}

func (r *decodedKernel) hostBuffers(h *kernels.Host) [][]byte {
	return inBufferOrder(r, func(i int) []byte { return h.In[i] }, func(i int) []byte { return h.Out[i] })
}
