package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/compiler/c"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/kernels"
)

// A deviceRunner runs a sweep's sizes on one device, and collects the measurements.
type deviceRunner struct {
	Device
	sweep   *sweep
	session *gpukit.Session // nil for the workload's PrepareExpect
	runSets []runSet        // the runs behind each entry of Points
	costs   []sizeCost      // the cost of each point and probe, by rising size
	spent   time.Duration
	err     error
	// outOfAnswers is set if this device is the source of the expected answers, and cannot compute any
	// more of them.
	outOfAnswers bool
}

// A runSet holds the profiles of all runs of one size on one device.
type runSet struct {
	size  int
	cold  gpukit.Profile // the set-up and the first run
	first gpukit.Profile // the first run alone
	warm  []gpukit.Profile
	work  float64 // the total work that the operations of one run reported
	// operations names the distinct operations of the set-up and the first run.
	operations []string

	pace, corePace float64
	itemising      time.Duration // time spent in the method itemise; not charged to any budget
}

func (d *deviceRunner) open(ctx context.Context) (err error) {
	d.close()
	d.session, err = gpukit.Open(ctx, append(slices.Clone(d.sweep.session), gpukit.On(d.Device.Device), gpukit.Private())...)
	if err == nil {
		d.Info = d.session.Info()
	}
	return err
}

func (d *deviceRunner) close() {
	if d.session != nil {
		_ = d.session.Close()
		d.session = nil
	}
}

// stop takes the device out of the sweep after an error at size, and sets its status.
func (d *deviceRunner) stop(size int, err error) {
	at := d.sweep.result.sizeText(size)
	unsupported := errors.Is(err, errors.ErrUnsupported)
	d.err = err
	switch {
	case unsupported && len(d.Points) == 0:
		d.Status, d.Problem = Unsupported, err.Error()
	case unsupported || errors.Is(err, gpukit.ErrOutOfMemory) && len(d.Points) > 0:
		d.Status, d.Problem = Partial, fmt.Sprintf("from %s: %v", at, err)
	default:
		d.Status, d.Problem = Failed, fmt.Sprintf("at %s: %v", at, err)
	}
}

// givesExpected reports whether this device is the source of the expected answers.
func (d *deviceRunner) givesExpected() bool { return d.Device.Device == d.sweep.result.Against }

func (d *deviceRunner) prepare(ctx context.Context, size int) (trial Trial, err error) {
	w := d.sweep.workload
	if d.session != nil {
		trial, err = w.Prepare(ctx, d.session, size)
	} else {
		trial, err = w.PrepareExpect(ctx, size)
	}
	if err == nil && (trial.Run == nil || trial.Answer == nil) {
		err = errors.New("the workload's Prepare gave a Trial without Run or Answer")
	}
	return trial, err
}

func (d *deviceRunner) profile(ctx context.Context, f func(context.Context) error) (gpukit.Profile, error) {
	if d.session != nil {
		return d.session.Profile(engine.WithPhasesOnly(ctx), f)
	}
	start := time.Now()
	err := f(ctx)
	wall := time.Since(start)
	return d.hostProfile(wall), err
}

func (d *deviceRunner) hostProfile(wall time.Duration) gpukit.Profile {
	return gpukit.Profile{Device: d.Device.Device, Wall: wall, Host: wall, Bottleneck: "host code"}
}

// timeRun runs trial once, and returns its profile.
func (d *deviceRunner) timeRun(ctx context.Context, trial Trial) (gpukit.Profile, error) {
	run, err := d.profile(ctx, trial.Run)
	if d.session == nil && trial.Elapsed != nil {
		run = d.hostProfile(trial.Elapsed())
	}
	return run, err
}

// reset restores the inputs of a trial that has run.
func (t Trial) reset(ctx context.Context) error {
	if t.Reset == nil {
		return nil
	}
	return t.Reset(ctx)
}

// A repeatPlan says how many warm runs follow the first run of a size. At least minRuns are
// made. Further runs, up to maxRuns, are made while they fit in timeLimit.
type repeatPlan struct {
	minRuns, maxRuns int
	timeLimit        time.Duration
	itemise          bool // one more run follows, which counts the operations
}

// noTimeLimit is the timeLimit of a plan when there is no budget.
const noTimeLimit = time.Duration(1 << 62)

