package kernel

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"
)

// runGo is [Kernel.Run] by the function as Go compiled it: a plain loop over the
// indices, on one thread, with Go slices.
func (k *Kernel) runGo(ctx context.Context, n int, args []any) (err error) {
	if err := k.check(n, args); err != nil {
		return err
	}
	t := k.compiled.Type()
	values := []reflect.Value{reflect.New(t.In(0)).Elem()}
	for i, arg := range args {
		v := reflect.ValueOf(arg)
		if !v.CanConvert(t.In(i + 1)) {
			return fmt.Errorf("%s: %v: got %T; Go itself needs a %v", k.Name(), k.routine.Params[i], arg, t.In(i+1))
		}
		values = append(values, v.Convert(t.In(i+1)))
	}
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%s%s: %v", k.Name(), panicPlace(), r)
		}
	}()
	loop := directLoop(k.compiled, values)
	if loop == nil {
		loop = reflectedLoop(k.compiled, values)
	}
	const perCheck = 4096
	for first := 0; first < n && ctx.Err() == nil; first += perCheck {
		loop(first, min(first+perCheck, n))
	}
	runtime.KeepAlive(values)
	return ctx.Err()
}

// panicPlace, called by a deferred function, returns where the panic arose.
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

// reflectedLoop works everywhere, but each of its calls takes some 100 ns.
func reflectedLoop(f reflect.Value, args []reflect.Value) func(first, end int) {
	return func(first, end int) {
		for i := first; i < end; i++ {
			args[0] = reflect.ValueOf(i).Convert(args[0].Type())
			f.Call(args)
		}
	}
}
