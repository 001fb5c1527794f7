package gpukit

import (
	"context"
	"slices"

	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
)

func init() {
	access.Hooks.Inline = func(ctx context.Context, s access.Session, in, out any) access.Inline {
		return s.(*Session).inline(ctx, in.([]*Tensor), out.([]*Tensor))
	}
}

func (s *Session) inline(ctx context.Context, in, out []*Tensor) access.Inline {
	ids := make([]engine.ID, 0, len(in)+len(out))
	for _, t := range slices.Concat(in, out) {
		ids = append(ids, t.id)
	}
	inline := engine.NewInline(ctx, s.engine, ids, len(in))
	if inline == nil {
		return nil
	}
	return func(ctx context.Context, call kernels.Call, source, result []byte) (ran bool, err error) {
		ran, err = inline.Run(ctx, call, source, result)
		if ran {
			access.Trace(ctx, call)
		}
		if err != nil {
			err = s.fail(call.Name(), err)
		}
		return ran, err
	}
}
