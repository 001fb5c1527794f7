package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// A launchPlan implements kernels.GPU for one operation.
type launchPlan struct {
	*gpuJob
	in, out  []Store
	scratch  []*gpuStore
	readable []Store  // the outputs that do not depend on the outcome
	outcome  *outcome // of the launches so far, and of those that the tensors depend on
}

func (g *gpuBackend) Run(ctx context.Context, call kernels.Call, in, out []Store) error {
	return g.do(ctx, func(j *gpuJob) {
		p := &launchPlan{gpuJob: j, in: in, out: out, outcome: j.faults.outcomeOf(in, out)}
		defer p.finish()
		for _, s := range out {
			g.ring.forget(s.(*gpuStore))
		}
		check(call.RunGPU(p))
		j.stats.Operations++
	})
}

// finish ends the operation, which may have changed its outputs even if it failed.
func (p *launchPlan) finish() {
	p.dropScratch(0)
	p.faults.charge(CallerOf(p.ctx), p.outcome)
	for _, s := range p.out {
		s := s.(*gpuStore)
		s.outcome, s.rewritten = p.outcome, 0
	}
	for _, s := range p.readable {
		s.(*gpuStore).outcome = nil
	}
}

func (p *launchPlan) KeepReadable(i int) { p.readable = append(p.readable, p.out[i]) }

// dropScratch returns the scratch areas p.scratch[keep:] to the pool. It goes in reverse order, so
// that a repeat of the operation gets the same buffers and can reuse their bind groups.
func (p *launchPlan) dropScratch(keep int) {
	for _, s := range slices.Backward(p.scratch[keep:]) {
		p.recycle(s)
	}
	p.scratch = p.scratch[:keep]
}

func (p *launchPlan) Context() context.Context { return p.ctx }
func (p *launchPlan) Caps() kernels.Caps       { return p.caps }
func (p *launchPlan) In(i int) kernels.Region  { return p.in[i].(*gpuStore).region() }
func (p *launchPlan) Out(i int) kernels.Region { return p.out[i].(*gpuStore).region() }
func (p *launchPlan) Arity() (in, out int)     { return len(p.in), len(p.out) }
func (p *launchPlan) Guard() kernels.Region    { return p.guard.region() }

func (p *launchPlan) Scratch(size int) kernels.Region {
	s := p.alloc(size)
	p.scratch = append(p.scratch, s)
	return s.region()
}

func (p *launchPlan) Upload(data []byte) kernels.Region {
	r := p.Scratch(len(data))
	p.write(r, data)
	return r
}

func (p *launchPlan) Copy(dst, src kernels.Region) {
	if dst.Size < src.Size {
		check(fmt.Errorf("internal error: copying %d bytes into %d", src.Size, dst.Size))
	}
	if dst.Store == src.Store { // no device can copy within one buffer, so go through scratch memory
		defer p.dropScratch(len(p.scratch))
		between := p.Scratch(src.Size)
		p.Copy(between, src)
		src = between
	}
	to := p.ranges(dst)
	for _, from := range p.ranges(src) {
		for end := from.Offset + from.Size; from.Offset < end; from.Offset += from.Size {
			from.Size = min(end-from.Offset, to[0].Size)
			into := driver.Range{Mem: to[0].Mem, Offset: to[0].Offset, Size: from.Size}
			p.timed(&p.stats.Phases.Submit, func() error { return p.driver.Copy(into, from) })
			to[0].Offset += from.Size
			to[0].Size -= from.Size
			if to[0].Size == 0 {
				to = to[1:]
			}
		}
	}
}

func (p *launchPlan) Launch(program kernels.Program, groups [3]int, scalars []uint32, regions ...kernels.Region) {
	check(p.ctx.Err())
	if slices.Contains(groups[:], 0) {
		return
	}
	if most := p.caps.MaxGrid(); slices.Min(groups[:]) < 0 || groups[0] > most[0] || groups[1] > most[1] || groups[2] > most[2] {
		check(fmt.Errorf("launching %s on %v groups: the limits are %v", program.Entry, groups, most))
	}
	if len(scalars) > p.caps.MaxScalars() || len(regions) > kernels.MaxRegions {
		check(fmt.Errorf("launching %s with %d words of scalars and %d buffers: the limits are %d and %d",
			program.Entry, len(scalars), len(regions), p.caps.MaxScalars(), kernels.MaxRegions))
	}
	pipeline, fresh := p.compile(program)
	if !fresh {
		p.stats.CacheHits++
	}

	defer p.dropScratch(len(p.scratch))
	args := make([]driver.Range, len(regions))
	bound := slices.Clone(regions)
	for i, r := range regions {
		if r.Size > p.caps.MaxBinding {
			check(kernels.Unsupported("buffer %d of %s has %s, and the device binds at most %s",
				i+1, program.Entry, FormatBytes(int64(r.Size)), FormatBytes(int64(p.caps.MaxBinding))))
		}
		if r.Size == 0 { // no device accepts an empty binding
			bound[i] = p.Scratch(minBucket)
		} else if r.Offset%p.caps.Align != 0 || len(p.ranges(r)) > 1 {
			bound[i] = p.Scratch(r.Size)
			p.Copy(bound[i], r)
		}
		args[i] = p.ranges(bound[i])[0]
	}
	binding := p.bind(pipeline, args)
	p.timed(&p.stats.Phases.Submit, func() error { return p.driver.Launch(binding, groups, scalars) })
	p.stats.Dispatches++
	p.queuedLaunches++
	for i, r := range regions {
		if r.Size > 0 && bound[i] != r && !slices.Contains(p.in, Store(r.Store)) {
			p.Copy(r, bound[i])
		}
	}
}
