// Package ops is the typed form of package access, for the workloads.
package ops

import (
	"context"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/kernels"
)

// Run queues call on s. Its errors name the operation and the device.
func Run(ctx context.Context, s *gpukit.Session, call kernels.Call, in, out []*gpukit.Tensor) error {
	return access.Run(ctx, s, call, in, out)
}

// Empty returns a tensor whose contents are unspecified, to serve as an output.
func Empty(ctx context.Context, s *gpukit.Session, dtype gpukit.DType, shape ...int) (*gpukit.Tensor, error) {
	t, err := access.Empty(ctx, s, dtype, shape...)
	return t.(*gpukit.Tensor), err
}
