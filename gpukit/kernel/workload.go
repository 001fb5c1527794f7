package kernel

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// Workload returns the kernel as a workload for [compare.Run]. For each size, input returns
// the number of indices and the arguments, as Go slices and numbers. input is not timed, and
// must return the same data at every call. Its slices are left unchanged.
//
// The answer consists of the slices that the kernel changes, field by field for structs. They get the default check of
// package compare, which also searches whole launches for data races.
// The baseline, which gives the right answer and the time to beat,
// is the compiled Go function, called for each index on one thread. For a kernel made from
// source text, the device reference gives the answer. A device's time covers the launch and
// reading the answer back. If the kernel updates a slice, both sides' times also include
// restoring that slice.
//
// Call overhead can be most of a short function's time, which would flatter the devices. The Go
// function's time is therefore compared only if its calls take under a tenth of it, and never if
// it is called through reflect, unless each call is a whole group. It is called directly if it has an int index, one to three slices
// of the same type (float32, float64, int32 or uint32), and then up to two numbers of that type or
// int. [Kernel.WorkloadAgainst] always gives a time to beat.
func (k *Kernel) Workload(input func(size int) (n int, args []any), sizes ...int) compare.Workload {
	return k.GridWorkload(asGrid(input), sizes...)
}

// WorkloadAgainst is like [Kernel.Workload], with your own function as the baseline. loop
// takes the number of indices and then the kernel's other parameters, and does all the work
// in one call. This also works for a kernel made from source text.
//
//	k.WorkloadAgainst(func(n int, y, x []float32, a float32) {
//		for i := range n {
//			axpy(i, y, x, a)
//		}
//	}, input, 1<<20)
func (k *Kernel) WorkloadAgainst(loop any, input func(size int) (n int, args []any), sizes ...int) compare.Workload {
	return k.GridWorkloadAgainst(loop, asGrid(input), sizes...)
}

// workload builds the compare.Workload for Workload and WorkloadAgainst. inGo makes the baseline in
// plain Go, or is nil if there is no such baseline.
func (k *Kernel) workload(input func(int) ([]int, []any), sizes []int, inGo func(*kernelTrial) (compare.Trial, error)) compare.Workload {
	w := compare.Workload{Name: k.Name(), Unit: "items", Sizes: sizes, SameCode: true}
	w.Prepare = func(ctx context.Context, s *gpukit.Session, size int) (compare.Trial, error) {
		t, err := k.newTrial(input, size)
		if err != nil {
			return compare.Trial{}, err
		}
		return t.onDevice(ctx, s)
	}
	if inGo != nil {
		w.PrepareExpect = func(ctx context.Context, size int) (compare.Trial, error) {
			t, err := k.newTrial(input, size)
			if err != nil {
				return compare.Trial{}, err
			}
			return inGo(t)
		}
	}
	return w
}

// A kernelTrial holds a kernel's arguments at one size.
type kernelTrial struct {
	*Kernel
	grid []int
	n    int // the number of points in grid
	// own holds the arguments as the input function returned them, except that each one that the kernel
	// changes is a copy. flatGiven and flatOwn are the originals and own, flattened.
	own, flatGiven, flatOwn []any
	// updated lists the flattened arguments that the kernel changes and also reads or adds to. They
	// must be restored before each run.
	updated []int
}

