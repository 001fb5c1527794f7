package gpukit

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
)

// Info describes an open device.
type Info struct {
	// Device is "reference", "cpu", "webgpu", "cuda" or "auto".
	Device string `json:"device"`
	// Adapter names the processor or card, and Driver its interface: "Vulkan", "CUDA 12.4".
	Adapter string `json:"adapter"`
	Driver  string `json:"driver,omitempty"`
	// Software marks a GPU interface that runs on the CPU, and Emulated the test
	// stand-in for CUDA. Their timings say nothing about GPUs.
	Software bool `json:"software,omitempty"`
	Emulated bool `json:"emulated,omitempty"`
	// F64 reports native float64 arithmetic.
	F64 bool `json:"f64"`
	// Threads is zero for a GPU.
	Threads int `json:"threads,omitempty"`

	// A GPU's limits on one launch of your own WGSL or CUDA C; zero on a CPU.
	// MaxBinding is the bytes of one tensor, MaxGroupSize the threads of a
	// workgroup or block, and MaxGroupMemory the bytes that those threads share.
	MaxBinding     int `json:"max_binding,omitempty"`
	MaxGroupSize   int `json:"max_group_size,omitempty"`
	MaxGroupMemory int `json:"max_group_memory,omitempty"`

	// DriverVersion is that of the card's own driver, where it can be found.
	DriverVersion string `json:"driver_version,omitempty"`
}

// Label is the name to print beside a timing: the device's, followed by
// "(software)" or "(emulated)" where that applies.
func (i Info) Label() string { return driver.Info(i).Label() }

// Limits describes a GPU's limits in words. It is empty for a CPU.
func (i Info) Limits() string {
	if i.MaxBinding == 0 {
		return ""
	}
	return fmt.Sprintf("%s a binding, %d threads and %s of shared memory a group",
		engine.FormatBytes(int64(i.MaxBinding)), i.MaxGroupSize, engine.FormatBytes(int64(i.MaxGroupMemory)))
}
