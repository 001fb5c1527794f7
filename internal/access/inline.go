package access

import (
	"context"

	"github.com/gpukit-go/gpukit/kernels"
)

// An Inline runs a call that takes its last input from source and puts its first
// output in result, and allocates nothing. It is for calls so small that making
// tensors would outlast them. If ran is false, nothing has happened and the caller
// must go by tensors.
type Inline func(ctx context.Context, call kernels.Call, source, result []byte) (ran bool, err error)

// NewInline returns the Inline for calls with these other arguments, or nil if s does
// not compute on this process's CPU. It serves one call at a time, and only until
// one of the tensors is released.
func NewInline[T Tensor](ctx context.Context, s Session, in, out []T) Inline {
	return Hooks.Inline(ctx, s, in, out)
}
