package remote

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
)

// A round trip to the server takes many times as long as a launch on a card. So a client posts a request,
// which means that it does not wait for a reply, if it knows that the request will succeed: the same request
// has succeeded before, with at least as much memory in use. A loop on a GPU thus waits only in its first
// rounds, and callers still get errors such as "unsupported" and "out of memory" from the call itself.
//
// A posted request can fail all the same, for example if another program has filled the card. The server
// then returns the error from every later request that uses the posted request's results.

const (
	// After maxPosted posted requests the client waits for a reply, which bounds the server's queue.
	maxPosted = 512
	// An operation is posted only if the server took less than maxPostedTime to queue it, because a posted
	// request cannot be cancelled.
	maxPostedTime = 2 * time.Millisecond
	// maxPostedBytes is the largest payload of a posted request.
	maxPostedBytes = 16 << 10
	// maxSucceeded is the most requests that a client remembers. When it is reached, all are forgotten.
	maxSucceeded = 2048
)

// A history is what a client knows of its tensors and of earlier requests.
type history struct {
	mu sync.Mutex
	// sizes holds the bytes of each tensor that this client has allocated and not named. Another client
	// may use a named tensor, so every change to one must have happened when its call returns.
	sizes map[engine.ID]int
	inUse int
	// succeeded maps the key of a request to the most bytes that were in use when the request succeeded.
	succeeded map[string]int
	posted    int // requests since the last one that waited
}

func (h *history) allocated(id engine.ID, size int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sizes == nil {
		h.sizes = map[engine.ID]int{}
	}
	h.sizes[id] = size
	h.inUse += size
}

func (h *history) freed(id engine.ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.inUse -= h.sizes[id]
	delete(h.sizes, id)
}

// named records that a tensor has been given a name, under which its memory may outlast its handle.
func (h *history) named(id engine.ID) {
	h.freed(id)
	h.forget()
}

func (h *history) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.succeeded = nil
}

// key returns all that decides whether req succeeds, apart from the free memory. It returns "" for a request
// that must never be posted.
func (h *history) key(req request, payload []byte) string {
	if len(payload) > maxPostedBytes {
		return ""
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	key := append(append(make([]byte, 0, 64+len(payload)), req.Method...), req.Op...)
	numbers, ids := []int{0, req.Size, len(req.In), len(req.Out)}, slices.Concat(req.In, req.Out)
	for _, e := range req.Extents {
		numbers, ids, payload = append(numbers, e.Offset, e.Size), append(ids, e.ID), nil
	}
	for i, id := range ids {
		size, known := h.sizes[id]
		if !known {
			return ""
		}
		numbers = append(numbers, size, slices.Index(ids[:i], id))
	}
	for _, n := range numbers {
		key = binary.AppendVarint(key, int64(n))
	}
	return string(append(key, payload...))
}

// mayPost reports whether the request with the given key is to be posted. It also returns the bytes in use.
func (h *history) mayPost(key string) (post bool, inUse int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	limit, known := h.succeeded[key]
	if post = known && h.inUse <= limit && h.posted < maxPosted; post {
		h.posted++
	} else {
		h.posted = 0
	}
	return post, h.inUse
}

func (h *history) remember(key string, inUse int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.succeeded == nil || len(h.succeeded) >= maxSucceeded {
		h.succeeded = map[string]int{}
	}
	h.succeeded[key] = max(h.succeeded[key], inUse)
}

// postOrCall sends an allocation, a write or an operation, and returns the ID of a new tensor. Only a GPU's
// requests are posted, since a CPU does the work, and finds a kernel's errors, before it replies.
func (c *client) postOrCall(ctx context.Context, start time.Time, req request, payload []byte) (engine.ID, error) {
	if !c.posts {
		rep, err := c.call(ctx, start, req, payload, nil)
		return rep.ID, err
	}
	key := c.history.key(req, payload)
	post, inUse := c.history.mayPost(key)
	if !post {
		rep, err := c.call(ctx, start, req, payload, nil)
		if err == nil && key != "" && rep.Busy-rep.Queued < maxPostedTime {
			c.history.remember(key, inUse)
		} else if errors.Is(err, driver.ErrOutOfMemory) {
			c.history.forget()
		}
		return rep.ID, err
	}
	if err := errors.Join(ctx.Err(), c.Err()); err != nil {
		return 0, err
	}
	defer func() { c.transport.Add(int64(time.Since(start))) }()
	if req.Posted = true; req.Method == "alloc" {
		req.ID = c.newAlias()
		return req.ID, c.sendSoon(req)
	}
	return 0, c.send(req, payload)
}

// A postedQueue runs a connection's posted requests in order, on a goroutine that lives while there are any.
type postedQueue struct {
	mu      sync.Mutex
	tasks   []func()
	running bool
}

// add runs task after the tasks that were added before it. If there are none and now is set, it runs task
// before it returns.
func (q *postedQueue) add(task func(), now bool) {
	q.mu.Lock()
	if now && !q.running {
		q.mu.Unlock()
		task()
		return
	}
	defer q.mu.Unlock()
	if q.tasks = append(q.tasks, task); !q.running {
		q.running = true
		go q.run()
	}
}

func (q *postedQueue) run() {
	for {
		q.mu.Lock()
		tasks := q.tasks
		q.tasks, q.running = nil, len(tasks) > 0
		q.mu.Unlock()
		if len(tasks) == 0 {
			return
		}
		for _, task := range tasks {
			task()
		}
	}
}

// drained returns a channel that is closed once the tasks so far have run.
func (q *postedQueue) drained() <-chan struct{} {
	done := make(chan struct{})
	q.add(func() { close(done) }, true)
	return done
}

// runPosted runs a posted request. If it fails, its error goes to the tensors that it should have written.
func (p *serverConn) runPosted(ctx context.Context, req request, payload *[]byte) {
	defer buffers.Put(payload)
	results := (&request{ID: req.ID, Out: req.Out, Extents: req.Extents}).tensors()
	var rep reply
	err := p.step(ctx, req, &payloads{in: *payload}, &rep)
	if rep.ID != 0 {
		p.own(req.ID, rep.ID)
	}
	if err != nil {
		failure, inherited := errors.AsType[*wireError](err)
		if !inherited {
			failure = newWireError(err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, id := range results {
			p.failed[id] = failure
		}
		if req.Caller != 0 && p.failedCallers[req.Caller] == nil {
			p.failedCallers[req.Caller] = failure
		}
	}
}

// postedFailure returns the error of a posted request on which req depends, or nil. A wait for the whole
// session depends on them all, and returns each error once. A caller's wait depends on that caller's operations.
func (p *serverConn) postedFailure(req request) *wireError {
	p.mu.Lock()
	defer p.mu.Unlock()
	if req.Faults == engine.ReportFaults && req.Caller != 0 {
		defer delete(p.failedCallers, req.Caller)
		return p.failedCallers[req.Caller]
	}
	if len(p.failed) == 0 {
		return nil
	}
	ids := req.tensors()
	if req.Faults == engine.ReportFaults {
		for id, err := range p.failed {
			if !slices.Contains(p.reported, err) {
				ids = append(ids, id)
			}
		}
	}
	for _, id := range ids {
		if err := p.failed[id]; err != nil {
			if !req.Posted && !slices.Contains(p.reported, err) {
				p.reported = append(p.reported, err)
			}
			return err
		}
	}
	return nil
}
