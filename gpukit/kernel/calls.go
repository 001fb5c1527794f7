package kernel

import (
	"reflect"
	"slices"
)

// An indexLoop calls a kernel's Go function for each index from first up to end.
type indexLoop func(first, end int)

// typedLoop returns a loop that calls f directly, without reflection, in a few nanoseconds a
// call. It returns nil if f's signature is not among commonSignatures. args are f's arguments
// after the index.
func typedLoop(f any, args []reflect.Value) indexLoop {
	for _, bind := range commonSignatures {
		if loop := bind(f, args); loop != nil {
			return loop
		}
	}
	return nil
}

// reflectedLoop returns a loop that calls a function of any signature. Each call takes
// 100 ns or more, which is far longer than a short kernel's own work.
// If the grid has several dimensions, args starts with its extents after the first.
func reflectedLoop(f reflect.Value, grid []int, args []reflect.Value) indexLoop {
	indices := make([]reflect.Value, len(grid))
	for i := range indices {
		indices[i] = reflect.New(f.Type().In(i)).Elem()
	}
	args = slices.Concat(indices, args[len(grid)-1:])
	return func(first, end int) {
		for i := first; i < end; i++ {
			rest := i
			for axis, index := range slices.Backward(indices) {
				position := rest
				if axis > 0 {
					position, rest = rest%max(grid[axis], 1), rest/max(grid[axis], 1)
				}
				if index.CanInt() {
					index.SetInt(int64(position))
				} else {
					index.SetUint(uint64(position))
				}
			}
			f.Call(args)
		}
	}
}

// A binder handles one function signature. It returns the indexLoop for f if f has that
// signature, and nil otherwise.
type binder func(f any, args []reflect.Value) indexLoop

// commonSignatures has a binder for each signature with an int index, one to three slices of
// one element type, and then up to two numbers, each an int or of the element type. Go
// instantiates generic code at compile time, so the list cannot cover every signature.
var commonSignatures = slices.Concat(signaturesOf[float32](), signaturesOf[float64](), signaturesOf[int32](), signaturesOf[uint32]())

func signaturesOf[T any]() []binder {
	return []binder{
		bind1[[]T], bind2[[]T, []T], bind3[[]T, []T, []T],
		bind2[[]T, T], bind3[[]T, []T, T], bind4[[]T, []T, []T, T],
		bind2[[]T, int], bind3[[]T, []T, int], bind4[[]T, []T, []T, int],
		bind3[[]T, T, T], bind4[[]T, []T, T, T], bind5[[]T, []T, []T, T, T],
		bind3[[]T, T, int], bind4[[]T, []T, T, int], bind5[[]T, []T, []T, T, int],
		bind3[[]T, int, T], bind4[[]T, []T, int, T], bind5[[]T, []T, []T, int, T],
		bind3[[]T, int, int], bind4[[]T, []T, int, int], bind5[[]T, []T, []T, int, int],
	}
}

func as[T any](v reflect.Value) T { return v.Interface().(T) }

func bind1[A any](function any, args []reflect.Value) indexLoop {
	f, ok := function.(func(int, A))
	if !ok {
		return nil
	}
	a := as[A](args[0])
	return func(first, end int) {
		for i := first; i < end; i++ {
			f(i, a)
		}
	}
}

func bind2[A, B any](function any, args []reflect.Value) indexLoop {
	f, ok := function.(func(int, A, B))
	if !ok {
		return nil
	}
	a, b := as[A](args[0]), as[B](args[1])
	return func(first, end int) {
		for i := first; i < end; i++ {
			f(i, a, b)
		}
	}
}

func bind3[A, B, C any](function any, args []reflect.Value) indexLoop {
	f, ok := function.(func(int, A, B, C))
	if !ok {
		return nil
	}
	a, b, c := as[A](args[0]), as[B](args[1]), as[C](args[2])
	return func(first, end int) {
		for i := first; i < end; i++ {
			f(i, a, b, c)
		}
	}
}

func bind4[A, B, C, D any](function any, args []reflect.Value) indexLoop {
	f, ok := function.(func(int, A, B, C, D))
	if !ok {
		return nil
	}
	a, b, c, d := as[A](args[0]), as[B](args[1]), as[C](args[2]), as[D](args[3])
	return func(first, end int) {
		for i := first; i < end; i++ {
			f(i, a, b, c, d)
		}
	}
}

func bind5[A, B, C, D, E any](function any, args []reflect.Value) indexLoop {
	f, ok := function.(func(int, A, B, C, D, E))
	if !ok {
		return nil
	}
	a, b, c, d, e := as[A](args[0]), as[B](args[1]), as[C](args[2]), as[D](args[3]), as[E](args[4])
	return func(first, end int) {
		for i := first; i < end; i++ {
			f(i, a, b, c, d, e)
		}
	}
}
