package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/version"
	"github.com/gpukit-go/gpukit/kernels"
)

// An Opener opens the engine for a new client. The server calls detach after the client has
// disconnected and its handles have been freed.
type Opener func(context.Context, engine.Config) (e engine.Engine, detach func(), err error)

// Listen makes dir private to this user and listens on a socket in it. The
// listener's address is the socket's path.
func Listen(dir string) (net.Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	return net.Listen("unix", socketPath(dir))
}

func socketPath(dir string) string { return filepath.Join(dir, "socket") }

// Serve serves clients that run as this user until ctx ends. It then closes l and waits until all
// clients are detached.
func Serve(ctx context.Context, l net.Listener, open Opener) error {
	ctx, cancel := context.WithCancel(ctx)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer cancel()
	context.AfterFunc(ctx, func() { _ = l.Close() })
	for {
		conn, err := l.Accept()
		if ctx.Err() != nil && err != nil {
			return nil
		} else if err != nil {
			return err
		}
		clients.Go(func() { serveClient(ctx, conn, open) })
	}
}

// A serverConn is the server's end of one connection.
type serverConn struct {
	conn    net.Conn
	engine  engine.Engine
	refused refusedOps
	memory  []byte // shared with the client, or nil
	writing sync.Mutex
	posted  postedQueue

	mu      sync.Mutex
	owned   map[engine.ID]engine.ID // the client's tensors, keyed by the ID or alias that the client uses
	running map[uint64]context.CancelFunc
	// failed holds the error of each tensor that a posted request failed to make or to change, and reported
	// those of the errors that the client has been told.
	failed   map[engine.ID]*wireError
	reported []*wireError
	// failedCallers holds the first such error of each caller since its last wait.
	failedCallers map[engine.Caller]*wireError
}

func serveClient(ctx context.Context, conn net.Conn, open Opener) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = conn.Close() }()
	context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(exitGrace)) // leaves time to send the last replies
	})

	p := &serverConn{conn: conn, owned: map[engine.ID]engine.ID{}, running: map[uint64]context.CancelFunc{},
		failed: map[engine.ID]*wireError{}, failedCallers: map[engine.Caller]*wireError{}}
	first, memory := acceptMemory(conn)
	defer unmapMemory(memory)
	p.memory = memory
	r := bufio.NewReader(io.MultiReader(bytes.NewReader(first), conn))
	detach, err := p.greet(ctx, r, open)
	if err != nil {
		p.send(reply{Error: newWireError(err)}, nil)
		return
	}
	var calls sync.WaitGroup
	if err := p.receive(ctx, afterGreeting(r, conn, p.engine.Info()), &calls); !errors.Is(err, io.EOF) {
		p.send(reply{Error: newWireError(err)}, nil)
	}
	cancel() // stops the work of a client that has left
	calls.Wait()
	<-p.posted.drained()
	for _, id := range p.owned {
		p.engine.Free(id)
	}
	detach()
}

func (p *serverConn) greet(ctx context.Context, r io.Reader, open Opener) (detach func(), err error) {
	if uid, known := peerUser(p.conn); known && uid != os.Getuid() {
		return nil, fmt.Errorf("this session belongs to user %d, not %d", os.Getuid(), uid)
	}
	// The greeting of another protocol may not parse, so its version is checked first.
	var hello request
	payload, err := readHeader(r, &hello)
	switch {
	case hello.Protocol != Protocol && (err == nil || hello.Protocol != 0):
		return nil, fmt.Errorf("the client speaks protocol %d, and this gpukit (%s) speaks protocol %d; use one release for both",
			hello.Protocol, version.String(), Protocol)
	case err != nil:
		return nil, err
	case hello.Config == nil || payload != 0:
		return nil, errors.New("malformed greeting")
	}
	if p.engine, detach, err = open(ctx, *hello.Config); err != nil {
		return nil, err
	}
	info := p.engine.Info()
	p.refused = compareSchemas(hello.Schemas, "client")
	p.send(reply{Info: &info, Schemas: kernels.Schemas(), Shared: p.memory != nil}, nil)
	return detach, nil
}

// receive starts a call for each request until the connection fails.
func (p *serverConn) receive(ctx context.Context, r io.Reader, calls *sync.WaitGroup) error {
	for {
		var req request
		size, err := readHeader(r, &req)
		if err != nil {
			return err
		}
		payload := pooledBuffer(size)
		if _, err := io.ReadFull(r, *payload); err != nil {
			return err
		}
		switch {
		case req.Method == "free": // runs before later requests, so that the next allocation can reuse the memory
			p.posted.add(func() { p.free(req.ID) }, true)
			buffers.Put(payload)
		case req.Method == "cancel":
			p.finish(req.Seq)
		case req.Posted:
			p.posted.add(func() { p.runPosted(ctx, req, payload) }, false)
		default:
			earlier := p.posted.drained()
			ctx, cancel := context.WithCancel(ctx)
			p.mu.Lock()
			p.running[req.Seq] = cancel
			p.mu.Unlock()
			calls.Go(func() {
				defer p.finish(req.Seq)
				p.answer(ctx, req, payload, earlier)
			})
		}
	}
}

func (p *serverConn) finish(seq uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel := p.running[seq]; cancel != nil {
		cancel()
		delete(p.running, seq)
	}
}

