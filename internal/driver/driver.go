// Package driver is the interface that a GPU back end implements: move bytes,
// compile and launch. Pools, caches and counters live above it, in the engine.
package driver

import (
	"errors"
	"time"

	"github.com/gpukit-go/gpukit/kernels"
)

// Drivers wrap these errors.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("device lost")
	ErrUnavailable = errors.New("device unavailable")
)

// A Driver runs work on one device in the order it was queued. The engine
// makes one call at a time, on a Driver or its Stages, from any goroutine.
type Driver interface {
	Info() Info
	Caps() kernels.Caps

	Alloc(size int) (Mem, error)
	// Free and Unbind are safe while queued work still uses their argument.
	Free(Mem)
	Write(dst Range, src []byte) error
	// Copy moves src.Size bytes between two different buffers.
	Copy(dst, src Range) error
	Zero(dst Range) error

	Compile(kernels.Program) (Pipeline, error)
	// Prime queues the set-up that would otherwise slow a pipeline's first launch.
	Prime(Pipeline) error
	Bind(p Pipeline, args []Range) (Binding, error)
	Unbind(Binding)
	Launch(b Binding, groups [3]int, scalars []uint32) error

	NewStage(size int) (Stage, error)
	Counters() Counters
	// Close frees the device and its pipelines.
	Close() error
}

// A Stage carries bytes back to the host.
type Stage interface {
	// Start submits all queued work, followed by copies of src laid end to end.
	Start(src []Range) error
	// Poll does not block. Once done, data is valid until Reset.
	Poll() (data []byte, done bool, err error)
	// Reset readies a stage that is done for the next Start.
	Reset()
	// Free is safe in any state.
	Free()
}

// Handles that only their driver understands. A Mem is comparable.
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

// Counters are the totals that only a driver can know.
type Counters struct {
	// Submissions counts the batches of work handed to the device.
	Submissions int64
	// DeviceTime is by the device's own clock, or zero where it offers none.
	DeviceTime time.Duration
	// Objects counts live device objects, for leak tests.
	Objects int64
}

// Info describes an open device. Its fields are documented on gpukit.Info, which
// converts to it.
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

	// DriverVersion is that of the card's own driver, where it can be found.
	DriverVersion string `json:"driver_version,omitempty"`
}

// Label is the device's name with the caveat that belongs beside its figures.
func (i Info) Label() string {
	switch {
	case i.Emulated:
		return i.Device + " (emulated)"
	case i.Software:
		return i.Device + " (software)"
	}
	return i.Device
}

// linked is written only while packages initialise.
var linked = map[string]func() (Driver, error){}

// Register links a driver into the program. Where the device is missing, open
// wraps ErrUnavailable and says why and how to get it.
func Register(name string, open func() (Driver, error)) { linked[name] = open }

// Linked returns the function that opens the named driver, or nil.
func Linked(name string) func() (Driver, error) { return linked[name] }
