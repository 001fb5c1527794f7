package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/internal/engine"
)

// A batch is a request whose Steps are allocations, writes, operations and frees, with an optional
// read at the end. The client cannot wait for the IDs of new tensors, so it gives each an alias, which
// stays valid until the tensor is freed.

// firstAlias is the lowest alias. It is greater than every ID that an engine issues.
const firstAlias engine.ID = 1 << 62

// A batchQueue sends its steps early if it would otherwise exceed mostSteps steps or mostQueuedBytes
// bytes of payload.
const mostSteps, mostQueuedBytes = 256, maxPayload / 2

// A batchQueue holds the steps of an [engine.Batch] for one client.
type batchQueue struct {
	client  *client
	steps   []request
	payload *[]byte
}

// queueOf returns the queue of the context's batch, or nil.
func (c *client) queueOf(ctx context.Context) *batchQueue {
	b := engine.BatchOf(ctx)
	if b == nil {
		return nil
	}
	return b.QueueOf(c, func() engine.Queue { return &batchQueue{client: c} }).(*batchQueue)
}

// add queues a step with a copy of its payload.
func (q *batchQueue) add(ctx context.Context, step request, payload []byte) error {
	if err := errors.Join(ctx.Err(), q.client.Err()); err != nil {
		return err
	}
	if q.payload != nil && (len(q.steps) >= mostSteps || len(*q.payload)+len(payload) > mostQueuedBytes) {
		if err := q.Flush(ctx); err != nil {
			return err
		}
	}
	if q.payload == nil {
		q.payload = pooledBuffer(0)
	}
	step.Bytes, *q.payload = len(payload), append(*q.payload, payload...)
	q.client.mu.Lock()
	defer q.client.mu.Unlock()
	q.steps = append(q.steps, step)
	for _, id := range step.tensors() {
		q.client.unsent[id] = q
	}
	return nil
}

// tensors returns the IDs of the tensors that a step creates, uses or frees.
func (r *request) tensors() []engine.ID {
	ids := slices.Concat(r.In, r.Out)
	for _, e := range r.Extents {
		ids = append(ids, e.ID)
	}
	if r.ID != 0 {
		ids = append(ids, r.ID)
	}
	return ids
}

// freeUnsent queues a free of the tensor id if an unsent step still needs the tensor, and reports
// whether it did so. If it returns false, the caller must free the tensor.
func (c *client) freeUnsent(id engine.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.unsent[id]
	if q != nil {
		q.steps = append(q.steps, request{Method: "free", ID: id})
	}
	return q != nil
}

// Flush sends the steps, if there are any.
func (q *batchQueue) Flush(ctx context.Context) error { return q.send(ctx, nil, nil) }

// send sends the queued steps in one request. If read is not nil, it is sent as the last step, and
// its data is copied to the spans in into.
func (q *batchQueue) send(ctx context.Context, read *request, into []engine.Span) error {
	c := q.client
	c.mu.Lock()
	steps, payload := q.steps, q.payload
	q.steps, q.payload = nil, nil
	for _, step := range steps {
		for _, id := range step.tensors() {
			if c.unsent[id] == q {
				delete(c.unsent, id)
			}
		}
	}
	c.mu.Unlock()
	if payload == nil {
		payload = pooledBuffer(0)
	}
	defer buffers.Put(payload)
	if read != nil {
		steps = append(steps, *read)
	}
	if len(steps) == 0 {
		return nil
	}
	_, err := c.call(ctx, time.Now(), request{Method: "batch", Steps: steps}, *payload, into)
	return err
}

// runBatch runs the steps in order. If one fails, runBatch stops and frees the tensors that the steps
// created. If the server's own engine is in a further process, the steps are forwarded to it as one
// request too.
func (p *serverConn) runBatch(ctx context.Context, steps []request, data *payloads, rep *reply) (err error) {
	ctx, onward := engine.NewBatch(ctx)
	var made []engine.ID
	defer func() {
		err = errors.Join(err, onward.Flush(ctx))
		for i := 0; err != nil && i < len(made); i++ {
			p.free(made[i])
		}
		for i := 0; err != nil && i < len(steps); i++ {
			if steps[i].Method == "free" { // the client never resends a free, so run it although the batch failed
				p.free(steps[i].ID)
			}
		}
	}()
	rest := data.in
	for i, step := range steps {
		if step.Bytes < 0 || step.Bytes > len(rest) {
			return errors.New("a batch's payload does not match its steps")
		}
		data.in, rest = rest[:step.Bytes], rest[step.Bytes:]
		var outcome reply
		switch {
		case step.Method == "free":
			p.free(step.ID)
		case step.Method == "read" && i == len(steps)-1:
			err = p.call(ctx, step, data, &outcome)
		default:
			err = p.step(ctx, step, data, &outcome)
		}
		rep.Busy += outcome.Busy
		if err != nil {
			return err
		}
		if outcome.ID != 0 {
			p.own(step.ID, outcome.ID)
			made = append(made, step.ID)
		}
	}
	return nil
}

// step runs a request that has no reply of its own, because it is posted or is a step of a batch.
func (p *serverConn) step(ctx context.Context, req request, data *payloads, rep *reply) error {
	if req.Method == "write" || req.Method == "run" || req.Method == "alloc" && req.ID >= firstAlias && p.resolve(req.ID) == req.ID {
		return p.call(ctx, req, data, rep)
	}
	return fmt.Errorf("a posted request or a step of a batch cannot be this %q", req.Method)
}

// own records that the client owns the tensor id. known is the ID or alias that the client uses for
// the tensor.
func (p *serverConn) own(known, id engine.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.owned[known] = id
}

// resolve returns the engine's ID for a client's ID, which may be an alias.
func (p *serverConn) resolve(known engine.ID) engine.ID {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id := p.owned[known]; id != 0 {
		return id
	}
	return known
}

func (p *serverConn) resolveAll(ids []engine.ID) []engine.ID {
	for i, id := range ids {
		ids[i] = p.resolve(id)
	}
	return ids
}

func (p *serverConn) free(known engine.ID) {
	p.mu.Lock()
	id := p.owned[known]
	delete(p.owned, known)
	if delete(p.failed, known); len(p.failed) == 0 {
		p.reported = nil
	}
	p.mu.Unlock()
	if id != 0 {
		p.engine.Free(id)
	}
}
