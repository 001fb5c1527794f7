package engine

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// The ring keeps at most ringSize idle staging buffers, and at most ringSize more that hold
	// prefetched tensors.
	ringSize = 3
	// A staging buffer holds the guard's words (see faults.go), followed by minStage to maxStage bytes
	// of data.
	minStage = 64 << 10
	maxStage = 64 << 20
	// readPart is the most bytes of a read that are copied from the device at a time.
	readPart = 16 << 20
	// maxSpin is how long a wait for the device polls without sleeping.
	maxSpin = 2 * time.Millisecond
)

// A stagingRing recycles the staging buffers through which results are read back.
type stagingRing struct {
	idle       []*stagingBuffer
	prefetched []*stagingBuffer // the buffers that hold prefetched tensors, oldest first
}

type stagingBuffer struct {
	driver.Stage
	size   int
	store  *gpuStore // the tensor that is being prefetched into this buffer
	guard  int       // the bytes of the guard that precede the data
	queued int       // the fault log's count of outcomes when the copy started
}

// take removes and returns the staging buffer that is prefetching s, or nil.
func (r *stagingRing) take(s *gpuStore) *stagingBuffer {
	i := slices.IndexFunc(r.prefetched, func(st *stagingBuffer) bool { return st.store == s })
	if i < 0 {
		return nil
	}
	st := r.prefetched[i]
	r.prefetched = slices.Delete(r.prefetched, i, i+1)
	return st
}

// forget discards any prefetched copy of s. Call it before s is changed or freed.
func (r *stagingRing) forget(s *gpuStore) {
	if st := r.take(s); st != nil {
		st.Free()
	}
}

// push appends st to list. If the list is full, it first frees the oldest buffer.
func push(list []*stagingBuffer, st *stagingBuffer) []*stagingBuffer {
	if len(list) == ringSize {
		list[0].Free()
		list = slices.Delete(list, 0, 1)
	}
	return append(list, st)
}

func (r *stagingRing) close() {
	for _, st := range slices.Concat(r.idle, r.prefetched) {
		st.Free()
	}
}

// startReadBack submits the queued work, followed by a copy of src into a staging buffer.
func (j *gpuJob) startReadBack(src []kernels.Region) *stagingBuffer {
	guard := j.guardInUse()
	ranges, size := j.ranges(guard), 0
	for _, r := range src {
		ranges = append(ranges, j.ranges(r)...)
		size += pad4(r.Size)
	}
	st := &stagingBuffer{size: bucket(max(size, minStage))}
	if i := slices.IndexFunc(j.ring.idle, func(st *stagingBuffer) bool { return st.size >= size }); i >= 0 {
		st = j.ring.idle[i]
		j.ring.idle = slices.Delete(j.ring.idle, i, i+1)
	} else {
		j.timed(&j.stats.Phases.Allocate, func() (err error) {
			if st.Stage, err = j.driver.NewStage(guardBytes + st.size); err != nil {
				j.pool.trim()
				st.Stage, err = j.driver.NewStage(guardBytes + st.size)
			}
			return err
		})
	}
	st.guard, st.queued = guard.Size, j.faults.queued()
	j.timed(&j.stats.Phases.Submit, func() error {
		err := st.Start(ranges)
		if err != nil {
			st.Free()
		}
		return err
	})
	return st
}

// finishReadBack waits for the copy into st to end, passes the copied bytes to use, and recycles st.
// It releases the backend's lock while it waits, so other callers can use the device.
func (j *gpuJob) finishReadBack(st *stagingBuffer, use func(data []byte)) {
	var data []byte
	j.timed(&j.stats.Phases.Compute, func() (err error) {
		for began, done := time.Now(), false; ; {
			if data, done, err = st.Poll(); done {
				j.paces.noteWait(time.Since(began))
				break
			}
			if err == nil {
				err = j.ctx.Err()
			}
			if err != nil {
				st.Free()
				return err
			}
			<-j.lock
			j.betweenPolls(time.Since(began))
			j.lock <- struct{}{}
		}
		return nil
	})
	j.timed(&j.stats.Phases.ReadBack, func() error {
		defer func() {
			st.Reset()
			st.store = nil
			j.ring.idle = push(j.ring.idle, st)
		}()
		guard := kernels.As[uint32](data[:st.guard])
		if len(guard) > 0 && guard[0] != 0 {
			return fmt.Errorf("%w: its driver cut a kernel's loop short, so its results cannot be trusted; lavapipe allows an index 65,535 turns of loops in all", driver.ErrDeviceLost)
		}
		use(data[st.guard:])
		j.settle(guard, st.queued)
		return nil
	})
}

