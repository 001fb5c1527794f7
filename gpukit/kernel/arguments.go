package kernel

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// maxLen is the most indices in a launch, and the most elements in a slice.
const maxLen = math.MaxInt32

// check returns an error unless a launch's flattened arguments match the kernel's parameters.
func (k *Kernel) check(n int, flat []any) error {
	if n < 0 || n > maxLen {
		return fmt.Errorf("%s: the count of indices is %d; it may be from 0 to %d", k.Name(), n, maxLen)
	}
	params := k.lowered.Params
	for i, p := range params {
		var err error
		if p.Slice {
			err = checkSlice(p, flat[i])
		} else {
			_, err = scalarBits(p, flat[i])
		}
		if err != nil {
			return fmt.Errorf("%s: %v: %w", k.Name(), p, err)
		}
		if i > 0 && params[i-1].Scalar == p.Scalar {
			if before, now := countNumbers(flat[i-1])/params[i-1].Width, countNumbers(flat[i])/p.Width; before != now {
				return fmt.Errorf("%s: %s has %d elements and %s has %d; the fields of a slice have one length", k.Name(), params[i-1].Name, before, p.Name, now)
			}
		}
		for j := range i {
			bothUsed := p.Buffer != gofrontend.NoBuffer && params[j].Buffer != gofrontend.NoBuffer
			if bothUsed && (k.written[i] || k.written[j]) && overlap(flat[i], flat[j]) {
				return k.sameData(j, i)
			}
		}
	}
	return nil
}

// sameData returns the error for two arguments that overlap, one of which the kernel writes.
func (k *Kernel) sameData(i, j int) error {
	return fmt.Errorf("%s: %s and %s are the same data, which the kernel changes; pass a copy, or use one parameter for both",
		k.Name(), k.lowered.Params[i].Name, k.lowered.Params[j].Name)
}

// withTensors replaces each array in flat[first:] that the kernel uses by a tensor, and calls launch.
func (k *Kernel) withTensors(flat []any, first int, launch func() error) error {
	for i := first; i < len(flat); i++ {
		a, ok := flat[i].(*array.Array)
		if !ok || k.lowered.Params[i].Buffer == gofrontend.NoBuffer {
			continue
		}
		run := func(t *gpukit.Tensor) error {
			flat[i] = t
			return k.withTensors(flat, i+1, launch)
		}
		if k.written[i] {
			return a.Update(run)
		}
		t, holder, err := (*array.Handle)(a).Tensor()
		if err != nil {
			return fmt.Errorf("%s: %w", k.Name(), err)
		}
		err = run(t)
		runtime.KeepAlive(holder)
		return err
	}
	return launch()
}

func checkSlice(p gofrontend.Param, arg any) error {
	switch arg := arg.(type) {
	case *gpukit.Tensor:
		if arg == nil {
			return errors.New("the tensor is nil")
		}
		if arg.DType() != dtypeOf(p) && (!isIntegral(arg.DType()) || !isIntegral(dtypeOf(p))) {
			return fmt.Errorf("the tensor is %v; convert it to %v, or change the parameter's type", arg, dtypeOf(p))
		}
	case *array.Array:
		if err := arg.Err(); err != nil {
			return err
		}
	case *column:
	default:
		if reflect.ValueOf(arg).Kind() != reflect.Slice {
			return fmt.Errorf("got %T; want a tensor or a slice of %v", arg, kindOf(p))
		}
	}
	switch n := countNumbers(arg); {
	case n > maxLen:
		return fmt.Errorf("it has %d elements, and a kernel takes at most %d", n, maxLen)
	case n%p.Width != 0:
		return fmt.Errorf("it has %d numbers, which do not make whole arrays of %d", n, p.Width)
	}
	return nil
}

// countNumbers returns how many numbers the flattened argument of a slice parameter has.
func countNumbers(arg any) int {
	switch arg := arg.(type) {
	case *gpukit.Tensor:
		return arg.Len()
	case *array.Array:
		return arg.Len()
	case *column:
		return arg.len()
	}
	return reflect.ValueOf(arg).Len()
}

// goSlice returns the Go slice in which a flattened argument lies, if it lies in one.
func goSlice(arg any) (reflect.Value, bool) {
	if c, ok := arg.(*column); ok {
		return c.elements, true
	}
	v := reflect.ValueOf(arg)
	return v, v.Kind() == reflect.Slice
}

// overlap reports whether two flattened arguments are the same tensor, or share elements.
func overlap(a, b any) bool {
	switch a := a.(type) {
	case *array.Array:
		other, ok := b.(*array.Array)
		return ok && !inOtherColumns((*array.Handle)(a), (*array.Handle)(other)) && (*array.Handle)(a).Overlaps((*array.Handle)(other))
	case *column:
		if other, ok := b.(*column); ok && !a.sharesFieldWith(other) {
			return false
		}
	}
	x, first := goSlice(a)
	y, second := goSlice(b)
	if !first || !second {
		return x.Kind() == reflect.Pointer && a == b
	}
	end := func(v reflect.Value) uintptr { return v.Pointer() + uintptr(v.Len())*v.Type().Elem().Size() }
	return max(x.Pointer(), y.Pointer()) < min(end(x), end(y))
}

// inOtherColumns reports whether a and b are different columns of one matrix. Overlaps would list all their
// elements to find that out.
func inOtherColumns(a, b *array.Handle) bool {
	if len(a.Shape()) != 2 || len(b.Shape()) != 2 {
		return false
	}
	start, strides := a.Layout()
	otherStart, otherStrides := b.Layout()
	if len(strides) != 2 || !slices.Equal(strides, otherStrides) || strides[0] < 1 || strides[1] != 1 {
		return false
	}
	distance := ((otherStart-start)%strides[0] + strides[0]) % strides[0]
	return a.Shape()[1] <= distance && distance+b.Shape()[1] <= strides[0]
}

// scalarBits returns a number or a bool as the bits of the parameter's type. Any of Go's numbers
// serves for a parameter of any numeric type, but an integer parameter must hold it exactly.
func scalarBits(p gofrontend.Param, arg any) (uint64, error) {
	var bits uint64
	var from ir.Type
	switch v := reflect.ValueOf(arg); {
	case p.Type == ir.Bool && v.Kind() != reflect.Bool:
		return 0, fmt.Errorf("got %v; want true or false", arg)
	case p.Type == ir.Bool && v.Bool():
		return 1, nil
	case p.Type == ir.Bool:
		return 0, nil
	case v.CanFloat():
		bits, from = math.Float64bits(v.Float()), ir.Float64
	case v.CanInt():
		bits, from = uint64(v.Int()), ir.Int64
	case v.CanUint():
		bits, from = v.Uint(), ir.Uint64
	default:
		return 0, fmt.Errorf("got %T; want a number", arg)
	}
	converted := ir.Eval(ir.Convert, p.Type, from, bits, 0, 0)
	given, kept := from.Value(bits), p.Type.Value(converted)
	limit, narrow := limits[kindOf(p).String()]
	switch {
	case p.Type.IsFloat():
	case given != math.Trunc(given):
		return 0, fmt.Errorf("%v is not a whole number", arg)
	case given != kept, narrow && (given < float64(limit[0]) || given > float64(limit[1])),
		from.IsFloat() && (given == 0x1p64 || given == 0x1p63 && p.Type.IsSigned()): // the largest integer rounds up to these floats, so given == kept misses the overflow
		return 0, fmt.Errorf("%v is out of its range", arg)
	}
	return converted, nil
}
