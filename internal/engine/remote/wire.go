// Package remote carries the Engine interface over a unix socket, to a worker
// process or to a notebook's kernel.
package remote

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
)

// Protocol is the version of the messages, and both ends must have the same. Raise it whenever a
// message changes. A change to an operation needs no new version, because the handshake compares the
// operations' schemas.
const Protocol = 3

// A frame is two little-endian u32 lengths, a JSON header and a raw payload.
// Longer transfers take several frames.
const (
	maxHeader  = 4 << 20
	maxPayload = 64 << 20
)

// sharedBytes is the smallest payload that goes through shared memory. From this size up, shared
// memory is faster than the socket.
const sharedBytes = 64 << 10

type request struct {
	Seq    uint64
	Method string
	// Posted is set if the client waits for no reply (see post.go).
	Posted bool `json:",omitempty"`

	Protocol int                `json:",omitempty"`
	Config   *engine.Config     `json:",omitempty"`
	ID       engine.ID          `json:",omitempty"`
	Size     int                `json:",omitempty"`
	Zero     bool               `json:",omitempty"`
	Extents  []extent           `json:",omitempty"`
	Op       string             `json:",omitempty"`
	In, Out  []engine.ID        `json:",omitempty"`
	Ops      []string           `json:",omitempty"`
	Entry    engine.Entry       `json:",omitzero"`
	Faults   engine.FaultPolicy `json:",omitempty"`
	Caller   engine.Caller      `json:",omitempty"`
	// WaitForCompiler carries kernels.WaitForCompiler to the server.
	WaitForCompiler bool `json:",omitempty"`

	Steps []request `json:",omitempty"` // the steps of a batch
	// Shared is set if the payloads of the request and its reply are in the shared memory. Bytes is
	// the length of the request's payload there. In a step of a batch, Bytes is the length of that
	// step's part of the payload.
	Shared bool `json:",omitempty"`
	Bytes  int  `json:",omitempty"`

	Schemas map[string]string `json:",omitempty"` // the operations' schemas; sent only in the greeting
}

// An extent is the wire form of an engine.Span: its tensor, offset and size. The span's bytes travel
// in the frame's payload.
type extent struct {
	ID           engine.ID
	Offset, Size int
}

type reply struct {
	Seq uint64
	// Busy is the time that the engine took. The rest of the round trip counts as transport. Queued is the
	// part of Busy that went to earlier, posted requests.
	Busy   time.Duration
	Queued time.Duration `json:",omitempty"`
	Error  *wireError    `json:",omitempty"`
	Notes  []string      `json:",omitempty"`

	Info    *driver.Info   `json:",omitempty"`
	ID      engine.ID      `json:",omitempty"`
	Entries []engine.Entry `json:",omitempty"`
	Names   []string       `json:",omitempty"`
	Stats   *engine.Stats  `json:",omitempty"`

	// The reply to a greeting carries the server's schemas, and says whether the server has mapped the
	// shared memory.
	Schemas map[string]string `json:",omitempty"`
	Shared  bool              `json:",omitempty"`
}

// A wireError carries an error to the other process, in a form on which errors.Is still works.
type wireError struct {
	Text  string
	Kinds []string
}

var sentinels = map[string]error{
	"memory": driver.ErrOutOfMemory, "lost": driver.ErrDeviceLost, "unavailable": driver.ErrUnavailable,
	"released": engine.ErrReleased, "closed": engine.ErrClosed, "unsupported": errors.ErrUnsupported,
	"cancelled": context.Canceled,
}

func newWireError(err error) *wireError {
	if err == nil {
		return nil
	}
	f := &wireError{Text: err.Error()}
	for kind, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			f.Kinds = append(f.Kinds, kind)
		}
	}
	return f
}

func (f *wireError) Error() string { return f.Text }

func (f *wireError) Unwrap() []error {
	var list []error
	for _, kind := range f.Kinds {
		if err := sentinels[kind]; err != nil {
			list = append(list, err)
		}
	}
	return list
}

// afterGreeting returns the reader of the frames that follow the greeting, which r has read from conn. For a
// hardware GPU it spins, since the CPU then has cores to spare.
func afterGreeting(r *bufio.Reader, conn net.Conn, device driver.Info) io.Reader {
	if !device.IsHardwareGPU() {
		return r
	}
	return bufio.NewReader(io.MultiReader(io.LimitReader(r, int64(r.Buffered())), spinning(conn)))
}

// encodeFrame returns the buffers of one frame, to be sent in a single write.
func encodeFrame(header any, payload []byte) (net.Buffers, error) {
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	if err := checkLengths(len(text), len(payload)); err != nil {
		return nil, err
	}
	head := binary.LittleEndian.AppendUint32(make([]byte, 0, 8+len(text)), uint32(len(text)))
	head = append(binary.LittleEndian.AppendUint32(head, uint32(len(payload))), text...)
	if len(payload) == 0 {
		return net.Buffers{head}, nil
	}
	return net.Buffers{head, payload}, nil
}

func checkLengths(header, payload int) error {
	if header > maxHeader || payload > maxPayload {
		return fmt.Errorf("a frame of %d + %d bytes is over the limit of %d + %d", header, payload, maxHeader, maxPayload)
	}
	return nil
}

// readHeader reads a frame's lengths and header, and returns the length of the payload that follows.
func readHeader(r io.Reader, header any) (payload int, err error) {
	var lengths [8]byte
	if _, err := io.ReadFull(r, lengths[:]); err != nil {
		return 0, err
	}
	size, payload := int(binary.LittleEndian.Uint32(lengths[:])), int(binary.LittleEndian.Uint32(lengths[4:]))
	if err := checkLengths(size, payload); err != nil {
		return 0, err
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return 0, err
	}
	if err := json.Unmarshal(text, header); err != nil {
		return 0, fmt.Errorf("malformed frame: %w", err)
	}
	return payload, nil
}
