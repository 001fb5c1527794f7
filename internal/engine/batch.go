package engine

import (
	"context"
	"errors"
	"sync"
)

// A Batch lets an engine in another process hold back allocations, writes and
// operations, and send them in one request with the next read. Their errors then
// come from that read, or from Flush. Until then the tensors that they make or
// change are for the batch's goroutine alone. A local engine ignores it.
type Batch struct {
	mu     sync.Mutex
	queues map[any]Queue
}

// A Queue is the calls that one engine holds back.
type Queue interface {
	Flush(context.Context) error
}

type batchKey struct{}

// NewBatch returns a batch, and the context for its calls. The caller must end with Flush.
func NewBatch(ctx context.Context) (context.Context, *Batch) {
	b := new(Batch)
	return context.WithValue(ctx, batchKey{}, b), b
}

// withoutBatch is for a caller that acts on each call's own error.
func withoutBatch(ctx context.Context) context.Context {
	if BatchOf(ctx) == nil {
		return ctx
	}
	return context.WithValue(ctx, batchKey{}, nil)
}

// BatchOf returns the batch of a context, or nil.
func BatchOf(ctx context.Context) *Batch {
	b, _ := ctx.Value(batchKey{}).(*Batch)
	return b
}

// QueueOf returns an engine's queue, which create makes at the first call.
func (b *Batch) QueueOf(owner any, create func() Queue) Queue {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queues == nil {
		b.queues = map[any]Queue{}
	}
	if b.queues[owner] == nil {
		b.queues[owner] = create()
	}
	return b.queues[owner]
}

// Flush sends what is still held back.
func (b *Batch) Flush(ctx context.Context) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.queues {
		err = errors.Join(err, q.Flush(ctx))
	}
	return err
}
