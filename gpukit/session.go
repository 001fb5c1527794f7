// Package gpukit runs scientific kernels on the CPU or a GPU.
//
// A [Session] owns one device, with its compiled pipelines, its buffer pool and its tensors.
// Operations are queued and leave their results on the device. A program waits for the device only
// when it reads a [Tensor].
//
// The package is pure Go. To use a GPU, add a blank import of gpukit/webgpu or gpukit/cuda, or run the
// GPU in a worker process with [GPUsInWorker].
package gpukit

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/engine/device"
	"github.com/gpukit-go/gpukit/kernels"
)

// Test for these errors with errors.Is. If a device that was chosen by name cannot run an operation,
// the error matches errors.ErrUnsupported.
var (
	ErrUnavailable = driver.ErrUnavailable
	ErrOutOfMemory = driver.ErrOutOfMemory
	// ErrDeviceLost means that the device has failed and its tensors are gone. Under auto, upload the
	// data again and repeat the step. On any other device, first call [Session.Reopen].
	ErrDeviceLost = driver.ErrDeviceLost
	ErrReleased   = engine.ErrReleased
	ErrClosed     = engine.ErrClosed
)

// A Session is an open device. It is safe for concurrent use, as long as no
// two goroutines use one tensor while either is changing it.
type Session struct {
	engine engine.Engine
	config engine.Config
	loans  loanTable
	stored storedTensors

	recorder     recorder
	worker       string      // the worker executable given to GPUsInWorker, or ""
	unmeasurable atomic.Bool // set once measuring the device's peaks has failed

	mu      sync.Mutex
	loading map[string]chan struct{} // the names that Keep is loading
}

// Open returns a session on the device auto, or on the device named with [On]. In a notebook, Open
// attaches to the notebook's shared session for that device. The first cell to open a shared session
// sets its options.
func Open(ctx context.Context, options ...Option) (*Session, error) {
	config := configure(options)
	if s, ok := restoredSessions.Load(config.Device); ok && isShared(config) {
		return s.(*Session), nil
	}
	return open(ctx, config)
}

func open(ctx context.Context, config engine.Config) (*Session, error) {
	e, err := device.Open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", config.Device, err)
	}
	return &Session{engine: e, config: config, worker: config.Worker, loading: map[string]chan struct{}{}}, nil
}

func configure(options []Option) engine.Config {
	config := engine.Config{Device: "auto"}
	for _, o := range options {
		o(&config)
	}
	return config
}

// Close waits for running calls, then frees the device and every tensor. In a
// notebook the session lives on, with its named tensors and those of earlier cells' variables.
func (s *Session) Close() error {
	if restored, _ := restoredSessions.Load(s.config.Device); restored == s { // the cell's variables use s until the cell ends
		return nil
	}
	return s.engine.Close()
}

// Info describes the session's device.
func (s *Session) Info() Info { return Info(s.engine.Info()) }

// Threads returns how many CPU threads the session's work may use. On a GPU that is the work that stays on
// the host.
func (s *Session) Threads() int {
	return cmp.Or(s.Info().Threads, s.config.Threads, runtime.GOMAXPROCS(0))
}

// Stats returns the session's counters and times so far.
func (s *Session) Stats() Stats { return statsOf(s.engine.Stats()) }

// Wait returns when all queued work is done. Reads wait by themselves, so Wait is needed only for
// timing. It covers the work of every goroutine, and so returns the error of any kernel whose failure
// has not been returned yet. To get only your own errors, read your results. Under the context that
// Profile passes to its function, it returns only the errors of the work that was given that context.
func (s *Session) Wait(ctx context.Context) error {
	return s.fail("wait", s.engine.Wait(ctx, engine.ReportFaults))
}

// Warm compiles the pipelines of the named kernel families ("align", "gemm", "reduce", "activate"), so
// that their first use is as fast as later ones. With no names it compiles all families.
func (s *Session) Warm(ctx context.Context, families ...string) error {
	byFamily := map[string][]string{}
	var known, ops []string
	for _, op := range kernels.Names() {
		family, _, _ := strings.Cut(op, ".")
		byFamily[family] = append(byFamily[family], op)
		known = append(known, family)
	}
	known = slices.Compact(known)
	if len(families) == 0 {
		families = known
	}
	for _, family := range families {
		if byFamily[family] == nil {
			return fmt.Errorf("warm: unknown kernel family %q; this program has %s", family, strings.Join(known, ", "))
		}
		ops = append(ops, byFamily[family]...)
	}
	return s.fail("warm", s.engine.Warm(ctx, ops))
}

// Reopen opens a lost device again, and returns the names of the kept tensors that were lost. It does
// nothing to a healthy device.
func (s *Session) Reopen(ctx context.Context) (lost []string, err error) {
	lost, err = s.engine.Reopen(ctx)
	return lost, s.fail("reopen", err)
}

// fail wraps err with the names of the operation and the device. It returns nil if err is nil.
func (s *Session) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s on %s: %w", op, s.Info().Device, err)
}
