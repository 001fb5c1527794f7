package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
)

// A StepName is a part of a run that can be a cluster job of its own.
type StepName string

// The steps, with the checkpoints that they write.
const (
	Learn     StepName = "learn"      // errors.json
	FirstPass StepName = "first-pass" // first/ID.json, under pseudo-pooling
	Priors    StepName = "priors"     // priors.json, under pseudo-pooling
	OneSample StepName = "sample"     // samples/ID.json, unless pooled
	Pool      StepName = "pool"       // samples/ID.json of all samples, if pooled
	Gather    StepName = "gather"     // none
)

// Step computes one step from the checkpoints of those before it. Only Gather
// returns a result. sample names the sample of FirstPass and OneSample.
func Step(ctx context.Context, s *gpukit.Session, c Config, step StepName, sample string) (*Result, error) {
	pooled, pseudo := c.Denoise.Pool == amplicon.Pooled, c.Denoise.Pool == amplicon.PseudoPooled
	i := slices.IndexFunc(c.Samples, func(s Sample) bool { return s.Name == sample })
	switch {
	case c.Checkpoints == "" || c.Restart:
		return nil, errors.New("steps work from checkpoints")
	case (step == FirstPass || step == Priors) && !pseudo, step == Pool && !pooled, step == OneSample && pooled:
		return nil, c.FrontEnd.Errorf("{pool=%s} has no step %s", c.Denoise.Pool, step)
	case (step == FirstPass || step == OneSample) && i < 0:
		return nil, fmt.Errorf("there is no sample %q; gpukit step samples lists them", sample)
	}
	ctx, r, err := start(ctx, s, c, step)
	if err != nil {
		return nil, err
	}
	if step == Gather {
		return r.all(ctx)
	}
	m, err := r.learn(ctx)
	if err == nil && pseudo && (step == Priors || step == OneSample) {
		m, err = r.secondPass(ctx, m)
	}
	switch {
	case err != nil:
	case step == FirstPass:
		_, err = r.firstPass(ctx, m, i)
	case step == OneSample:
		err = r.sample(ctx, m, i)
	case step == Pool:
		err = r.pool(ctx, m)
	}
	return nil, err
}

// may returns an error unless this process is to compute the step.
func (r *run) may(step StepName, what string) error {
	if r.only == "" || r.only == step {
		return nil
	}
	return fmt.Errorf("%s holds no %s for these inputs and options; run gpukit step %s first, with the same options",
		r.Checkpoints, what, step)
}

// trusting reports whether a checkpoint that many samples went into is taken
// without reading their files. Each per-sample job would otherwise read all the
// others' input. Gather checks in full, so nothing stale gets into a table.
func (r *run) trusting() bool { return r.only == FirstPass || r.only == OneSample }