func (k *Kernel) newTrial(input func(int) ([]int, []any), size int) (_ *kernelTrial, err error) {
	if input == nil {
		return nil, errors.New("the function that makes the input is nil")
	}
	grid, given := input(size)
	k, n, given, err := k.overGrid(grid, given)
	if err != nil {
		return nil, err
	}
	t := &kernelTrial{Kernel: k, grid: grid, n: n, own: slices.Clone(given)}
	if t.flatGiven, err = k.flatten(given); err != nil {
		return nil, err
	}
	if err := k.check(t.n, t.flatGiven); err != nil {
		return nil, err
	}
	if !slices.Contains(k.written, true) {
		return nil, fmt.Errorf("%s changes no slice, so there is no answer to compare", k.Name())
	}
	read := map[int]bool{}
	ir.Walk(k.lowered.Program.Body, func(in *ir.Instr) {
		if in.Op.AccessesBuffer() && in.Op != ir.Store {
			read[int(in.Imm)] = true
		}
	})
	for i, p := range k.lowered.Params {
		if _, ok := goSlice(t.flatGiven[i]); p.Slice && !ok {
			return nil, fmt.Errorf("%s: %v: a workload takes Go slices, which it uploads to each device", k.Name(), p)
		}
		if k.written[i] && read[p.Buffer] {
			t.updated = append(t.updated, i)
		}
	}
	for i, arg := range given {
		if k.Writes(i) {
			t.own[i] = deepCopy(reflect.ValueOf(arg)).Interface()
		}
	}
	t.flatOwn, err = k.flatten(t.own)
	return t, err
}

// deepCopy returns a copy of an argument that shares no slice of numbers or structs with it.
func deepCopy(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			return deepCopy(v.Elem())
		}
	case reflect.Slice:
		return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	case reflect.Struct:
		v = addressable(v)
		for _, field := range v.Fields() {
			exposed(field).Set(deepCopy(exposed(field)))
		}
	case reflect.Map:
		clone := reflect.MakeMap(v.Type())
		for name, field := range v.Seq2() {
			clone.SetMapIndex(name, deepCopy(field))
		}
		return clone
	}
	return v
}

// answer returns the answer that plain Go has left in t.own.
func (t *kernelTrial) answer(context.Context) (compare.Answer, error) {
	return t.answerIn(t.flatOwn), nil
}

func (t *kernelTrial) answerIn(flat []any) (a compare.Answer) {
	for i, p := range t.lowered.Params {
		if t.written[i] {
			a.Outputs = append(a.Outputs, compare.Output{Name: p.Name, Values: numbersOf(flat[i]), Rounded: true})
		}
	}
	return a
}

// restore undoes the changes to the Go slices that the kernel updates.
func (t *kernelTrial) restore() {
	var restored uintptr // the columns of a slice of structs are restored together
	for _, i := range t.updated {
		own, _ := goSlice(t.flatOwn[i])
		if given, _ := goSlice(t.flatGiven[i]); own.Pointer() != restored {
			reflect.Copy(own, given)
		}
		restored = own.Pointer()
	}
}

func (t *kernelTrial) onDevice(ctx context.Context, s *gpukit.Session) (compare.Trial, error) {
	args, initial, final := slices.Clone(t.flatGiven), slices.Clone(t.flatGiven), slices.Clone(t.flatOwn)
	release := func() {
		for _, arg := range args {
			if tensor, ok := arg.(*gpukit.Tensor); ok {
				tensor.Release()
			}
		}
	}
	var results []gpukit.Target
	for i, p := range t.lowered.Params {
		if p.Buffer == gofrontend.NoBuffer {
			continue
		}
		initial[i] = numbersOf(initial[i])
		tensor, err := s.Upload(ctx, initial[i])
		if err != nil {
			release()
			return compare.Trial{}, err
		}
		if args[i] = tensor; t.written[i] {
			final[i] = numbersOf(final[i])
			results = append(results, tensor.Into(0, final[i]))
		}
	}
	run := func(ctx context.Context) error {
		for _, i := range t.updated {
			if err := args[i].(*gpukit.Tensor).Write(ctx, 0, initial[i]); err != nil {
				return err
			}
		}
		if err := t.runFlat(ctx, s, t.n, args); err != nil {
			return err
		}
		return s.Read(ctx, results...)
	}
	answer := func(context.Context) (compare.Answer, error) { return t.answerIn(final), nil }
	return compare.Trial{Run: run, Answer: answer, Release: release}, nil
}
