package remote

import (
	"context"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
)

// statsTimeout is how long Stats, which has no context, waits for the server before it returns the
// last figures that it saw.
const statsTimeout = 10 * time.Second

// ask sends a request that cannot be part of a batch. It first flushes the context's batch, which
// keeps the calls in order.
func (c *client) ask(ctx context.Context, req request) (reply, error) {
	if q := c.queueOf(ctx); q != nil {
		if err := q.Flush(ctx); err != nil {
			return reply{}, err
		}
	}
	return c.call(ctx, time.Now(), req, nil, nil)
}

func (c *client) tell(ctx context.Context, req request) error {
	_, err := c.ask(ctx, req)
	return err
}

func (c *client) Info() driver.Info { return c.info }

func (c *client) newAlias() engine.ID { return firstAlias + engine.ID(c.aliases.Add(1)) }

func (c *client) Alloc(ctx context.Context, size int, zero bool) (id engine.ID, err error) {
	req := request{Method: "alloc", Size: size, Zero: zero}
	if q := c.queueOf(ctx); q != nil {
		req.ID = c.newAlias()
		id, err = req.ID, q.add(ctx, req, nil)
	} else {
		id, err = c.postOrCall(ctx, time.Now(), req, nil)
	}
	if err == nil {
		c.history.allocated(id, size)
	}
	return id, err
}

func (c *client) Free(id engine.ID) {
	c.history.freed(id)
	if c.freeUnsent(id) {
		return
	}
	start := time.Now()
	_ = c.sendSoon(request{Method: "free", ID: id})
	c.transport.Add(int64(time.Since(start)))
}

// transfer reads or writes the spans, in as few frames as possible.
func (c *client) transfer(ctx context.Context, method string, spans []engine.Span) error {
	var batch []engine.Span
	flush := func() (err error) {
		req := request{Method: method}
		for _, s := range batch {
			req.Extents = append(req.Extents, extent{s.ID, s.Offset, len(s.Data)})
		}
		q := c.queueOf(ctx)
		switch {
		case q != nil && method == "write":
			err = q.add(ctx, req, batch[0].Data)
		case q != nil:
			err = q.send(ctx, &req, batch)
		case method == "write":
			_, err = c.postOrCall(ctx, time.Now(), req, batch[0].Data)
		default:
			_, err = c.call(ctx, time.Now(), req, nil, batch)
		}
		return err
	}
	room := maxPayload
	for _, s := range spans {
		for len(s.Data) > room {
			n := room &^ 3
			batch = append(batch, engine.Span{ID: s.ID, Offset: s.Offset, Data: s.Data[:n]})
			if err := flush(); err != nil {
				return err
			}
			s.Offset, s.Data, batch, room = s.Offset+n, s.Data[n:], nil, maxPayload
		}
		batch, room = append(batch, s), room-len(s.Data)
	}
	return flush()
}

func (c *client) Write(ctx context.Context, src engine.Span) error {
	return c.transfer(ctx, "write", []engine.Span{src})
}

func (c *client) Read(ctx context.Context, dst []engine.Span) error {
	return c.transfer(ctx, "read", dst)
}

func (c *client) Prefetch(ctx context.Context, id engine.ID) error {
	return c.tell(ctx, request{Method: "prefetch", ID: id})
}

func (c *client) Run(ctx context.Context, call kernels.Call, in, out []engine.ID) error {
	if err := c.refused[call.Name()]; err != nil {
		return err
	}
	start := time.Now()
	params, err := call.Encode()
	if err != nil {
		return err
	}
	req := request{Method: "run", Op: call.Name(), In: slices.Clone(in), Out: slices.Clone(out),
		Caller: engine.CallerOf(ctx), WaitForCompiler: kernels.WaitsForCompiler(ctx)}
	if q := c.queueOf(ctx); q != nil {
		return q.add(ctx, req, params)
	}
	_, err = c.postOrCall(ctx, start, req, params)
	return err
}

func (c *client) Wait(ctx context.Context, faults engine.FaultPolicy) error {
	return c.tell(ctx, request{Method: "wait", Faults: faults, Caller: engine.CallerOf(ctx)})
}

func (c *client) Warm(ctx context.Context, ops []string) error {
	ops = slices.DeleteFunc(slices.Clone(ops), func(op string) bool { return c.refused[op] != nil })
	return c.tell(ctx, request{Method: "warm", Ops: ops})
}

func (c *client) Keep(ctx context.Context, entry engine.Entry, id engine.ID) error {
	c.history.named(id)
	return c.tell(ctx, request{Method: "keep", Entry: entry, ID: id})
}

func (c *client) Lookup(ctx context.Context, name string) (engine.ID, engine.Entry, error) {
	rep, err := c.ask(ctx, request{Method: "lookup", Entry: engine.Entry{Name: name}})
	if len(rep.Entries) == 0 {
		return 0, engine.Entry{}, err
	}
	return rep.ID, rep.Entries[0], err
}

func (c *client) Names(ctx context.Context) ([]engine.Entry, error) {
	rep, err := c.ask(ctx, request{Method: "names"})
	return rep.Entries, err
}

func (c *client) Reopen(ctx context.Context) ([]string, error) {
	c.history.forget()
	rep, err := c.ask(ctx, request{Method: "reopen"})
	return rep.Names, err
}

func (c *client) Stats() engine.Stats {
	ctx, cancel := context.WithTimeout(context.Background(), statsTimeout)
	defer cancel()
	if rep, _ := c.ask(ctx, request{Method: "stats"}); rep.Stats != nil {
		c.lastStats.Store(rep.Stats)
	}
	stats := *c.lastStats.Load()
	stats.Phases.Transport += time.Duration(c.transport.Load())
	return stats
}
