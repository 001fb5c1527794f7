package kernel

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// indicesPerCheck is the number of indices between checks for cancellation.
const indicesPerCheck = 4096

// byIndex returns the default baseline: a loop on one thread that calls the compiled Go
// function for each index.
func (t *kernelTrial) byIndex() (compare.Trial, error) {
	args, err := t.argumentsOf(t.compiled.Type())
	if err != nil {
		return compare.Trial{}, err
	}
	loop, empty := typedLoop(t.compiled.Interface(), args), typedLoop(func(int, []float32) {}, []reflect.Value{reflect.ValueOf([]float32{})})
	reflected := loop == nil || len(t.grid) > 1
	if reflected {
		loop = reflectedLoop(t.compiled, t.grid, args)
	}
	if reflected && t.lowered.Program.Threads() > 0 { // a group usually does enough work to hide the call
		nothing := reflect.MakeFunc(t.compiled.Type(), func([]reflect.Value) []reflect.Value { return nil })
		reflected, empty = false, reflectedLoop(nothing, t.grid, args)
	}
	fastest := time.Duration(math.MaxInt64)
	run := t.inGo(func(ctx context.Context) {
		start := time.Now()
		for first := 0; first < t.n && ctx.Err() == nil; first += indicesPerCheck {
			loop(first, min(first+indicesPerCheck, t.n))
		}
		fastest = min(fastest, time.Since(start))
	})
	answer := func(ctx context.Context) (compare.Answer, error) {
		a, err := t.answer(ctx)
		a.Overhead, a.Caution = judgeCalls(reflected, float64(t.n)*callTime(empty)/float64(max(fastest, 1)))
		return a, err
	}
	return compare.Trial{Run: run, Answer: answer}, nil
}

// callTime returns the call overhead per index, in nanoseconds, by timing a loop over an
// empty function.
func callTime(empty indexLoop) float64 {
	const tries = 5
	fastest := time.Duration(math.MaxInt64)
	for range tries {
		start := time.Now()
		empty(0, indicesPerCheck)
		fastest = min(fastest, time.Since(start))
	}
	return float64(fastest) / indicesPerCheck
}

// maxCallShare is the largest fraction of the baseline's time that may be call overhead. A device
// must be 1.1 times as fast to count as faster, so overhead below this fraction cannot by itself
// make a device win.
const maxCallShare = 0.09

// judgeCalls reports whether call overhead makes the baseline's time unfit for comparison, and
// returns a caution for the user. reflected says that the function is called through reflect.
// Otherwise, share is the call overhead as a fraction of the baseline's time.
func judgeCalls(reflected bool, share float64) (overhead bool, caution string) {
	const remedy = ", so its time is not one to beat. For a verdict against Go, pass a plain loop to Kernel.WorkloadAgainst"
	switch {
	case reflected:
		return true, "The Go function is called through reflect for each index" + remedy
	case share > maxCallShare:
		return true, "The Go function is so short that calling it for each index slows it down" + remedy
	}
	return false, "The Go function runs on one thread"
}

// byLoop returns the baseline that calls the user's own loop, which does the work of all
// indices.
func (t *kernelTrial) byLoop(loop any) (compare.Trial, error) {
	f := reflect.ValueOf(loop)
	if f.Kind() != reflect.Func || f.IsNil() || f.Type().NumIn() != len(t.own)+1 || f.Type().In(0) != reflect.TypeFor[int]() || f.Type().IsVariadic() {
		return compare.Trial{}, fmt.Errorf("the loop is %T; want a function with the parameters of %v, where n is an int", loop, t.Kernel)
	}
	args, err := t.argumentsOf(f.Type())
	if err != nil {
		return compare.Trial{}, err
	}
	args = slices.Insert(args, 0, reflect.ValueOf(t.grid[0]))
	return compare.Trial{Run: t.inGo(func(context.Context) { f.Call(args) }), Answer: t.answer}, nil
}

// argumentsOf returns the arguments after the index, converted to the function's parameter types.
func (t *kernelTrial) argumentsOf(function reflect.Type) ([]reflect.Value, error) {
	var args []reflect.Value
	for i, arg := range t.own {
		v, wanted := reflect.ValueOf(arg), function.In(i+1)
		if !v.CanConvert(wanted) {
			return nil, fmt.Errorf("%s: %v: got %T; Go itself needs a %v", t.Name(), t.lowered.Arguments[i], arg, wanted)
		}
		args = append(args, v.Convert(wanted))
	}
	return args, nil
}

// inGo returns the Run function of a baseline. It restores the slices that the kernel
// updates, and then calls work. A panic in work is returned as an error.
func (t *kernelTrial) inGo(work func(context.Context)) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("%s%s: %v", t.Name(), panicPlace(), r)
			}
		}()
		t.restore()
		work(ctx)
		return ctx.Err()
	}
}

// panicPlace returns the line at which the current panic arose. It must be called by a
// deferred function.
func panicPlace() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf(": line %d (%s:%[1]d)", frame.Line, frame.File)
		}
	}
	return ""
}
