package amplicon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/alignlaunch"
)

// A Denoiser learns error rates and finds the variants of samples, several samples at a time. It
// keeps the samples that it learns from in memory, with their alignments, until [Denoiser.Release].
// Its methods may be called concurrently on different samples.
type Denoiser struct {
	launcher    *alignlaunch.Launcher
	options     Options
	threadSlots chan struct{} // holds one token for each busy thread
	cachedBytes atomic.Int64  // the total size of the cached centreRows of all samples

	mu     sync.Mutex
	states map[*Uniques]*sampleState
	work   Work
}

// Work counts the comparisons of a centre with a unique by their outcome, and records the launches
// and the time taken.
type Work struct {
	// Each comparison has one of four outcomes: Skipped by Options.Greedy, Rejected by the k-mer
	// screen, Gapless (paired base by base, without an alignment), or Aligned. Reused counts the
	// comparisons, other than Skipped, whose screening result was cached from an earlier round.
	Skipped, Rejected, Gapless, Aligned, Reused int
	// Launches counts the alignment launches on the session's device. Launched counts the pairs of
	// sequences in those launches, including pairs aligned to count transitions. Many Aligned
	// comparisons are never launched, because a bound on λ rules them out. InLargeLaunches counts the
	// pairs in launches of at least 20,000 pairs.
	Launches, Launched, InLargeLaunches int
	// Busy is the time spent on each sample, summed over the samples even if they ran in parallel.
	// Aligning is the part of Busy that was spent waiting for launches.
	Busy, Aligning time.Duration
}

// Add adds other to w.
func (w *Work) Add(other Work) {
	w.Skipped += other.Skipped
	w.Rejected += other.Rejected
	w.Gapless += other.Gapless
	w.Aligned += other.Aligned
	w.Reused += other.Reused
	w.Launches += other.Launches
	w.Launched += other.Launched
	w.InLargeLaunches += other.InLargeLaunches
	w.Busy += other.Busy
	w.Aligning += other.Aligning
}

// A Variant is an amplicon sequence variant in one sample.
type Variant struct {
	Sequence string
	// Reads counts the reads assigned to the variant, and Uniques the distinct sequences among
	// them. N0 of the reads have no substitution, and N1 have one. After pooling, every field but
	// Reads describes the whole pool.
	Reads, N0, N1, Uniques int
	// BirthP is the p-value at which the variant was split from its parent cluster, and
	// BirthHamming is its Hamming distance from that cluster's centre. The first variant has no
	// parent, and its BirthHamming is −1.
	BirthP       float64
	BirthHamming int
	// Alignments is the number of uniques that passed the screens against this variant and needed an
	// alignment. It is the variant's part of [Work.Aligned].
	Alignments int
}

// Denoised is the result for one sample.
type Denoised struct {
	// Variants are in the order in which they were found.
	Variants []Variant
	// Map gives each unique's index in Variants, or −1 if no variant explains the unique.
	Map []int32
	// Transitions counts how often each base of a variant was read as each base, by quality. After
	// pooling the counts cover the whole pool.
	Transitions Transitions
}

// Counts returns the sequence and the number of reads of each variant, for [NewSparseTable].
func (d *Denoised) Counts() []Count {
	counts := make([]Count, len(d.Variants))
	for i, v := range d.Variants {
		counts[i] = Count{v.Sequence, v.Reads}
	}
	return counts
}

// NewDenoiser returns a denoiser that aligns on s.
func NewDenoiser(s *gpukit.Session, o Options) (*Denoiser, error) {
	if s == nil {
		return nil, errors.New("new denoiser: the session is nil")
	}
	if err := o.Check(); err != nil {
		return nil, err
	}
	return &Denoiser{launcher: &alignlaunch.Launcher{Session: s}, options: o, threadSlots: make(chan struct{}, s.Threads()), states: map[*Uniques]*sampleState{}}, nil
}

// Release frees the cached alignments of the given samples, or of all samples if none is given. No
// other call may be using those samples.
func (d *Denoiser) Release(samples ...*Uniques) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for u, r := range d.states {
		if len(samples) == 0 || slices.Contains(samples, u) {
			r.release()
			delete(d.states, u)
		}
	}
}

// Work returns the totals of all calls so far.
func (d *Denoiser) Work() Work {
	d.mu.Lock()
	defer d.mu.Unlock()
	counts := d.launcher.Counts()
	w := Work{Launches: counts.Launches, Launched: counts.Pairs, InLargeLaunches: counts.InLargeLaunches}
	w.Add(d.work)
	return w
}

// sharingSamples is the number of samples whose alignments are batched into one launch on a GPU.
const sharingSamples = 16

// forEachSample calls f in parallel on the samples that have reads, largest first. If keep is set,
// each sample's state is cached afterwards. report receives the fraction of all the work that is
// done.
func (d *Denoiser) forEachSample(ctx context.Context, samples []*Uniques, keep bool, report func(done float64), f func(ctx context.Context, i int, r *sampleState) error) error {
	queue := make(chan int32, len(samples))
	for _, i := range sortedOrder(len(samples), func(a, b int32) int { return cmp.Compare(len(samples[b].Reads), len(samples[a].Reads)) }) {
		if len(samples[i].Reads) > 0 {
			queue <- i
		}
	}
	close(queue)
	tracker := newProgressTracker(samples, report)
	workers, sharing := min(len(queue), cap(d.threadSlots)), d.launcher.OnGPU()
	if sharing {
		workers = min(len(queue), max(workers, sharingSamples))
		d.launcher.Join(workers)
	}
	g, running := errgroup.WithContext(ctx)
	for range workers {
		g.Go(func() error {
			if sharing {
				defer d.launcher.Leave(running)
			}
			for i := range queue {
				err := d.withSampleState(running, samples[i], keep, func(r *sampleState) error {
					r.sharing, r.advance = sharing, func(done float64) { tracker.advance(int(i), done) }
					return f(running, int(i), r)
				})
				if err != nil {
					return err
				}
				tracker.advance(int(i), 1)
			}
			return nil
		})
	}
	return cmp.Or(g.Wait(), ctx.Err())
}

