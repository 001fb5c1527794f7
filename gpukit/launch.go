package gpukit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/driver/wgsl"
	"github.com/gpukit-go/gpukit/kernels/custom"
)

// A Kernel is one dispatch of your own WGSL. All bindings are in group 0.
type Kernel struct {
	Source string
	// Entry is the entry point, "main" by default.
	Entry string
	// Groups counts workgroups along one to three axes, at most 65535 on each.
	Groups []int
	// Params fill the var<uniform> at binding 0, four bytes each: an int, int32
	// or uint32 as an integer, and a float32 or float64 as an f32. At most 64.
	Params []any
	// In are bound from binding 1 as var<storage, read>, and Out follow as
	// var<storage, read_write>: at most 8 together, each within the device's
	// binding limit. A tensor that is updated in place goes in Out alone.
	In, Out []*Tensor
}

// Launch queues k on a WebGPU device, through the session's pipeline cache. A
// compile error shows its line. Cancelling the wait for a kernel that never
// ends gives the device up; see [Session.Reopen].
func (s *Session) Launch(ctx context.Context, k Kernel) error {
	p, err := k.lower()
	if err != nil {
		return s.fail("launch", err)
	}
	return s.run(ctx, custom.Launch.With(p), k.In, k.Out)
}

func (k Kernel) lower() (custom.Params, error) {
	p := custom.Params{Source: k.Source, Entry: cmp.Or(k.Entry, "main"), Groups: [3]int{1, 1, 1}}
	if len(k.Groups) < 1 || len(k.Groups) > 3 {
		return p, errors.New("want one to three workgroup counts")
	}
	copy(p.Groups[:], k.Groups)
	for i, param := range k.Params {
		bits, ok := scalarBits(param)
		if !ok {
			return p, fmt.Errorf("parameter %d is %T %v; want an integer of 32 bits or a float", i+1, param, param)
		}
		p.Scalars = append(p.Scalars, bits)
	}
	writable, err := wgsl.Storage(k.Source)
	if err != nil {
		return p, err
	}
	for _, binding := range slices.Sorted(maps.Keys(writable)) {
		if binding > len(k.In)+len(k.Out) {
			return p, fmt.Errorf("the source declares @binding(%d), but there are %d tensors", binding, len(k.In)+len(k.Out))
		}
		if binding <= len(k.In) && writable[binding] {
			return p, fmt.Errorf("@binding(%d) is read_write, so its tensor is an output, not an input", binding)
		}
	}
	return p, nil
}

func scalarBits(param any) (bits uint32, ok bool) {
	switch v := param.(type) {
	case int:
		return uint32(v), v >= math.MinInt32 && v <= math.MaxUint32
	case int32:
		return uint32(v), true
	case uint32:
		return v, true
	case float32:
		return math.Float32bits(v), true
	case float64:
		return math.Float32bits(float32(v)), true
	}
	return 0, false
}
