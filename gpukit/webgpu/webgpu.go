// Package webgpu links the WebGPU driver (Vulkan, Metal, D3D12) into a program:
//
//	import _ "github.com/gpukit-go/gpukit/gpukit/webgpu"
//
// It needs cgo, and links nothing without. The library underneath ends the
// process when a device is lost; a program that must survive that leaves this
// import out and uses gpukit.GPUsInWorker.
package webgpu

import _ "github.com/gpukit-go/gpukit/internal/driver/webgpu" // registers itself
