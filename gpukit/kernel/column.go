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
	own := c.withNumbers()
	transfer([]columnCopy{own}, true)
	return own.numbers
}

// A columnCopy is a column, and a slice that can be uploaded and has room for the column's numbers.
type columnCopy struct {
	*column
	numbers any
}

func (c *column) withNumbers() columnCopy {
	return columnCopy{c, makeSlice(dtypes[c.number.Kind()], c.len())}
}

// transfer copies each column to its numbers if gather is set, and otherwise the other way. It takes a block
// of elements at a time, so that each struct is fetched from memory once for all its fields.
func transfer(copies []columnCopy, gather bool) {
	const block = 1024
	for first, more := 0, true; more; first += block {
		more = false
		for _, c := range copies {
			if n := c.elements.Len(); first < n {
				c.copier()(c, first, min(first+block, n), gather)
				more = true
			}
		}
	}
}

func (c *column) copier() func(c columnCopy, first, end int, gather bool) {
	switch kind := c.number.Kind(); {
	case kind == reflect.Int8:
		return copyColumn[int8, int32]
	case kind == reflect.Int16:
		return copyColumn[int16, int32]
	case kind == reflect.Uint16:
		return copyColumn[uint16, uint32]
	case c.number.Size() == 1:
		return copyColumn[uint8, uint8]
	case c.number.Size() == 4:
		return copyColumn[uint32, uint32]
	}
	return copyColumn[uint64, uint64]
}

// copyColumn copies the elements from first up to end. Field and Number have the bits of a number in the
// struct and in c.numbers.
func copyColumn[Field, Number copyable](c columnCopy, first, end int, gather bool) {
	base, size, width := c.elements.UnsafePointer(), c.elements.Type().Elem().Size(), len(c.offsets)
	numbers := unsafe.Slice((*Number)(reflect.ValueOf(c.numbers).UnsafePointer()), end*width)
	for j, offset := range c.offsets {
		field := unsafe.Add(base, offset+uintptr(first)*size)
		if gather {
			gatherStrided[Field](numbers[first*width+j:], width, field, size)
		} else {
			scatterStrided[Field](numbers[first*width+j:], width, field, size)
		}
	}
}

type copyable interface {
	int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64
}

// gatherStrided fills every step-th of numbers from the values that lie size bytes apart from field on.
func gatherStrided[Field, Number copyable](numbers []Number, step int, field unsafe.Pointer, size uintptr) {
	offset := uintptr(0)
	for ; step == 1 && len(numbers) >= 4; numbers, offset = numbers[4:], offset+4*size {
		first := unsafe.Add(field, offset)
		numbers[0], numbers[1] = Number(*(*Field)(first)), Number(*(*Field)(unsafe.Add(first, size)))
		numbers[2], numbers[3] = Number(*(*Field)(unsafe.Add(first, 2*size))), Number(*(*Field)(unsafe.Add(first, 3*size)))
	}
	for i := uint(0); i < uint(len(numbers)); i, offset = i+uint(step), offset+size {
		numbers[i] = Number(*(*Field)(unsafe.Add(field, offset)))
	}
}

// scatterStrided is the inverse of gatherStrided.
func scatterStrided[Field, Number copyable](numbers []Number, step int, field unsafe.Pointer, size uintptr) {
	offset := uintptr(0)
	for ; step == 1 && len(numbers) >= 4; numbers, offset = numbers[4:], offset+4*size {
		first := unsafe.Add(field, offset)
		*(*Field)(first), *(*Field)(unsafe.Add(first, size)) = Field(numbers[0]), Field(numbers[1])
		*(*Field)(unsafe.Add(first, 2*size)), *(*Field)(unsafe.Add(first, 3*size)) = Field(numbers[2]), Field(numbers[3])
	}
	for i := uint(0); i < uint(len(numbers)); i, offset = i+uint(step), offset+size {
		*(*Field)(unsafe.Add(field, offset)) = Field(numbers[i])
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
