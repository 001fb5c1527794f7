// Package kernels is the contract between the engine and the kernel families in its subfolders. It is
// not public API.
//
// An operation has a name, a small parameter struct, input tensors and output tensors. At this level
// tensors are untyped bytes, since the typed method that calls the operation has already checked
// element types and shapes. The caller allocates the outputs. An output keeps its previous contents,
// so an operation can also use it as state.
package kernels

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Op describes one operation with parameters of type P. P is sent to worker processes by gob, so its
// fields must be exported, and none may be an interface. Bulk data belongs in tensors, not in P.
type Op[P any] struct {
	// Name is "family.verb", for example "gemm.multiply".
	Name string
	// Revision must be raised when the layout of a tensor or the meaning of a parameter changes. A
	// change to the fields of P needs no new revision, because [Schemas] detects it.
	Revision int

	// Reference is plain single-threaded Go and defines the result. It is nil
	// only for an operation that exists on GPUs alone.
	Reference func(*Host, P) error
	// CPU is the optimised implementation for the device cpu. If it is nil, Reference is used.
	CPU func(*Host, P) error
	// WebGPU and CUDA are launch plans: functions that queue the operation's kernels. If the device
	// cannot run the operation, the plan returns [Unsupported] before it changes any output.
	WebGPU, CUDA func(GPU, P) error

	// Programs lists the programs that Session.Warm compiles on a device. Warm launches each once with
	// zeroed scalars and buffers, and such a launch must end at once.
	Programs func(Caps) []Program

	// Work returns the size of a call, in units proportional to its CPU time. Crossover is the work
	// from which auto prefers a GPU, unless `gpukit tune` has measured another value.
	Work      func(P) float64
	Crossover float64
	// StartUp, if not zero, is the work that one CPU thread does in the time it
	// takes to open a GPU and compile the operation's programs. Setting it has two
	// effects. First, Crossover is read as the value for two CPU threads, and is
	// scaled to the actual number of threads. Second, auto opens a GPU only once
	// the CPU has spent the start-up time on calls above the crossover.
	StartUp float64

	// Cost counts the bytes and the arithmetic of a call. Each family sets it in its file cost.go. If
	// it is nil, the call is taken to move all its tensors once, and its arithmetic is not counted.
	Cost func(P, Operands) (Cost, error)

	// Foreign marks an operation that runs a user's own GPU source. It has no CPU version, and it may
	// never end.
	Foreign bool
	// Unbounded marks an operation that runs a user's code on any device, and so may never end.
	Unbounded bool

	codec *codec[P] // set by Define
}

// A Call is an operation together with its parameters.
type Call interface {
	Name() string
	// Work returns the size of the call and the operation's default crossover.
	Work() (work, crossover float64)
	StartUp() float64
	// Cost counts the call's bytes and arithmetic. It must be called before the
	// operation runs and changes its outputs.
	Cost(Operands) (Cost, error)
	Foreign() bool
	// Unbounded reports whether the call may never end.
	Unbounded() bool
	// RunHost runs the optimised CPU implementation if tuned is set, and otherwise the reference.
	RunHost(h *Host, tuned bool) error
	RunGPU(g GPU) error
	// Encode returns the parameters in the form that Decode reads.
	Encode() ([]byte, error)
}

type definition interface {
	decode(params []byte) (Call, error)
	programs(Caps) []Program
	Schema() string
}

// registry is written only while packages initialise.
var registry = map[string]definition{}

// Define registers op. Call it from a package-level variable declaration.
func Define[P any](op Op[P]) *Op[P] {
	if _, taken := registry[op.Name]; taken {
		panic("kernels: two operations are named " + op.Name)
	}
	op.codec = new(codec[P])
	registry[op.Name] = &op
	return &op
}

// Names returns the names of the registered operations in sorted order.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Programs returns the programs that Session.Warm compiles for the named operation.
func Programs(name string, c Caps) []Program { return registry[name].programs(c) }

// Decode rebuilds a call from its name and encoded parameters.
func Decode(name string, params []byte) (Call, error) {
	op, ok := registry[name]
	if !ok {
		return nil, fmt.Errorf("unknown operation %q", name)
	}
	return op.decode(params)
}

// Unsupported returns an error that matches errors.ErrUnsupported, which makes
// auto run the call elsewhere. The text gives the reason.
func Unsupported(format string, args ...any) error {
	return unsupported(fmt.Sprintf(format, args...))
}

type unsupported string

func (u unsupported) Error() string      { return string(u) }
func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }

// With returns the call of op with parameters p.
func (op *Op[P]) With(p P) Call { return call[P]{op, p} }

func (op *Op[P]) decode(params []byte) (Call, error) {
	p, err := op.codec.decode(params)
	if err != nil {
		return nil, fmt.Errorf("parameters of %s: %w", op.Name, err)
	}
	return op.With(p), nil
}

func (op *Op[P]) programs(c Caps) []Program {
	if op.Programs == nil || op.plan(c) == nil {
		return nil
	}
	return op.Programs(c)
}

func (op *Op[P]) plan(c Caps) func(GPU, P) error {
	if c.CUDA {
		return op.CUDA
	}
	return op.WebGPU
}

type call[P any] struct {
	op     *Op[P]
	params P
}

func (c call[P]) Name() string  { return c.op.Name }
func (c call[P]) Foreign() bool { return c.op.Foreign }

func (c call[P]) StartUp() float64 { return c.op.StartUp }

func (c call[P]) Unbounded() bool { return c.op.Foreign || c.op.Unbounded }

func (c call[P]) Work() (work, crossover float64) {
	if c.op.Work == nil {
		return 0, c.op.Crossover
	}
	return c.op.Work(c.params), c.op.Crossover
}

func (c call[P]) Cost(o Operands) (Cost, error) {
	if c.op.Cost == nil {
		return Cost{Bytes: o.Bytes(), Estimated: true, Uncounted: true}, nil
	}
	return c.op.Cost(c.params, o)
}

func (c call[P]) RunHost(h *Host, tuned bool) error {
	switch {
	case tuned && c.op.CPU != nil:
		return c.op.CPU(h, c.params)
	case c.op.Reference != nil:
		return c.op.Reference(h, c.params)
	}
	return Unsupported("it does not run on a CPU; open the device webgpu")
}

func (c call[P]) RunGPU(g GPU) error {
	plan := c.op.plan(g.Caps())
	if plan == nil {
		return Unsupported("it has no kernel for this device")
	}
	return plan(g, c.params)
}

func (c call[P]) Encode() ([]byte, error) { return c.op.codec.encode(c.params) }
