package engine

import (
	"context"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// A Backend holds bytes and runs operations. New makes an Engine of it by
// adding handles, names and bounds checks. A Backend is safe for concurrent
// use, and its methods mean what Engine's do.
type Backend interface {
	Info() driver.Info
	Alloc(ctx context.Context, size int, zero bool) (Store, error)
	Free(Store)
	Write(ctx context.Context, src Piece) error
	Read(ctx context.Context, dst []Piece) error
	Prefetch(ctx context.Context, s Store) error
	Run(ctx context.Context, call kernels.Call, in, out []Store) error
	Wait(ctx context.Context) error
	Warm(ctx context.Context, ops []string) error
	// Lost reports whether s went down with its device.
	Lost(s Store) bool
	Reopen(ctx context.Context) error
	Stats() Stats
	// Close is called last, after every Store has been freed.
	Close() error
}

// A Store is a tensor's bytes, in a form that only its Backend understands.
type Store any

// A Piece is a Span whose handle has been resolved and bounds checked.
type Piece struct {
	Store  Store
	Offset int
	Data   []byte
}
