package repl

import (
	"encoding/json"
	"math"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gpukit-go/gpukit/gpukit"
)

// A scalar is a number with an element type, as NumPy's scalars are. Reading an element gives one. It
// keeps its type in arithmetic (see scalar_operators.go) and beside an array. Anywhere else it stands for
// its plain number.
type scalar struct {
	dtype gpukit.DType
	bits  uint64 // a float of either type as a float64, and an integer extended to 64 bits
}

// smallScalars holds the scalars with bits below 256, so that making one allocates nothing.
var smallScalars = func() (all [gpukit.Bool + 1][256]starlark.Value) {
	for dtype := range all {
		for bits := range all[dtype] {
			all[dtype][bits] = scalar{gpukit.DType(dtype), uint64(bits)}
		}
	}
	return all
}()

func (s scalar) value() starlark.Value {
	if s.bits < 256 {
		return smallScalars[s.dtype][s.bits]
	}
	return s
}

// elementScalar returns the element of an array that has the given type and bits.
func elementScalar(dtype gpukit.DType, bits uint64) scalar {
	switch dtype {
	case gpukit.Float64:
		return scalar{dtype, bits}
	case gpukit.Float32:
		return floatScalar(dtype, float64(math.Float32frombits(uint32(bits))))
	}
	return integerScalar(dtype, bits)
}

// floatScalar rounds x to a float type.
func floatScalar(dtype gpukit.DType, x float64) scalar {
	return scalar{dtype, math.Float64bits(roundedTo(dtype, x))}
}

// roundedTo rounds x if dtype is float32.
func roundedTo(dtype gpukit.DType, x float64) float64 {
	if dtype == gpukit.Float32 {
		return float64(float32(x))
	}
	return x
}

// integerScalar wraps n around to an integer type. For bool, any n but zero is true.
func integerScalar(dtype gpukit.DType, n uint64) scalar {
	switch dtype {
	case gpukit.Bool:
		n = min(n, 1)
	case gpukit.Uint8:
		n = uint64(uint8(n))
	case gpukit.Uint32:
		n = uint64(uint32(n))
	case gpukit.Int32:
		n = uint64(int32(n))
	}
	return scalar{dtype, n}
}

func boolScalar(truth bool) scalar {
	if truth {
		return scalar{gpukit.Bool, 1}
	}
	return scalar{gpukit.Bool, 0}
}

func isSigned(dtype gpukit.DType) bool { return dtype == gpukit.Int32 || dtype == gpukit.Int64 }

func (s scalar) float() float64 {
	switch {
	case isFloat(s.dtype):
		return math.Float64frombits(s.bits)
	case isSigned(s.dtype):
		return float64(int64(s.bits))
	}
	return float64(s.bits)
}

// plain returns the float, int or bool that equals s.
func (s scalar) plain() starlark.Value {
	switch {
	case isFloat(s.dtype):
		return starlark.Float(s.float())
	case isSigned(s.dtype):
		return starlark.MakeInt64(int64(s.bits))
	case s.dtype == gpukit.Bool:
		return s.Truth()
	}
	return starlark.MakeUint64(s.bits)
}

// untyped returns the plain number of a scalar, and any other value as it is.
func untyped(v starlark.Value) starlark.Value {
	if s, ok := v.(scalar); ok {
		return s.plain()
	}
	return v
}

// printable is like untyped, but gives a float32 only the digits that identify it, so that 0.1 stays 0.1.
func printable(v starlark.Value) starlark.Value {
	if s, ok := v.(scalar); ok && s.dtype == gpukit.Float32 {
		return float32Value(float32(s.float()))
	}
	return untyped(v)
}

func isScalar(v starlark.Value) bool {
	_, ok := v.(scalar)
	return ok
}

// asFloat is starlark.AsFloat for a value that may be a scalar.
func asFloat(v starlark.Value) (float64, bool) {
	if s, ok := v.(scalar); ok {
		return s.float(), true
	}
	return starlark.AsFloat(v)
}

func (s scalar) String() string       { return printable(s).String() }
func (s scalar) Freeze()              {}
func (s scalar) Truth() starlark.Bool { return s.float() != 0 }

func (s scalar) Type() string {
	if s.dtype == gpukit.Bool {
		return "bool_" // Starlark takes any value whose type is called bool for one of its own
	}
	return s.dtype.String()
}

// isOfClass reports whether s belongs to the class with the given name. Of Python's own types of number,
// only float has a scalar among its members.
func (s scalar) isOfClass(name string) bool {
	kinds, isFamily := dtypeKinds[name]
	switch name {
	case "generic":
		return true
	case "float":
		return s.dtype == gpukit.Float64
	case "Integral":
		kinds, isFamily = "iu", true
	case "Real", "Number":
		kinds, isFamily = "iuf", true
	}
	return isFamily && strings.Contains(kinds, dtypeValue(s.dtype).kind()) || name == s.dtype.String()
}

// Hash fails, because Starlark would not find the key under an equal plain number. The shell's dicts and
// sets store the plain number instead; see findKey.
func (s scalar) Hash() (uint32, error) { return unhashable{}.Hash() }

// MarshalJSON lets the module json write s.
func (s scalar) MarshalJSON() ([]byte, error) {
	if s.dtype == gpukit.Bool {
		return json.Marshal(s.bits != 0)
	} else if !isFinite(s.float()) {
		return json.Marshal(s.float()) // which is an error
	}
	return []byte(s.String()), nil
}

func (s scalar) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return pythonCompare(op, s, other, depth)
}

func (s scalar) AttrNames() []string { return []string{"dtype", "item"} }

// Attr gives the attributes of the plain number, and the methods of an array with no dimensions.
func (s scalar) Attr(name string) (starlark.Value, error) {
	switch {
	case name == "dtype":
		return dtypeValue(s.dtype), nil
	case name == "itemsize" || name == "nbytes":
		return starlark.MakeInt(s.dtype.Size()), nil
	case name == "real" || name == "T":
		return s, nil
	case builtins["tensor."+name] == nil || name == "item" || name == "tolist":
		return methodView{s.plain()}.Attr(name)
	}
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		c := callOn(thread)
		a, err := c.arrayOf(s)
		if err != nil {
			return nil, err
		}
		t, err := c.result(a)
		if err != nil {
			return nil, err
		}
		return starlark.Call(thread, method(t, name), args, kwargs)
	}), nil
}
