//go:build cuda

package activate

import (
	_ "embed"

	"github.com/gpukit-go/gpukit/kernels"
)

//go:embed activate.ptx
var ptx string

// The CUDA kernel takes the arguments of its WGSL twin, so the plan is shared.
func init() {
	program := kernels.Program{Source: ptx, Entry: "activate_run", Block: [3]int{groupSize, 1, 1}}
	cudaPrograms = []kernels.Program{program}
	Run.SetCUDA(func(g kernels.GPU, p Params) error { return plan(g, p, program) })
}
