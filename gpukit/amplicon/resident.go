package amplicon

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/access"
)

// A row holds what is known of one centre's comparisons. None of it depends on
// the error rates, so it serves every round of learning.
type row struct {
	// state is by unique: unseen, rejected, or 2·(1 + its offset in subs), plus 1
	// if the pair was gapless.
	state []uint32
	// subs holds for each pair a count, and then that many substitutions.
	subs []substitution
	// alignments is how many of the latest queries needed an alignment.
	alignments int
}

const unseen, rejected = 0, 1

// substitutions returns those of a unique that passed the screen.
func (r *row) substitutions(unique int32) []substitution {
	start := int(r.state[unique] / 2)
	return r.subs[start : start+int(r.subs[start-1])]
}

func (r *row) bytes() int64 { return int64(4*cap(r.state) + 2*cap(r.subs)) }

// A resident is a sample on the device, with the results that the host keeps
// for it. If the device is lost, only the queries must be uploaded again.
// One goroutine uses a
// resident at a time.
type resident struct {
	*Denoiser
	uniques *Uniques
	queries *gpukit.Queries
	work    Work

	// rows are by centre. The map is nil for a sample that is partitioned once.
	rows    map[int32]*row
	scratch row
	skip    []bool
	result  gpukit.Comparison
	latest  *partition

	// counts are the transitions of each unique against its entry in centres (−1
	// for none), and hamming its substitutions in that alignment.
	centres, hamming []int32
	counts           Transitions
}

func (d *Denoiser) newResident(u *Uniques) (*resident, error) {
	if err := u.denoisable(); err != nil {
		return nil, err
	}
	n := len(u.Sequences)
	r := &resident{Denoiser: d, uniques: u, skip: make([]bool, n), centres: make([]int32, n), hamming: make([]int32, n)}
	for i := range r.centres {
		r.centres[i] = -1
	}
	return r, nil
}

func (r *resident) unload() {
	r.queries.Release()
	r.queries = nil
}

func (r *resident) release() {
	r.unload()
	for _, row := range r.rows {
		r.cached.Add(-row.bytes())
	}
	clear(r.rows)
}

// onDevice runs step with the queries uploaded, and again if the device is lost.
func (r *resident) onDevice(ctx context.Context, step func() error) error {
	defer func(start time.Time) { r.work.Aligning += time.Since(start) }(time.Now())
	reset := func() bool {
		r.unload()
		return true
	}
	return access.RetryIfLost(ctx, func() (err error) {
		if u := r.uniques; r.queries == nil {
			queries := make([]gpukit.Query, len(u.Sequences))
			for i := range queries {
				queries[i] = gpukit.Query{Sequence: u.Sequences[i], Quality: u.Qualities[i], Reads: u.Reads[i]}
			}
			if r.queries, err = r.session.UploadQueries(ctx, queries); err != nil {
				return err
			}
		}
		return step()
	}, reset)
}

// compare returns a row that covers the queries, asking the device only about
// those that no earlier round has set against this centre. It reuses
// queries for the list of those that passed the screen.
func (r *resident) compare(ctx context.Context, centre int32, queries []int32) (known *row, passed []int32, err error) {
	known = r.rows[centre]
	if known != nil {
		r.cached.Add(-known.bytes())
		delete(r.rows, centre)
	} else {
		known = &r.scratch
		known.state, known.subs = append(known.state[:0], make([]uint32, len(r.skip))...), known.subs[:0]
	}
	if err := r.extend(ctx, known, centre, queries); err != nil {
		return nil, nil, err
	}
	gapless, n := 0, 0
	for _, i := range queries { // without branches, which would be unpredictable
		state := known.state[i]
		pass := int(min(state/2, 1))
		queries[n] = i
		n, gapless = n+pass, gapless+int(state)&pass
	}
	passed, known.alignments = queries[:n], n-gapless
	r.work.Add(Work{Skipped: len(r.skip) - len(queries), Rejected: len(queries) - n, Gapless: gapless, Aligned: known.alignments})

	if r.rows == nil {
		return known, passed, nil
	}
	if r.cached.Add(known.bytes()) > int64(r.options.CacheBytes) {
		r.cached.Add(-known.bytes())
		return known, passed, nil
	}
	kept := *known
	r.rows[centre], *known = &kept, row{}
	return &kept, passed, nil
}

