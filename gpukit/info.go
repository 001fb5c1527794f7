package gpukit

import "github.com/gpukit-go/gpukit/internal/driver"

// Info describes an open device.
type Info struct {
	// Device is "reference", "cpu", "webgpu", "cuda" or "auto".
	Device string `json:"device"`
	// Adapter names the processor or card, and Driver its interface: "Vulkan", "CUDA 12.4".
	Adapter string `json:"adapter"`
	Driver  string `json:"driver,omitempty"`
	// DriverVersion is that of the card's own driver, where it can be found.
	DriverVersion string `json:"driver_version,omitempty"`
	// Software marks a GPU interface that runs on the CPU, and Emulated the test
	// stand-in for CUDA. Their timings say nothing about GPUs.
	Software bool `json:"software,omitempty"`
	Emulated bool `json:"emulated,omitempty"`
	// F64 reports native float64 arithmetic.
	F64 bool `json:"f64"`
	// Threads is zero for a GPU.
	Threads int `json:"threads,omitempty"`
}

// Label is the name to print beside a timing: the device's, followed by
// "(software)" or "(emulated)" where that applies.
func (i Info) Label() string { return driver.Info(i).Label() }
