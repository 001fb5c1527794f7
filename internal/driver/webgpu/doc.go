// Package webgpu is the driver for Vulkan, Metal and D3D12, through the wgpu
// library. Without cgo it is empty.
package webgpu