func (r *resident) extend(ctx context.Context, known *row, centre int32, queries []int32) error {
	for i := range r.skip {
		r.skip[i] = true
	}
	fresh := 0
	for _, i := range queries {
		if known.state[i] == unseen {
			r.skip[i] = false
			fresh++
		}
	}
	if r.work.Reused += len(queries) - fresh; fresh == 0 {
		return ctx.Err()
	}
	o := gpukit.CentreOptions{
		Scoring: r.options.scoring(), KmerScreen: r.options.UseKmers, GaplessScreen: r.options.Gapless,
		KmerCutoff: r.options.KmerCutoff, Skip: r.skip, List: true,
	}
	if centre == 0 {
		o.KmerCutoff = 1 // every unique needs a first comparison
	}
	err := r.onDevice(ctx, func() error {
		return r.session.CompareCentre(ctx, r.queries, nil, gpukit.Centre{Index: int(centre)}, o, &r.result)
	})
	if err != nil {
		return err
	}
	size := len(known.subs)
	for _, hamming := range r.result.Hamming {
		size += int(hamming) + 1
	}
	if size >= math.MaxInt32 {
		return fmt.Errorf("%s is too large: its sequences differ from one centre in over 2 billion bases", r.uniques.Name)
	}
	if size > cap(known.subs) {
		known.subs = append(make([]substitution, 0, size+size/16), known.subs...)
	}
	for i, outcome := range r.result.Outcome {
		switch outcome {
		case gpukit.Rejected:
			known.state[i] = rejected
		case gpukit.Gapless, gpukit.Aligned:
			known.subs = append(known.subs, uint16(r.result.Hamming[i]))
			if known.state[i] = uint32(2 * len(known.subs)); outcome == gpukit.Gapless {
				known.state[i]++
			}
			known.subs = append(known.subs, r.result.Substitutions(i)...)
		}
	}
	return nil
}

// count returns the transitions of each unique against the given centre, in a
// table at least that many columns wide. Counts add up, so only the uniques
// whose centre has changed since the last call are aligned: once to take the
// old transitions out, and once to put the new in.
func (r *resident) count(ctx context.Context, centres []int32, columns int) (Transitions, error) {
	leaving, coming := make([]int32, len(centres)), make([]int32, len(centres))
	changed := 0
	for i, centre := range centres {
		if leaving[i], coming[i] = -1, -1; centre != r.centres[i] {
			leaving[i], coming[i] = r.centres[i], centre
			changed++
		}
	}
	var t Transitions
	for row := range t {
		t[row] = make([]int, max(columns, r.uniques.top+1))
	}
	add := func(centres []int32, sign int) error {
		return r.onDevice(ctx, func() error {
			found, err := r.session.CountTransitions(ctx, r.queries, centres, r.options.scoring())
			if err != nil {
				return err
			}
			for row, counts := range found.Counts {
				for q, n := range counts {
					t[row][q] += sign * int(n)
				}
			}
			for i, hamming := range found.Hamming {
				if sign > 0 && hamming >= 0 {
					r.hamming[i] = hamming
				}
			}
			return nil
		})
	}
	var err error
	if 2*changed > len(centres) {
		err = add(centres, +1)
	} else {
		for row, counts := range r.counts {
			copy(t[row], counts)
		}
		if changed > 0 {
			if err = add(leaving, -1); err == nil {
				err = add(coming, +1)
			}
		}
	}
	if err != nil {
		return Transitions{}, err
	}
	r.centres, r.counts = centres, Transitions{}
	r.counts.Add(t)
	return t, nil
}
