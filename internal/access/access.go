// Package access lets the module's own packages run operations that the public
// Session does not export, and repeat work after a lost device. Package gpukit
// imports it, so interfaces stand in here for that package's types.
package access

import (
	"context"

	"github.com/gpukit-go/gpukit/kernels"
)

// A Session is a *gpukit.Session.
type Session interface {
	Wait(context.Context) error
}

// A Tensor is a *gpukit.Tensor.
type Tensor interface {
	Shape() []int
	Release()
}

// Hooks are set by package gpukit as it initialises. Their untyped arguments are
// a []*gpukit.Tensor, and their untyped result is a *gpukit.Tensor.
var Hooks struct {
	Run   func(ctx context.Context, s Session, call kernels.Call, in, out any) error
	Empty func(ctx context.Context, s Session, dtype int, shape []int) (any, error)

	Inline func(ctx context.Context, s Session, in, out any) Inline
}

// Run queues call on s. Its errors name the operation and the device.
func Run[T Tensor](ctx context.Context, s Session, call kernels.Call, in, out []T) error {
	return Hooks.Run(ctx, s, call, in, out)
}

// Empty returns a tensor whose contents are unspecified, to serve as an output.
// dtype is a gpukit.DType.
func Empty[T Tensor, D ~int](ctx context.Context, s Session, dtype D, shape ...int) (T, error) {
	t, err := Hooks.Empty(ctx, s, int(dtype), shape)
	return t.(T), err
}

type traceKey struct{}

// WithTrace returns a context under which sessions pass every call to f.
func WithTrace(ctx context.Context, f func(kernels.Call)) context.Context {
	return context.WithValue(ctx, traceKey{}, f)
}

// Trace passes call to the context's tracer, if it has one.
func Trace(ctx context.Context, call kernels.Call) {
	if f, _ := ctx.Value(traceKey{}).(func(kernels.Call)); f != nil {
		f(call)
	}
}
