package gpukit

import (
	"context"
	"errors"
	"fmt"

	"github.com/gpukit-go/gpukit/internal/engine"
)

// span returns the byte range of t, and the bytes of data, for a transfer that starts at element
// offset. It returns an error if data has the wrong type or does not fit.
func (t *Tensor) span(offset int, data any) (engine.Span, error) {
	dtype, raw, err := typedBytes(data)
	switch {
	case err != nil:
		return engine.Span{}, err
	case dtype != t.dtype:
		return engine.Span{}, fmt.Errorf("the tensor is %v, not %v", t, dtype)
	case offset < 0 || len(raw)/dtype.Size() > t.Len()-offset:
		return engine.Span{}, fmt.Errorf("%d values from offset %d do not fit %v", len(raw)/dtype.Size(), offset, t)
	}
	return engine.Span{ID: t.id, Offset: offset * dtype.Size(), Data: raw}, nil
}

// Write overwrites the elements from offset with data, a slice of t's type. Work that was queued
// earlier still sees the old values. For a Uint8 or Bool tensor, offset must be a multiple of 4, and so must
// the length unless the write reaches the tensor's end.
func (t *Tensor) Write(ctx context.Context, offset int, data any) error {
	if t == nil || t.session == nil {
		return errors.New("write: the tensor is nil")
	}
	span, err := t.span(offset, data)
	if err == nil {
		err = t.session.owns(t)
	}
	if err == nil {
		defer t.session.loans.endWrite(t)
		err = t.session.loans.beginWrite(ctx, t)
	}
	if err == nil {
		err = t.session.engine.Write(ctx, span)
	}
	return t.session.fail("write", err)
}

// Read waits for queued work and fills data, a slice of t's type, with the
// elements from offset (for Uint8 and Bool, a multiple of 4).
func (t *Tensor) Read(ctx context.Context, offset int, data any) error {
	if t == nil || t.session == nil {
		return errors.New("read: the tensor is nil")
	}
	return t.session.Read(ctx, t.Into(offset, data))
}

// A Target says where [Session.Read] puts a tensor's elements.
type Target struct {
	tensor *Tensor
	offset int
	data   any
}

// Into returns the target that fills data, a slice of t's type, with the
// elements from offset (for Uint8 and Bool, a multiple of 4).
func (t *Tensor) Into(offset int, data any) Target { return Target{t, offset, data} }

// Read waits for queued work and fills all the targets in one read-back.
//
// A GPU finds a kernel's error, such as an index out of range, only while the kernel runs. The error then
// belongs to the kernel's outputs and to every tensor that is computed from them. Each read of such a
// tensor returns it, until [Tensor.Write] has replaced all the tensor's values.
func (s *Session) Read(ctx context.Context, targets ...Target) error {
	spans := make([]engine.Span, len(targets))
	for i, to := range targets {
		err := s.owns(to.tensor)
		if err == nil {
			spans[i], err = to.tensor.span(to.offset, to.data)
		}
		if err != nil {
			return s.fail("read", err)
		}
	}
	return s.fail("read", s.engine.Read(ctx, spans))
}

// Prefetch submits queued work and starts copying t to a staging buffer without
// waiting. A later read of t then need not wait for work queued in between.
func (t *Tensor) Prefetch(ctx context.Context) error {
	if t == nil || t.session == nil {
		return errors.New("prefetch: the tensor is nil")
	}
	if err := t.session.owns(t); err != nil {
		return t.session.fail("prefetch", err)
	}
	return t.session.fail("prefetch", t.session.engine.Prefetch(ctx, t.id))
}

func readAll[T any](ctx context.Context, t *Tensor) ([]T, error) {
	if t == nil || t.session == nil {
		return nil, errors.New("read: the tensor is nil")
	}
	data := make([]T, t.Len())
	if err := t.session.Read(ctx, t.Into(0, data)); err != nil {
		return nil, err
	}
	return data, nil
}

// Float32s reads a Float32 tensor back.
func (t *Tensor) Float32s(ctx context.Context) ([]float32, error) { return readAll[float32](ctx, t) }

// Float64s reads a Float64 tensor back.
func (t *Tensor) Float64s(ctx context.Context) ([]float64, error) { return readAll[float64](ctx, t) }

// Int32s reads an Int32 tensor back.
func (t *Tensor) Int32s(ctx context.Context) ([]int32, error) { return readAll[int32](ctx, t) }

// Uint32s reads a Uint32 tensor back.
func (t *Tensor) Uint32s(ctx context.Context) ([]uint32, error) { return readAll[uint32](ctx, t) }

// Uint8s reads a Uint8 tensor back.
func (t *Tensor) Uint8s(ctx context.Context) ([]uint8, error) { return readAll[uint8](ctx, t) }

// Int64s reads an Int64 tensor back.
func (t *Tensor) Int64s(ctx context.Context) ([]int64, error) { return readAll[int64](ctx, t) }

// Uint64s reads a Uint64 tensor back.
func (t *Tensor) Uint64s(ctx context.Context) ([]uint64, error) { return readAll[uint64](ctx, t) }

// Bools reads a Bool tensor back.
func (t *Tensor) Bools(ctx context.Context) ([]bool, error) { return readAll[bool](ctx, t) }
