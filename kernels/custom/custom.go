// Package custom launches a user's own WGSL.
package custom

import "github.com/gpukit-go/gpukit/kernels"

// Params describe one dispatch. The inputs and then the outputs are bound from
// binding 1.
type Params struct {
	Source, Entry string
	Groups        [3]int
	Scalars       []uint32
}

// Launch runs the source once.
var Launch = kernels.Define(kernels.Op[Params]{
	Name:    "custom.launch",
	Foreign: true,
	WebGPU: func(g kernels.GPU, p Params) error {
		var regions []kernels.Region
		in, out := g.Arity()
		for i := range in {
			regions = append(regions, g.In(i))
		}
		for i := range out {
			regions = append(regions, g.Out(i))
		}
		g.Launch(kernels.Program{Source: p.Source, Entry: p.Entry}, p.Groups, p.Scalars, regions...)
		return nil
	},
})
