// Package driver is the interface that a GPU back end implements: move bytes,
// compile and launch. Pools, caches and counters live above it, in the engine.
package driver

import (
	"errors"
	"time"

	"github.com/gpukit-go/gpukit/kernels"
)

// A driver wraps these errors, so test for them with errors.Is.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("device lost")
	ErrUnavailable = errors.New("device unavailable")
)

// A Driver runs work on one device, in the order in which it was queued. The engine never makes two
// calls at once on a Driver and its Stages, but it may call from any goroutine.
type Driver interface {
	Info() Info
	Caps() kernels.Caps

	Alloc(size int) (Mem, error)
	// Free, Drop and Unbind are safe while queued work still uses their argument.
	Free(Mem)
	Write(dst Range, src []byte) error
	// Copy moves src.Size bytes between two different buffers.
	Copy(dst, src Range) error
	Zero(dst Range) error

	Compile(kernels.Program) (Pipeline, error)
	// Drop frees a pipeline, whose bindings have all been unbound.
	Drop(Pipeline)
	// Prime queues the set-up that would otherwise slow a pipeline's first launch.
	Prime(Pipeline) error
	Bind(p Pipeline, args []Range) (Binding, error)
	Unbind(Binding)
	Launch(b Binding, groups [3]int, scalars []uint32) error
	// Submit hands the device any queued work that the driver still holds. It does not wait.
	Submit() error
	// Reclaim gives the system the memory of freed buffers, which a driver otherwise does only in its later
	// calls. It does not wait, and returns false if work that is still running may hold some back.
	Reclaim() bool

	NewStage(size int) (Stage, error)
	Counters() Counters
	// Close frees the device.
	Close() error
}

// A Stage is a staging buffer, through which the host reads bytes back from the device.
type Stage interface {
	// Start submits all queued work, followed by copies of src laid end to end.
	Start(src []Range) error
	// Poll reports, without blocking, whether the copies have ended. Once done is true, data is valid
	// until Reset.
	Poll() (data []byte, done bool, err error)
	// Reset prepares a finished stage for the next Start.
	Reset()
	// Free releases the stage. It may be called at any time, even while a copy is under way.
	Free()
}

// These types are opaque handles to a driver's objects. A Mem can be compared with ==.
type (
	Mem      any
	Pipeline any
	Binding  any
)

// A Range is part of one buffer. Offset and Size are multiples of 4, and Size
// is not zero.
type Range struct {
	Mem          Mem
	Offset, Size int
}

// Counters holds the statistics that a driver collects, because the engine cannot observe them.
type Counters struct {
	// Submissions counts the batches of work handed to the device.
	Submissions int64
	// DeviceTime is measured by the device's own clock, and is zero on a device without one.
	DeviceTime time.Duration
	// Objects counts live device objects, for leak tests.
	Objects int64
}

// Info describes an open device. Its fields are documented on gpukit.Info, which has the same fields.
type Info struct {
	Device   string `json:"device"`
	Adapter  string `json:"adapter"`
	Driver   string `json:"driver,omitempty"`
	Software bool   `json:"software,omitempty"`
	Emulated bool   `json:"emulated,omitempty"`
	F64      bool   `json:"f64"`
	Threads  int    `json:"threads,omitempty"`

	MaxBinding     int `json:"max_binding,omitempty"`
	MaxGroupSize   int `json:"max_group_size,omitempty"`
	MaxGroupMemory int `json:"max_group_memory,omitempty"`

	DriverVersion string `json:"driver_version,omitempty"`
}

// Label returns the device's name, followed by "(software)" or "(emulated)" where that applies.
func (i Info) Label() string {
	switch {
	case i.Emulated:
		return i.Device + " (emulated)"
	case i.Software:
		return i.Device + " (software)"
	}
	return i.Device
}

// IsGPU reports whether the device is a GPU, which may be a software or emulated one.
func (i Info) IsGPU() bool { return i.Device == "webgpu" || i.Device == "cuda" }

// IsHardwareGPU reports whether the device is a GPU that does not run on the CPU.
func (i Info) IsHardwareGPU() bool { return i.IsGPU() && !i.Software && !i.Emulated }

// linked holds the registered drivers by name. It needs no lock, because it is written only while
// packages initialise.
var linked = map[string]func() (Driver, error){}

// Register makes a driver available under a name. If the device is missing, open must wrap
// ErrUnavailable, and say why it is missing and how to get it.
func Register(name string, open func() (Driver, error)) { linked[name] = open }

// Linked returns the function that opens the named driver, or nil.
func Linked(name string) func() (Driver, error) { return linked[name] }
