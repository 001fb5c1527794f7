package engine

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// A hostBackend is the Backend of the devices reference and cpu. An operation runs at once on its
// caller's goroutine, concurrently with those of other callers.
type hostBackend struct {
	info   driver.Info
	poison bool
	meter  lockedStats
	pool   pool[[]byte]
	// direct counts the work that is done through a [Direct]. It is kept apart from meter, whose lock
	// would be a noticeable part of such work.
	direct struct{ operations, compute, readBacks, bytesRead, bytesUploaded atomic.Int64 }
}

type hostStore struct {
	block *block[[]byte]
	data  []byte
}

var epoch = time.Now()

// now returns the time since epoch. It reads only the monotonic clock; time.Now also reads the wall
// clock, which doubles the cost.
func now() time.Duration { return time.Since(epoch) }

// NewHost returns the backend for c.Device, which is "reference" or "cpu".
func NewHost(c Config) Backend {
	h := &hostBackend{
		info:   driver.Info{Device: c.Device, Adapter: processorName(), Driver: instructionSet(), F64: true, Threads: c.Threads},
		poison: c.Poison,
	}
	if c.Device == "reference" {
		h.info.Driver, h.info.Threads = "plain Go", 1
	} else if c.Threads == 0 {
		h.info.Threads = runtime.GOMAXPROCS(0)
	}
	h.pool = pool[[]byte]{alloc: allocHost, free: func(*block[[]byte]) {}, budget: c.Budget, meter: &h.meter}
	return h
}

// allocHost returns size bytes aligned to a cache line. The Go runtime ends
// the process when the system refuses memory, so a size above the machine's
// memory is refused here first.
func allocHost(size int) ([]byte, error) {
	if total := SystemMemory(); total > 0 && int64(size) > total {
		return nil, fmt.Errorf("%w: this machine has %s", driver.ErrOutOfMemory, FormatBytes(total))
	}
	b := make([]byte, size+63)
	skip := int(-uintptr(unsafe.Pointer(&b[0])) & 63)
	return b[skip : skip+size], nil
}

func (h *hostBackend) take(size int) (hostStore, error) {
	b, err := h.pool.get(size)
	if err != nil {
		return hostStore{}, err
	}
	data := b.mem[:size:size]
	if h.poison && size > 0 {
		data[0] = 0xFF
		for n := 1; n < size; n *= 2 {
			copy(data[n:], data[:n])
		}
	}
	return hostStore{b, data}, nil
}

func (h *hostBackend) Alloc(_ context.Context, size int, zero bool) (Store, error) {
	start := now()
	s, err := h.take(size)
	if err != nil {
		return nil, err
	}
	if zero {
		clear(s.data)
	}
	h.meter.update(func(st *Stats) { st.Phases.Allocate += now() - start })
	return &s, nil
}

func (h *hostBackend) Free(s Store) { h.pool.put(s.(*hostStore).block) }

func (h *hostBackend) Write(_ context.Context, src Piece) error {
	start := now()
	n := copy(src.Store.(*hostStore).data[src.Offset:], src.Data)
	h.meter.update(func(s *Stats) {
		s.BytesUploaded += int64(n)
		s.Phases.Upload += now() - start
	})
	return nil
}

func (h *hostBackend) Read(_ context.Context, dst []Piece) error {
	start, n := now(), 0
	for _, p := range dst {
		n += copy(p.Data, p.Store.(*hostStore).data[p.Offset:])
	}
	h.meter.update(func(s *Stats) {
		s.ReadBacks++
		s.BytesRead += int64(n)
		s.Phases.ReadBack += now() - start
	})
	return nil
}

// A hostRun is the state of one operation on the CPU. hostRuns are pooled, since an allocation would
// be a noticeable part of a call that lasts a few microseconds.
type hostRun struct {
	kernels.Host
	host *hostBackend
	args [][]byte

	mu      sync.Mutex
	scratch []*block[[]byte]
}

var hostRuns = sync.Pool{New: func() any {
	r := new(hostRun)
	r.Scratch = r.lend
	return r
}}

func (r *hostRun) lend(size int) []byte {
	s, err := r.host.take(size)
	if err != nil {
		panic(kernels.Abort{Err: err})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scratch = append(r.scratch, s.block)
	return s.data
}

func (r *hostRun) returnScratch() {
	for i, b := range slices.Backward(r.scratch) {
		r.host.pool.put(b)
		r.scratch[i] = nil
	}
	r.scratch = r.scratch[:0]
}

func (r *hostRun) finish(start time.Duration) {
	r.returnScratch()
	took, compiling := now()-start, time.Duration(0)
	if took > time.Millisecond { // no compiler is faster, so a short call is spared the search of its context
		compiling = min(kernels.TakeCompilerWait(r.Ctx), took)
	}
	r.host.meter.update(func(s *Stats) {
		s.Operations++
		s.Phases.Compile += compiling
		s.Phases.Compute += took - compiling
	})
	clear(r.args)
	r.Ctx, r.host, r.args = nil, nil, r.args[:0]
	hostRuns.Put(r)
}

func (h *hostBackend) Run(ctx context.Context, call kernels.Call, in, out []Store) error {
	r := hostRuns.Get().(*hostRun)
	for _, stores := range [][]Store{in, out} {
		for _, s := range stores {
			r.args = append(r.args, s.(*hostStore).data)
		}
	}
	return h.run(ctx, r, call, len(in))
}

// run runs call on r.args, which holds the given number of inputs and then the outputs. It returns r
// to its pool.
func (h *hostBackend) run(ctx context.Context, r *hostRun, call kernels.Call, inputs int) error {
	defer r.finish(now())
	r.host, r.Ctx, r.Threads = h, ctx, h.info.Threads
	r.In, r.Out = r.args[:inputs:inputs], r.args[inputs:]
	return r.call(call)
}

func (r *hostRun) call(call kernels.Call) (err error) {
	defer kernels.Recover(&err)
	return call.RunHost(&r.Host, r.host.info.Device == "cpu")
}

func (h *hostBackend) Close() error {
	h.pool.trim()
	return nil
}

func (h *hostBackend) Info() driver.Info { return h.info }

func (h *hostBackend) Stats() Stats {
	s := h.meter.snapshot()
	s.Operations += h.direct.operations.Load()
	s.Phases.Compute += time.Duration(h.direct.compute.Load())
	s.ReadBacks += h.direct.readBacks.Load()
	s.BytesRead += h.direct.bytesRead.Load()
	s.BytesUploaded += h.direct.bytesUploaded.Load()
	return s
}

// The methods below do nothing, because the CPU queues nothing, has no pipelines and cannot be lost.

func (*hostBackend) Prefetch(context.Context, Store) error   { return nil }
func (*hostBackend) Wait(context.Context, FaultPolicy) error { return nil }
func (*hostBackend) Warm(context.Context, []string) error    { return nil }
func (*hostBackend) Reopen(context.Context) error            { return nil }
func (*hostBackend) Lost(Store) bool                         { return false }
