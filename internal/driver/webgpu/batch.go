//go:build cgo

package webgpu

import (
	"fmt"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/gpukit-go/gpukit/internal/driver"
)

const (
	// maxLaunches is the most launches in one submission. On Metal, wgpu takes two command buffers per
	// launch from a queue of 2,048, and blocks for ever if all of them are unsubmitted.
	maxLaunches = 256
	// Each launch's scalars take one slot of a shared uniform buffer, selected by a dynamic offset.
	// One bind group can therefore be reused for launches with different scalars.
	scalarSlot  = 256
	scalarBytes = maxLaunches * scalarSlot
	uploadBytes = 8 << 20
)

// A commandBatch holds the commands that were recorded since the last submission.
type commandBatch struct {
	encoder *wgpu.CommandEncoder
	serial  uint64   // the number of the batch being recorded, from 1
	after   []func() // functions that release objects, to be run once the batch is submitted

	scalars     *wgpu.Buffer
	scalarData  []byte
	uploads     *wgpu.Buffer
	uploadsUsed int
}

type buffer struct {
	*wgpu.Buffer
	usedIn uint64 // the serial number of the last batch that uses the buffer
}

func (d *device) newBuffer(size int, usage wgpu.BufferUsage) (*wgpu.Buffer, error) {
	b, err := d.gpu.CreateBuffer(&wgpu.BufferDescriptor{Size: uint64(size), Usage: usage})
	return b, cleanError(err)
}

func (d *device) openBatch() (err error) {
	d.serial = 1
	if d.scalars, err = d.newBuffer(scalarBytes, wgpu.BufferUsageUniform|wgpu.BufferUsageCopyDst); err != nil {
		return err
	}
	d.uploads, err = d.newBuffer(uploadBytes, wgpu.BufferUsageCopySrc|wgpu.BufferUsageCopyDst)
	return err
}

// record adds commands to the batch. A failed command invalidates the encoder
// and drops the work recorded before it, so the device then counts as lost.
func (d *device) record(commands func(*wgpu.CommandEncoder) error) (err error) {
	if d.encoder == nil {
		if d.encoder, err = d.gpu.CreateCommandEncoder(nil); err != nil {
			return cleanError(err)
		}
		err = d.clock.start(d.encoder)
	}
	if err == nil {
		err = commands(d.encoder)
	}
	if err != nil {
		d.discard()
		return fmt.Errorf("%w: its queued work was dropped: %w", driver.ErrDeviceLost, cleanError(err))
	}
	return nil
}

func (d *device) use(m driver.Mem) *wgpu.Buffer {
	b := m.(*buffer)
	b.usedIn = d.serial
	return b.Buffer
}

func (d *device) Submit() error {
	if d.encoder == nil {
		return nil
	}
	return d.submit()
}

func (d *device) submit() error {
	var commands *wgpu.CommandBuffer
	err := d.record(func(e *wgpu.CommandEncoder) (err error) {
		if len(d.scalarData) > 0 {
			if err := d.queue.WriteBuffer(d.scalars, 0, d.scalarData); err != nil {
				return err
			}
		}
		commands, err = e.Finish(nil)
		return err
	})
	if err != nil {
		return err
	}
	d.queue.Submit(commands)
	commands.Release()
	d.counters.Submissions++
	d.discard()
	return nil
}

// discard drops the batch's encoder, runs the releases that waited for the batch, and starts the next
// batch.
func (d *device) discard() {
	release(d.encoder)
	for _, f := range d.after {
		f()
	}
	d.encoder, d.after, d.scalarData, d.uploadsUsed = nil, nil, d.scalarData[:0], 0
	d.serial++
}

// releaseAfter runs f once the batch numbered serial has been submitted or discarded, or at once if
// that has already happened.
func (d *device) releaseAfter(serial uint64, f func()) {
	if serial == d.serial {
		d.after = append(d.after, f)
	} else {
		f()
	}
}

func (d *device) Alloc(size int) (driver.Mem, error) {
	const usage = wgpu.BufferUsageStorage | wgpu.BufferUsageCopySrc | wgpu.BufferUsageCopyDst
	b, err := d.newBuffer(size, usage)
	if err != nil {
		// wgpu reclaims freed memory only when the device is polled, so poll and try again.
		d.gpu.Poll(false, nil)
		if b, err = d.newBuffer(size, usage); err != nil {
			return nil, err
		}
	}
	return &buffer{Buffer: b}, nil
}

// Free releases a buffer once the batch that uses it has been submitted, because wgpu aborts the
// process if a submission refers to a released buffer.
func (d *device) Free(m driver.Mem) {
	b := m.(*buffer)
	d.releaseAfter(b.usedIn, b.Release)
}

func (d *device) Reclaim() bool { return d.gpu.Poll(false, nil) }

// Write uploads src in order with the queued work. wgpu runs queue writes before the batch that is
// being recorded. If that batch uses the buffer, Write therefore uploads to a separate buffer and
// records a copy in the batch.
func (d *device) Write(dst driver.Range, src []byte) error {
	b := dst.Mem.(*buffer)
	if b.usedIn == d.serial && d.uploadsUsed+len(src) > uploadBytes {
		if err := d.submit(); err != nil {
			return err
		}
	}
	if b.usedIn != d.serial {
		return cleanError(d.queue.WriteBuffer(b.Buffer, uint64(dst.Offset), src))
	}
	at := uint64(d.uploadsUsed)
	if err := d.queue.WriteBuffer(d.uploads, at, src); err != nil {
		return cleanError(err)
	}
	d.uploadsUsed += len(src)
	return d.record(func(e *wgpu.CommandEncoder) error {
		return e.CopyBufferToBuffer(d.uploads, at, b.Buffer, uint64(dst.Offset), uint64(len(src)))
	})
}

func (d *device) Copy(dst, src driver.Range) error {
	return d.record(func(e *wgpu.CommandEncoder) error {
		return e.CopyBufferToBuffer(d.use(src.Mem), uint64(src.Offset), d.use(dst.Mem), uint64(dst.Offset), uint64(src.Size))
	})
}

func (d *device) Zero(dst driver.Range) error {
	return d.record(func(e *wgpu.CommandEncoder) error {
		return e.ClearBuffer(d.use(dst.Mem), uint64(dst.Offset), uint64(dst.Size))
	})
}
