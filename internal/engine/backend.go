package engine

import (
	"context"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// A Backend stores bytes and runs operations on one device. [New] turns it into an Engine by adding
// handles, names and bounds checks. A Backend is safe for concurrent use, and each of its methods has
// the meaning of the Engine method of the same name.
type Backend interface {
	Info() driver.Info
	Alloc(ctx context.Context, size int, zero bool) (Store, error)
	Free(Store)
	Write(ctx context.Context, src Piece) error
	Read(ctx context.Context, dst []Piece) error
	Prefetch(ctx context.Context, s Store) error
	Run(ctx context.Context, call kernels.Call, in, out []Store) error
	Wait(ctx context.Context, faults FaultPolicy) error
	Warm(ctx context.Context, ops []string) error
	// Lost reports whether s was lost with its device.
	Lost(s Store) bool
	Reopen(ctx context.Context) error
	Stats() Stats
	// Close is called last, after every Store has been freed.
	Close() error
}

// A Store is a tensor's bytes, in a form that only its Backend understands.
type Store any

// A Piece is a [Span] after its handle has been resolved to a Store and its bounds have been checked.
type Piece struct {
	Store  Store
	Offset int
	Data   []byte
}
