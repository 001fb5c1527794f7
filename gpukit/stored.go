package gpukit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// This file lets a notebook's variables hold sessions and tensors from one cell to the next. A tensor
// stays on its device under a hidden name, which the notebook's kernel removes once no variable needs it.

func init() {
	snapshot.Register(saveSession, loadSession)
	snapshot.Register(saveTensor, loadTensor)
	for _, err := range []error{ErrUnavailable, ErrOutOfMemory, ErrDeviceLost, ErrReleased, ErrClosed} {
		snapshot.Singleton(err.Error(), err)
	}
}

// restoredSessions holds, by device, the sessions that this cell's variables were loaded into. Open
// returns them too, so that new tensors and those of earlier cells can be used together.
var restoredSessions sync.Map

// isShared reports whether c opens a session that outlives a notebook's cell.
func isShared(c engine.Config) bool {
	return inNotebook() && !c.Private && !c.InProcess && c.Intercept == nil
}

// storedTensors holds a session's tensors that have hidden names.
type storedTensors struct {
	backups backups

	// These maps change only before and after the cell's own code runs.
	byID   map[engine.ID]*storedTensor
	byName map[string]engine.ID

	waited  sync.Once
	workErr error // of the work that was queued when the cell ended
}

type storedTensor struct {
	name     string
	readOnly bool // only arrays hold it
}

func (all *storedTensors) add(id engine.ID, t *storedTensor) {
	if all.byID == nil {
		all.byID, all.byName = map[engine.ID]*storedTensor{}, map[string]engine.ID{}
	}
	all.byID[id], all.byName[t.name] = t, id
}

func saveSession(_ *snapshot.Saver, s *Session) (engine.Config, error) {
	if !isShared(s.config) {
		return engine.Config{}, errors.New("it uses a private session, which ends with its cell")
	}
	return engine.Config{Device: s.config.Device}, nil
}

func loadSession(l *snapshot.Loader, config engine.Config) (*Session, error) {
	s, err := open(l.Context, config)
	if err == nil {
		restoredSessions.Store(config.Device, s)
	}
	return s, err
}

type savedTensor struct {
	Session  string // "" for the zero Tensor
	Name     string // "" if the tensor was released
	DType    DType
	Shape    []int
	Kept     bool // the memory also has a name from Keep
	ReadOnly bool
}

func saveTensor(saver *snapshot.Saver, t *Tensor) (saved savedTensor, err error) {
	s, ctx := t.session, context.Background()
	saved = savedTensor{DType: t.dtype, Shape: t.shape, ReadOnly: t.onLoan}
	if s == nil {
		return saved, nil
	}
	if saved.Session, err = saver.Save(s); err != nil || s.loans.check(t) != nil {
		return saved, err
	}
	s.stored.waited.Do(func() { s.stored.workErr = s.engine.Wait(ctx, engine.ReportFaults) })
	switch err := s.stored.workErr; {
	case errors.Is(err, ErrClosed):
		return saved, errors.New("its tensor was freed when the session was closed")
	case err != nil && !errors.Is(err, ErrDeviceLost): // a loss is reported to the cell that uses the tensor
		// The fault may be an earlier cell's. An empty read tells whether this tensor depends on one.
		if own := s.engine.Read(ctx, []engine.Span{{ID: t.id}}); own != nil && !errors.Is(own, ErrReleased) {
			return saved, fmt.Errorf("%w: %w", snapshot.ErrWrite, s.fail("wait", own))
		}
	}
	if t.onLoan {
		if t, err = s.unshared(ctx, t); err != nil {
			return saved, fmt.Errorf("%w: %w", snapshot.ErrWrite, err)
		}
	}
	stored := s.stored.byID[t.id]
	if stored == nil {
		stored = &storedTensor{name: engine.VariablePrefix + rand.Text(), readOnly: saved.ReadOnly}
	}
	if err := s.engine.Keep(ctx, engine.Entry{Name: stored.name}, t.id); errors.Is(err, ErrReleased) {
		return saved, nil
	} else if err != nil {
		return saved, err
	}
	s.stored.add(t.id, stored)
	saver.Hold(snapshot.Handle{Device: s.config.Device, Name: stored.name, Bytes: int64(t.Len()) * int64(t.dtype.Size())})
	s.loans.mu.Lock()
	defer s.loans.mu.Unlock()
	saved.Name, saved.Kept = stored.name, s.loans.named[t.id]
	return saved, nil
}

// unshared returns the tensor of an array's loan, or a copy if a later cell could write to its memory.
// That cell might not load the array, and so would not know of the loan.
func (s *Session) unshared(ctx context.Context, t *Tensor) (*Tensor, error) {
	s.loans.mu.Lock()
	loan, stored := s.loans.byID[t.id], s.stored.byID[t.id]
	private := loan == nil || stored == nil && loan.orphaned && !loan.named || stored != nil && stored.readOnly
	s.loans.mu.Unlock()
	if private {
		return t, nil
	}
	return loan.by.Copy(ctx, t)
}

func loadTensor(l *snapshot.Loader, saved savedTensor) (*Tensor, error) {
	if saved.Session == "" {
		return new(Tensor), nil
	}
	s, err := snapshot.Load[Session](l, saved.Session)
	if err != nil {
		return nil, err
	}
	id := s.stored.byName[saved.Name] // the ID 0 gives ErrReleased when it is used
	if id == 0 && saved.Name != "" {
		if id, _, err = s.engine.Lookup(l.Context, saved.Name); err != nil && !errors.Is(err, ErrDeviceLost) {
			return nil, err
		} else if id == 0 {
			return nil, fmt.Errorf("its memory was lost with the device %s, which Session.Reopen opens again", s.config.Device)
		}
		s.stored.add(id, &storedTensor{name: saved.Name, readOnly: saved.ReadOnly})
	}
	t := newTensor(s, id, saved.DType, saved.Shape)
	if saved.Kept {
		s.loans.markNamed(t)
	}
	return t, nil
}
