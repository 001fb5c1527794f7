package array

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/hostslice"
)

// makeElements returns a slice of n elements of the given type, and its bytes.
func makeElements(dtype gpukit.DType, n int) (any, []byte) {
	values := hostslice.Make(dtype.String(), n)
	return values.Interface(), unsafe.Slice((*byte)(values.UnsafePointer()), n*dtype.Size())
}

// readInto fills values, a slice of a's element type, with the elements that start at the given
// position in row-major order.
func (a *Array) readInto(first int, values any) error {
	if a = a.typedOrFailed().computed(); a.err != nil {
		return a.err
	}
	if !isDense(a.shape, a.layout.Strides) {
		if a = a.copied(); a.err != nil {
			return a.err
		}
		defer a.discard()
	}
	list, size, ctx := reflect.ValueOf(values), a.kind.dtype.Size(), a.scope.user.Context()
	raw, b := unsafe.Slice((*byte)(list.UnsafePointer()), list.Len()*size), a.storage.buffer
	if first += a.layout.Offset; len(raw) == 0 {
		first = 0 // an empty view may start anywhere
	}
	if data := b.hostBytes(false); data != nil {
		a.scope.direct.CountRead(copy(raw, data[first*size:]))
		runtime.KeepAlive(b)
		return a.scope.direct.Err(ctx)
	}
	held := b.tensor.hold()
	defer runtime.KeepAlive(b)
	defer b.tensor.done(held)
	lead := first * size % 4 // a read must start at a multiple of 4 bytes
	if lead == 0 {
		return held.Read(ctx, first, values)
	}
	longer, bytes := makeElements(a.kind.dtype, lead+len(raw))
	err := held.Read(ctx, first-lead, longer)
	copy(raw, bytes[lead:])
	return err
}

// read reads an array back whose element type is dtype, which is that of T.
func read[T any](a *Array, dtype gpukit.DType) ([]T, error) {
	if a = a.typedOrFailed(); a.err != nil {
		return nil, a.err
	}
	if a.kind.dtype != dtype {
		return nil, fmt.Errorf("read: the array is %v, not %v", a, dtype)
	}
	values := make([]T, a.Len())
	if err := a.readInto(0, values); err != nil {
		return nil, err
	}
	return values, nil
}

// readIntegers reads an array of integers or bools as a slice of T, whose element type is dtype.
// It returns an error if T cannot hold one of the values.
func readIntegers[T int32 | int64 | uint8 | uint32 | uint64](a *Array, dtype gpukit.DType) ([]T, error) {
	a = a.typedOrFailed()
	if a.err != nil || a.kind.isFloat() || a.kind.dtype == dtype {
		return read[T](a, dtype)
	}
	wide, err := read[int64](a.AsType(gpukit.Int64), gpukit.Int64)
	if err != nil {
		return nil, err
	}
	data := make([]T, len(wide))
	for i, v := range wide {
		n := signedNumber(v)
		if a.kind == uint64Kind {
			n = unsignedNumber(uint64(v))
		}
		if err := n.checkRange(elementKind{dtype: dtype}); err != nil {
			return nil, fmt.Errorf("element %d of %v: %w", i, a, err)
		}
		data[i] = T(v)
	}
	return data, nil
}

// Float32s reads a Float32 array back, in row-major order.
func (a *Array) Float32s() ([]float32, error) { return read[float32](a, gpukit.Float32) }

// Float64s reads a Float64 array back.
func (a *Array) Float64s() ([]float64, error) { return read[float64](a, gpukit.Float64) }

// Bools reads a Bool array back.
func (a *Array) Bools() ([]bool, error) { return read[bool](a, gpukit.Bool) }

// Int64s reads an array of any integer type back, or of Bool as 0 and 1. It returns an error if
// a value does not fit an int64.
func (a *Array) Int64s() ([]int64, error) {
	return readIntegers[int64](a, gpukit.Int64)
}

// Int32s is like Int64s, for int32.
func (a *Array) Int32s() ([]int32, error) {
	return readIntegers[int32](a, gpukit.Int32)
}

// Uint64s is like Int64s, for uint64.
func (a *Array) Uint64s() ([]uint64, error) {
	return readIntegers[uint64](a, gpukit.Uint64)
}

// Uint32s is like Int64s, for uint32.
func (a *Array) Uint32s() ([]uint32, error) {
	return readIntegers[uint32](a, gpukit.Uint32)
}

// Uint8s is like Int64s, for uint8.
func (a *Array) Uint8s() ([]uint8, error) {
	return readIntegers[uint8](a, gpukit.Uint8)
}
