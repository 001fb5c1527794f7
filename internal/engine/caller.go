package engine

import (
	"context"
	"math/rand/v2"
)

// A Caller identifies the work that was queued under one context, apart from the rest of a session's work.
// Zero stands for no caller in particular.
type Caller uint64

type callerKey struct{}

// WithNewCaller returns a context under which Wait returns only the faults of the operations that were run
// under that context, and of the tensors that they used.
func WithNewCaller(ctx context.Context) context.Context {
	return WithCaller(ctx, Caller(rand.Uint64()|1)) // random, because several processes may share an engine
}

// WithCaller returns a context that belongs to the given caller.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns the caller of a context, or zero.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}
