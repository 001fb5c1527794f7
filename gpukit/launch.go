package gpukit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/driver/cudac"
	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// A Kernel is one launch of your own WGSL or CUDA C. A source that has a __global__ function or an
// #include is CUDA C. For a kernel in Go, which runs on every device, see package gpukit/kernel.
//
// The arguments are given either by name, in Bind, or in order, in In, Out and Params. Each is checked
// against the source, and a number is converted to its declared type. A launch takes at most 32 tensors,
// each no larger than [Info.MaxBinding].
type Kernel struct {
	Source string
	// Entry is the entry point, which may be left out if there is only one, or in WGSL if it is "main".
	// A template is named with its arguments, as in "reduce<float, 256>".
	Entry string
	// Groups counts workgroups or blocks along one to three axes. Each count is at most 65535, but the
	// first may be up to 2³¹−1 in CUDA C.
	Groups []int

	// Bind gives the value of each buffer and uniform in WGSL, or of each parameter in CUDA C. A value is
	// a tensor, a number or a bool. For a struct it may be a Go struct or a map, and for a struct, a vector
	// or an array it may be a slice. A CUDA pointer may be nil.
	Bind map[string]any
	// Constants gives the values of WGSL's overrides. In CUDA C it sets macros, and fills __constant__
	// and __device__ variables. The source is compiled again for each set of constants.
	Constants map[string]any

	// Params are the arguments that are not tensors. In WGSL they are numbers, of at most 64 32-bit words
	// in all, that fill the var<uniform> at @group(0) @binding(0). In CUDA C they are the parameters that
	// are not pointers.
	Params []any
	// In and Out are the tensors. One that is updated in place goes only in Out. In WGSL, the inputs are
	// bound from binding 1 as var<storage, read>, and the outputs follow as var<storage, read_write>. In
	// CUDA C, the inputs go to the pointers to const, and the outputs to the other pointers.
	In, Out []*Tensor

	// Block counts the threads of a CUDA block along one to three axes, and Shared
	// is its dynamic shared memory in bytes. WGSL states both in the source.
	Block  []int
	Shared int
	// Include lists the folders that hold the headers of a CUDA source, other than the toolkit's.
	Include []string
}

// Launch checks k against the declarations in its source, and queues it. WGSL runs on the
// device webgpu, and CUDA C on the device cuda. The source is compiled once for each
// session, and a compile error shows its line. If you cancel the wait for a kernel that
// never ends, the device is treated as lost; see [Session.Reopen].
//
// If the kernel calls printf, Launch waits for it and then prints its text; see [WithOutput].
func (s *Session) Launch(ctx context.Context, k Kernel) error {
	groups, ok := threeAxes(k.Groups)
	if !ok {
		return s.fail("launch", errors.New("want one to three workgroup counts"))
	}
	if len(k.Bind) > 0 && len(k.In)+len(k.Out)+len(k.Params) > 0 {
		return s.fail("launch", errors.New("give the arguments either by name or as inputs, outputs and parameters, not both"))
	}
	for _, t := range slices.Concat(k.In, k.Out) {
		if err := s.owns(t); err != nil {
			return s.fail("launch", err)
		}
	}
	if k.isCUDA() {
		return s.launchCUDA(ctx, k, groups)
	}
	call, tensors, err := k.lowerWGSL(s, groups)
	if err != nil {
		return s.fail("launch", err)
	}
	return s.Run(ctx, call, tensors.in, tensors.out)
}

// Writes reports whether the source lets k write to the tensor that is bound to name. For a member of a
// struct, the name is a path such as "c.elements" or "planes.data[1]". If k has a mistake, Writes may
// return false, and Launch reports the mistake.
func (k Kernel) Writes(name string) bool {
	if k.isCUDA() {
		return k.writesCUDA(name)
	}
	return k.writesWGSL(name)
}

// languages caches whether each source is CUDA C.
var languages memo.Cache[string, bool]

func (k Kernel) isCUDA() bool {
	is, _ := languages.Get(k.Source, func() (bool, error) { return cudac.IsCUDA(k.Source), nil })
	return is
}

// A sourceKey holds everything that preparing a kernel's source depends on.
type sourceKey struct{ source, entry, constants, include string }

func (k Kernel) sourceKey() sourceKey {
	var constants strings.Builder
	for _, name := range slices.Sorted(maps.Keys(k.Constants)) {
		fmt.Fprintf(&constants, "%q %T %#[2]v\n", name, k.Constants[name])
	}
	return sourceKey{k.Source, k.Entry, constants.String(), strings.Join(k.Include, "\x00")}
}

func threeAxes(counts []int) (axes [3]int, ok bool) {
	axes = [3]int{1, 1, 1}
	copy(axes[:], counts)
	return axes, len(counts) >= 1 && len(counts) <= 3
}

// checkNames returns an error unless k binds every name in needed, and no others but those in optional.
func (k Kernel) checkNames(entry string, needed, optional []string) error {
	for _, name := range slices.Sorted(maps.Keys(k.Bind)) {
		if !slices.Contains(needed, name) && !slices.Contains(optional, name) {
			return fmt.Errorf("there is nothing named %s to bind; %s takes (%s)", name, entry, strings.Join(needed, ", "))
		}
	}
	for _, name := range needed {
		if _, ok := k.Bind[name]; !ok {
			return fmt.Errorf("nothing is bound to %s; %s takes (%s)", name, entry, strings.Join(needed, ", "))
		}
	}
	return nil
}

// launchTensors collects the tensors of a launch.
type launchTensors struct{ in, out []*Tensor }

func (l *launchTensors) add(t *Tensor, written bool) {
	if written {
		l.out = append(l.out, t)
	} else {
		l.in = append(l.in, t)
	}
}

func (d DType) isFloat() bool { return d == Float32 || d == Float64 }

// acceptsTensor reports whether a tensor of type d may be bound to a buffer whose elements are
// declared as goType. Floats must match exactly, and 64-bit integers need a 64-bit type. Narrower integers
// match any integer type, because a kernel may read them packed into words.
func acceptsTensor(goType string, d DType) bool {
	if d.isFloat() || datatype.IsFloat(goType) {
		return goType == d.String()
	}
	return d.Size() < 8 || strings.HasSuffix(goType, "64")
}
