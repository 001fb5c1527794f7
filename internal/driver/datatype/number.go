package datatype

import (
	"fmt"
	"math"
	"reflect"
	"strings"
)

// A Number is a Go number or bool, before it is converted to the type that a source declares.
type Number struct {
	IsFloat bool
	float   float64
	bits    uint64 // an integer in two's complement
}

// NumberOf returns v as a Number, if it is a number or a bool.
func NumberOf(v any) (Number, bool) { return numberOf(reflect.ValueOf(v)) }

func numberOf(v reflect.Value) (Number, bool) {
	switch {
	case v.CanInt():
		return Number{float: float64(v.Int()), bits: uint64(v.Int())}, true
	case v.CanUint():
		return Number{float: float64(v.Uint()), bits: v.Uint()}, true
	case v.CanFloat():
		return Number{IsFloat: true, float: v.Float(), bits: uint64(int64(v.Float()))}, true
	case v.Kind() == reflect.Bool && v.Bool():
		return Number{float: 1, bits: 1}, true
	}
	return Number{}, v.Kind() == reflect.Bool
}

// As returns the bits of n as a value of the type that Go calls name, which must be able to hold it.
func (n Number) As(name string) (uint64, error) {
	bits, err := n.Bits(name)
	isNegative, topBit := n.float < 0, bits>>max(0, 8*numberSizes[name]-1) == 1
	switch {
	case err != nil:
		return 0, err
	case name == "float32" && math.IsInf(float64(float32(n.float)), 0) && !math.IsInf(n.float, 0):
		return 0, fmt.Errorf("%v is too large for 32 bits", n.float)
	case strings.HasPrefix(name, "uint") && isNegative:
		return 0, fmt.Errorf("%.0f does not fit an unsigned integer", n.float)
	case strings.HasPrefix(name, "int") && !isNegative && topBit:
		return 0, fmt.Errorf("%d does not fit a signed integer of %d bits", n.bits, 8*numberSizes[name])
	}
	return bits, nil
}

// Bits is like As, for a place whose sign is unknown. An integer fits if either the signed or the
// unsigned type of that size holds it.
func (n Number) Bits(name string) (uint64, error) {
	width := 8 * numberSizes[name]
	switch {
	case name == "float32":
		return uint64(math.Float32bits(float32(n.float))), nil
	case name == "float64":
		return math.Float64bits(n.float), nil
	case name == "float16":
		return 0, fmt.Errorf("a 16-bit float cannot be passed")
	case n.IsFloat && (n.float != math.Trunc(n.float) || math.Abs(n.float) >= 1<<63):
		return 0, fmt.Errorf("%v is not a whole number", n.float)
	case name == "bool" && n.bits > 1:
		return 0, fmt.Errorf("%v is neither true nor false", n.float)
	case width == 64:
		return n.bits, nil
	case n.float < -math.Ldexp(1, width-1) || n.float >= math.Ldexp(1, width):
		return 0, fmt.Errorf("%.0f does not fit %d bits", n.float, width)
	}
	return n.bits & (1<<width - 1), nil
}
