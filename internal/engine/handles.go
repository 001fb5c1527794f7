package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// MaxTensorBytes is the size of the largest tensor.
const MaxTensorBytes = 1 << 38

// New returns the Engine that runs on b.
func New(b Backend) Engine {
	return &handleTable{backend: b, byID: map[ID]*tensor{}, byName: map[string]named{}}
}

// A tensor is a reference-counted Store. It is freed when no handle, name or running call refers to
// it.
type tensor struct {
	store Store
	size  int
	refs  int
}

type named struct {
	Entry
	*tensor
}

type handleTable struct {
	backend Backend
	calls   sync.WaitGroup

	mu     sync.Mutex
	closed atomic.Bool // set under mu
	final  Stats       // the engine's statistics when it was closed
	last   ID
	byID   map[ID]*tensor
	byName map[string]named
}

func (h *handleTable) Info() driver.Info { return h.backend.Info() }

func (h *handleTable) Stats() (s Stats) {
	if h.with(context.Background(), nil, func([]*tensor) error { s = h.backend.Stats(); return nil }) != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.final
	}
	return s
}

// usualArguments is the most tensors that a call can take without a heap allocation.
const usualArguments = 8

// begin registers a running call, for which Close will wait. It pins the tensors of ids, so that they
// cannot be freed, and appends them to pinned. Unless begin fails, the caller must call end.
func (h *handleTable) begin(ctx context.Context, pinned []*tensor, ids ...ID) ([]*tensor, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed.Load() {
		return nil, ErrClosed
	}
	for _, id := range ids {
		t := h.byID[id]
		if t == nil {
			return nil, ErrReleased
		}
		pinned = append(pinned, t)
	}
	for _, t := range pinned {
		t.refs++
	}
	h.calls.Add(1)
	return pinned, nil
}

// end undoes begin. If the device was lost, it adds the names of the lost tensors
// to the error.
func (h *handleTable) end(pinned []*tensor, err *error) {
	defer h.calls.Done()
	if *err != nil && errors.Is(*err, driver.ErrDeviceLost) {
		if lost := h.lostNames(); len(lost) > 0 {
			*err = fmt.Errorf("%w (named tensors lost: %s)", *err, strings.Join(lost, ", "))
		}
	}
	if len(pinned) > 0 {
		h.unref(pinned...)
	}
}

// with pins the tensors of ids, calls f with them, and unpins them (see begin and end). It
// allocates, so methods that may last only a microsecond call begin and end directly.
func (h *handleTable) with(ctx context.Context, ids []ID, f func([]*tensor) error) (err error) {
	pinned, err := h.begin(ctx, nil, ids...)
	if err != nil {
		return err
	}
	defer h.end(pinned, &err)
	return f(pinned)
}

func (h *handleTable) unref(tensors ...*tensor) {
	dead := make([]Store, 0, usualArguments)
	h.mu.Lock()
	for _, t := range tensors {
		if t == nil {
			continue
		}
		if t.refs--; t.refs == 0 {
			dead = append(dead, t.store)
		}
	}
	h.mu.Unlock()
	for _, s := range dead {
		h.backend.Free(s)
	}
}

// issue returns a new handle to t. The caller holds h.mu.
func (h *handleTable) issue(t *tensor) ID {
	h.last++
	h.byID[h.last] = t
	t.refs++
	return h.last
}

