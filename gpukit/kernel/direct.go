package kernel

import (
	"math"
	"reflect"
	"runtime"
	"unsafe"
)

// Calls through reflect would make plain Go look ten times slower than it is. So the
// function is called directly, through a type that fills the same registers and
// stack as its own does. Go's convention (cmd/compile/abi-internal.md) gives integers
// and floats registers in order, each kind its own; a slice takes three or none; and
// what finds no register goes on the stack, as an array always does. A caller that
// passes more than the function takes does no harm.

// integerRegisters is how many the convention has, where this file follows it.
var integerRegisters = map[string]int{"amd64": 9, "arm64": 16}[runtime.GOARCH]

// A frame is a call's arguments where the convention puts them.
type frame struct {
	integers [16]uintptr // the first is the index
	floats   [8]float64
	stack    [16]uintptr

	usedIntegers, usedFloats, usedStack int // the last in bytes
}

// add places an argument, and reports whether there was room.
func (f *frame) add(v reflect.Value) bool {
	var words []uintptr
	switch {
	case v.CanFloat() && f.usedFloats == len(f.floats):
		return false
	case v.CanFloat():
		f.floats[f.usedFloats] = v.Float()
		if v.Kind() == reflect.Float32 {
			f.floats[f.usedFloats] = math.Float64frombits(uint64(math.Float32bits(float32(v.Float()))))
		}
		f.usedFloats++
		return true
	case v.Kind() == reflect.Slice:
		words = []uintptr{v.Pointer(), uintptr(v.Len()), uintptr(v.Len())}
	default:
		x, _ := numberOf(v.Interface())
		words = []uintptr{uintptr(int64(x))}
	}
	if f.usedIntegers+len(words) <= integerRegisters {
		f.usedIntegers += copy(f.integers[f.usedIntegers:], words)
		return true
	}
	size, align := int(v.Type().Size()), v.Type().Align()
	start := (f.usedStack + align - 1) / align * align
	f.usedStack = start + size
	stack := unsafe.Slice((*byte)(unsafe.Pointer(&f.stack)), unsafe.Sizeof(f.stack))
	return start < len(stack) && copy(stack[start:], unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)) == size
}

// directLoop returns a loop that calls function for a range of indices, or nil if
// it cannot. The caller keeps args alive, the first of which stands for the index.
func directLoop(function reflect.Value, args []reflect.Value) func(first, end int) {
	f := new(frame)
	for _, arg := range args {
		if integerRegisters == 0 || !f.add(arg) {
			return nil
		}
	}
	holder := reflect.New(function.Type())
	holder.Elem().Set(function)
	// Passing only about as much as is needed keeps a call as cheap as the plain loop's.
	switch code := holder.UnsafePointer(); {
	case integerRegisters == 16:
		return loopWith16(code, f)
	case f.usedStack == 0:
		return loopWith9[struct{}](code, f)
	case f.usedStack <= 6*8:
		return loopWith9[[6]uintptr](code, f)
	default:
		return loopWith9[[16]uintptr](code, f)
	}
}

// The loops spell their arguments out: a struct of them would be copied at each call.
type (
	word = uintptr
	wide = float64
)

func loopWith9[Stack any](code unsafe.Pointer, f *frame) func(first, end int) {
	call := *(*func(i int, a, b, c, d, e, f, g, h word, s, t, u, v, w, x, y, z wide, stack Stack))(code)
	return func(first, end int) {
		r, x, stack := &f.integers, &f.floats, (*Stack)(unsafe.Pointer(&f.stack))
		for i := first; i < end; i++ {
			call(i, r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], *stack)
		}
	}
}

func loopWith16(code unsafe.Pointer, f *frame) func(first, end int) {
	call := *(*func(i int, a, b, c, d, e, f, g, h, j, k, l, m, n, o, p word, s, t, u, v, w, x, y, z wide, stack [16]uintptr))(code)
	return func(first, end int) {
		r, x := &f.integers, &f.floats
		for i := first; i < end; i++ {
			call(i, r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9], r[10], r[11], r[12], r[13], r[14], r[15],
				x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], f.stack)
		}
	}
}
