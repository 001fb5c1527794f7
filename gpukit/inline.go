package gpukit

import (
	"context"

	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/internal/engine"
)

func init() { access.Hooks.Inline = runInline }

// runInline serves [access.Inline.Run].
func runInline(ctx context.Context, session access.Session, c *access.Inline) (ran bool, err error) {
	s := session.(*Session)
	ids := make([]engine.ID, 0, 8)
	for _, t := range c.In {
		ids = append(ids, t.(*Tensor).id)
	}
	for _, t := range c.Out {
		ids = append(ids, t.(*Tensor).id)
	}
	call := engine.Inline{Call: c.Call, Inputs: len(c.In), Source: c.Source, Result: c.Result}
	ran, err = engine.RunInline(ctx, s.engine, &call, ids)
	if ran {
		access.Trace(ctx, c.Call)
	}
	if err != nil {
		return true, s.fail(c.Call.Name(), err)
	}
	return ran, nil
}
