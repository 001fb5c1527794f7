package amplicon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// BimeraMethod says how the samples' evidence is combined.
type BimeraMethod string

// The methods of [RemoveBimeras].
const (
	// BimerasByConsensus removes a sequence that is a bimera in nearly all the
	// samples that have it.
	BimerasByConsensus BimeraMethod = "consensus"
	// BimerasPooled judges sequences by their totals.
	BimerasPooled BimeraMethod = "pooled"
	// BimerasPerSample sets a count to zero where the sequence is a bimera.
	BimerasPerSample BimeraMethod = "per-sample"
)

// BimeraOptions steer [RemoveBimeras]. Start from [DefaultBimeraOptions].
type BimeraOptions struct {
	Method BimeraMethod
	// MaxShift is how far a parent may be shifted against the candidate.
	MaxShift int
	// AllowOneOff also accepts one difference from the two parents, if each
	// differs from the candidate in at least OneOffDistance columns.
	AllowOneOff    bool
	OneOffDistance int
}

// DefaultBimeraOptions returns DADA2's defaults: exact bimeras, by consensus.
func DefaultBimeraOptions() BimeraOptions {
	return BimeraOptions{Method: BimerasByConsensus, MaxShift: 16, OneOffDistance: 4}
}

// Check reports the first setting that is out of range.
func (o BimeraOptions) Check() error {
	if !slices.Contains([]BimeraMethod{BimerasByConsensus, BimerasPooled, BimerasPerSample}, o.Method) {
		return fmt.Errorf("the bimera method %q is not one of consensus, pooled and per-sample", o.Method)
	}
	if o.MaxShift < 0 || o.OneOffDistance < 0 {
		return errors.New("the shift and distance of bimeras' parents cannot be negative")
	}
	return nil
}

// RemoveBimeras returns t without the sequences that are the left part of one
// more abundant sequence joined to the right part of another.
func RemoveBimeras(ctx context.Context, s *gpukit.Session, t *Table, o BimeraOptions) (*Table, error) {
	if s == nil || t == nil {
		return nil, errors.New("remove bimeras: an argument is nil")
	}
	if err := cmp.Or(o.Check(), t.check()); err != nil {
		return nil, fmt.Errorf("remove bimeras: %w", err)
	}
	search := newBimeraSearch(t, o)
	counts := make([][]int, len(t.Counts))
	g, running := errgroup.WithContext(ctx)
	var next, done atomic.Int64
	for range cmp.Or(s.Info().Threads, runtime.GOMAXPROCS(0)) {
		g.Go(func() error {
			w := bimeraWorker{bimeraSearch: search, slot: make([]int32, len(counts))}
			for {
				w.candidates, w.parents, w.pairs = w.candidates[:0], w.parents[:0], w.pairs[:0]
				for len(w.pairs) < bimeraBatch {
					i := int(next.Add(1)) - 1
					if i >= len(counts) {
						break
					}
					w.enlist(i)
				}
				if len(w.candidates) == 0 {
					return nil
				}
				if err := w.judge(running, s, counts); err != nil {
					return err
				}
				progress.Step(ctx, "removing bimeras", int(done.Add(int64(len(w.candidates)))), len(counts))
			}
		})
	}
	if err := g.Wait(); err != nil {
		return nil, fmt.Errorf("remove bimeras: %w", err)
	}
	clean := &Table{Samples: slices.Clone(t.Samples)}
	for i, row := range counts {
		if row != nil {
			clean.Sequences, clean.Counts = append(clean.Sequences, t.Sequences[i]), append(clean.Counts, row)
		}
	}
	return clean, nil
}

// bimeraBatch is about how many pairs go to the device at once.
const bimeraBatch = 4096

// A bimeraSearch knows who can be whose parent. A column is a sample or, for
// the pooled method, the totals.
type bimeraSearch struct {
	BimeraOptions
	table   *Table
	reads   [][]int   // by sequence and column
	ranking [][]int32 // each column's possible parents, by falling reads
	fold    float64
}

func newBimeraSearch(t *Table, o BimeraOptions) *bimeraSearch {
	b := &bimeraSearch{BimeraOptions: o, table: t, reads: t.Counts, ranking: make([][]int32, len(t.Samples)), fold: 2}
	least := 9
	switch o.Method {
	case BimerasByConsensus:
		b.fold, least = 1.5, 2
	case BimerasPooled:
		b.reads, b.ranking = slices.Collect(slices.Chunk(t.totals(), 1)), make([][]int32, 1)
	}
	for i, row := range b.reads {
		for column, n := range row {
			if n >= least {
				b.ranking[column] = append(b.ranking[column], int32(i))
			}
		}
	}
	for column, ranking := range b.ranking {
		slices.SortFunc(ranking, func(i, j int32) int { return cmp.Compare(b.reads[j][column], b.reads[i][column]) })
	}
	return b
}

