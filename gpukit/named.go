package gpukit

import (
	"context"
	"errors"
	"fmt"

	"github.com/gpukit-go/gpukit/internal/engine"
)

// Keep returns the tensor of that name. Only if there is none does it call
// load, and name the result. A named tensor stays on the device until
// [Session.Forget] or the session's end, in a notebook across cells; releasing
// the returned handle does not remove it.
func (s *Session) Keep(ctx context.Context, name string, load func() (*Tensor, error)) (*Tensor, error) {
	op := fmt.Sprintf("keep %q", name)
	done, err := s.claim(ctx, name)
	if err != nil {
		return nil, s.fail(op, err)
	}
	defer done()
	if t, err := s.Kept(ctx, name); t != nil || err != nil {
		return t, err
	}
	if load == nil {
		return nil, s.fail(op, errors.New("no tensor has that name, and load is nil"))
	}
	t, err := load()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	if err := s.owns(t); err != nil {
		return nil, s.fail(op, err)
	}
	if err := s.engine.Keep(ctx, engine.Entry{Name: name, DType: int(t.dtype), Shape: t.shape}, t.id); err != nil {
		t.Release()
		return nil, s.fail(op, err)
	}
	return s.loans.name(t), nil
}

// claim waits until no other goroutine is loading name.
func (s *Session) claim(ctx context.Context, name string) (done func(), err error) {
	for {
		s.mu.Lock()
		other, busy := s.loading[name]
		if !busy {
			mine := make(chan struct{})
			s.loading[name] = mine
			s.mu.Unlock()
			return func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.loading, name)
				close(mine)
			}, nil
		}
		s.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Kept returns a new handle to the tensor of that name, or nil if there is none.
func (s *Session) Kept(ctx context.Context, name string) (*Tensor, error) {
	id, entry, err := s.engine.Lookup(ctx, name)
	if id == 0 {
		return nil, s.fail(fmt.Sprintf("look up %q", name), err)
	}
	return s.loans.name(newTensor(s, id, DType(entry.DType), entry.Shape)), nil
}

// Forget drops a name, if it exists. The tensor goes with its last handle.
func (s *Session) Forget(ctx context.Context, name string) error {
	return s.fail(fmt.Sprintf("forget %q", name), s.engine.Keep(ctx, engine.Entry{Name: name}, 0))
}

// Names lists the named tensors in order.
func (s *Session) Names(ctx context.Context) ([]string, error) {
	entries, err := s.engine.Names(ctx)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	return names, s.fail("list names", err)
}
