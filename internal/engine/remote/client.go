package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/kernels"
)

// cancelTimeout returns how long a cancelled call waits for the server's reply. The wait is short for
// a worker, which may be stuck in its driver. It is long for a notebook's kernel, which may first have
// to stop such a worker.
func (c *client) cancelTimeout() time.Duration {
	if c.worker != nil {
		return 300 * time.Millisecond
	}
	return 4 * time.Second
}

// A client implements engine.Engine by sending each call to a server.
type client struct {
	conn    *net.UnixConn
	info    driver.Info
	refused refusedOps
	worker  *worker       // nil when the server is not our child
	done    chan struct{} // closed when the connection has ended
	closing sync.Once

	writing sync.Mutex
	held    []byte      // frames that sendSoon has held back; guarded by writing
	holding atomic.Bool // set while a timer is due to send them

	posts   bool // whether any requests are posted
	history history
	aliases atomic.Uint64

	// memory is shared with the server, or is nil. Only one request at a time may use the memory, and
	// holds it until the reply arrives. memoryOwner is the Seq of that request, or 0. Other requests
	// use the socket meanwhile.
	memory      []byte
	memoryOwner atomic.Uint64

	transport atomic.Int64
	lastStats atomic.Pointer[engine.Stats]

	mu      sync.Mutex
	seq     uint64
	pending map[uint64]*pendingCall
	unsent  map[engine.ID]*batchQueue // for each tensor, the queue with an unsent step that needs it
	err     error                     // why the connection ended
}

type pendingCall struct {
	into   []engine.Span // the spans that receive the reply's payload
	answer chan reply
}

// Dial attaches to the server on a socket.
func Dial(ctx context.Context, socket string, config engine.Config) (engine.Engine, error) {
	return dial(ctx, socket, config, nil)
}

func dial(ctx context.Context, socket string, config engine.Config, w *worker) (engine.Engine, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	c := &client{conn: conn, worker: w, done: make(chan struct{}), pending: map[uint64]*pendingCall{}, unsent: map[engine.ID]*batchQueue{}}
	c.lastStats.Store(&engine.Stats{})
	r := bufio.NewReader(conn)
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	// Errors in sending are ignored: a server that refuses the client may close the connection early,
	// and its reply gives the reason.
	greeting, _ := encodeFrame(request{Method: "hello", Protocol: Protocol, Config: &config, Schemas: kernels.Schemas()}, nil)
	memory := offerMemory(conn, bytes.Join(greeting, nil))
	runtime.AddCleanup(c, unmapMemory, memory)
	var rep reply
	_, err = readHeader(r, &rep)
	switch {
	case !stop():
		err = ctx.Err()
	case err != nil:
		err = fmt.Errorf("%w: %s", driver.ErrUnavailable, c.cause(err))
	case rep.Error != nil:
		err = rep.Error
	case rep.Info == nil:
		err = errors.New("malformed greeting")
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	c.info = *rep.Info
	c.posts = c.info.IsGPU()
	if rep.Shared {
		c.memory = memory
	}
	server := "worker"
	if w == nil {
		server = "notebook's kernel"
	}
	c.refused = compareSchemas(rep.Schemas, server)
	go c.receive(afterGreeting(r, conn, c.info))
	return c, nil
}

// cause returns a description of why the connection broke.
func (c *client) cause(err error) string {
	if c.worker != nil {
		return c.worker.exitReason()
	}
	return fmt.Sprintf("the connection to the session ended (%v)", err)
}

func (c *client) send(req request, payload []byte) error {
	frame, err := encodeFrame(req, payload)
	if err != nil {
		return err
	}
	c.write(frame)
	return nil
}

// write sends the frames that were held back, and then frame.
func (c *client) write(frame net.Buffers) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if len(c.held) > 0 {
		frame, c.held = append(net.Buffers{c.held}, frame...), c.held[:0]
	}
	_, _ = frame.WriteTo(c.conn) // receive detects a broken connection and reports its cause
}

// sendSoon sends a request that has no payload and gets no reply. It holds the request back for up to a
// millisecond, since going with the next one saves a system call and a wake-up of the server.
func (c *client) sendSoon(req request) error {
	frame, err := encodeFrame(req, nil)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.held = append(c.held, frame[0]...)
	if !c.holding.Swap(true) {
		time.AfterFunc(time.Millisecond, func() {
			c.holding.Store(false)
			c.write(nil)
		})
	}
	return nil
}

