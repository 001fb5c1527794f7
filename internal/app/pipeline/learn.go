package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// A model is what denoising a sample needs, with an entry per side.
type model struct {
	Errors []amplicon.Errors
	Priors [][]string
	// Inputs identifies the files of the first Samples samples, which it was made
	// from. With Full, further samples would not change it.
	Inputs  string
	Samples int
	Full    bool

	Learned []*amplicon.Learned `json:",omitempty"`
	Notes   []string            `json:",omitempty"`
	Work    amplicon.Work

	key string
}

// loadModel returns nil if there is no valid checkpoint.
func (r *run) loadModel(name, key string) (*model, error) {
	m := new(model)
	if !r.load(name, key, m) || len(m.Errors) != r.sides() {
		return nil, nil
	}
	if r.trusting() {
		return m, nil
	}
	inputs, err := r.inputsKey(m.Samples)
	if inputs == "" || inputs != m.Inputs || !m.Full && m.Samples != len(r.Samples) {
		return nil, err
	}
	return m, nil
}

func (r *run) saveModel(name, key string, m *model) (err error) {
	if m.Inputs, err = r.inputsKey(m.Samples); err != nil {
		return err
	}
	return r.save(name, key, m)
}

func (r *run) identify(m *model) *model {
	m.key = digest(r.settings(), r.Denoise.Pool == amplicon.Pooled, m.Errors, m.Priors)
	return m
}

// learn returns the model of the first, or only, pass.
func (r *run) learn(ctx context.Context) (*model, error) {
	const name = "errors"
	m, err := r.loadModel(name, r.settings())
	if m == nil && err == nil {
		if err = r.may(Learn, "error rates"); err != nil {
			return nil, err
		}
		if m, err = r.fit(ctx); err == nil {
			err = r.saveModel(name, r.settings(), m)
		}
	}
	if err != nil {
		return nil, err
	}
	if !r.trusting() {
		for _, note := range m.Notes {
			progress.Note(ctx, "%s", note)
		}
	}
	r.result.Learned, m.Priors = m.Learned, slices.Repeat([][]string{r.Denoise.Priors}, r.sides())
	r.addWork(m.Work)
	return r.identify(m), nil
}

// sideBySideBases is the size of a learning set up to which both directions are
// learned at once. That keeps the threads busy between the rounds of a small
// set; a large one takes turns, to halve the memory.
const sideBySideBases = 40e6

func (r *run) fit(ctx context.Context) (*model, error) {
	sides := r.sides()
	m := &model{Errors: r.Errors, Full: true, Learned: make([]*amplicon.Learned, sides)}
	if r.Errors != nil {
		for side, e := range r.Errors {
			m.Learned[side] = &amplicon.Learned{Errors: e}
		}
		return m, nil
	}
	set, bases, err := r.readLearningSet(ctx, m)
	if err != nil {
		return nil, err
	}

	began := time.Now()
	d, err := amplicon.NewDenoiser(r.session, r.Denoise)
	if err != nil {
		return nil, err
	}
	defer d.Release()
	var mu sync.Mutex
	g, running := errgroup.WithContext(progress.WithNotes(ctx, func(note string) {
		progress.Note(ctx, "%s", note)
		mu.Lock()
		defer mu.Unlock()
		m.Notes = append(m.Notes, note)
	}))
	together := bases <= sideBySideBases
	if !together {
		g.SetLimit(1)
	}
	m.Errors = make([]amplicon.Errors, sides)
	for side := range sides {
		g.Go(func() error {
			if together && side > 0 {
				return r.fitSide(progress.WithSteps(running, nil), d, set, m, side)
			}
			return r.fitSide(running, d, set, m, side)
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	m.Work.Add(d.Work())
	r.result.Timed("learn errors", began)
	return m, nil
}

// readLearningSet holds samples until each side has enough bases. It sets in m
// how many learning will use, and returns the bases of the larger side.
func (r *run) readLearningSet(ctx context.Context, m *model) (set []*loaded, most int, err error) {
	began := time.Now()
	set = make([]*loaded, len(r.Samples))
	var mu sync.Mutex
	bases := make([]int, r.sides())
	enough := func(l *loaded) bool {
		for side, u := range l.uniques {
			bases[side] += u.Bases()
		}
		return slices.Min(bases) > r.Denoise.LearnBases
	}
	err = r.eachSample(ctx, "reading samples", func(ctx context.Context, i int) (err error) {
		if set[i], err = r.read(ctx, i, true); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if enough(set[i]) {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	// How many were read depends on timing, but what is used must not.
	clear(bases)
	for m.Full = false; m.Samples < len(set) && !m.Full; m.Samples++ {
		m.Full = enough(set[m.Samples])
	}
	set = set[:m.Samples]
	if slices.Max(bases) == 0 {
		var inputs []*SampleResult
		for _, l := range set {
			inputs = append(inputs, l.describe())
		}
		return nil, 0, fmt.Errorf("no reads are left in any sample: %s", r.filterCause(inputs))
	}
	r.result.Timed("read and filter", began)
	return set, slices.Max(bases), nil
}

// fitSide learns one side's rates. While the samples and their alignments are
// resident it denoises them too, which then costs almost nothing.
func (r *run) fitSide(ctx context.Context, d *amplicon.Denoiser, set []*loaded, m *model, side int) error {
	uniques := make([]*amplicon.Uniques, len(set))
	for i, l := range set {
		uniques[i] = l.uniques[side]
	}
	defer d.Release(uniques...)
	learned, err := d.Learn(ctx, uniques)
	if err != nil {
		return advise(err)
	}
	m.Learned[side], m.Errors[side] = learned, learned.Errors
	if !learned.Converged {
		progress.Note(ctx, "the error rates of the %sreads were still changing after %d rounds; the last are used", r.direction(side), learned.Rounds)
	}
	if r.only != "" || r.Denoise.Pool == amplicon.Pooled {
		return nil
	}
	g, running := errgroup.WithContext(progress.WithSteps(ctx, nil))
	g.SetLimit(r.threads)
	for i, l := range set {
		g.Go(func() error {
			found, err := d.Denoise(running, uniques[i:i+1], learned.Errors)
			if err == nil {
				l.denoised[side] = found[0]
			}
			d.Release(uniques[i])
			return advise(err)
		})
	}
	return g.Wait()
}
