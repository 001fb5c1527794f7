package engine

import (
	"context"

	"github.com/gpukit-go/gpukit/kernels"
)

// An Inline is a call whose last input and first output are the caller's own
// memory, so that it makes no tensors.
type Inline struct {
	Call   kernels.Call
	Inputs int // how many of the other arguments are inputs
	// Source and Result need be aligned only for their elements.
	Source, Result []byte
}

// RunInline runs c with its other arguments, if e would run it on this process's CPU.
// It counts as an upload, an operation and a read-back, and allocates nothing. If ran
// is false, nothing has happened and the caller must go by tensors.
func RunInline(ctx context.Context, e Engine, c *Inline, others []ID) (ran bool, err error) {
	h, local := e.(*handles)
	if !local {
		return false, nil
	}
	cpu, _ := h.backend.(*host)
	auto, _ := h.backend.(*router)
	if cpu == nil && auto == nil {
		return false, nil
	}
	tensors, err := h.begin(ctx, make([]*tensor, 0, usualArguments), others...)
	if err != nil {
		return true, err
	}
	defer h.end(tensors, &err)
	stores := make([]*hostStore, 0, usualArguments)
	if cpu != nil {
		for _, t := range tensors {
			stores = append(stores, t.store.(*hostStore))
		}
		return true, cpu.runInline(ctx, c, stores)
	}

	twins := make([]*twin, 0, usualArguments)
	for _, t := range tensors {
		twins = append(twins, t.store.(*twin))
	}
	// A tensor that is only on the GPU must be fetched, which is no small call.
	for _, t := range twins {
		if onCPU, _ := t.where(); !onCPU {
			return false, nil
		}
		stores = append(stores, t.cpu)
	}
	if auto.wantsGPU(c.Call, nil) {
		return false, nil
	}
	for _, t := range twins[c.Inputs:] {
		t.settle(true, false)
	}
	return true, auto.cpu.runInline(ctx, c, stores)
}

func (h *host) runInline(ctx context.Context, c *Inline, stores []*hostStore) error {
	r := hostRuns.Get().(*hostRun)
	for _, s := range stores[:c.Inputs] {
		r.args = append(r.args, s.data)
	}
	r.args = append(r.args, c.Source, c.Result)
	for _, s := range stores[c.Inputs:] {
		r.args = append(r.args, s.data)
	}
	r.uploaded, r.read = len(c.Source), len(c.Result)
	return h.run(ctx, r, c.Call, c.Inputs+1)
}
