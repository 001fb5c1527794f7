//go:build !gpukit_no_arrays

package library

import (
	"context"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
)

// CopyTensor returns a copy of t that is made on its device.
func (Host) CopyTensor(ctx context.Context, s *gpukit.Session, t *gpukit.Tensor) (*gpukit.Tensor, error) {
	scope := array.On(ctx, s)
	defer scope.Release()
	return scope.Of(t).Tensor()
}