func (h *handleTable) Alloc(ctx context.Context, size int, zero bool) (id ID, err error) {
	if size < 0 || size > MaxTensorBytes {
		return 0, fmt.Errorf("a tensor of %d bytes is outside the limit of %s", size, FormatBytes(MaxTensorBytes))
	}
	err = h.with(ctx, nil, func([]*tensor) error {
		store, err := h.backend.Alloc(ctx, size, zero)
		if err != nil {
			return err
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		id = h.issue(&tensor{store: store, size: size})
		return nil
	})
	return id, err
}

func (h *handleTable) Free(id ID) {
	// The error is ignored: after Close, or for a handle that was already freed, there is nothing to
	// do.
	_ = h.with(context.Background(), nil, func([]*tensor) error {
		h.mu.Lock()
		t := h.byID[id]
		delete(h.byID, id)
		h.mu.Unlock()
		h.unref(t)
		return nil
	})
}

func (t *tensor) piece(s Span) (Piece, error) {
	if s.Offset < 0 || s.Offset%4 != 0 || s.Offset > t.size || len(s.Data) > t.size-s.Offset {
		return Piece{}, fmt.Errorf("%d bytes from offset %d are unaligned or outside a tensor of %d bytes", len(s.Data), s.Offset, t.size)
	}
	return Piece{t.store, s.Offset, s.Data}, nil
}

func (h *handleTable) Write(ctx context.Context, src Span) (err error) {
	t, err := h.begin(ctx, make([]*tensor, 0, 1), src.ID)
	if err != nil {
		return err
	}
	defer h.end(t, &err)
	p, err := t[0].piece(src)
	if err != nil {
		return err
	}
	if len(p.Data)%4 != 0 && p.Offset+len(p.Data) != t[0].size {
		return fmt.Errorf("a write of %d bytes must be a multiple of 4 or reach the tensor's end", len(p.Data))
	}
	return h.backend.Write(ctx, p)
}

func (h *handleTable) Read(ctx context.Context, dst []Span) (err error) {
	ids := make([]ID, 0, usualArguments)
	for _, s := range dst {
		ids = append(ids, s.ID)
	}
	t, err := h.begin(ctx, make([]*tensor, 0, usualArguments), ids...)
	if err != nil {
		return err
	}
	defer h.end(t, &err)
	pieces := make([]Piece, len(dst))
	for i, s := range dst {
		if pieces[i], err = t[i].piece(s); err != nil {
			return err
		}
	}
	return h.backend.Read(ctx, pieces)
}

func (h *handleTable) Prefetch(ctx context.Context, id ID) error {
	return h.with(ctx, []ID{id}, func(t []*tensor) error { return h.backend.Prefetch(ctx, t[0].store) })
}

func (h *handleTable) Run(ctx context.Context, call kernels.Call, in, out []ID) (err error) {
	ids := append(append(make([]ID, 0, usualArguments), in...), out...)
	tensors, err := h.begin(ctx, make([]*tensor, 0, usualArguments), ids...)
	if err != nil {
		return err
	}
	defer h.end(tensors, &err)
	stores := make([]Store, len(tensors))
	for i, t := range tensors {
		if i >= len(in) && slices.Contains(tensors[:i], t) {
			return errors.New("an output tensor is also another argument")
		}
		stores[i] = t.store
	}
	return h.backend.Run(ctx, call, stores[:len(in)], stores[len(in):])
}

func (h *handleTable) Wait(ctx context.Context, faults FaultPolicy) error {
	return h.with(ctx, nil, func([]*tensor) error { return h.backend.Wait(ctx, faults) })
}

func (h *handleTable) Warm(ctx context.Context, ops []string) error {
	known := kernels.Names()
	for _, op := range ops {
		if !slices.Contains(known, op) {
			return fmt.Errorf("unknown operation %q", op)
		}
	}
	return h.with(ctx, nil, func([]*tensor) error { return h.backend.Warm(ctx, ops) })
}

func (h *handleTable) Keep(ctx context.Context, entry Entry, id ID) error {
	var ids []ID
	if id != 0 {
		ids = []ID{id}
	}
	return h.with(ctx, ids, func(tensors []*tensor) error {
		h.mu.Lock()
		old, entries := h.byName[entry.Name].tensor, []Entry{entry}
		if entry.WithAliases {
			entries = h.aliases(old)
		}
		var replaced []*tensor
		for _, e := range entries {
			replaced = append(replaced, old)
			delete(h.byName, e.Name)
			for _, t := range tensors {
				t.refs++
				h.byName[e.Name] = named{e, t}
			}
		}
		h.mu.Unlock()
		h.unref(replaced...)
		return nil
	})
}

// aliases returns the entries of all names of t. The caller holds h.mu.
func (h *handleTable) aliases(t *tensor) (entries []Entry) {
	for _, n := range h.byName {
		if n.tensor == t {
			entries = append(entries, n.Entry)
		}
	}
	return entries
}

func (h *handleTable) Lookup(ctx context.Context, name string) (id ID, entry Entry, err error) {
	err = h.with(ctx, nil, func([]*tensor) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		if n, ok := h.byName[name]; ok && h.backend.Lost(n.store) {
			return driver.ErrDeviceLost
		} else if ok {
			id, entry = h.issue(n.tensor), n.Entry
		}
		return nil
	})
	return id, entry, err
}

// entries returns the named tensors in order of name: the lost ones if lost is set, and otherwise the
// intact ones.
func (h *handleTable) entries(lost bool) []Entry {
	h.mu.Lock()
	defer h.mu.Unlock()
	var list []Entry
	for _, name := range slices.Sorted(maps.Keys(h.byName)) {
		if n := h.byName[name]; !strings.HasPrefix(name, VariablePrefix) && h.backend.Lost(n.store) == lost {
			list = append(list, n.Entry)
		}
	}
	return list
}

func (h *handleTable) lostNames() []string {
	var names []string
	for _, e := range h.entries(true) {
		names = append(names, e.Name)
	}
	return names
}

func (h *handleTable) Names(ctx context.Context) (list []Entry, err error) {
	err = h.with(ctx, nil, func([]*tensor) error {
		list = h.entries(false)
		return nil
	})
	return list, err
}

func (h *handleTable) Reopen(ctx context.Context) (lost []string, err error) {
	err = h.with(ctx, nil, func([]*tensor) error {
		if err := h.backend.Reopen(ctx); err != nil {
			return err
		}
		lost = h.lostNames()
		for _, name := range lost {
			if err := h.Keep(ctx, Entry{Name: name}, 0); err != nil {
				return err
			}
		}
		return nil
	})
	return lost, err
}

func (h *handleTable) Close() error {
	final := Stats{}.plus(1, h.Stats())
	h.mu.Lock()
	already := h.closed.Swap(true)
	h.final = final
	h.mu.Unlock()
	if already {
		return nil
	}
	h.calls.Wait()
	for _, t := range h.byID {
		h.unref(t)
	}
	for _, n := range h.byName {
		h.unref(n.tensor)
	}
	h.byID, h.byName = nil, nil
	return h.backend.Close()
}
