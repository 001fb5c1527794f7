// Package datatype describes how WGSL and CUDA C lay their types out in memory, and encodes Go values
// as those types.
package datatype

import (
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/kernels"
)

// A Type is a number, a pointer, a struct or an array. A vector or a matrix is an array or a struct.
type Type struct {
	Size, Align int // in bytes

	// Number is Go's name for a number's type, such as "float32" or "bool".
	Number string
	// Pointer is set for a pointer. Its Element is nil if its target has no known layout, and Const
	// is set if the target is read-only.
	Pointer, Const bool
	Fields         []Field
	// Element and Count describe an array. Count is 0 if the length is chosen at run time, and Size
	// then covers one element.
	Element *Type
	Count   int
	// Vector is set for a vector or a matrix, which needs a value for every component.
	Vector bool
}

// A Field is a member of a struct.
type Field struct {
	Name   string
	Offset int
	Type   *Type
	// Unused is set if the code never mentions the member, which then needs no value.
	Unused bool
}

// maxSize is more than any buffer holds. Sizes stop growing there, so that they cannot overflow.
const maxSize = 1 << 30

var numberSizes = map[string]int{
	"bool": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "float16": 2,
	"int32": 4, "uint32": 4, "float32": 4, "int64": 8, "uint64": 8, "float64": 8,
}

// NumberType returns the type of the number that Go calls name.
func NumberType(name string) *Type {
	return &Type{Size: numberSizes[name], Align: numberSizes[name], Number: name}
}

// ArrayOf returns the type of count elements. A count of 0 stands for a length chosen at run time.
func ArrayOf(element *Type, count int) *Type {
	size := min(int64(max(1, min(count, maxSize)))*int64(element.Stride()), maxSize)
	return &Type{Size: int(size), Align: element.Align, Element: element, Count: count}
}

// StructOf returns an empty struct, to which Add appends members.
func StructOf() *Type { return &Type{Align: 1, Fields: []Field{}} }

// Add appends a member of at least the given size and alignment to a struct. It returns the end of the
// member, which must be passed as start with the next one.
func (t *Type) Add(f Field, start, size, align int) (end int) {
	f.Offset = kernels.RoundUp(start, align)
	end = min(f.Offset+size, maxSize)
	t.Fields, t.Align = append(t.Fields, f), max(t.Align, align)
	t.Size = kernels.RoundUp(end, t.Align)
	return end
}

// Stride returns the distance between two values of t in an array.
func (t *Type) Stride() int { return kernels.RoundUp(t.Size, t.Align) }

// PackedSize returns the size that t would have without any padding.
func (t *Type) PackedSize() (size int) {
	switch {
	case t.Pointer || t.Number != "":
		return t.Size
	case t.Element != nil:
		return max(1, t.Count) * t.Element.PackedSize()
	}
	for _, f := range t.Fields {
		size += f.Type.PackedSize()
	}
	return size
}

// IsFloat reports whether the number type that Go calls name is a float32 or a float64.
func IsFloat(name string) bool { return name == "float32" || name == "float64" }

// Member returns the member of a struct that has the given name, or nil. If no name matches exactly,
// case and underscores are ignored, so that a Go field DeltaT stands for deltaT or delta_t.
func (t *Type) Member(name string) *Field {
	var similar []*Field
	for i, f := range t.Fields {
		if f.Name == name {
			return &t.Fields[i]
		}
		if strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), strings.ReplaceAll(name, "_", "")) {
			similar = append(similar, &t.Fields[i])
		}
	}
	if len(similar) != 1 {
		return nil
	}
	return similar[0]
}

// At returns the type of the part of t that a path such as "a.planes[1].data" names, or nil. An index
// may also stand for a member of a struct.
func (t *Type) At(path string) *Type {
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' || c == '[' || c == ']' }) {
		i, notIndex := strconv.Atoi(step)
		switch f := t.Member(step); {
		case f != nil:
			t = f.Type
		case notIndex == nil && t.Element != nil:
			t = t.Element
		case notIndex == nil && 0 <= i && i < len(t.Fields):
			t = t.Fields[i].Type
		default:
			return nil
		}
	}
	return t
}
