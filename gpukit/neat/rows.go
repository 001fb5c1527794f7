package neat

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gpukit-go/gpukit/gpukit"
)

// An evaluation is queued on the device and awaits its read-back.
type evaluation struct {
	population *Population
	resident   *resident
	out        *gpukit.Tensor
	width      int // of a row of the result

	narrow []float32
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
	if state != nil && state.tensor != nil { // a lost state cannot be had again
		err = once()
	} else {
		err = repeatIfLost(p.session, func() error {
			state.forget()
			return once()
		})
	}
	return out, err
}

// repeatIfLost repeats a step that lost its device under auto, which by then
// has moved to the CPU.
func repeatIfLost(s *gpukit.Session, step func() error) error {
	err := step()
	if errors.Is(err, gpukit.ErrDeviceLost) && s.Info().Device == "auto" {
		err = step()
	}
	return err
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
	var (
		flat any
		err  error
	)
	if p.dtype == gpukit.Float64 {
		flat, err = flatten[float64](rows, l.Inputs, p.dtype)
	} else {
		flat, err = flatten[float32](rows, l.Inputs, p.dtype)
	}
	if err != nil {
		return nil, fmt.Errorf("activate: %w", err)
	}
	in, err := p.session.Upload(ctx, flat, shape...)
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
	limit := math.MaxFloat32
	if dtype == gpukit.Float64 {
		limit = math.MaxFloat64
	}
	for k, x := range row {
		if !(x >= -limit && x <= limit) {
			return fmt.Errorf("input %d is %v, which is not a finite %v", k, x, dtype)
		}
	}
	return nil
}

func flatten[T float32 | float64](rows [][]float64, inputs int, dtype gpukit.DType) ([]T, error) {
	for i, row := range rows {
		if err := checkRow(row, inputs, dtype); err != nil {
			return nil, fmt.Errorf("row %d: %w", i, err)
		}
	}
	flat := make([]T, len(rows)*inputs)
	for i, row := range rows {
		to := flat[i*inputs:][:len(row)]
		for k, x := range row {
			to[k] = T(x)
		}
	}
	return flat, nil
}

// collect fetches the evaluations in one read-back, and releases their tensors.
func collect(ctx context.Context, s *gpukit.Session, evaluations ...*evaluation) error {
	targets := make([]gpukit.Target, len(evaluations))
	for i, e := range evaluations {
		e.wide = make([]float64, e.out.Len())
		if targets[i] = e.out.Into(0, e.wide); e.out.DType() == gpukit.Float32 {
			e.narrow = make([]float32, len(e.wide))
			targets[i] = e.out.Into(0, e.narrow)
		}
	}
	err := s.Read(ctx, targets...)
	for _, e := range evaluations {
		e.out.Release()
		_ = e.population.note(e.resident, err) // which returns err
	}
	return err
}

func (e *evaluation) rows() [][]float64 {
	wide := e.wide[:len(e.narrow)]
	for i, y := range e.narrow {
		wide[i] = float64(y)
	}
	rows := make([][]float64, len(e.wide)/e.width)
	for i := range rows {
		rows[i] = e.wide[i*e.width : (i+1)*e.width : (i+1)*e.width]
	}
	return rows
}
