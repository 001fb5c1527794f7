package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
)

type blockParams struct{ Unused bool }

var blockStarted, blockEnded = make(chan bool, 1), make(chan bool, 1)

// blockOp runs until it is cancelled.
var blockOp = kernels.Define(kernels.Op[blockParams]{Name: "probe.block", Reference: func(h *kernels.Host, _ blockParams) error {
	blockStarted <- true
	<-h.Ctx.Done()
	blockEnded <- true
	return h.Ctx.Err()
}})

// serve starts a server on one lasting CPU engine, whose budget keeps fuzzing small.
func serve(t testing.TB) (socket string, e engine.Engine) {
	e = engine.New(engine.NewHost(engine.Config{Device: "cpu", Budget: 1 << 20}))
	return serveEngine(t, e), e
}

func serveEngine(t testing.TB, e engine.Engine) (socket string) {
	dir, err := os.MkdirTemp("", "remote")
	if err != nil {
		t.Fatal(err)
	}
	l, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, ended := t.Context(), make(chan error)
	go func() {
		ended <- Serve(ctx, l, func(context.Context, engine.Config) (engine.Engine, func(), error) { return e, func() {}, nil })
	}()
	t.Cleanup(func() {
		if err := errors.Join(<-ended, os.Remove(dir)); err != nil {
			t.Error(err)
		}
	})
	return l.Addr().String()
}

func attach(t testing.TB, socket string) engine.Engine {
	c, err := Dial(t.Context(), socket, engine.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func frame(header any, payload string) []byte {
	parts, _ := encodeFrame(header, []byte(payload))
	return bytes.Join(parts, nil)
}

func hello() []byte {
	return frame(request{Protocol: Protocol, Config: &engine.Config{}, Schemas: kernels.Schemas()}, "")
}

// converse sends raw bytes and returns all that comes back.
func converse(t testing.TB, socket string, parts ...[]byte) string {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	go func() {
		_, _ = conn.Write(bytes.Join(parts, nil))
		_ = conn.CloseWrite()
	}()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func TestDisconnectingFreesUnnamedTensorsOnly(t *testing.T) {
	socket, e := serve(t)
	c, ctx := attach(t, socket), t.Context()
	kept, _ := c.Alloc(ctx, 256, true)
	_, err := c.Alloc(ctx, 4096, true)
	if err := errors.Join(err, c.Keep(ctx, engine.Entry{Name: "kept", Shape: []int{64}}, kept), c.Close()); err != nil {
		t.Fatal(err)
	}
	if got := e.Stats().BytesInUse; got != 256 {
		t.Errorf("%d bytes are in use", got)
	}
	if id, entry, err := attach(t, socket).Lookup(ctx, "kept"); id == 0 || entry.Shape[0] != 64 {
		t.Errorf("the next client finds %v, %v, %v", id, entry, err)
	}
}

func TestCancellingOrDisconnectingStopsRunningWork(t *testing.T) {
	socket, _ := serve(t)
	c := attach(t, socket)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-blockStarted; cancel() }()
	if err := c.Run(ctx, blockOp.With(blockParams{}), nil, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	<-blockEnded
	go func() { <-blockStarted; _ = c.Close() }()
	if err := c.Run(t.Context(), blockOp.With(blockParams{}), nil, nil); err == nil {
		t.Error("a call outlived its connection")
	}
	<-blockEnded
}

func TestBadFramesAreRefusedByName(t *testing.T) {
	socket, _ := serve(t)
	for want, parts := range map[string][][]byte{
		"client speaks protocol 99": {frame(map[string]any{"Protocol": 99, "Config": "another form"}, "")},
		"client speaks protocol 1,": {frame(request{Protocol: 1, Config: &engine.Config{}}, "")},
		"malformed greeting":        {frame(request{Protocol: Protocol}, "")},
		"bytes is over the limit":   {hello(), []byte("\x02\x00\x00\x00\xff\xff\xff\xff{}")},
		"malformed frame":           {hello(), []byte("\x02\x00\x00\x00\x00\x00\x00\x00{{")},
		"unknown method":            {hello(), frame(request{Seq: 1, Method: "dance"}, "")},
		"unknown operation":         {hello(), frame(request{Seq: 1, Method: "run", Op: "dance"}, "")},
		"parameters of probe.block": {hello(), frame(request{Seq: 1, Method: "run", Op: "probe.block"}, "junk")},
		"limit of one frame":        {hello(), frame(request{Seq: 1, Method: "read", Extents: []extent{{Size: 1 << 40}}}, "")},
		"outside the shared memory": {hello(), frame(request{Seq: 1, Method: "write", Shared: true, Bytes: 4}, "")},
		"does not match its steps":  {hello(), frame(request{Seq: 1, Method: "batch", Steps: []request{{Method: "write", Bytes: 8}}}, "data")},
		"a step of a batch cannot":  {hello(), frame(request{Seq: 1, Method: "batch", Steps: []request{{Method: "alloc", ID: 1}}}, "")},
		"does not match":            {hello(), frame(request{Seq: 1, Method: "write"}, "data")},
	} {
		if got := converse(t, socket, parts...); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if _, err := attach(t, socket).Alloc(t.Context(), 4, true); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

func FuzzServer(f *testing.F) {
	socket, e := serve(f)
	f.Add(frame(request{Seq: 1, Method: "alloc", Size: 8}, ""))
	f.Add(frame(request{Seq: 1, Method: "write", Extents: []extent{{1, 0, 4}}}, "data"))
	f.Add(frame(request{Seq: 1, Method: "read", Extents: []extent{{1, -4, 4}}}, ""))
	f.Add(frame(request{Seq: 1, Method: "batch", Steps: []request{
		{Method: "alloc", ID: firstAlias, Size: 8}, {Method: "write", Bytes: 4, Extents: []extent{{firstAlias, 0, 4}}},
	}}, "data"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if bytes.Contains(data, []byte("block")) || bytes.Contains(data, []byte("keep")) {
			t.Skip()
		}
		if got := converse(t, socket, hello(), data); strings.Contains(got, "internal error") || e.Stats().BytesInUse != 0 {
			t.Errorf("got %q, with %d bytes left", got, e.Stats().BytesInUse)
		}
	})
}

func TestAWorkerThatIsNotGpukitIsNamedInTheError(t *testing.T) {
	for _, name := range []string{filepath.Join(t.TempDir(), "nonesuch"), "true"} {
		if _, err := exec.LookPath(name); name == "true" && err != nil {
			continue
		}
		if _, err := Spawn(t.Context(), name, engine.Config{}); !errors.Is(err, driver.ErrUnavailable) || !strings.Contains(err.Error(), name) {
			t.Error(err)
		}
	}
}
