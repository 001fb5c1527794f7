package kernel

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gpukit-go/gpukit/gpukit"
)

// A column is the numbers of one field in a Go slice of structs. It also stands for all the numbers of
// another slice that no tensor holds as it is, such as a []int16 or a [][3]float32.
type column struct {
	elements reflect.Value // the slice
	offsets  []uintptr     // where the numbers lie in an element, in bytes
	number   reflect.Type
}

// newColumn returns the column of a slice that the names in field lead to.
func newColumn(elements reflect.Value, field []string) (*column, error) {
	c := &column{elements: elements}
	return c, c.locate(elements.Type().Elem(), field, 0)
}

// locate adds the numbers that field leads to from a value of type t, which starts at offset.
func (c *column) locate(t reflect.Type, field []string, offset uintptr) error {
	switch {
	case t.Kind() == reflect.Array:
		for i := range t.Len() {
			if err := c.locate(t.Elem(), field, offset+uintptr(i)*t.Elem().Size()); err != nil {
				return err
			}
		}
		return nil
	case len(field) == 0:
		c.offsets, c.number = append(c.offsets, offset), t
		return nil
	case t.Kind() == reflect.Struct:
		if f, ok := t.FieldByName(field[0]); ok && len(f.Index) == 1 {
			return c.locate(f.Type, field[1:], offset+f.Offset)
		}
	}
	return fmt.Errorf("%v has no field %s", t, field[0])
}

func (c *column) len() int { return c.elements.Len() * len(c.offsets) }

// gather returns a copy of the numbers, as a slice that can be uploaded.
func (c *column) gather() any {
	numbers := makeSlice(dtypes[c.number.Kind()], c.len())
	c.copy(numbers, true)
	return numbers
}

// scatter is the inverse of gather.
func (c *column) scatter(numbers any) { c.copy(numbers, false) }

func (c *column) copy(numbers any, gather bool) {
	at := reflect.ValueOf(numbers).UnsafePointer()
	switch kind := c.number.Kind(); {
	case kind == reflect.Int8:
		copyColumn[int8, int32](c, at, gather)
	case kind == reflect.Int16:
		copyColumn[int16, int32](c, at, gather)
	case kind == reflect.Uint16:
		copyColumn[uint16, uint32](c, at, gather)
	case c.number.Size() == 1:
		copyColumn[uint8, uint8](c, at, gather)
	case c.number.Size() == 4:
		copyColumn[uint32, uint32](c, at, gather)
	default:
		copyColumn[uint64, uint64](c, at, gather)
	}
}

// copyColumn copies between c's numbers, which have the bits of a Field, and the list of Numbers at start.
func copyColumn[Field, Number int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64](c *column, start unsafe.Pointer, gather bool) {
	numbers := unsafe.Slice((*Number)(start), c.len())
	base, size, width := c.elements.UnsafePointer(), c.elements.Type().Elem().Size(), len(c.offsets)
	for j, offset := range c.offsets {
		for i := j; i < len(numbers); i, offset = i+width, offset+size {
			if field := (*Field)(unsafe.Add(base, offset)); gather {
				numbers[i] = Number(*field)
			} else {
				*field = Field(numbers[i])
			}
		}
	}
}

// sharesFieldWith reports whether two columns, whose slices overlap, may have a number in common.
func (c *column) sharesFieldWith(other *column) bool {
	return c.elements.Type() != other.elements.Type() || c.elements.Pointer() != other.elements.Pointer() || slices.Contains(c.offsets, other.offsets[0])
}

// numbersOf returns a Go slice as it is, and a column as a slice that can be uploaded.
func numbersOf(arg any) any {
	if c, ok := arg.(*column); ok {
		return c.gather()
	}
	return arg
}

// sliceTypes gives the Go slice that holds a tensor's elements.
var sliceTypes = map[gpukit.DType]reflect.Type{
	gpukit.Float32: reflect.TypeFor[[]float32](), gpukit.Float64: reflect.TypeFor[[]float64](),
	gpukit.Int32: reflect.TypeFor[[]int32](), gpukit.Int64: reflect.TypeFor[[]int64](),
	gpukit.Uint32: reflect.TypeFor[[]uint32](), gpukit.Uint64: reflect.TypeFor[[]uint64](),
	gpukit.Uint8: reflect.TypeFor[[]uint8](), gpukit.Bool: reflect.TypeFor[[]bool](),
}

func makeSlice(d gpukit.DType, n int) any { return reflect.MakeSlice(sliceTypes[d], n, n).Interface() }