// parentsOf lists the possible parents of sequence i in a column.
func (b *bimeraSearch) parentsOf(i, column int) []int32 {
	ranking, n := b.ranking[column], 0
	if reads := b.reads[i][column]; reads > 0 {
		for n < len(ranking) && float64(b.reads[ranking[n]][column]) > b.fold*float64(reads) {
			n++
		}
	}
	if n < 2 && b.Method != BimerasByConsensus {
		return nil
	}
	return ranking[:n]
}

// A bimeraWorker judges a batch of candidates. It aligns each with a parent
// once, however many samples they share.
type bimeraWorker struct {
	*bimeraSearch
	candidates []int
	parents    [][]int32 // by candidate
	pairs      []gpukit.Pair
	slot       []int32 // by sequence: 1 + its place among one candidate's parents
}

func (w *bimeraWorker) enlist(i int) {
	scoring := gpukit.DefaultScoring()
	scoring.Band = w.MaxShift
	var parents []int32
	for column := range w.ranking {
		for _, j := range w.parentsOf(i, column) {
			if w.slot[j] == 0 {
				w.slot[j], parents = 1, append(parents, j)
				w.pairs = append(w.pairs, gpukit.Pair{Centre: w.table.Sequences[i], Query: w.table.Sequences[j], Scoring: scoring})
			}
		}
	}
	for _, j := range parents {
		w.slot[j] = 0
	}
	w.candidates, w.parents = append(w.candidates, i), append(w.parents, parents)
}

// judge sets each candidate's row of counts, or leaves it nil to remove it.
func (w *bimeraWorker) judge(ctx context.Context, s *gpukit.Session, counts [][]int) error {
	aligned, err := alignPairs(ctx, s, w.pairs)
	if err != nil {
		return err
	}
	var covers []cover
	for k, i := range w.candidates {
		length := len(w.table.Sequences[i])
		covers = covers[:0]
		for n, j := range w.parents[k] {
			w.slot[j], covers = int32(n+1), append(covers, w.coverOf(aligned[n], length))
		}
		aligned = aligned[len(covers):]

		row, present, flagged := slices.Clone(w.table.Counts[i]), 0, 0
		for column, reads := range w.reads[i] {
			var best cover
			for _, j := range w.parentsOf(i, column) {
				best.widen(covers[w.slot[j]-1])
			}
			present += min(reads, 1)
			if best.spans(length) {
				flagged++
				if w.Method == BimerasPerSample {
					row[column] = 0
				}
			}
		}
		// By consensus, one sample may dissent and a tenth of the others.
		agreed := w.Method == BimerasByConsensus && float64(flagged) >= 0.9*float64(present-1)
		if flagged == 0 || flagged < present && !agreed {
			counts[i] = row
		}
		for _, j := range w.parents[k] {
			w.slot[j] = 0
		}
	}
	return nil
}

// A cover is how many of a candidate's bases a parent explains from the left
// and from the right: exactly; exactly, if the parent is distant enough for
// one-offs; and with one difference.
type cover struct{ exact, distant, oneOff [2]int }

func (c *cover) widen(other cover) {
	for end := range 2 {
		c.exact[end] = max(c.exact[end], other.exact[end])
		c.distant[end] = max(c.distant[end], other.distant[end])
		c.oneOff[end] = max(c.oneOff[end], other.oneOff[end])
	}
}

func (c *cover) spans(length int) bool {
	return max(c.exact[0]+c.exact[1], c.distant[0]+c.oneOff[1], c.oneOff[0]+c.distant[1]) >= length
}

func (o *BimeraOptions) coverOf(a gpukit.Alignment, length int) (c cover) {
	var oneOff [2]int
	c.exact[0], oneOff[0] = walkCover(a, 0, +1, o.MaxShift)
	// DADA2 allows one column less of shift on the right.
	c.exact[1], oneOff[1] = walkCover(a, len(a.Centre)-1, -1, o.MaxShift-1)
	if c.exact[0]+c.exact[1] >= length {
		return cover{} // it differs only by a shift or an indel
	}
	if o.AllowOneOff {
		if _, differences := overlap(a); differences >= o.OneOffDistance {
			c.distant, c.oneOff = c.exact, oneOff
		}
	}
	return c
}

// walkCover walks from one end of an alignment: past the parent's overhang,
// over the candidate's within the first shift columns, and then while they agree.
func walkCover(a gpukit.Alignment, start, step, shift int) (exact, oneOff int) {
	p := start
	inside := func() bool { return p >= 0 && p < len(a.Centre) }
	agreeing := func() (n int) {
		for ; inside() && a.Centre[p] == a.Query[p]; p += step {
			n++
		}
		return n
	}
	for inside() && a.Centre[p] == '-' {
		p += step
	}
	for ; inside() && a.Query[p] == '-' && (p-start)*step < shift; p += step {
		exact++
	}
	exact += agreeing()
	oneOff = exact
	if p += step; inside() && a.Centre[p] != '-' {
		oneOff++
	}
	return exact, oneOff + agreeing()
}
