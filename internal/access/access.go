// Package access lets the module's own packages run operations that the public
// Session does not export.
package access

import (
	"context"

	"github.com/gpukit-go/gpukit/kernels"
)

// Package gpukit sets these as it initialises. A session is a *gpukit.Session,
// a tensor a *gpukit.Tensor, and in and out are []*gpukit.Tensor or nil.
var (
	// Run queues call. Its errors name the operation and the device.
	Run func(ctx context.Context, session any, call kernels.Call, in, out any) error
	// Empty returns a tensor of a gpukit.DType whose contents are unspecified.
	Empty func(ctx context.Context, session, dtype any, shape ...int) (tensor any, err error)
)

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
