//go:build gpukit_no_arrays

package library

import (
	"context"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/hostslice"
)

// CopyTensor returns a copy of t that passes through the host. A cell whose source shows that it writes to
// tensors is built with the copy on the device.
func (Host) CopyTensor(ctx context.Context, s *gpukit.Session, t *gpukit.Tensor) (*gpukit.Tensor, error) {
	values := hostslice.Make(t.DType().String(), t.Len()).Interface()
	if err := t.Read(ctx, 0, values); err != nil {
		return nil, err
	}
	return s.Upload(ctx, values, t.Shape()...)
}
