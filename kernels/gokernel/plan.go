package gokernel

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
	"github.com/gpukit-go/gpukit/internal/text/units"
	"github.com/gpukit-go/gpukit/kernels"
)

type renderKey struct {
	code     ir.Code
	caps     kernels.Caps
	windowed bool
}

var rendered memo.Cache[renderKey, *gpu.Kernel]

// A subLaunch is one GPU launch for a range of the indices. It binds only a window of each
// buffer that is larger than a binding.
type subLaunch struct {
	first, count int
	windows      []ranges.Interval // by buffer, in elements
}

func plan(g kernels.GPU, p Params) error {
	r, err := p.decode()
	if err != nil {
		return err
	}
	for _, i := range r.onlyWritten {
		g.OnlyWrites(i)
	}
	if _, outputs := g.Arity(); p.Log {
		g.KeepReadable(outputs - 1)
	}
	if suspects := r.mayConflict(p); suspects != 0 || len(r.threadSuspects(p)) > 0 {
		return r.planChecked(g, p, suspects)
	}
	caps, regions := g.Caps(), inBufferOrder(r, g.In, g.Out)
	windowed := slices.ContainsFunc(regions, func(region kernels.Region) bool { return region.Size > caps.MaxBinding })
	k, err := rendered.Get(renderKey{p.Code, caps, windowed}, func() (*gpu.Kernel, error) {
		if windowed {
			return gpu.Render(withWindows(r.Program), caps)
		}
		return gpu.Render(r.Program, caps)
	})
	if err != nil {
		return err
	}
	if !windowed {
		launchAll(g, k, p, p.Scalars, regions)
		return nil
	}
	pieces, err := r.split(p, caps, regions)
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		scalars, parts := slices.Clone(p.Scalars), slices.Clone(regions)
		for i, w := range piece.windows {
			size := r.Buffers[i].Type.Size()
			scalars = append(scalars, uint64(w.Lo))
			parts[i] = regions[i].Slice(int(w.Lo)*size, int(w.Hi+1-w.Lo)*size)
		}
		launchRange(g, k, p, piece.first, piece.count, scalars, parts)
	}
	return nil
}

// split divides a launch into sub-launches, so that the part of each buffer that a
// sub-launch touches fits in one binding.
func (r *decodedKernel) split(p Params, caps kernels.Caps, regions []kernels.Region) ([]subLaunch, error) {
	var pieces []subLaunch
	for first, count := 0, p.Count; first < p.Count; {
		count = min(count, p.Count-first)
		facts := ranges.Analyse(r.Program, p.Scalars, first, count)
		windows, tooLarge := make([]ranges.Interval, len(regions)), -1
		for i, region := range regions {
			windows[i] = window(facts.Touched(i), region.Size, r.Buffers[i].Type.Size(), caps)
			if int(windows[i].Hi+1-windows[i].Lo)*r.Buffers[i].Type.Size() > caps.MaxBinding {
				tooLarge = i
			}
		}
		switch {
		case tooLarge < 0:
			pieces = append(pieces, subLaunch{first, count, windows})
			first, count = first+count, 2*count
		case count > 1:
			count /= 2
		default:
			return nil, kernels.Unsupported("%s: %s has %s and the device binds at most %s; a launch is split only where the elements that each index touches "+
				"lie close together and follow from the index. Cut the tensor up, or use the device cpu or auto",
				p.Name, r.Buffers[tooLarge].Name, units.Of(regions[tooLarge].Size, "bytes"), units.Count(caps.MaxBinding))
		}
	}
	return pieces, nil
}

// window returns the range of elements to bind from a buffer of the given size in bytes.
// That is the whole buffer if it fits in a binding. Otherwise it is the touched range,
// widened to start at an aligned address and to end on a whole word.
func window(touched ranges.Interval, bytes, size int, caps kernels.Caps) ranges.Interval {
	last := int64(bytes/size - 1)
	if bytes <= caps.MaxBinding {
		return ranges.Interval{Lo: 0, Hi: last}
	}
	touched = touched.Meet(ranges.Interval{Lo: 0, Hi: last})
	if touched.Empty() {
		return ranges.Interval{Lo: 0, Hi: -1}
	}
	aligned := int64(caps.Align / size)
	return ranges.Interval{Lo: touched.Lo / aligned * aligned, Hi: min(touched.Hi|3, last)}
}

// withWindows returns p rewritten for buffers that are bound as windows. Each buffer gets
// one more scalar, the index of its window's first element, which is subtracted from every
// index into that buffer.
func withWindows(p *ir.Program) *ir.Program {
	q := *p
	q.Scalars, q.Registers = slices.Clone(p.Scalars), slices.Clone(p.Registers)
	register := func() ir.Reg {
		q.Registers = append(q.Registers, ir.Int32)
		return ir.Reg(len(q.Registers) - 1)
	}
	var starts []ir.Instr
	for range p.Buffers {
		starts = append(starts, ir.Instr{Op: ir.Scalar, Dst: register(), Imm: uint64(len(q.Scalars))})
		q.Scalars = append(q.Scalars, ir.Int32)
	}
	within := register()
	var shift func(body []ir.Instr) []ir.Instr
	shift = func(body []ir.Instr) (out []ir.Instr) {
		for _, in := range body {
			if in.Op.AccessesBuffer() {
				out = append(out, ir.Instr{Op: ir.Sub, Dst: within, A: in.A, B: starts[in.Imm].Dst, Line: in.Line})
				in.A = within
			}
			in.Body, in.Else = shift(in.Body), shift(in.Else)
			out = append(out, in)
		}
		return out
	}
	q.Body = append(slices.Clip(starts), shift(p.Body)...)
	return &q
}
