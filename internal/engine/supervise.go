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

// runawayGrace is how long a user's kernel may keep running after an interrupt. After that the device
// is closed and counts as lost, since nothing else can stop a running kernel.
const runawayGrace = 2 * time.Second

// errStale is the error for a tensor that was created before Reopen. The device itself may be healthy.
var errStale = fmt.Errorf("%w: the tensor is from before the device was reopened", driver.ErrDeviceLost)

// Supervise wraps the engine that open returns in a backend that can recover from a lost device. The
// backend tracks which tensors were lost, and its Reopen calls open again.
func Supervise(ctx context.Context, open func(context.Context) (Engine, error)) (Backend, error) {
	e, err := open(ctx)
	if err != nil {
		return nil, err
	}
	s := &supervisor{open: open}
	s.current.Store(&instance{Engine: e})
	return s, nil
}

type supervisor struct {
	open    func(context.Context) (Engine, error)
	current atomic.Pointer[instance]

	mu   sync.Mutex // held across Reopen
	past Stats      // the summed statistics of earlier instances
}

// An instance is the engine from one opening of the device, until it is lost or
// closed. Reopen replaces a lost instance with a new one.
type instance struct {
	Engine
	loss             atomic.Pointer[error]
	userKernelQueued atomic.Bool           // a user's kernel may be running
	prefetched       sync.Map              // the IDs of tensors that were prefetched and have not been read since
	last             atomic.Pointer[Stats] // the running totals at the time of the loss
}

type instanceStore struct {
	instance *instance
	id       ID
}

// markLost marks the instance as lost and closes it. Only the first cause is kept.
func (inst *instance) markLost(cause error) {
	if inst.loss.CompareAndSwap(nil, &cause) {
		stats := Stats{}.plus(1, inst.Stats()) // the running totals, without the memory fields
		inst.last.Store(&stats)
		go func() { _ = inst.Close() }()
	}
}

func (inst *instance) stats() Stats {
	if last := inst.last.Load(); last != nil {
		return *last
	}
	return inst.Stats()
}

// use calls f with the current instance and the IDs that stores have in it. It fails without calling f
// if the instance is lost, or if a store belongs to an earlier instance.
func (s *supervisor) use(ctx context.Context, stores []Store, f func(inst *instance, ids []ID) error) error {
	inst := s.current.Load()
	if loss := inst.loss.Load(); loss != nil {
		return *loss
	}
	ids := make([]ID, len(stores))
	for i, store := range stores {
		t := store.(instanceStore)
		if t.instance != inst {
			return errStale
		}
		ids[i] = t.id
	}
	err := f(inst, ids)
	switch {
	case err == nil:
	case errors.Is(err, driver.ErrDeviceLost):
		inst.markLost(err)
	case inst.loss.Load() != nil: // another call found the loss and closed the engine
		return *inst.loss.Load()
	case ctx.Err() != nil && inst.userKernelQueued.Swap(false):
		grace, cancel := context.WithTimeout(context.Background(), runawayGrace)
		defer cancel()
		if inst.Wait(grace, IgnoreFaults) != nil {
			inst.markLost(fmt.Errorf("%w: it was shut down to stop a kernel that did not end", driver.ErrDeviceLost))
			return fmt.Errorf("%w; %w", err, *inst.loss.Load())
		}
	}
	return err
}

func (s *supervisor) Alloc(ctx context.Context, size int, zero bool) (store Store, err error) {
	err = s.use(ctx, nil, func(inst *instance, _ []ID) error {
		id, err := inst.Alloc(ctx, size, zero)
		store = instanceStore{inst, id}
		return err
	})
	return store, err
}

func (s *supervisor) Free(store Store) {
	t := store.(instanceStore)
	t.instance.prefetched.Delete(t.id)
	t.instance.Free(t.id)
}

func (s *supervisor) Write(ctx context.Context, src Piece) error {
	return s.use(ctx, []Store{src.Store}, func(inst *instance, ids []ID) error { return inst.Write(ctx, Span{ids[0], src.Offset, src.Data}) })
}

func (s *supervisor) Read(ctx context.Context, dst []Piece) error {
	stores := make([]Store, len(dst))
	for i, p := range dst {
		stores[i] = p.Store
	}
	return s.use(ctx, stores, func(inst *instance, ids []ID) error {
		spans, waits := make([]Span, len(dst)), false
		for i, p := range dst {
			spans[i] = Span{ids[i], p.Offset, p.Data}
			if _, prefetched := inst.prefetched.LoadAndDelete(ids[i]); !prefetched && len(p.Data) > 0 {
				waits = true
			}
		}
		if !waits { // every span was prefetched, so this read does not show that a user's kernel has ended
			return inst.Read(ctx, spans)
		}
		return inst.afterWait(inst.Read(ctx, spans))
	})
}

// afterWait returns err, the result of waiting for the device. If the wait succeeded, afterWait
// records that no user's kernel is running any more.
func (inst *instance) afterWait(err error) error {
	if err == nil {
		inst.userKernelQueued.Store(false)
	}
	return err
}

func (s *supervisor) Prefetch(ctx context.Context, store Store) error {
	return s.use(ctx, []Store{store}, func(inst *instance, ids []ID) error {
		inst.prefetched.Store(ids[0], true)
		return inst.Prefetch(ctx, ids[0])
	})
}

func (s *supervisor) Run(ctx context.Context, call kernels.Call, in, out []Store) error {
	return s.use(ctx, append(in[:len(in):len(in)], out...), func(inst *instance, ids []ID) error {
		if call.Unbounded() {
			inst.userKernelQueued.Store(true)
		}
		return inst.Run(ctx, call, ids[:len(in)], ids[len(in):])
	})
}

func (s *supervisor) Wait(ctx context.Context, faults FaultPolicy) error {
	return s.use(ctx, nil, func(inst *instance, _ []ID) error { return inst.afterWait(inst.Wait(ctx, faults)) })
}

func (s *supervisor) Warm(ctx context.Context, ops []string) error {
	return s.use(ctx, nil, func(inst *instance, _ []ID) error { return inst.Warm(ctx, ops) })
}

func (s *supervisor) Lost(store Store) bool { return store.(instanceStore).instance.lost() }

// lost reports whether the device is gone. A worker may have died between calls,
// so its connection is checked too.
func (inst *instance) lost() bool {
	if w, ok := inst.Engine.(interface{ Err() error }); ok && w.Err() != nil {
		inst.markLost(w.Err())
	}
	return inst.loss.Load() != nil
}

func (s *supervisor) Reopen(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	inst := s.current.Load()
	if !inst.lost() {
		if err := s.Wait(ctx, IgnoreFaults); !errors.Is(err, driver.ErrDeviceLost) {
			return err
		}
	}
	e, err := s.open(ctx)
	if err != nil {
		return err
	}
	s.past = s.past.plus(1, inst.stats())
	s.current.Store(&instance{Engine: e})
	return nil
}

func (s *supervisor) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Sum(s.past, s.current.Load().stats())
}

func (s *supervisor) Info() driver.Info { return s.current.Load().Info() }
func (s *supervisor) Close() error      { return s.current.Load().Close() }