func (c *client) receive(r io.Reader) {
	var err error
	for err == nil {
		err = c.receiveOne(r)
	}
	if c.Err() == nil {
		c.fail(fmt.Errorf("%w: %s", driver.ErrDeviceLost, c.cause(err)))
	}
	close(c.done)
}

func (c *client) receiveOne(r io.Reader) error {
	var rep reply
	size, err := readHeader(r, &rep)
	if err != nil {
		return err
	}
	if rep.Seq == 0 && rep.Error != nil {
		return rep.Error
	}
	x := c.takePending(rep.Seq)
	shared := rep.Seq != 0 && c.memoryOwner.Load() == rep.Seq
	defer c.memoryOwner.CompareAndSwap(rep.Seq, 0)
	if x == nil { // the caller has stopped waiting
		if rep.ID != 0 {
			go c.Free(rep.ID)
		}
		_, err := io.CopyN(io.Discard, r, int64(size))
		return err
	}
	if rep.Error == nil && shared {
		rest := c.memory
		for _, s := range x.into {
			rest = rest[driver.CopyBytes(s.Data, rest):]
		}
	} else if rep.Error == nil {
		for _, s := range x.into {
			if size -= len(s.Data); size >= 0 {
				if _, err := io.ReadFull(r, s.Data); err != nil {
					return err
				}
			}
		}
	}
	if size != 0 {
		return errors.New("a reply has the wrong length")
	}
	c.memoryOwner.CompareAndSwap(rep.Seq, 0) // release the shared memory before the caller can send another request
	x.answer <- rep
	return nil
}

// takePending removes and returns a pending call, or nil if it has already been taken. Only the
// goroutine that takes a call may use the call's buffers.
func (c *client) takePending(seq uint64) *pendingCall {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.pending[seq]
	delete(c.pending, seq)
	return x
}

func (c *client) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
}

// Err returns why the connection ended, or nil while it is open.
func (c *client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// call sends req with payload, waits for the reply, and copies the reply's payload to the spans in
// into. Transport time is measured from start, so that it can include encoding the request.
func (c *client) call(ctx context.Context, start time.Time, req request, payload []byte, into []engine.Span) (reply, error) {
	if err := errors.Join(ctx.Err(), c.Err()); err != nil {
		return reply{}, err
	}
	x := &pendingCall{into, make(chan reply, 1)}
	c.mu.Lock()
	c.seq++
	req.Seq = c.seq
	c.pending[req.Seq] = x
	c.mu.Unlock()
	if max(len(payload), totalBytes(into)) >= sharedBytes && len(payload) <= len(c.memory) && c.memory != nil && c.memoryOwner.CompareAndSwap(0, req.Seq) {
		req.Shared, req.Bytes, payload = true, driver.CopyBytes(c.memory, payload), nil
	}
	if err := c.send(req, payload); err != nil {
		c.takePending(req.Seq)
		c.memoryOwner.CompareAndSwap(req.Seq, 0)
		return reply{}, err
	}
	var grace <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case rep := <-x.answer:
			if req.Method != "stats" {
				c.transport.Add(int64(time.Since(start) - rep.Busy))
			}
			for _, note := range rep.Notes {
				progress.Note(ctx, "%s", note)
			}
			switch {
			case rep.Error == nil:
				return rep, nil
			case ctx.Err() != nil && !errors.Is(rep.Error, driver.ErrDeviceLost):
				return reply{}, ctx.Err()
			}
			return reply{}, rep.Error
		case <-c.done:
			return reply{}, c.Err()
		case <-cancelled:
			_ = c.send(request{Seq: req.Seq, Method: "cancel"}, nil)
			cancelled, grace = nil, time.After(c.cancelTimeout())
		case <-grace:
			if c.takePending(req.Seq) != nil {
				return reply{}, ctx.Err()
			}
		}
	}
}

func totalBytes(spans []engine.Span) (total int) {
	for _, s := range spans {
		total += len(s.Data)
	}
	return total
}

// Close returns once the server has freed this client's tensors.
func (c *client) Close() error {
	c.closing.Do(func() {
		c.fail(engine.ErrClosed)
		_ = c.conn.CloseWrite()
		select {
		case <-c.done:
		case <-time.After(c.cancelTimeout()):
		}
		_ = c.conn.Close()
		if c.worker != nil {
			c.worker.stop()
		}
	})
	return nil
}
