package gpu

import (
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/workgroup"
	"github.com/gpukit-go/gpukit/kernels"
)

// These are the limits of a kernel on D3D12; see kernels.Caps.FXC.
const (
	// FXC has 4,096 registers, and gives one to each element of a thread's arrays. This leaves 256
	// for the thread's other values.
	fxcElements = 3840
	// FXC compiles a shader with this much workgroup memory in under ten seconds.
	fxcSharedBytes = 4 << 10
)

// checkFXC returns an Unsupported error if the device's compiler is FXC, and it would fail on p or
// take minutes.
func checkFXC(p *ir.Program, c kernels.Caps) error {
	if !c.FXC {
		return nil
	}
	const remedy = "use smaller arrays, install the card's Vulkan driver, or use the device cpu or auto"
	if p.Threads() > 0 {
		p = workgroup.Lower(p, true)
	}
	elements := 0
	for _, a := range p.Arrays {
		switch {
		case a.Values != nil: // a table is an array of words
			elements += a.Len * a.Type.Size() / 4
		case !a.Shared:
			elements += a.Len
		}
	}
	if elements > fxcElements {
		return kernels.Unsupported("the kernel's local arrays and tables have %d elements, and D3D12's shader compiler has registers for %d; %s", elements, fxcElements, remedy)
	}
	if bytes := workgroup.SharedBytes(p); bytes > fxcSharedBytes {
		return kernels.Unsupported("a group's shared arrays take %d bytes, and D3D12's shader compiler takes too long for more than %d; %s", bytes, fxcSharedBytes, remedy)
	}
	return nil
}
