package neat

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/kernels/activate"
)

// An evaluation is queued on the device and awaits its read-back.
type evaluation struct {
	population *Population
	resident   *resident
	out        *gpukit.Tensor
	width      int // the length of a row of the result

	narrow *[]float32
	wide   []float64
}

func (p *Population) activate(ctx context.Context, state *State, rows [][]float64, each bool) (out [][]float64, err error) {
	once := func() error {
		e, err := p.begin(ctx, state, rows, each)
		if err == nil {
			if err = collect(ctx, p.session, e); err == nil {
				out = e.rows()
			}
		}
		return err
	}
	if state != nil && state.tensor != nil { // the host has no copy of a state, so its loss is final
		err = once()
	} else {
		err = access.RetryIfLost(ctx, func() error {
			state.forget()
			return once()
		}, nil)
	}
	return out, err
}

// begin uploads rows and queues their evaluation.
func (p *Population) begin(ctx context.Context, state *State, rows [][]float64, each bool) (*evaluation, error) {
	if err := p.acquire(ctx); err != nil {
		return nil, err
	}
	defer p.mu.RUnlock()
	l := &p.resident.layout
	e := &evaluation{population: p, resident: p.resident, width: l.Networks * l.Outputs}
	shape := []int{len(rows), l.Inputs}
	if each {
		if len(rows)%l.Networks != 0 {
			return nil, fmt.Errorf("activate: got %d rows for %d networks; want the same number for each", len(rows), l.Networks)
		}
		shape, e.width = []int{len(rows) / l.Networks, l.Networks, l.Inputs}, l.Outputs
	}
	in, err := p.uploadRows(ctx, rows, shape)
	if err == nil {
		defer in.Release()
		e.out, err = p.run(ctx, state, in)
	}
	return e, p.note(p.resident, err)
}

// checkRow refuses a row of the wrong length, or one that dtype cannot hold.
func checkRow(row []float64, inputs int, dtype gpukit.DType) error {
	if len(row) != inputs {
		return fmt.Errorf("it has %d values, but the network has %d inputs", len(row), inputs)
	}
	for k, x := range row {
		if !finite(x) || dtype == gpukit.Float32 && !finite(float64(float32(x))) {
			return fmt.Errorf("input %d is %v, which is not a finite %v", k, x, dtype)
		}
	}
	return nil
}

// float32s lends the buffers that rows pass through. For a small network,
// allocating them would take longer than evaluating it.
var float32s = sync.Pool{New: func() any { return new([]float32) }}

func borrow(n int) *[]float32 {
	b := float32s.Get().(*[]float32)
	*b = slices.Grow((*b)[:0], n)[:n]
	return b
}

func (p *Population) uploadRows(ctx context.Context, rows [][]float64, shape []int) (*gpukit.Tensor, error) {
	inputs := shape[len(shape)-1]
	if p.dtype == gpukit.Float32 {
		flat := borrow(len(rows) * inputs)
		defer float32s.Put(flat)
		if activate.Narrow(*flat, rows, inputs) {
			return p.session.Upload(ctx, *flat, shape...)
		}
	}
	for i, row := range rows {
		if err := checkRow(row, inputs, p.dtype); err != nil {
			return nil, fmt.Errorf("activate: row %d: %w", i, err)
		}
	}
	return p.session.Upload(ctx, slices.Concat(rows...), shape...)
}

// collect fetches the evaluations in one read-back, and releases their tensors.
func collect(ctx context.Context, s *gpukit.Session, evaluations ...*evaluation) error {
	targets := make([]gpukit.Target, len(evaluations))
	for i, e := range evaluations {
		e.wide = make([]float64, e.out.Len())
		if targets[i] = e.out.Into(0, e.wide); e.out.DType() == gpukit.Float32 {
			e.narrow = borrow(len(e.wide))
			targets[i] = e.out.Into(0, *e.narrow)
		}
	}
	err := s.Read(ctx, targets...)
	for _, e := range evaluations {
		e.out.Release()
		_ = e.population.note(e.resident, err) // which returns err
	}
	return err
}

// rows returns the result, once.
func (e *evaluation) rows() [][]float64 {
	wide, width := e.wide, e.width
	if e.narrow != nil {
		activate.Widen(wide, *e.narrow)
		float32s.Put(e.narrow)
	}
	rows := make([][]float64, len(wide)/width)
	for i := range rows {
		rows[i], wide = wide[:width:width], wide[width:]
	}
	return rows
}
