// Package engine owns all device state: tensors and their names, the buffer
// pool, the pipeline cache, the staging ring, counters and phase times.
package engine

import (
	"context"
	"errors"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// Callers test for these errors with errors.Is.
var (
	ErrReleased = errors.New("tensor was released")
	ErrClosed   = errors.New("session is closed")
)

// An ID is a handle to a tensor's bytes. Zero is never valid, and an ID is
// never issued twice.
type ID uint64

// An Engine runs named operations on tensors of bytes, locally or in another
// process. It is safe for concurrent use.
type Engine interface {
	Info() driver.Info

	// Alloc returns a new tensor of size bytes, which is filled with zeros if zero is set.
	Alloc(ctx context.Context, size int, zero bool) (ID, error)
	// Free releases a handle. The memory is freed when no handle or name refers to it.
	Free(ID)
	Write(ctx context.Context, src Span) error
	// Read fills all the spans, and waits for the device only once. It fails if a tensor depends on a
	// launch that failed.
	Read(ctx context.Context, dst []Span) error
	// Prefetch submits queued work and starts reading a tensor back.
	Prefetch(ctx context.Context, id ID) error
	Run(ctx context.Context, call kernels.Call, in, out []ID) error
	// Wait returns when all queued work is done.
	Wait(ctx context.Context, faults FaultPolicy) error
	// Warm compiles the named operations' programs.
	Warm(ctx context.Context, ops []string) error

	// Keep stores a tensor under a name, replacing any tensor of that name. An id of 0 removes the
	// name.
	Keep(ctx context.Context, entry Entry, id ID) error
	// Lookup returns a new handle to a named tensor, or 0 if there is no such name. If the tensor was lost
	// with its device, the error matches driver.ErrDeviceLost.
	Lookup(ctx context.Context, name string) (ID, Entry, error)
	Names(ctx context.Context) ([]Entry, error)

	// Reopen opens a lost device again. It removes the names of the lost tensors, and returns those
	// names.
	Reopen(ctx context.Context) ([]string, error)
	Stats() Stats
	Close() error
}

// A Span is the len(Data) bytes of a tensor that start at Offset, a multiple of 4. In a write,
// len(Data) must be a multiple of 4 too, unless the span reaches the end of the tensor.
type Span struct {
	ID     ID
	Offset int
	Data   []byte
}

// An Entry describes a named tensor. The engine stores DType and Shape, but does not interpret them.
type Entry struct {
	Name  string
	DType int
	Shape []int
	// Loader identifies the code and the inputs that made the tensor, or is "" if they are not known.
	Loader string `json:",omitempty"`
	// WithAliases makes Keep replace the tensor of this name under all its names. Those keep their entries.
	WithAliases bool `json:",omitempty"`
}

// VariablePrefix starts the names that hold the tensors of a notebook's variables. Names does not list
// them, and Reopen does not remove them.
const VariablePrefix = "\x00variable "

// Config says which engine to open, and where.
type Config struct {
	Device  string
	Threads int   // 0 means all cores
	Budget  int64 // bytes that the pool may hold; 0 means no limit

	// Worker is the gpukit executable in which a GPU runs. If it is empty, the GPU runs in this
	// process.
	Worker string
	// Private asks a notebook for a new engine instead of the one that its cells share.
	Private bool
	// InProcess opens the engine in this process, even in a notebook.
	InProcess bool
	// Intercept, if set, wraps the engine once it is open. It is not sent to other processes.
	Intercept func(Engine) Engine `json:"-"`

	// The remaining fields are for tests.
	MaxBinding   int  // lowers the device's limit on one buffer
	FewRegions   bool // makes the device bind only the eight regions that WebGPU promises
	NoF64        bool // makes the device report that it has no float64
	FXC          bool // makes a WebGPU adapter run the shaders that are meant for D3D12
	NoHopper     bool // makes a recent CUDA card run the PTX that is meant for older ones
	Poison       bool // fills memory with 0xFF before it is handed out
	AnyAdapter   bool // lets auto choose a software adapter, and sends all work to it
	CPUInWorker  bool // runs a CPU device in the worker too, which tests the protocol without a GPU
	MaxPipelines int  // lowers the number of pipelines that are kept
}