// run prepares one size and runs it once, cold. It passes that run to planner, and then makes
// the warm runs that planner asks for.
func (d *deviceRunner) run(ctx context.Context, size int, planner func(runSet) repeatPlan) (runSet, Answer, error) {
	var (
		s       = runSet{size: size}
		trial   Trial
		counter workCounter
		err     error
	)
	ctx = engine.WithNewCaller(ctx)
	ctx = c.Waiting(ctx) // make the cold run wait for the C compiler, so that every warm run uses compiled code
	defer func() {
		if trial.Release != nil {
			trial.Release()
		}
	}()
	s.cold, err = d.profile(ctx, func(ctx context.Context) error {
		prepared, err := d.prepare(engine.WithTrace(ctx, counter.name), size)
		if err != nil {
			return err
		}
		trial = prepared
		s.first, err = d.timeRun(engine.WithTrace(ctx, counter.add), trial)
		return err
	})
	s.work, s.operations = counter.total, counter.operations
	if err != nil {
		return s, Answer{}, err
	}
	if d.session == nil && trial.Elapsed != nil { // moving the inputs to another process is not timed
		s.cold = s.first
	}

	p := planner(s)
	paceBefore := corePace()
	start, next := time.Now(), s.first.Wall
	for len(s.warm) < p.maxRuns && ctx.Err() == nil {
		if len(s.warm) >= p.minRuns && time.Since(start)+next > p.timeLimit {
			break
		}
		if err := trial.reset(ctx); err != nil {
			return s, Answer{}, err
		}
		run, err := d.timeRun(ctx, trial)
		if err != nil {
			return s, Answer{}, err
		}
		s.warm, next = append(s.warm, run), run.Wall
	}
	s.corePace = (paceBefore + corePace()) / 2
	answer, err := trial.Answer(ctx)
	if err == nil && p.itemise {
		start := time.Now()
		err = d.itemise(ctx, trial, s)
		s.itemising = time.Since(start)
	}
	return s, answer, err
}

// measure runs one size of the sweep, and subtracts the time from the device's budget.
func (d *deviceRunner) measure(ctx context.Context, size, sizesLeft int) (runSet, Answer, error) {
	profiled := d.sweep.result.Profiled
	if profiled && len(d.Points) > 0 {
		if err := d.open(ctx); err != nil {
			return runSet{}, Answer{}, err
		}
	}
	start := time.Now()
	s, answer, err := d.run(ctx, size, func(s runSet) repeatPlan {
		if len(d.Points) == 0 || profiled { // a cold start is not charged to the budget
			start = time.Now()
		}
		p := d.planWarmRuns(s.first, d.sweep.budget-d.spent-time.Since(start), sizesLeft)
		p.itemise = true
		return p
	})
	d.spent += time.Since(start) - s.itemising
	if err == nil && !profiled && !d.givesExpected() {
		s.pace = d.sweep.pace(s.cost().wall)
	}
	return s, answer, err
}

// verify checks got, the answer that runs produced, against want, and records the outcome in point.
// The first time that the device's answer is wrong or cannot be judged, verify also looks for the
// cause.
func (d *deviceRunner) verify(ctx context.Context, point *Point, runs runSet, got Answer, want *expectation) error {
	verdict, err := d.check(ctx, got, runs.operations, want)
	if err != nil {
		return err
	}
	point.Wrong, point.Unjudged, point.Unchecked = verdict == disagrees, verdict == unjudged, verdict == unchecked
	if verdict != unchecked {
		point.Against = want.source
	}
	if verdict < unjudged || d.Explanation != "" {
		return nil
	}
	if explain := d.sweep.workload.explain; explain == nil {
		d.Explanation = want.firstDivergence(ctx, d.Device.Device)
	} else if d.Explanation, err = explain(ctx, d.session, point.Size); err != nil {
		d.Explanation = "The cause could not be traced: " + err.Error()
	}
	return nil
}

// A workCounter sums the work that operations report, and lists their names. Several goroutines may
// add to it at once.
type workCounter struct {
	mu         sync.Mutex
	total      float64
	operations []string
}

func (t *workCounter) add(call kernels.Call) {
	t.name(call)
	work, _ := call.Work()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += work
}

// name adds the name of call's operation to the list, without adding its work to the sum.
func (t *workCounter) name(call kernels.Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.operations, call.Name()) {
		t.operations = append(t.operations, call.Name())
	}
}
