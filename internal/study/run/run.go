// Package run takes the samples of a study from FASTQ files to an ASV table. It streams the samples
// through the steps of package amplicon, keeps checkpoints, explains lost reads and writes the tables.
//
// Every stage loads its checkpoint if that is still valid, and computes it otherwise. A whole run, a
// resumed run and the steps on a cluster are therefore the same code. They differ only in which stages
// they are allowed to compute.
package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/study/config"
	"github.com/gpukit-go/gpukit/internal/study/survey"
)

// A Result is a finished run.
type Result struct {
	Config config.Config
	// Runs holds the result of each sequencing run before bimera removal, or is nil if there is only
	// one run. With several runs, Learned is nil and Samples lists the samples of all runs.
	Runs []*Result
	// Learned holds the error rates of each direction. If the user gave the rates, only Errors is set.
	Learned []*amplicon.Learned
	Samples []*SampleResult
	// WithBimeras is the table before bimeras were removed.
	Table, WithBimeras *amplicon.SparseTable
	Removed            Removed

	// Work counts all the work, including that recorded in resumed checkpoints. Stages holds the times
	// of this process only.
	Work   amplicon.Work
	Stages []Stage
	// Resumed counts the samples that came from checkpoints.
	Resumed int
	Notes   []string
	Device  gpukit.Info

	detectedPrimers *survey.DetectedPrimers // uncut primers that warnUncutPrimers found in the raw reads, or nil
	primerLeft      bool                    // true if there are detectedPrimers and trim_left does not remove them
	storedTrack     *trackTable             // the track.tsv of a finished run that is being merged
	readsAfter      [trackSteps][]int       // each sample's reads after bimera removal and after each later step
}

// A Stage is a part of a run and its wall-clock time.
type Stage struct {
	Name string
	Time time.Duration
}

// A runner holds the state of one sequencing run during a call of Run or Step.
type runner struct {
	config.Config
	session *gpukit.Session
	threads int
	// onlyStep, if set, is the only step that this process may compute.
	onlyStep  StepName
	digests   []inputDigests // by sample
	keys      checkpointKeys
	telltales [][]telltale // by locus

	mu        sync.Mutex
	inMemory  map[int]*loadedSample // samples that are kept for a later stage, by index
	sequences map[string]string     // interned sequences, shared by all samples
	warned    map[string]bool
	result    Result
}

// newRunner prepares one sequencing run. Notes sent to the returned context are copied to the runner's
// result.
func newRunner(ctx context.Context, s *gpukit.Session, c config.Config, only StepName) (context.Context, *runner, error) {
	chosen, err := applyChoices(ctx, &c, only, "chosen", survey.ChooseForRun)
	if err == nil {
		err = c.Check()
	}
	if err != nil {
		return nil, nil, err
	}
	r := &runner{
		Config: c, session: s, threads: s.Threads(), onlyStep: only, keys: keysOf(&c), telltales: telltalesByLocus(&c),
		inMemory: map[int]*loadedSample{}, sequences: map[string]string{}, warned: map[string]bool{},
		result: Result{Config: c, Samples: make([]*SampleResult, len(c.Samples)), Device: s.Info(), Notes: chosen},
	}
	r.digests = make([]inputDigests, len(c.Samples))
	return r.result.CollectNotes(ctx), r, r.checkWritable()
}

// CollectNotes returns a context that appends each new note to res.Notes and forwards it. A repeated
// note is dropped.
func (res *Result) CollectNotes(ctx context.Context) context.Context {
	var mu sync.Mutex
	return progress.WithNotes(ctx, func(note string) {
		mu.Lock()
		defer mu.Unlock()
		if !slices.Contains(res.Notes, note) {
			res.Notes = append(res.Notes, note)
			progress.Note(ctx, "%s", note)
		}
	})
}

// Run computes every stage that has no valid checkpoint.
func Run(ctx context.Context, s *gpukit.Session, c config.Config) (*Result, error) {
	if c.Finished != nil {
		return mergeFinished(ctx, s, c)
	}
	return runStudy(ctx, s, c, "")
}

// computeTable processes one sequencing run, from its FASTQ files to its ASV table before bimera
// removal.
func (r *runner) computeTable(ctx context.Context) error {
	m, err := r.learn(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	if r.Denoise.Pool == amplicon.PseudoPooled {
		if m, err = r.secondPassModel(ctx, m); err != nil {
			return err
		}
	}
	if r.Denoise.Pool == amplicon.Pooled {
		err = r.pool(ctx, m)
	} else {
		err = r.eachSample(ctx, "denoising samples", func(ctx context.Context, i int) error { return r.processSample(ctx, m, i) })
	}
	if err != nil {
		return err
	}
	res := &r.result
	stage := "denoise"
	if r.Paired() {
		stage = "denoise and merge"
	}
	res.Timed(stage, began)
	if res.Resumed > 0 && r.onlyStep == "" {
		progress.Note(ctx, r.FrontEnd.Spell("resumed: %d of %d samples were already finished ({restart=true} computes them again)"), res.Resumed, len(r.Samples))
	}
	if r.VariantsOnly {
		return nil
	}
	return res.tabulate()
}

// Timed records the time of a stage that began at the given time and has just ended.
func (res *Result) Timed(stage string, began time.Time) {
	res.Stages = append(res.Stages, Stage{stage, time.Since(began)})
}

func (r *runner) addWork(w amplicon.Work) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Work.Add(w)
}

// errEnough tells eachSample to start no more samples. It is not a failure.
var errEnough = errors.New("enough samples")

// eachSample calls f(ctx, i) for each sample i. The calls start in order, and each thread runs one at a
// time. So at most one sample per thread is in memory, apart from the samples kept after error
// learning.
func (r *runner) eachSample(ctx context.Context, stage string, f func(ctx context.Context, i int) error) error {
	n := len(r.Samples)
	progress.Step(ctx, stage, 0, n)
	defer progress.Step(ctx, stage, n, n)
	steps := ctx // a single sample reports its own progress
	if n > 1 {
		steps = progress.WithSteps(ctx, nil)
	}
	g, running := errgroup.WithContext(steps)
	var next, done atomic.Int64
	var enough atomic.Bool
	for range min(r.threads, n) {
		g.Go(func() error {
			for !enough.Load() && running.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				if err := f(running, i); errors.Is(err, errEnough) {
					enough.Store(true)
				} else if err != nil {
					return err
				}
				progress.Step(ctx, stage, int(done.Add(1)), n)
			}
			return nil
		})
	}
	return cmp.Or(g.Wait(), ctx.Err())
}
