package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/internal/text/units"
	"github.com/gpukit-go/gpukit/kernels"
)

// A runner measures one device.
type runner struct {
	Device
	sweep   *sweep
	session *gpukit.Session // nil for the workload's Expect function
	spent   time.Duration
	work    []float64 // of one run, for each point
	err     error
}

func (d *runner) open(ctx context.Context) (err error) {
	d.close()
	d.session, err = gpukit.Open(ctx, append(slices.Clone(d.sweep.session), gpukit.On(d.Device.Device), gpukit.Private())...)
	if err == nil {
		d.Info = d.session.Info()
	}
	return err
}

func (d *runner) close() {
	if d.session != nil {
		_ = d.session.Close()
		d.session = nil
	}
}

// stop ends the device's part in the sweep.
func (d *runner) stop(size int, err error) {
	at := d.sweep.result.size(size)
	unsupported := errors.Is(err, errors.ErrUnsupported)
	switch d.err = err; {
	case unsupported && len(d.Points) == 0:
		d.Status, d.Problem = Unsupported, err.Error()
	case unsupported || errors.Is(err, gpukit.ErrOutOfMemory) && len(d.Points) > 0:
		d.Status, d.Problem = Partial, fmt.Sprintf("from %s: %v", at, err)
	default:
		d.Status, d.Problem = Failed, fmt.Sprintf("at %s: %v", at, err)
	}
}

// affords reports whether the budget has room for size, and stops the device if
// not. Time is taken to grow with a power of the size, from 1 to 3: that of the
// operations' work over the last two sizes, or else that of their times.
func (d *runner) affords(size int) bool {
	n, budget := len(d.Points), d.sweep.budget
	if n == 0 || budget == 0 {
		return true
	}
	last, power := d.Points[n-1], 1.0
	if n > 1 {
		before := d.Points[n-2]
		growth := float64(last.Median) / float64(before.Median)
		if d.work[n-2] > 0 {
			growth = d.work[n-1] / d.work[n-2]
		}
		power = min(max(math.Log(growth)/math.Log(float64(last.Size)/float64(before.Size)), 1), 3)
	}
	run := last.Warm.Wall.Seconds() * math.Pow(float64(size)/float64(last.Size), power)
	if d.spent.Seconds()+run <= budget.Seconds() {
		return true
	}
	d.Status = Partial
	d.Problem = fmt.Sprintf("from %s: a run of about %s would exceed what is left of its budget of %s", d.sweep.result.size(size), units.Seconds(run), units.Duration(budget))
	return false
}

func (d *runner) prepare(ctx context.Context, size int) (Trial, error) {
	w := d.sweep.workload
	if d.session == nil {
		var answer Answer
		return Trial{
			Run:    func(ctx context.Context) (err error) { answer, err = w.Expect(ctx, size); return err },
			Answer: func(context.Context) (Answer, error) { return answer, nil },
		}, nil
	}
	trial, err := w.Prepare(ctx, d.session, size)
	if err == nil && (trial.Run == nil || trial.Answer == nil) {
		err = errors.New("the workload's Prepare gave a Trial without Run or Answer")
	}
	return trial, err
}

func (d *runner) profile(ctx context.Context, f func(context.Context) error) (gpukit.Profile, error) {
	if d.session != nil {
		return d.session.Profile(ctx, f)
	}
	start := time.Now()
	err := f(ctx)
	wall := time.Since(start)
	return gpukit.Profile{Device: goDevice, Wall: wall, Host: wall, Bottleneck: "host code"}, err
}

// counted returns the part of a run that devices are compared by.
func (d *runner) counted(p gpukit.Profile) time.Duration {
	if d.sweep.workload.EndToEnd {
		return max(p.Wall, 1) // host code runs during transport, so none can be taken off
	}
	t := p.Wall - p.Phases.Transport
	if p.Stats.Operations > 0 {
		t -= p.Host
	}
	return max(t, 1)
}