// betweenPolls lets time pass in a wait for the device that has lasted for waited.
func (g *gpuBackend) betweenPolls(waited time.Duration) {
	// Even the shortest sleep takes over 50 µs, which is several times a card's latency, so a short wait
	// spins. That would take a core from a device that runs on the CPU.
	if waited < maxSpin && g.info.IsHardwareGPU() {
		runtime.Gosched()
		return
	}
	// Sleep for 1/32 of the wait so far, so that oversleeping adds only about 3% to a timing.
	pause(min(max(waited/32, 10*time.Microsecond), 2*time.Millisecond))
}

// wait waits for all queued work.
func (j *gpuJob) wait() { j.finishRead(j.startRead(nil)) }

// A pendingRead is a read-back whose copy from the device has been submitted.
type pendingRead struct {
	stage *stagingBuffer
	dst   []Piece
}

// startRead starts to read dst, whose pieces must together fit in one staging buffer.
func (j *gpuJob) startRead(dst []Piece) pendingRead {
	src := make([]kernels.Region, len(dst))
	for i, p := range dst {
		src[i] = p.region()
	}
	j.queuedLaunches, j.queuedBytes = 0, 0
	return pendingRead{j.startReadBack(src), dst}
}

func (j *gpuJob) finishRead(r pendingRead) {
	j.finishReadBack(r.stage, func(data []byte) {
		for _, p := range r.dst {
			data = data[pad4(driver.CopyBytes(p.Data, data)):]
		}
	})
}

// readBack fills dst. It uses prefetched data where there is any, and reads the rest in parts. The device
// copies each part to a staging buffer while the host copies the one before out of another.
func (j *gpuJob) readBack(dst []Piece) {
	var pending []pendingRead
	defer func() { // after an error
		for _, r := range pending {
			r.stage.Free()
		}
	}()
	finishOldest := func() {
		r := pending[0]
		pending = pending[1:]
		j.finishRead(r)
	}
	var part []Piece
	room := readPart
	for _, p := range dst {
		j.stats.BytesRead += int64(len(p.Data))
		if st := j.ring.take(p.Store.(*gpuStore)); st != nil {
			j.finishReadBack(st, func(data []byte) { driver.CopyBytes(p.Data, data[p.Offset:]) })
			continue
		}
		for len(p.Data) > 0 {
			if room == 0 {
				if pending = append(pending, j.startRead(part)); len(pending) > 1 {
					finishOldest()
				}
				part, room = nil, readPart
			}
			n := min(len(p.Data), room)
			part = append(part, Piece{p.Store, p.Offset, p.Data[:n]})
			p.Offset, p.Data, room = p.Offset+n, p.Data[n:], room-pad4(n)
		}
	}
	if part != nil {
		pending = append(pending, j.startRead(part))
	}
	for len(pending) > 0 {
		finishOldest()
	}
	j.stats.ReadBacks++
	for _, p := range dst {
		j.checkOutcome(p.Store.(*gpuStore))
	}
}

func (j *gpuJob) prefetch(s *gpuStore) {
	j.ring.forget(s)
	if s.size > maxStage { // too large to prefetch, so only submit the queued work
		j.timed(&j.stats.Phases.Submit, j.driver.Submit)
		return
	}
	st := j.startReadBack([]kernels.Region{s.region()})
	st.store = s
	j.ring.prefetched = push(j.ring.prefetched, st)
}
