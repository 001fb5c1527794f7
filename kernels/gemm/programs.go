package gemm

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

var (
	//go:embed multiply.wgsl
	multiplyWGSL string
	//go:embed staged.wgsl
	stagedWGSL string
	//go:embed direct.wgsl
	directWGSL string
	//go:embed scalars.wgsl
	scalarsWGSL string
	//go:embed vectors.wgsl
	vectorsWGSL string
	//go:embed combine.wgsl
	combineWGSL string
	//go:embed times.wgsl
	timesWGSL string
	//go:embed overlap.wgsl
	overlapWGSL string
	//go:embed braycurtis.wgsl
	brayCurtisWGSL string
	//go:embed expand.wgsl
	expandWGSL string
	//go:embed gather.wgsl
	gatherWGSL string
)

// shaders holds each kernel's source for float32 and for float64. fxcShaders replaces it on D3D12.
var shaders, fxcShaders = shadersWith(stagedWGSL), shadersWith(directWGSL)

// shadersWith returns the shaders whose products use the given loop over k.
func shadersWith(loop string) map[string][2]string {
	return map[string][2]string{
		"multiply":                product(timesWGSL+loop, scalarsWGSL),
		"overlap":                 product(overlapWGSL+loop, scalarsWGSL),
		"multiply" + vectorSuffix: product(timesWGSL+loop, vectorsWGSL),
		"overlap" + vectorSuffix:  product(overlapWGSL+loop, vectorsWGSL),
		"combine":                 typed(combineWGSL),
		"diagonal":                typed(brayCurtisWGSL),
		"dissimilarity":           typed(brayCurtisWGSL),
		"spread":                  {expandWGSL},
		"scatter":                 {expandWGSL},
		"gather":                  {gatherWGSL},
	}
}

// vectorSuffix is appended to the name of a WGSL product kernel to name the variant that loads four
// elements at a time.
const vectorSuffix = " in vectors"

func product(parts, binding string) [2]string {
	a, b := strings.NewReplacer("NAME", "a", "BINDING", "1"), strings.NewReplacer("NAME", "b", "BINDING", "2")
	return typed(parts + a.Replace(binding) + b.Replace(binding) + multiplyWGSL)
}

func typed(source string) [2]string {
	return [2]string{
		"alias T = f32;\nalias T4 = vec4<f32>;\n" + reduce.OverflowWGSL(false) + source,
		"alias T = f64;\nalias T4 = vec4<f64>;\n" + reduce.OverflowWGSL(true) + source,
	}
}

// cudaProgram returns the CUDA kernel that corresponds to a shader. cuda.go sets it in builds with
// CUDA.
var cudaProgram func(kernel string, f64 bool) kernels.Program

func program(c kernels.Caps, kernel string, f64 bool) kernels.Program {
	if c.CUDA {
		return cudaProgram(kernel, f64)
	}
	sources := shaders
	if c.FXC {
		sources = fxcShaders
	}
	p := kernels.Program{Source: sources[kernel][reduce.ElementSize(f64)/8], Entry: kernel}
	if strings.HasSuffix(p.Source, multiplyWGSL) {
		p.Entry = "multiply"
	}
	return p
}

// programs returns a function that lists the named kernels, in each element type that a device
// supports.
func programs(names ...string) func(kernels.Caps) []kernels.Program {
	return func(c kernels.Caps) (list []kernels.Program) {
		all := slices.Clone(names)
		for _, name := range names {
			if _, exists := shaders[name+vectorSuffix]; exists && !c.CUDA {
				all = append(all, name+vectorSuffix)
			}
		}
		for _, name := range all {
			list = append(list, program(c, name, false))
			if c.F64 {
				list = append(list, program(c, name, true))
			}
		}
		return list
	}
}