// repeat makes warm runs for as long as this size's share of the time left lasts.
// That is a third of an even split, which saves the most for the largest sizes.
func (d *runner) repeat(ctx context.Context, trial Trial, first gpukit.Profile, left time.Duration, sizesLeft int) ([]gpukit.Profile, error) {
	share := left / time.Duration(3*sizesLeft)
	// One run is worth going over that share for, except on the source of expected
	// answers, which should rather reach the next size. A run that compiled, or
	// the device's very first, says too little of a warm one to go without.
	least := 0
	if len(d.Points) == 0 || first.Stats.PipelinesCompiled > 0 || first.Wall < left && d.Device.Device != d.sweep.result.Against {
		least = 1
	}
	var runs []gpukit.Profile
	for start, next := time.Now(), first.Wall; len(runs) < d.sweep.repeats && ctx.Err() == nil; {
		if d.sweep.budget > 0 && len(runs) >= least && time.Since(start)+next > share {
			break
		}
		p, err := d.profile(ctx, trial.Run)
		if err != nil {
			return nil, err
		}
		runs, next = append(runs, p), p.Wall
	}
	return runs, nil
}

// measure runs one size, cold and then warm.
func (d *runner) measure(ctx context.Context, size, sizesLeft int) (point Point, answer Answer, err error) {
	if d.sweep.result.Profiled && len(d.Points) > 0 {
		if err := d.open(ctx); err != nil {
			return point, answer, err
		}
	}
	var (
		trial Trial
		first gpukit.Profile // without the set-up
		tally workTally
		start = time.Now()
	)
	defer func() {
		if trial.Release != nil {
			trial.Release()
		}
	}()
	point.Size = size
	point.Cold, err = d.profile(ctx, func(ctx context.Context) error {
		prepared, err := d.prepare(ctx, size)
		if err != nil {
			return err
		}
		trial = prepared
		first, err = d.profile(access.WithTrace(ctx, tally.add), trial.Run)
		return err
	})
	if err != nil {
		return point, answer, err
	}
	point.First = d.counted(point.Cold)
	if len(d.Points) == 0 || d.sweep.result.Profiled { // compiling is no guide to the cost of a size
		start = time.Now()
	}

	runs, err := d.repeat(ctx, trial, first, d.sweep.budget-d.spent-time.Since(start), sizesLeft)
	if err != nil {
		return point, answer, err
	}
	if point.Runs = len(runs); point.Runs == 0 {
		runs = append(runs, first)
	}
	slices.SortFunc(runs, func(a, b gpukit.Profile) int { return cmp.Compare(d.counted(a), d.counted(b)) })
	point.Warm = runs[(len(runs)-1)/2]
	point.Fastest, point.Median = d.counted(runs[0]), d.counted(point.Warm)
	quarter := (len(runs) - 1) / 4
	point.Low, point.High = d.counted(runs[quarter]), d.counted(runs[len(runs)-1-quarter])

	d.work = append(d.work, tally.total)
	answer, err = trial.Answer(ctx)
	point.Counts = answer.Counts
	d.spent += time.Since(start)
	return point, answer, err
}

// verify checks a point's answer, and asks the workload about the first failure.
func (d *runner) verify(ctx context.Context, point *Point, got, want Answer, against string) error {
	passed, err := d.check(point.Size, got, want)
	point.Against, point.Wrong = against, !passed
	if explain := d.sweep.workload.explain; err == nil && !passed && explain != nil && d.Explanation == "" {
		var failure error
		if d.Explanation, failure = explain(ctx, d.session, point.Size); failure != nil {
			d.Explanation = "The cause could not be traced: " + failure.Error()
		}
	}
	return err
}

// A workTally sums the work of calls, which may come from several goroutines.
type workTally struct {
	mu    sync.Mutex
	total float64
}

func (t *workTally) add(call kernels.Call) {
	work, _ := call.Work()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += work
}
