// Package kernel runs a plain Go function on any device, once for each index.
//
//	func axpy(i int, y, x []float32, a float32) { y[i] += a * x[i] }
//
//	k, err := kernel.New(axpy)
//	err = k.Run(ctx, s, x.Len(), y, x, 0.5)
//
// A kernel takes its index, and then slices, numbers and structs. It may use most of Go: fixed
// arrays, methods, pointers, generic helpers, package math, [Random] numbers and the atomic
// [Add]. It gives the result of a plain Go loop over the indices, or an error. Any number of
// indices may add to the same element with += or ++. docs/kernels.md has the details.
//
// [Kernel.Workload] lets package compare time a kernel on every device against the same
// function compiled by Go, and [Kernel.WorkloadAgainst] against a loop of your own.
package kernel

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/compiler/cuda"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/wgsl"
	"github.com/gpukit-go/gpukit/kernels/gokernel"
)

// A Kernel is a function that is ready to run. It belongs to no session, and is safe
// for concurrent use.
type Kernel struct {
	lowered *gofrontend.Kernel
	code    ir.Code
	written []bool // for each of lowered.Params, whether the kernel changes it
	// compiled is the function as Go compiled it. It is the zero Value for a kernel made
	// from source text.
	compiled reflect.Value
	// functionGone is set if the kernel was made in an earlier cell of a notebook, from a function that
	// this cell's program lacks.
	functionGone bool
	grids        memo.Cache[int, *Kernel] // the results of overGrid, by the number of dimensions
}

var texts memo.Cache[string, *gofrontend.Kernel]

// New makes a kernel from a function, or from source text whose first function is the
// kernel. A function's source is read from the file that it was compiled from. That file
// exists in a notebook, in a test and under go run, but a deployed program must pass text, or
// use the command kernelgen.
// A file that has changed since the program was built is refused. To find such a change, New
// compares modification times, and calls the function a few times on small slices of its own.
// If the function uses a part of Go that kernels lack, the error gives the line.
func New(function any) (*Kernel, error) {
	k := &Kernel{}
	var err error
	v := reflect.ValueOf(function)
	switch {
	case v.Kind() == reflect.String:
		k.lowered, err = texts.Get(v.String(), func() (*gofrontend.Kernel, error) { return gofrontend.FromText(v.String()) })
	case v.Kind() == reflect.Func && !v.IsNil():
		k.compiled = v
		k.lowered, err = fromFunction(v)
	default:
		err = fmt.Errorf("got %T; want a function, or its source as a string", function)
	}
	if err != nil {
		return nil, fmt.Errorf("kernel: %w", err)
	}
	return k.finish(), nil
}

// finish derives k's other fields from k.lowered, and returns k.
func (k *Kernel) finish() *Kernel {
	k.code = k.lowered.Program.Code()
	for _, p := range k.lowered.Params {
		written := false
		if p.Buffer != gofrontend.NoBuffer {
			written, _ = k.lowered.Program.Access(p.Buffer)
		}
		k.written = append(k.written, written)
	}
	return k
}

// functionName returns the name of a function without that of its package.
func functionName(v reflect.Value) string {
	name := strings.TrimSuffix(runtime.FuncForPC(v.Pointer()).Name(), "[...]")
	return name[strings.LastIndex(name, ".")+1:]
}

func fromFunction(v reflect.Value) (*gofrontend.Kernel, error) {
	f := runtime.FuncForPC(v.Pointer())
	file, line := f.FileLine(f.Entry())
	name := functionName(v)
	if strings.HasSuffix(name, "-fm") {
		return nil, fmt.Errorf("%s is a method; pass a plain function", strings.TrimSuffix(name, "-fm"))
	}
	r, err := gofrontend.FromPosition(gofrontend.ThisBuild(), file, line, name)
	if err != nil {
		return nil, err
	}
	if check := (crossCheck{source: r, compiled: v}); check.differs() {
		return nil, fmt.Errorf("%s:%d: the source of %s does not compute what the compiled function does, so it has changed since this program was built; "+
			"build the program again, or pass the kernel as text, which the program can embed", file, line, name)
	}
	return r, nil
}

// Name returns the function's name.
func (k *Kernel) Name() string { return k.lowered.Name }

// String returns the name and the parameters after the index.
func (k *Kernel) String() string {
	params := []string{"n"}
	for _, p := range k.lowered.Arguments {
		params = append(params, p.String())
	}
	return k.Name() + "(" + strings.Join(params, ", ") + ")"
}

// WGSL returns the kernel as a shader for the device webgpu. The shader is right for any
// arguments. A launch runs a cheaper form of it if the arguments allow that, for example one
// with 32-bit indices.
func (k *Kernel) WGSL() string { return wgsl.Source(k.lowered.ForAnyLaunch().Program) }

// CUDA is like [Kernel.WGSL], and returns CUDA C for the device cuda.
func (k *Kernel) CUDA() string { return cuda.Source(k.lowered.ForAnyLaunch().Program) }