// withSampleState takes a thread slot and calls f with the state of u. The state is removed from
// the cache during the call, so a sample that is listed twice gets a second state instead of a data
// race.
func (d *Denoiser) withSampleState(ctx context.Context, u *Uniques, keep bool, f func(*sampleState) error) (err error) {
	d.threadSlots <- struct{}{}
	defer func() { <-d.threadSlots }()
	if err := ctx.Err(); err != nil {
		return err
	}
	start := time.Now()
	d.mu.Lock()
	r := d.states[u]
	delete(d.states, u)
	d.mu.Unlock()
	if r == nil {
		if r, err = d.newSampleState(ctx, u, keep); err != nil {
			return err
		}
	}
	err = f(r)

	d.mu.Lock()
	defer d.mu.Unlock()
	r.work.Busy = time.Since(start)
	d.work.Add(r.work)
	r.work = Work{}
	if err == nil && r.keep && d.states[u] == nil {
		d.states[u] = r
	} else {
		r.release()
	}
	return err
}

func checkSamples(samples []*Uniques) error {
	for i, u := range samples {
		if u == nil || len(u.Sequences) != len(u.qualitySums) || len(u.Reads) != len(u.qualitySums) || len(u.Qualities) != len(u.qualitySums) {
			return fmt.Errorf("sample %d is not from ReadUniques or Dereplicate", i+1)
		}
	}
	return nil
}

// Denoise finds each sample's variants under the error rates e, pooling as the
// options say. A sample without reads gets an empty result.
func (d *Denoiser) Denoise(ctx context.Context, samples []*Uniques, e Errors) ([]*Denoised, error) {
	if err := cmp.Or(checkSamples(samples), e.check()); err != nil {
		return nil, fmt.Errorf("denoise: %w", err)
	}
	nonEmpty := 0
	for _, u := range samples {
		nonEmpty += min(len(u.Reads), 1)
	}
	if nonEmpty > 1 && d.options.Pool == Pooled {
		return d.denoisePooled(ctx, samples, e)
	}
	first, err := d.denoiseEach(ctx, samples, e, d.options.Priors)
	if err != nil || nonEmpty < 2 || d.options.Pool != PseudoPooled {
		return first, err
	}
	refitted, priors, err := d.options.SecondPass(first)
	if err != nil {
		return nil, err
	}
	return d.denoiseEach(ctx, samples, refitted, priors)
}

func (d *Denoiser) denoiseEach(ctx context.Context, samples []*Uniques, e Errors, priors []string) ([]*Denoised, error) {
	expected := make(map[string]bool, len(priors))
	for _, sequence := range priors {
		expected[sequence] = true
	}
	results := make([]*Denoised, len(samples))
	for i := range results {
		results[i] = new(Denoised)
	}
	report := percentReporter(ctx, "denoising")
	defer report(stageFinished)
	err := d.forEachSample(ctx, samples, false, report, func(ctx context.Context, i int, r *sampleState) (err error) {
		// If learning converged, its last round already partitioned the sample under these error
		// rates. That partition is reused.
		p := r.lastPartition
		if p == nil || len(priors) > 0 || !p.errors.equal(e) {
			if p, err = newPartition(ctx, r, &d.options, e, expected); err != nil {
				return err
			}
		}
		results[i], err = p.finish(ctx, d.options.OmegaC)
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// finish turns the clusters into variants. A unique whose p-value is below omegaC is assigned to no
// variant.
func (p *partition) finish(ctx context.Context, omegaC float64) (*Denoised, error) {
	n := len(p.members)
	d := &Denoised{Variants: make([]Variant, len(p.clusters)), Map: make([]int32, n)}
	centres := make([]int32, n)
	for id, c := range p.clusters {
		for place, i := range c.members {
			centres[i], d.Map[i] = c.members[0], int32(id)
			if place > 0 && omegaC > 0 && poissonTail(p.reads[i], p.expected(c, i)) < omegaC {
				centres[i], d.Map[i] = leftOut, -1
			}
		}
	}
	var err error
	if d.Transitions, err = p.sample.countTransitions(ctx, centres, len(p.errors[0])); err != nil {
		return nil, err
	}
	for id, c := range p.clusters {
		v, commonest := Variant{BirthP: c.birthP, BirthHamming: c.birthHamming, Alignments: c.alignments}, c.members[0]
		for _, i := range c.members {
			if p.reads[i] > p.reads[commonest] {
				commonest = i
			}
			if centres[i] < 0 {
				continue
			}
			v.Reads += p.reads[i]
			v.Uniques++
			switch p.sample.transitions.hamming[i] {
			case 0:
				v.N0 += p.reads[i]
			case 1:
				v.N1 += p.reads[i]
			}
		}
		v.Sequence = p.sample.uniques.Sequences[commonest]
		d.Variants[id] = v
	}
	return d, nil
}
