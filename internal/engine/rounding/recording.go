package rounding

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/array"
	"github.com/gpukit-go/gpukit/kernels/gemm"
	"github.com/gpukit-go/gpukit/kernels/gokernel"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// maxRecordedBytes limits the outputs that one Recording keeps. Later operations have no Outputs.
const maxRecordedBytes = 128 << 20

// A Recording keeps the outputs of each operation of a session. It reads every output back as soon
// as the operation has run, so it is far too slow for a timed run.
type Recording struct {
	Steps []Step

	mu    sync.Mutex
	sizes map[engine.ID]int
	bytes int
}

// A Step is one operation of a Recording.
type Step struct {
	// Name describes the operation in a user's terms, as in "sum of exp, sub".
	Name    string
	Outputs []Values
}

// Values are the elements of one output tensor.
type Values struct {
	Type ir.Type
	data []byte
}

// Len returns the number of elements.
func (v Values) Len() int { return len(v.data) / v.Type.Size() }

// At returns element i.
func (v Values) At(i int) float64 { return valueAt(v.Type, v.data, i) }

// Intercept returns an engine that runs operations on e, and records them in r.
func (r *Recording) Intercept(e engine.Engine) engine.Engine {
	r.sizes = map[engine.ID]int{}
	return recordingEngine{e, r}
}

type recordingEngine struct {
	engine.Engine
	recording *Recording
}

// Alloc always clears the tensor, since an operation may write only a part of its output.
func (e recordingEngine) Alloc(ctx context.Context, size int, _ bool) (engine.ID, error) {
	id, err := e.Engine.Alloc(ctx, size, true)
	e.recording.mu.Lock()
	defer e.recording.mu.Unlock()
	e.recording.sizes[id] = size
	return id, err
}

func (e recordingEngine) Run(ctx context.Context, call kernels.Call, in, out []engine.ID) error {
	if err := e.Engine.Run(ctx, call, in, out); err != nil {
		return err
	}
	r := e.recording
	r.mu.Lock()
	defer r.mu.Unlock()
	name, types := describe(call)
	step := Step{Name: name}
	for i, t := range types {
		size := r.sizes[out[i]]
		if r.bytes += size; r.bytes > maxRecordedBytes {
			break
		}
		data := make([]byte, size)
		if err := e.Read(ctx, []engine.Span{{ID: out[i], Data: data}}); err != nil {
			return err
		}
		step.Outputs = append(step.Outputs, Values{t, data})
	}
	r.Steps = append(r.Steps, step)
	return nil
}

// describe returns a name for call, and the element types of its first outputs if it knows them.
func describe(call kernels.Call) (name string, outputs []ir.Type) {
	if e, ok := array.Evaluate.ParamsOf(call); ok {
		return describeExpression(e), []ir.Type{e.OutType}
	}
	if l, ok := array.Cumsum.ParamsOf(call); ok && l.Multiply {
		return "cumprod", []ir.Type{l.Type}
	} else if ok {
		return "cumsum", []ir.Type{l.Type}
	}
	if s, ok := array.SegmentSum.ParamsOf(call); ok {
		return "segment_sum", []ir.Type{s.Type}
	}
	if t, ok := array.Take.ParamsOf(call); ok {
		return "take", []ir.Type{t.Type}
	}
	if p, ok := gemm.Multiply.ParamsOf(call); ok {
		return "gemm", []ir.Type{floatType(p.F64)}
	}
	if _, ok := gemm.Argmax.ParamsOf(call); ok {
		return "gemm with argmax", []ir.Type{ir.Int32}
	}
	if _, ok := reduce.Argmax.ParamsOf(call); ok {
		return "argmax", []ir.Type{ir.Int32}
	}
	k, ok := gokernel.Run.ParamsOf(call)
	if !ok {
		return call.Name(), nil
	}
	if p, err := k.Code.Program(); err == nil {
		for i, buffer := range p.Buffers {
			if written, _ := p.Access(i); written {
				outputs = append(outputs, buffer.Type)
			}
		}
	}
	return "the kernel " + k.Name, outputs
}

// describeExpression names a fused expression by its reduction and its operations.
func describeExpression(e array.Expression) string {
	var names []string
	if p, err := e.Code.Program(); err == nil {
		for _, in := range p.Body {
			if in.Op.IsALU() && in.Op != ir.Move && !slices.Contains(names, in.Op.String()) {
				names = append(names, in.Op.String())
			}
		}
	}
	reduction, fused := e.Reduction.String(), strings.Join(names, ", ")
	switch {
	case reduction == "" && fused == "":
		return "a copy"
	case reduction == "":
		return "elementwise " + fused
	case fused == "":
		return reduction
	}
	return reduction + " of " + fused
}
