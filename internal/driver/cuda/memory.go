//go:build cuda && cgo && linux

package cuda

import (
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gpukit-go/gpukit/internal/driver"
)

// A buffer is the CUDA driver.Mem. Compare *buffer pointers, not device addresses, because CUDA may
// reuse a freed address.
type buffer struct{ base cu.DevicePtr }

func address(r driver.Range) cu.DevicePtr { return r.Mem.(*buffer).base + cu.DevicePtr(r.Offset) }

func (d *device) Alloc(size int) (driver.Mem, error) {
	b := new(buffer)
	err := d.do("device memory", func() (err error) {
		// Memory that awaits freeing (see retire) already counts as available in the engine's pool, so free
		// it first.
		if err = d.freeRetired(true); err == nil {
			b.base, err = cu.MemAlloc(int64(size))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	d.counters.Objects++
	return b, nil
}

func (d *device) Free(m driver.Mem) {
	d.retire(func() error { return cu.MemFree(m.(*buffer).base) })
}

func (d *device) Copy(dst, src driver.Range) error {
	return d.do("copying", func() error {
		return cu.MemcpyDtoDAsync(address(dst), address(src), int64(src.Size), d.stream)
	})
}

func (d *device) Zero(dst driver.Range) error {
	return d.do("clearing", func() error {
		return cu.MemsetD32Async(address(dst), 0, int64(dst.Size/4), d.stream)
	})
}

func (d *device) Write(dst driver.Range, src []byte) error {
	return d.do("uploading", func() error {
		for to := address(dst); len(src) > 0; {
			room, err := d.uploads.take(len(src), d.stream)
			if err != nil {
				return err
			}
			n := driver.CopyBytes(room, src)
			if err := cu.MemcpyHtoDAsync(to, unsafe.Pointer(&room[0]), int64(n), d.stream); err != nil {
				return err
			}
			to, src = to+cu.DevicePtr(n), src[n:]
		}
		return nil
	})
}

// A pinned is page-locked host memory, with an event that fires when the copies that use it have
// ended.
type pinned struct {
	bytes  []byte
	copied cu.Event
}

func newPinned(size int) (p pinned, err error) {
	if p.copied, err = cu.MakeEvent(cu.DisableTiming); err != nil {
		return pinned{}, err
	}
	if p.bytes, err = allocPinned(size); err != nil {
		_ = cu.DestroyEvent(&p.copied)
	}
	return p, err
}

func (p *pinned) free() error {
	if err := cu.DestroyEvent(&p.copied); err != nil {
		return err
	}
	return cu.MemFreeHost(unsafe.Pointer(&p.bytes[0]))
}

const uploadSlot = 8 << 20

// An uploadRing is the pinned memory through which uploads pass. The host fills one slot while the
// device copies from the others, and waits only when it reaches a slot that is still in use.
type uploadRing struct {
	slots         [3]pinned
	current, used int
}

// take returns pinned memory for the next part of an upload: at least 1 byte and at most n. The caller
// must queue the copy from that memory on stream before calling take again.
func (r *uploadRing) take(n int, stream cu.Stream) (room []byte, err error) {
	if r.used == uploadSlot {
		if err := r.slots[r.current].copied.Record(stream); err != nil {
			return nil, err
		}
		r.current, r.used = (r.current+1)%len(r.slots), 0
	}
	slot := &r.slots[r.current]
	if slot.bytes == nil {
		*slot, err = newPinned(uploadSlot)
	} else if r.used == 0 {
		err = slot.copied.Synchronize()
	}
	if err != nil {
		return nil, err
	}
	room = slot.bytes[r.used:min(r.used+n, uploadSlot)]
	r.used += (len(room) + 63) &^ 63
	return room, nil
}

type stage struct {
	d *device
	pinned
	filled   int
	launches int // how many launches the clock had seen when the copies were queued
}

func (d *device) NewStage(size int) (driver.Stage, error) {
	s := &stage{d: d}
	err := d.do("pinned host memory", func() (err error) {
		s.pinned, err = newPinned(size)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.counters.Objects++
	return s, nil
}

func (s *stage) Start(src []driver.Range) error {
	s.d.counters.Submissions++
	return s.d.do("reading back", func() error {
		s.filled, s.launches = 0, s.d.clock.next
		for _, r := range src {
			to := s.bytes[s.filled : s.filled+r.Size]
			if err := cu.MemcpyDtoHAsync(unsafe.Pointer(&to[0]), address(r), int64(r.Size), s.d.stream); err != nil {
				return err
			}
			s.filled += r.Size
		}
		return s.copied.Record(s.d.stream)
	})
}

func (s *stage) Poll() (data []byte, done bool, err error) {
	d := s.d
	err = d.do("reading back", func() (err error) {
		if done, err = finished(s.copied.Query()); !done {
			return err
		}
		if err := d.clock.collect(s.launches, &d.counters.DeviceTime); err != nil {
			return err
		}
		return d.freeRetired(false)
	})
	if err != nil || !done {
		return nil, false, err
	}
	return s.bytes[:s.filled], true, nil
}

func (s *stage) Reset() {}
func (s *stage) Free()  { s.d.retire(s.free) }