// Writes reports whether the kernel changes argument number arg. The first argument after
// the index is number 0. If names of fields follow, it reports on that part of the argument.
func (k *Kernel) Writes(arg int, fields ...string) bool {
	for i, p := range k.lowered.Params {
		if !k.written[i] || p.Argument != arg {
			continue
		}
		var path []string
		for _, step := range p.Path {
			path = append(path, step.String())
		}
		if path = append(path, p.Field...); len(fields) <= len(path) && slices.Equal(path[:len(fields)], fields) {
			return true
		}
	}
	return false
}

// Run queues the kernel for each index from 0 to n−1. args are the kernel's arguments after
// the index. For a slice parameter, pass a *[gpukit.Tensor] of any shape, which stays on the
// device, or a Go slice. A Go slice is uploaded, and is read back if the kernel changes it.
// You may also pass an *[array.Array] or a view of one, which the kernel can change too. A tensor of
// integers is converted to the parameter's integer type, and a value that does not fit is an error.
//
// For a struct, pass a struct with the same fields, or [Fields]. For a slice of structs, pass such a slice,
// [Fields], or an array with a row of numbers for each struct.
//
// An index out of range or a division by zero is an error that gives the line, and leaves
// the outputs partly written. On a GPU, the error is returned by every read of those outputs, or of
// what is computed from them, and by [gpukit.Session.Wait].
func (k *Kernel) Run(ctx context.Context, s *gpukit.Session, n int, args ...any) error {
	flat, err := k.flatten(args)
	if err != nil {
		return err
	}
	return k.runFlat(ctx, s, n, flat)
}

// runFlat is Run for flattened arguments.
func (k *Kernel) runFlat(ctx context.Context, s *gpukit.Session, n int, flat []any) error {
	if err := k.check(n, flat); err != nil {
		return err
	}
	if !slices.ContainsFunc(flat, func(arg any) bool { _, ok := arg.(*array.Array); return ok }) {
		return k.launch(ctx, s, n, flat)
	}
	return k.withTensors(flat, 0, func() error {
		if err := k.check(n, flat); err != nil { // the arrays' element types are known only now
			return err
		}
		return k.launch(ctx, s, n, flat)
	})
}

// launch runs the kernel on flattened arguments that have been checked.
func (k *Kernel) launch(ctx context.Context, s *gpukit.Session, n int, flat []any) error {
	p := gokernel.Params{Name: k.Name(), Code: k.code, Count: n, Scalars: make([]uint64, len(k.lowered.Program.Scalars))}
	var in, out []*gpukit.Tensor
	var back []gpukit.Target
	var converted [][2]*gpukit.Tensor // pairs of the caller's tensor and its copy in the parameter's integer type
	var columns, changedColumns []columnTensor
	for i, param := range k.lowered.Params {
		if !param.Slice {
			p.Scalars[param.Scalar], _ = scalarBits(param, flat[i])
			continue
		}
		p.Scalars[param.Scalar] = uint64(countNumbers(flat[i]) / param.Width)
		if param.Buffer == gofrontend.NoBuffer {
			continue
		}
		if c, ok := flat[i].(*column); ok {
			own, err := newColumnTensor(ctx, s, c, c.len())
			if err != nil {
				return fmt.Errorf("%s: %s: %w", k.Name(), param.Name, err)
			}
			defer own.tensor.Release()
			if columns = append(columns, own); k.written[i] {
				out, changedColumns = append(out, own.tensor), append(changedColumns, own)
			} else {
				in = append(in, own.tensor)
			}
			continue
		}
		var err error
		numbers := flat[i]
		t, resident := numbers.(*gpukit.Tensor)
		if !resident {
			t, err = s.Upload(ctx, numbers)
			if err != nil {
				return fmt.Errorf("%s: %s: %w", k.Name(), param.Name, err)
			}
			defer t.Release()
		}
		if t.DType() != dtypeOf(param) || resident && isWidened(param) {
			given := t
			if t, err = convertIntegers(ctx, s, given, param, k.Name()+": "+param.Name); err != nil {
				return err
			}
			defer t.Release()
			if k.written[i] {
				converted = append(converted, [2]*gpukit.Tensor{given, t})
			}
		}
		if !k.written[i] {
			in = append(in, t)
			continue
		}
		out = append(out, t)
		if !resident {
			back = append(back, t.Into(0, numbers))
		}
	}
	if err := writeColumns(ctx, columns); err != nil {
		return fmt.Errorf("%s: %w", k.Name(), err)
	}
	// The device reference runs the program as it was written. The other devices run a form that
	// ForLaunch has simplified for these arguments, so comparing with reference also checks the
	// simplification.
	if s.Info().Device != "reference" {
		p.Code = k.lowered.ForLaunch(n, p.Scalars).Code
	}
	if err := k.queue(ctx, s, p, in, out); err != nil {
		return err
	}
	for _, pair := range converted {
		if err := copyIntegers(ctx, s, pair[0], pair[1], pair[0].DType().String(), k.Name()); err != nil {
			return err
		}
	}
	if back == nil && changedColumns == nil {
		return nil
	}
	return readColumns(ctx, s, changedColumns, back...)
}
