package amplicon

import (
	"context"
	"sync"

	"github.com/gpukit-go/gpukit/internal/progress"
)

// finished, given to a function from percentOf, ends the stage.
const finished = 2

// percentOf returns a function that reports shares of a stage, from 0 to 1, in
// whole percent. Only [finished] gives 100. Calls must not overlap.
func percentOf(ctx context.Context, stage string) func(done float64) {
	last := -1
	return func(done float64) {
		percent := min(int(100*done), 99)
		if done == finished {
			percent = 100
		}
		if percent > last {
			last = percent
			progress.Step(ctx, stage, percent, 100)
		}
	}
}

// A way adds up the progress through several samples, weighted by their uniques.
type way struct {
	samples []*Uniques
	report  func(done float64)

	mu         sync.Mutex
	done       []float64
	sum, total float64
}

func newWay(samples []*Uniques, report func(done float64)) *way {
	w := &way{samples: samples, report: report, done: make([]float64, len(samples))}
	for _, u := range samples {
		w.total += float64(len(u.Reads))
	}
	report(0)
	return w
}

// advance says how much of sample i is done. An estimate that falls is ignored.
func (w *way) advance(i int, done float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if done > w.done[i] {
		w.sum += (done - w.done[i]) * float64(len(w.samples[i].Reads))
		w.done[i] = done
		w.report(min(w.sum/w.total, 1))
	}
}
