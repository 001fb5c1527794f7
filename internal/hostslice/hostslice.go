// Package hostslice makes Go slices for the element types of tensors and arrays.
package hostslice

import "reflect"

var sliceTypes = map[string]reflect.Type{
	"float32": reflect.TypeFor[[]float32](), "float64": reflect.TypeFor[[]float64](),
	"int32": reflect.TypeFor[[]int32](), "int64": reflect.TypeFor[[]int64](),
	"uint8": reflect.TypeFor[[]uint8](), "uint32": reflect.TypeFor[[]uint32](), "uint64": reflect.TypeFor[[]uint64](),
	"bool": reflect.TypeFor[[]bool](),
}

// Has reports whether a tensor can have elements of that type. Go and NumPy give each the same name.
func Has(name string) bool { return sliceTypes[name] != nil }

// Make returns a slice of n zeros of such a type.
func Make(name string, n int) reflect.Value { return reflect.MakeSlice(sliceTypes[name], n, n) }
