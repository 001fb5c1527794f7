// Package rawkernel launches a user's own WGSL or CUDA C.
package rawkernel

import "github.com/gpukit-go/gpukit/kernels"

// Params describe one dispatch of a WGSL shader. The inputs, the outputs and then the uploads are
// bound in order, starting at binding 1.
type Params struct {
	Source, Entry string
	Groups        [3]int
	Scalars       []uint32
	Uploads       [][]byte // the contents of small read-only buffers
}

// Launch runs WGSL once.
var Launch = kernels.Define(kernels.Op[Params]{
	Name:    "custom.launch",
	Foreign: true,
	WebGPU: func(g kernels.GPU, p Params) error {
		buffers := regions(g)
		for _, data := range p.Uploads {
			buffers = append(buffers, g.Upload(data))
		}
		g.Launch(kernels.Program{Source: p.Source, Entry: p.Entry}, p.Groups, p.Scalars, buffers...)
		return nil
	},
	CUDA: func(kernels.GPU, Params) error {
		return kernels.Unsupported("the source is WGSL; open the device webgpu, or write it in CUDA C")
	},
})

// CUDAParams describe one launch of CUDA C.
type CUDAParams struct {
	Source, Entry string
	Groups, Block [3]int
	Shared        int
	Layout        string // as in kernels.Program
	// Pointers gives the number of the tensor for each pointer parameter. The inputs are
	// numbered first, and then the outputs.
	Pointers []int
	Scalars  []uint32
}

var errNeedsCUDA = kernels.Unsupported("the source is CUDA C; open the device cuda")

// LaunchCUDA runs CUDA C once.
var LaunchCUDA = kernels.Define(kernels.Op[CUDAParams]{
	Name:      "custom.cuda",
	Foreign:   true,
	Reference: func(*kernels.Host, CUDAParams) error { return errNeedsCUDA },
	WebGPU:    func(kernels.GPU, CUDAParams) error { return errNeedsCUDA },
	CUDA: func(g kernels.GPU, p CUDAParams) error {
		tensors := regions(g)
		var pointers []kernels.Region
		for _, i := range p.Pointers {
			pointers = append(pointers, tensors[i])
		}
		program := kernels.Program{Source: p.Source, Entry: p.Entry, CUDAC: true, Layout: p.Layout, Block: p.Block, Shared: p.Shared}
		g.Launch(program, p.Groups, p.Scalars, pointers...)
		return nil
	},
})

// regions lists the inputs and then the outputs.
func regions(g kernels.GPU) []kernels.Region {
	var all []kernels.Region
	in, out := g.Arity()
	for i := range in {
		all = append(all, g.In(i))
	}
	for i := range out {
		all = append(all, g.Out(i))
	}
	return all
}
