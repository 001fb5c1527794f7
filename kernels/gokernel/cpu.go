package gokernel

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gpukit-go/gpukit/internal/compiler/blocks"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
	"github.com/gpukit-go/gpukit/kernels"
)

// A launch with reductions is divided into at most maxParts parts, whose private copies take
// at most maxPartBytes together.
const maxParts, maxPartBytes = 64, 64 << 20

// A cpuSchedule says how the indices of a launch may be divided among threads.
type cpuSchedule struct {
	// inOrder is set if the indices may conflict, or if the order of their atomic instructions shows.
	inOrder bool
	// racing says, for each Threads loop, whether its turns may conflict.
	racing     []bool
	reductions []reduction
}

// A reduction is a buffer whose elements several indices update with one operation, such as Add or Max,
// and that nothing else uses.
type reduction struct {
	buffer int
	op     ir.Op
}

var cpuSchedules memo.Cache[launchKey, cpuSchedule]

func (r *decodedKernel) schedule(p Params) cpuSchedule {
	s, _ := cpuSchedules.Get(r.launchKey(p), func() (cpuSchedule, error) {
		s := cpuSchedule{inOrder: r.mayConflict(p) != 0, racing: r.racingLoops(p)}
		facts := sync.OnceValue(func() *ranges.Facts { return ranges.Analyse(r.Program, p.Scalars, 0, p.Count) })
		for i, use := range blocks.AtomicUses(r.Program) {
			switch {
			case s.inOrder || use == blocks.AtomicUse{} || facts().Apart(i):
			case use.Ordered:
				s.inOrder, s.reductions = true, nil
			default:
				s.reductions = append(s.reductions, reduction{i, use.Combine})
			}
		}
		return s, nil
	})
	return s
}

// cpu divides the indices among threads. It needs no atomic instructions: the launch is divided
// into parts, each part has its own copy of the reductions, and the copies are combined in order.
// The number of parts does not depend on the number of threads, so neither does the result. A
// launch whose indices may conflict runs in order on one thread.
func cpu(h *kernels.Host, p Params) error {
	r, err := p.decode()
	if err != nil || p.Count == 0 {
		return err
	}
	buffers, s := r.hostBuffers(h), r.schedule(p)
	engines := r.enginesFor(p.Code, s)
	perTask := engines.taskSize(h, p.Count)
	if s.inOrder {
		perTask = p.Count
	} else if s.reductions != nil {
		perTask = max(engines.step, kernels.CeilDiv(p.Count, r.parts(s, buffers, p.Count)))
	}
	tasks := kernels.CeilDiv(p.Count, perTask)

	threads, own := make([]cpuThread, min(tasks, h.Threads)), make([][][]byte, tasks)
	var mu sync.Mutex
	var failure error
	failed := tasks // the first task that has failed
	err = h.Parallel(tasks, func(worker, task int) {
		own[task] = buffers
		if s.reductions != nil && task > 0 {
			own[task] = r.withOwnReductions(h, s, buffers)
		}
		if err := threads[worker].run(h, engines, own[task], p.Scalars, task*perTask, min((task+1)*perTask, p.Count)); err != nil {
			mu.Lock()
			defer mu.Unlock()
			if task < failed {
				failed, failure = task, err
			}
			panic(kernels.Abort{Err: err})
		}
	})
	if failure != nil {
		return fmt.Errorf("%s: %w", p.Name, failure)
	}
	for task := 1; task < tasks && err == nil; task++ {
		for _, each := range s.reductions {
			combine(each.op, r.Buffers[each.buffer].Type, buffers[each.buffer], own[task][each.buffer])
		}
	}
	return err
}

// parts returns the most parts into which a launch of count indices may be divided, each with a
// private copy of the reductions. The number is kept small enough that combining the copies costs little
// beside the kernel itself.
func (r *decodedKernel) parts(s cpuSchedule, buffers [][]byte, count int) int {
	size := 1
	for _, each := range s.reductions {
		size += len(buffers[each.buffer])
	}
	return 1 + int(min(maxParts-1, min(maxPartBytes, r.cost*float64(count)/4)/float64(size)))
}

// withOwnReductions returns the buffers, with a new one in place of each reduction. Its elements are the
// identity of the reduction's operation.
func (r *decodedKernel) withOwnReductions(h *kernels.Host, s cpuSchedule, buffers [][]byte) [][]byte {
	own := slices.Clone(buffers)
	for _, each := range s.reductions {
		t, data := r.Buffers[each.buffer].Type, h.Scratch(len(buffers[each.buffer]))
		own[each.buffer] = data
		var identity uint64
		switch each.op {
		case ir.Min:
			identity = t.Bits(math.Inf(1))
		case ir.Max:
			identity = t.Bits(math.Inf(-1))
		case ir.And:
			identity = math.MaxUint64
		}
		clear(data)
		for i := 0; identity != 0 && i < len(data)/t.Size(); i++ {
			t.Store(data, i, identity)
		}
	}
	return own
}

// combine applies op to each element of totals and the same element of part, and leaves the result in totals.
func combine(op ir.Op, t ir.Type, totals, part []byte) {
	switch {
	case op != ir.Add:
		for i := range len(part) / t.Size() {
			t.Store(totals, i, ir.Eval(op, t, t, t.Load(totals, i), t.Load(part, i), 0))
		}
	case t == ir.Float32:
		addAll[float32](totals, part)
	case t == ir.Float64:
		addAll[float64](totals, part)
	case t.IsInteger64():
		addAll[uint64](totals, part)
	default:
		addAll[uint32](totals, part)
	}
}

func addAll[T uint32 | uint64 | float32 | float64](totals, part []byte) {
	sums := kernels.As[T](totals)
	for i, x := range kernels.As[T](part) {
		sums[i] += x
	}
}
