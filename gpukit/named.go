package gpukit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/engine/device"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// Keep returns the tensor that is stored under name. If there is none, Keep calls load and stores the
// result under that name. A named tensor stays on the device until [Session.Forget] or the end of the
// session, which in a notebook outlives the cells. Releasing the returned handle does not remove it.
//
// In a notebook, Keep returns a tensor that an earlier cell loaded only if the code of load, the values of
// its variables and the files that it read are unchanged, and load changed no variable. Otherwise, or if it
// cannot tell, it calls load again. A tensor that was lost with its device is loaded again too.
func (s *Session) Keep(ctx context.Context, name string, load func() (*Tensor, error)) (*Tensor, error) {
	op := fmt.Sprintf("keep %q", name)
	done, err := s.lockName(ctx, name)
	if err != nil {
		return nil, s.fail(op, err)
	}
	defer done()
	t, keptLoader, err := s.lookUp(ctx, name)
	if err != nil && (load == nil || !errors.Is(err, ErrDeviceLost)) {
		return nil, err
	}
	_, fresh := loadedInCell.Load(s.deviceAndName(name))
	if t != nil && (fresh || load == nil || !inNotebook()) {
		return t, nil
	}
	loader := cellsource.LoaderFor(ctx, load)
	if t != nil && loader.Repeats(keptLoader) {
		return t, nil
	}
	t.Release()
	if load == nil {
		return nil, s.fail(op, fmt.Errorf("no tensor has that name, and load is nil; %s", s.listKept(ctx)))
	}
	loader.Start()
	defer loader.Stop() // load may panic
	t, err = load()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	if err := s.owns(t); err != nil {
		return nil, s.fail(op, err)
	}
	if err := s.engine.Keep(ctx, engine.Entry{Name: name, DType: int(t.dtype), Shape: t.shape, Loader: loader.Stop()}, t.id); err != nil {
		t.Release()
		return nil, s.fail(op, err)
	}
	if inNotebook() {
		loadedInCell.Store(s.deviceAndName(name), true)
	}
	return s.loans.markNamed(t), nil
}

// loadedInCell holds the names that this process has loaded. In a notebook, a process is one run of a
// cell. The set is global because a cell may open its session more than once.
var loadedInCell sync.Map

func (s *Session) deviceAndName(name string) string { return s.Info().Device + " " + name }

func inNotebook() bool { return os.Getenv(device.SessionVariable) != "" }

// listKept returns the names of the kept tensors as text, for the message about a missing name.
func (s *Session) listKept(ctx context.Context) string {
	const most = 20
	names, _ := s.Names(ctx) // the caller's look-up has already reported any error
	if len(names) == 0 {
		return "nothing is kept there yet"
	}
	var listed []string
	for _, name := range names[:min(len(names), most)] {
		listed = append(listed, strconv.Quote(name))
	}
	if len(names) > most {
		listed = append(listed, fmt.Sprintf("and %d more", len(names)-most))
	}
	return "the kept names are " + strings.Join(listed, ", ")
}

// lockName waits until no other goroutine is loading name. The caller calls done when its own loading
// ends.
func (s *Session) lockName(ctx context.Context, name string) (done func(), err error) {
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

// Kept returns a new handle to the tensor that is stored under name, or nil if there is none. In a
// notebook, a missing name also leaves a note that lists the names that exist. To make a missing name
// an error, call [Session.Keep] with a nil function. A tensor that was lost with its device gives
// [ErrDeviceLost].
func (s *Session) Kept(ctx context.Context, name string) (*Tensor, error) {
	t, _, err := s.lookUp(ctx, name)
	if t == nil && err == nil && inNotebook() {
		progress.Note(ctx, "no tensor is kept as %q on %s; %s", name, s.Info().Device, s.listKept(ctx))
	}
	return t, err
}

// lookUp returns a new handle to a named tensor, or nil, and the key of the call that loaded it.
func (s *Session) lookUp(ctx context.Context, name string) (t *Tensor, loader string, err error) {
	id, entry, err := s.engine.Lookup(ctx, name)
	if id == 0 {
		return nil, "", s.fail(fmt.Sprintf("look up %q", name), err)
	}
	cellsource.NoteUnknownInput() // a loader that uses this tensor cannot tell whether it has changed
	return s.loans.markNamed(newTensor(s, id, DType(entry.DType), entry.Shape)), entry.Loader, nil
}

// Forget removes a name, if it exists. The tensor's memory is freed once its last handle is released.
func (s *Session) Forget(ctx context.Context, name string) error {
	return s.fail(fmt.Sprintf("forget %q", name), s.engine.Keep(ctx, engine.Entry{Name: name}, 0))
}

// Names returns the names of the kept tensors in sorted order.
func (s *Session) Names(ctx context.Context) ([]string, error) {
	entries, err := s.engine.Names(ctx)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	return names, s.fail("list names", err)
}
