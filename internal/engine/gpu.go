package engine

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// The engine waits for the device once this many launches or bytes are queued, so that a caller
	// who never reads cannot queue without bound.
	maxQueuedLaunches = 1 << 16
	maxQueuedBytes    = 1 << 30

	// writeChunk is the most bytes in one write to the driver, which limits the driver's own staging
	// memory.
	writeChunk  = 16 << 20
	poisonBytes = 1 << 20

	// idleDelay is how long a session may go unused before it gives back its large idle buffers, which
	// other programs may need.
	idleDelay = 2 * time.Second
)

// A gpuBackend is the Backend for any GPU driver.
type gpuBackend struct {
	driver driver.Driver
	info   driver.Info
	caps   kernels.Caps
	meter  lockedStats

	noHopper bool // see Config.NoHopper

	// lock guards the driver and the fields below. Calls must not overlap, because wgpu could
	// otherwise deliver one call's error to another goroutine. The lock is a channel so that
	// waiting for it can be cancelled.
	lock                        chan struct{}
	pool                        pool[driver.Mem]
	cache                       cache
	ring                        stagingRing
	guard                       *gpuStore
	faults                      faultLog
	paces                       paceTable
	poison                      driver.Mem
	queuedLaunches, queuedBytes int
	closed                      bool

	// Free must not wait for lock, so it only appends to freed. The next job returns those stores to
	// the pool.
	freedMu sync.Mutex
	freed   []*gpuStore
	// idle runs whenIdle once there has been no job and no Free for idleDelay. It is nil if the pool never
	// keeps more than maxIdle.
	idle *time.Timer
}

// A gpuStore holds a tensor in one or more buffers. Every buffer but the last has MaxBinding bytes.
type gpuStore struct {
	blocks []*block[driver.Mem]
	size   int

	outcome   *outcome // of the launches that the values depend on
	rewritten int      // how many bytes from the start the host has written since the last operation
}

// NewGPU returns the backend that runs on d. It takes ownership of d, and closes d on an error.
func NewGPU(d driver.Driver, c Config) (Backend, error) {
	g := &gpuBackend{driver: d, info: d.Info(), caps: d.Caps(), lock: make(chan struct{}, 1), cache: newCache(d, cmp.Or(c.MaxPipelines, maxPipelines))}
	g.faults.byCaller = map[Caller]*outcome{}
	g.caps.Software = g.info.Software
	if c.MaxBinding > 0 {
		g.caps.MaxBinding = min(g.caps.MaxBinding, c.MaxBinding)
		g.info.MaxBinding = g.caps.MaxBinding
	}
	if c.FewRegions {
		g.caps.MaxRegions = usualRegions
	}
	g.noHopper = c.NoHopper
	g.caps.FXC = g.caps.FXC || c.FXC && !g.caps.CUDA
	if c.NoF64 {
		g.caps.F64, g.info.F64 = false, false
	}
	g.pool = pool[driver.Mem]{alloc: d.Alloc, budget: c.Budget, meter: &g.meter, keepsPeak: g.info.IsHardwareGPU(), free: func(b *block[driver.Mem]) {
		g.cache.unbind(b.mem)
		d.Free(b.mem)
	}}
	guard, err := g.unpooledBuffer(make([]byte, guardBytes))
	if err == nil {
		g.guard = &gpuStore{blocks: []*block[driver.Mem]{{mem: guard, size: guardBytes}}, size: guardBytes}
		if c.Poison {
			g.poison, err = g.unpooledBuffer(bytes.Repeat([]byte{0xFF}, poisonBytes))
		}
	}
	if err != nil {
		_ = g.Close()
		return nil, err
	}
	if g.pool.keepsPeak {
		g.idle = time.AfterFunc(idleDelay, g.whenIdle)
	}
	return g, nil
}

func (g *gpuBackend) whenIdle() {
	g.lock <- struct{}{}
	defer func() { <-g.lock }()
	if g.closed {
		return
	}
	g.recycleFreed()
	g.pool.forgetPeak()
	if !g.driver.Reclaim() {
		g.idle.Reset(idleDelay)
	}
}

// unpooledBuffer returns a buffer that holds data and does not belong to the pool.
func (g *gpuBackend) unpooledBuffer(data []byte) (driver.Mem, error) {
	m, err := g.driver.Alloc(len(data))
	if err != nil {
		return nil, err
	}
	return m, g.driver.Write(driver.Range{Mem: m, Size: len(data)}, data)
}

