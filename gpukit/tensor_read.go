package gpukit

import (
	"context"
	"errors"
)

// Read waits for queued work and fills data, a slice of t's type, with the
// elements from offset (for Uint8, a multiple of 4).
func (t *Tensor) Read(ctx context.Context, offset int, data any) error {
	if t == nil || t.session == nil {
		return errors.New("read: the tensor is nil")
	}
	return t.session.Read(ctx, t.Into(offset, data))
}
