package neat

import (
	"context"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/kernels/activate"
)

// A batch is the shape of one call.
type batch struct {
	rows  int // for each network
	each  bool
	dtype gpukit.DType
}

// An evaluation holds all that a call needs besides the population's arrays. It
// serves one call at a time and then waits for the next, so that a repeated call
// makes nothing anew.
type evaluation struct {
	resident   *resident
	generation int

	// inline holds the operation, as made for this batch, version of the resident and state.
	inline   access.Inline
	batch    batch
	version  int
	state    *gpukit.Tensor
	operands [2]access.Tensor // holds inline.Out

	workspace *gpukit.Tensor
	in, out   *gpukit.Tensor // for rows that cannot go inline

	// The result is in narrow if that is not nil, and otherwise in wide. If pending,
	// it must first be read from out.
	narrow  []float32
	wide    []float64
	pending bool
	width   int // of a row of the result
	buffer  *[]float32
}

// keptValues is the size of the largest buffer or tensor of rows that an idle
// evaluation keeps. Beside a larger call, making one costs little.
const keptValues = 1 << 16

// borrow returns an evaluation. The caller has acquired the population.
func (r *resident) borrow() *evaluation {
	r.idleMu.Lock()
	defer r.idleMu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		e := r.idle[last]
		r.idle = r.idle[:last]
		return e
	}
	e := &evaluation{resident: r, generation: r.generation}
	for _, t := range r.tensors {
		e.inline.In = append(e.inline.In, t)
	}
	return e
}

// giveBack ends a call. The population need not be acquired.
func (e *evaluation) giveBack() {
	e.narrow, e.wide, e.pending, e.inline.Source, e.inline.Result = nil, nil, false, nil, nil
	if e.buffer != nil && cap(*e.buffer) > keptValues {
		float32s.Put(e.buffer)
		e.buffer = nil
	}
	if e.out != nil && e.in.Len()+e.out.Len() > keptValues {
		e.releaseRows()
	}
	r := e.resident
	r.idleMu.Lock()
	defer r.idleMu.Unlock()
	if e.generation == r.generation {
		r.idle = append(r.idle, e)
	} else {
		e.release()
	}
}

func (e *evaluation) releaseRows() {
	e.in.Release()
	e.out.Release()
	e.in, e.out = nil, nil
}

func (e *evaluation) release() {
	e.releaseRows()
	e.workspace.Release()
}

// prepare makes the operation for a batch, unless the last call's will do.
func (e *evaluation) prepare(ctx context.Context, state *State, b batch) (err error) {
	r := e.resident
	var memory *gpukit.Tensor
	if state != nil && r.Stateful {
		if err := state.prepare(ctx); err != nil {
			return err
		}
		memory = state.tensor
	}
	if b == e.batch && r.version == e.version && memory == e.state {
		return nil
	}
	params := activate.Params{Layout: r.Layout, Rows: b.rows, Each: b.each, Wide: b.dtype == gpukit.Float64, Remember: memory != nil}
	params.Workspace = (r.device == "cpu" || r.device == "auto") && params.WantsWorkspace(r.device == "auto")
	if params.Workspace && e.workspace == nil {
		if e.workspace, err = r.session.Zeros(ctx, gpukit.Uint32, r.WorkspaceLen()); err != nil {
			return err
		}
	}
	if b != e.batch {
		e.releaseRows()
	}
	e.inline.Call, e.inline.Out = activate.Run.With(params), e.operands[:0]
	if params.Remember {
		e.inline.Out = append(e.inline.Out, memory)
	}
	if params.Workspace {
		e.inline.Out = append(e.inline.Out, e.workspace)
	}
	e.batch, e.version, e.state = b, r.version, memory
	return nil
}

// queue queues the prepared operation on tensors.
func (e *evaluation) queue(ctx context.Context, in, out *gpukit.Tensor) error {
	r, outs := e.resident, []*gpukit.Tensor{out}
	for _, t := range e.inline.Out {
		outs = append(outs, t.(*gpukit.Tensor))
	}
	return access.Run(ctx, r.session, e.inline.Call, append(r.tensors[:], in), outs)
}

// allocateRows makes the tensors in and out, unless the last call has left them.
func (e *evaluation) allocateRows(ctx context.Context, inputs, outputs int) error {
	if e.out != nil {
		return nil
	}
	in, err := access.Empty[*gpukit.Tensor](ctx, e.resident.session, e.batch.dtype, inputs)
	if err != nil {
		return err
	}
	out, err := access.Empty[*gpukit.Tensor](ctx, e.resident.session, e.batch.dtype, outputs)
	if err != nil {
		in.Release()
		return err
	}
	e.in, e.out = in, out
	return nil
}

// send uploads rows, a slice of the batch's type, and queues the prepared operation.
func (e *evaluation) send(ctx context.Context, rows any) error {
	if err := e.in.Write(ctx, 0, rows); err != nil {
		return err
	}
	e.pending = true
	return e.queue(ctx, e.in, e.out)
}

// collect fetches the results that are pending, in one read-back.
func collect(ctx context.Context, s *gpukit.Session, evaluations ...*evaluation) error {
	var targets []gpukit.Target
	for _, e := range evaluations {
		switch {
		case !e.pending:
		case e.narrow != nil:
			targets = append(targets, e.out.Into(0, e.narrow))
		default:
			targets = append(targets, e.out.Into(0, e.wide))
		}
	}
	if targets == nil {
		return nil
	}
	return s.Read(ctx, targets...)
}
