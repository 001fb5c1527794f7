package access

import (
	"context"

	"github.com/gpukit-go/gpukit/kernels"
)

// An Inline is a call that takes its last input from Source and puts its first
// output in Result. It is for calls so small that making tensors would outlast them.
type Inline struct {
	Call           kernels.Call
	In, Out        []Tensor // the other arguments, which belong to the session
	Source, Result []byte
}

// Run runs the call, without allocating, if s would run it on this process's CPU.
// If ran is false, nothing has happened and the caller must go by tensors.
func (c *Inline) Run(ctx context.Context, s Session) (ran bool, err error) {
	return Hooks.Inline(ctx, s, c)
}