// buffers is a pool of byte slices for payloads.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func pooledBuffer(size int) *[]byte {
	b := buffers.Get().(*[]byte)
	*b = slices.Grow((*b)[:0], size)[:size]
	return b
}

// payloads holds the payload of a request and that of its reply.
type payloads struct {
	in, out []byte
	// room returns a buffer of size bytes for the reply's payload. The buffer may overlap the request's
	// payload (the field in).
	room func(size int) []byte
}

// answer runs a request once the posted requests before it have run, which closes earlier, and replies.
func (p *serverConn) answer(ctx context.Context, req request, payload *[]byte, earlier <-chan struct{}) {
	defer buffers.Put(payload)
	arrived := time.Now()
	<-earlier
	rep := reply{Seq: req.Seq, Queued: time.Since(arrived)}
	ctx = progress.WithNotes(ctx, func(note string) { rep.Notes = append(rep.Notes, note) })
	data := &payloads{in: *payload, room: func(size int) []byte {
		*payload = slices.Grow((*payload)[:0], size)[:size]
		return *payload
	}}
	var err error
	if req.Shared && (p.memory == nil || req.Bytes < 0 || req.Bytes > len(p.memory)) {
		err = errors.New("a payload is outside the shared memory")
	} else if req.Shared {
		data = &payloads{in: p.memory[:req.Bytes], room: func(size int) []byte { return p.memory[:size] }}
	}
	if err == nil && req.Method == "batch" {
		err = p.runBatch(ctx, req.Steps, data, &rep)
	} else if err == nil {
		err = p.call(ctx, req, data, &rep)
	}
	if rep.ID != 0 {
		p.own(rep.ID, rep.ID)
	}
	rep.Busy, rep.Error = rep.Busy+rep.Queued, newWireError(err)
	if err != nil || req.Shared {
		data.out = nil
	}
	p.send(rep, data.out)
}

// call runs one request, or one step of a batch.
func (p *serverConn) call(ctx context.Context, req request, data *payloads, rep *reply) (err error) {
	defer kernels.Recover(&err)
	if failure := p.postedFailure(req); failure != nil {
		return failure
	}
	if req.Caller != 0 {
		ctx = engine.WithCaller(ctx, req.Caller)
	}
	var call kernels.Call
	var spans []engine.Span
	switch req.Method {
	case "run":
		if refusal := p.refused[req.Op]; refusal != nil {
			return refusal
		}
		if req.WaitForCompiler {
			ctx = kernels.WaitForCompiler(ctx)
		}
		call, err = kernels.Decode(req.Op, data.in)
	case "read", "write":
		spans, err = p.layOut(req, data)
	}
	if err != nil {
		return err
	}
	defer func(start time.Time) { rep.Busy = time.Since(start) }(time.Now())
	switch e := p.engine; req.Method {
	case "alloc":
		rep.ID, err = e.Alloc(ctx, req.Size, req.Zero)
	case "write":
		err = e.Write(ctx, spans[0])
	case "read":
		err = e.Read(ctx, spans)
	case "prefetch":
		err = e.Prefetch(ctx, p.resolve(req.ID))
	case "run":
		err = e.Run(ctx, call, p.resolveAll(req.In), p.resolveAll(req.Out))
	case "wait":
		err = e.Wait(ctx, req.Faults)
	case "warm":
		err = e.Warm(ctx, req.Ops)
	case "keep":
		err = e.Keep(ctx, req.Entry, p.resolve(req.ID))
	case "lookup":
		rep.Entries = make([]engine.Entry, 1)
		rep.ID, rep.Entries[0], err = e.Lookup(ctx, req.Entry.Name)
	case "names":
		rep.Entries, err = e.Names(ctx)
	case "reopen":
		rep.Names, err = e.Reopen(ctx)
	case "stats":
		rep.Stats = new(e.Stats())
	default:
		err = fmt.Errorf("unknown method %q", req.Method)
	}
	return err
}

// layOut turns a request's extents into spans that lie end to end in memory: in the request's payload
// for a write, and in the reply's payload for a read.
func (p *serverConn) layOut(req request, data *payloads) ([]engine.Span, error) {
	total := 0
	for _, x := range req.Extents {
		if x.Size < 0 || x.Size > maxPayload-total {
			return nil, errors.New("a transfer is over the limit of one frame")
		}
		total += x.Size
	}
	rest := data.in
	if req.Method == "read" {
		data.out = data.room(total)
		rest = data.out
	} else if len(req.Extents) != 1 || total != len(rest) {
		return nil, errors.New("a write's payload does not match its extent")
	}
	spans := make([]engine.Span, len(req.Extents))
	for i, x := range req.Extents {
		spans[i], rest = engine.Span{ID: p.resolve(x.ID), Offset: x.Offset, Data: rest[:x.Size]}, rest[x.Size:]
	}
	return spans, nil
}

// send writes a reply. It ignores a broken connection, which receive detects.
func (p *serverConn) send(rep reply, payload []byte) {
	frame, err := encodeFrame(rep, payload)
	if err != nil {
		frame, _ = encodeFrame(reply{Seq: rep.Seq, Error: newWireError(err)}, nil)
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = frame.WriteTo(p.conn)
}
