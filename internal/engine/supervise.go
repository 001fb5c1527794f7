package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// runawayGrace is how long a user's kernel may go on after an interrupt before
// its device is given up. Nothing else can stop a running kernel.
const runawayGrace = 2 * time.Second

// errStale is a tensor's loss alone: the device that is open now may be healthy.
var errStale = fmt.Errorf("%w: the tensor is from before the device was reopened", driver.ErrDeviceLost)

// Supervise returns a backend on the engine that open returns. It remembers
// which tensors a lost device took along, and calls open again at Reopen.
func Supervise(ctx context.Context, open func(context.Context) (Engine, error)) (Backend, error) {
	e, err := open(ctx)
	if err != nil {
		return nil, err
	}
	s := &supervisor{open: open}
	s.current.Store(&life{Engine: e})
	return s, nil
}

type supervisor struct {
	open    func(context.Context) (Engine, error)
	current atomic.Pointer[life]

	mu   sync.Mutex // held across Reopen
	past Stats      // of the lives before
}

// A life is one opening of the device.
type life struct {
	Engine
	loss    atomic.Pointer[error]
	foreign atomic.Bool // a user's kernel may be running
	ahead   sync.Map    // the IDs that were prefetched and not read since
	last    atomic.Pointer[Stats]
}

type lifeStore struct {
	life *life
	id   ID
}

func (l *life) end(cause error) {
	if l.loss.CompareAndSwap(nil, &cause) {
		stats := Stats{}.plus(1, l.Stats()) // the totals, with no memory
		l.last.Store(&stats)
		go func() { _ = l.Close() }()
	}
}

func (l *life) stats() Stats {
	if last := l.last.Load(); last != nil {
		return *last
	}
	return l.Stats()
}

// use runs f on the present life, with the IDs of stores.
func (s *supervisor) use(ctx context.Context, stores []Store, f func(l *life, ids []ID) error) error {
	l := s.current.Load()
	if loss := l.loss.Load(); loss != nil {
		return *loss
	}
	ids := make([]ID, len(stores))
	for i, store := range stores {
		t := store.(lifeStore)
		if t.life != l {
			return errStale
		}
		ids[i] = t.id
	}
	err := f(l, ids)
	switch {
	case err == nil:
	case errors.Is(err, driver.ErrDeviceLost):
		l.end(err)
	case l.loss.Load() != nil: // closed under this call
		return *l.loss.Load()
	case ctx.Err() != nil && l.foreign.Swap(false):
		grace, cancel := context.WithTimeout(context.Background(), runawayGrace)
		defer cancel()
		if l.Wait(grace) != nil {
			l.end(fmt.Errorf("%w: it was shut down to stop a kernel that did not end", driver.ErrDeviceLost))
			return fmt.Errorf("%w; %w", err, *l.loss.Load())
		}
	}
	return err
}

func (s *supervisor) Alloc(ctx context.Context, size int, zero bool) (store Store, err error) {
	err = s.use(ctx, nil, func(l *life, _ []ID) error {
		id, err := l.Alloc(ctx, size, zero)
		store = lifeStore{l, id}
		return err
	})
	return store, err
}

func (s *supervisor) Free(store Store) {
	t := store.(lifeStore)
	t.life.ahead.Delete(t.id)
	t.life.Free(t.id)
}

func (s *supervisor) Write(ctx context.Context, src Piece) error {
	return s.use(ctx, []Store{src.Store}, func(l *life, ids []ID) error { return l.Write(ctx, Span{ids[0], src.Offset, src.Data}) })
}

func (s *supervisor) Read(ctx context.Context, dst []Piece) error {
	stores := make([]Store, len(dst))
	for i, p := range dst {
		stores[i] = p.Store
	}
	return s.use(ctx, stores, func(l *life, ids []ID) error {
		spans, waits := make([]Span, len(dst)), false
		for i, p := range dst {
			spans[i] = Span{ids[i], p.Offset, p.Data}
			if _, prefetched := l.ahead.LoadAndDelete(ids[i]); !prefetched && len(p.Data) > 0 {
				waits = true
			}
		}
		if !waits { // so it says nothing of the kernels that are queued
			return l.Read(ctx, spans)
		}
		return l.drained(l.Read(ctx, spans))
	})
}

// drained notes that a wait succeeded, if err is nil, and returns err.
func (l *life) drained(err error) error {
	if err == nil {
		l.foreign.Store(false)
	}
	return err
}

func (s *supervisor) Prefetch(ctx context.Context, store Store) error {
	return s.use(ctx, []Store{store}, func(l *life, ids []ID) error {
		l.ahead.Store(ids[0], true)
		return l.Prefetch(ctx, ids[0])
	})
}

func (s *supervisor) Run(ctx context.Context, call kernels.Call, in, out []Store) error {
	return s.use(ctx, append(in[:len(in):len(in)], out...), func(l *life, ids []ID) error {
		if call.Foreign() {
			l.foreign.Store(true)
		}
		return l.Run(ctx, call, ids[:len(in)], ids[len(in):])
	})
}

func (s *supervisor) Wait(ctx context.Context) error {
	return s.use(ctx, nil, func(l *life, _ []ID) error { return l.drained(l.Wait(ctx)) })
}

func (s *supervisor) Warm(ctx context.Context, ops []string) error {
	return s.use(ctx, nil, func(l *life, _ []ID) error { return l.Warm(ctx, ops) })
}

func (s *supervisor) Lost(store Store) bool { return store.(lifeStore).life.lost() }

// lost also asks a worker's client, which may know of a loss that no call has met.
func (l *life) lost() bool {
	if w, ok := l.Engine.(interface{ Err() error }); ok && w.Err() != nil {
		l.end(w.Err())
	}
	return l.loss.Load() != nil
}

func (s *supervisor) Reopen(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.current.Load()
	if !l.lost() {
		if err := s.Wait(ctx); !errors.Is(err, driver.ErrDeviceLost) {
			return err
		}
	}
	e, err := s.open(ctx)
	if err != nil {
		return err
	}
	s.past = s.past.plus(1, l.stats())
	s.current.Store(&life{Engine: e})
	return nil
}

func (s *supervisor) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Sum(s.past, s.current.Load().stats())
}

func (s *supervisor) Info() driver.Info { return s.current.Load().Info() }
func (s *supervisor) Close() error      { return s.current.Load().Close() }