// A gpuJob is one call on a gpuBackend, made while holding the backend's lock. A step that fails
// panics with kernels.Abort, which gpuBackend.do turns into the call's error.
type gpuJob struct {
	*gpuBackend
	ctx   context.Context
	stats Stats
	mark  time.Duration // the time up to which the job has charged its phases
}

func (g *gpuBackend) acquire(ctx context.Context) error {
	select {
	case g.lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// do takes the lock, runs f as a job, and adds the job's statistics to the totals.
func (g *gpuBackend) do(ctx context.Context, f func(*gpuJob)) (err error) {
	j := &gpuJob{gpuBackend: g, ctx: ctx, mark: now()}
	if err := g.acquire(ctx); err != nil {
		return err
	}
	defer func() {
		g.recycleFreed()
		if g.pool.holdsPeak() {
			g.idle.Reset(idleDelay)
		}
		<-g.lock
		j.chargeTime(&j.stats.Phases.Prepare)
		g.meter.update(func(s *Stats) { *s = s.plus(1, j.stats) })
	}()
	defer kernels.Recover(&err)
	g.recycleFreed()
	f(j)
	if g.queuedLaunches > maxQueuedLaunches || g.queuedBytes > maxQueuedBytes {
		j.wait()
	}
	return nil
}

// chargeTime adds to phase the time since the previous chargeTime, or since the job began.
func (j *gpuJob) chargeTime(phase *time.Duration) {
	previous := j.mark
	j.mark = now()
	*phase += j.mark - previous
}

// timed runs f, adds its time to a phase, and aborts the job if f fails.
func (j *gpuJob) timed(phase *time.Duration, f func() error) {
	j.chargeTime(&j.stats.Phases.Prepare)
	err := f()
	j.chargeTime(phase)
	check(err)
}

func check(err error) {
	if err != nil {
		panic(kernels.Abort{Err: err})
	}
}

func pad4(n int) int { return (n + 3) &^ 3 }

func (s *gpuStore) region() kernels.Region { return kernels.Region{Store: s, Size: s.size} }

// ranges returns the parts of device buffers that make up r, padded to whole 4-byte words.
func (g *gpuBackend) ranges(r kernels.Region) []driver.Range {
	var list []driver.Range
	blocks, chunk := r.Store.(*gpuStore).blocks, g.caps.MaxBinding
	for at, end := r.Offset, r.Offset+pad4(r.Size); at < end; {
		n := min(end-at, chunk-at%chunk)
		list = append(list, driver.Range{Mem: blocks[at/chunk].mem, Offset: at % chunk, Size: n})
		at += n
	}
	return list
}

func (j *gpuJob) alloc(size int) *gpuStore {
	s := &gpuStore{size: size}
	j.timed(&j.stats.Phases.Allocate, func() error {
		for left := size; left > 0; left -= j.caps.MaxBinding {
			b, err := j.pool.get(min(left, j.caps.MaxBinding))
			if err == nil {
				s.blocks = append(s.blocks, b)
				if j.poison != nil {
					n := min(b.size, poisonBytes)
					err = j.driver.Copy(driver.Range{Mem: b.mem, Size: n}, driver.Range{Mem: j.poison, Size: n})
				}
			}
			if err != nil {
				j.recycle(s)
				return err
			}
		}
		return nil
	})
	return s
}

// recycle returns the buffers of s to the pool. This is safe while queued work still uses them,
// because the queue runs in order: that work ends before the next owner's work begins.
func (g *gpuBackend) recycle(s *gpuStore) {
	g.ring.forget(s)
	for i := len(s.blocks) - 1; i >= 0; i-- {
		g.pool.put(s.blocks[i])
	}
}

func (g *gpuBackend) recycleFreed() {
	g.freedMu.Lock()
	freed := g.freed
	g.freed = nil
	g.freedMu.Unlock()
	for _, s := range freed {
		g.recycle(s)
	}
}

func (j *gpuJob) write(dst kernels.Region, data []byte) {
	j.ring.forget(dst.Store.(*gpuStore))
	j.stats.BytesUploaded += int64(len(data))
	j.queuedBytes += len(data)
	j.timed(&j.stats.Phases.Upload, func() error {
		for _, r := range j.ranges(dst) {
			for end := r.Offset + r.Size; r.Offset < end; r.Offset += r.Size {
				r.Size = min(end-r.Offset, writeChunk)
				part := data[:min(r.Size, len(data))]
				data = data[len(part):]
				if len(part) < r.Size {
					part = append(make([]byte, 0, r.Size), part...)[:r.Size]
				}
				if err := j.driver.Write(r, part); err != nil {
					return err
				}
			}
		}
		return nil
	})
	dst.Store.(*gpuStore).noteWrite(dst)
}

func (j *gpuJob) Zero(dst kernels.Region) {
	for _, r := range j.ranges(dst) {
		j.timed(&j.stats.Phases.Submit, func() error { return j.driver.Zero(r) })
	}
}

func (g *gpuBackend) Alloc(ctx context.Context, size int, zero bool) (Store, error) {
	var s *gpuStore
	err := g.do(ctx, func(j *gpuJob) {
		s = j.alloc(size)
		if zero {
			j.Zero(s.region())
		}
	})
	if err != nil && s != nil {
		g.Free(s)
	}
	return s, err
}

func (g *gpuBackend) Free(s Store) {
	g.freedMu.Lock()
	defer g.freedMu.Unlock()
	g.freed = append(g.freed, s.(*gpuStore))
	if g.idle != nil && len(g.freed) == 1 {
		g.idle.Reset(idleDelay)
	}
}

func (p Piece) region() kernels.Region {
	return kernels.Region{Store: p.Store, Offset: p.Offset, Size: len(p.Data)}
}

// Write uploads each part of src as a separate job, so that a huge upload can be interrupted and the
// driver never holds much more than maxQueuedBytes of it.
func (g *gpuBackend) Write(ctx context.Context, src Piece) error {
	for data := range slices.Chunk(src.Data, 4*writeChunk) {
		part := Piece{src.Store, src.Offset, data}
		if err := g.do(ctx, func(j *gpuJob) { j.write(part.region(), data) }); err != nil {
			return err
		}
		src.Offset += len(data)
	}
	return nil
}

func (g *gpuBackend) Read(ctx context.Context, dst []Piece) error {
	return g.do(ctx, func(j *gpuJob) { j.readBack(dst) })
}

func (g *gpuBackend) Prefetch(ctx context.Context, s Store) error {
	return g.do(ctx, func(j *gpuJob) { j.prefetch(s.(*gpuStore)) })
}

func (g *gpuBackend) Wait(ctx context.Context, faults FaultPolicy) error {
	return g.do(ctx, func(j *gpuJob) {
		j.wait()
		if faults == ReportFaults {
			check(j.faults.takeFault(CallerOf(ctx)))
		}
	})
}

func (g *gpuBackend) Warm(ctx context.Context, ops []string) error {
	return g.do(ctx, func(j *gpuJob) {
		for _, op := range ops {
			for _, program := range kernels.Programs(op, g.caps) {
				check(ctx.Err())
				if p, fresh := j.compile(program); fresh {
					j.timed(&j.stats.Phases.Compile, func() error { return g.driver.Prime(p.compiled) })
				}
			}
		}
		j.wait()
	})
}

func (g *gpuBackend) Stats() Stats {
	// If the driver is stuck, waiting for the lock times out, and the last known values of the driver's
	// counters are used.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if g.acquire(ctx) == nil {
		g.recycleFreed()
		c := g.driver.Counters()
		g.meter.update(func(s *Stats) { s.Submissions, s.DeviceTime, s.DeviceObjects = c.Submissions, c.DeviceTime, c.Objects })
		<-g.lock
	}
	return g.meter.snapshot()
}

func (g *gpuBackend) Close() error {
	g.lock <- struct{}{} // whenIdle may be running
	defer func() { <-g.lock }()
	g.closed = true
	g.recycleFreed()
	g.ring.close()
	g.cache.close()
	g.pool.trim()
	if g.guard != nil {
		g.driver.Free(g.guard.blocks[0].mem)
	}
	if g.poison != nil {
		g.driver.Free(g.poison)
	}
	return g.driver.Close()
}

func (g *gpuBackend) Info() driver.Info { return g.info }

// Lost and Reopen do nothing, because a gpuBackend only reports a loss, with ErrDeviceLost. The
// supervisor that wraps it (see Supervise) tracks lost tensors and opens the device again.

func (*gpuBackend) Lost(Store) bool              { return false }
func (*gpuBackend) Reopen(context.Context) error { return nil }
