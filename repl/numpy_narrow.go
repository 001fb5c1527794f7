package repl

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
)

// NumPy computes some operations on bools in int8, and math functions of bools and uint8 in float16. gpukit has
// neither type, and a wider one would give other values, so the functions of np refuse those operations. The
// shell's operators and its own functions, such as the bare sqrt, give the wider type.

var (
	errBoolArithmetic = errors.New("this operation on bools gives int8 in NumPy, or an error, and gpukit has no int8; convert with astype(int) first")
	errHalfPrecision  = errors.New("of uint8 or bool this gives float16 in NumPy, which gpukit does not have; convert with astype('float32') first")
)

// checkNotWidened returns an error if result has a wider type than NumPy gives for those operands.
func checkNotWidened(result arr, operands ...starlark.Value) error {
	var cause error
	switch result.DType() {
	case gpukit.Int64:
		if !slices.ContainsFunc(operands, func(v starlark.Value) bool { return narrowType(v) != gpukit.Bool }) {
			cause = errBoolArithmetic
		}
	case gpukit.Float32:
		isWide := func(v starlark.Value) bool { return narrowType(v) == 0 && !isPlainNumber(v) }
		if !slices.ContainsFunc(operands, isWide) && slices.ContainsFunc(operands, func(v starlark.Value) bool { return narrowType(v) != 0 }) {
			cause = errHalfPrecision
		}
	}
	return cause
}

// narrowType returns the element type of v if that has one byte, and otherwise 0.
func narrowType(v starlark.Value) (dtype gpukit.DType) {
	switch v := v.(type) {
	case *tensor:
		dtype = v.dtype
	case scalar:
		dtype = v.dtype
	case starlark.Bool:
		dtype = gpukit.Bool
	case starlark.Indexable:
		for i := 0; isList(v) && i < v.Len(); i++ {
			item := narrowType(v.Index(i))
			if item == 0 {
				return 0
			} else if dtype != gpukit.Uint8 {
				dtype = item
			}
		}
	}
	if dtype.Size() != 1 {
		return 0
	}
	return dtype
}
