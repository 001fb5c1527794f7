package amplicon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/sparse"
)

// A BimeraMethod says how the evidence from several samples is combined.
type BimeraMethod string

// The methods of [SparseTable.RemoveBimeras].
const (
	// BimerasByConsensus removes a sequence that is a bimera in nearly all the
	// samples that have it.
	BimerasByConsensus BimeraMethod = "consensus"
	// BimerasPooled adds up all samples, and tests each sequence once.
	BimerasPooled BimeraMethod = "pooled"
	// BimerasPerSample sets a sequence's count to zero in each sample in which it is a bimera.
	BimerasPerSample BimeraMethod = "per-sample"
)

// BimeraOptions are the settings of [SparseTable.RemoveBimeras]. Start from
// [DefaultBimeraOptions]. The sequence that is being tested is called the candidate.
type BimeraOptions struct {
	Method BimeraMethod
	// MaxShift is the number of bases by which a parent may be shifted against the candidate.
	MaxShift int
	// AllowOneOff also removes a candidate that is one mismatch or indel away from an exact
	// bimera, if each parent differs from it in at least OneOffDistance alignment columns.
	AllowOneOff    bool
	OneOffDistance int

	// A parent must have more than MinFoldParent times the candidate's reads. The least valid value is
	// 1, which QIIME 2 uses. Zero selects DADA2's default for the method: 1.5 for consensus, and 2 for
	// the others.
	MinFoldParent float64
	// MinParentAbundance is the number of reads that a parent must reach under the consensus method,
	// and exceed under the others. The least valid value is 1. Zero selects DADA2's default for the
	// method: 2 for consensus, and 8 for the others.
	MinParentAbundance int
	// The consensus method removes a sequence that occurs in n samples if it is a bimera in at least
	// MinSampleFraction × (n − IgnoreNegatives) of them.
	MinSampleFraction float64
	IgnoreNegatives   int
}

// DefaultBimeraOptions returns DADA2's defaults: exact bimeras, by consensus.
func DefaultBimeraOptions() BimeraOptions {
	return BimeraOptions{Method: BimerasByConsensus, MaxShift: 16, OneOffDistance: 4, MinSampleFraction: 0.9, IgnoreNegatives: 1}
}

// Check reports the first setting that is out of range.
func (o BimeraOptions) Check() error {
	if !slices.Contains([]BimeraMethod{BimerasByConsensus, BimerasPooled, BimerasPerSample}, o.Method) {
		return fmt.Errorf("the bimera method %q is not one of consensus, pooled and per-sample", o.Method)
	}
	if o.MaxShift < 0 || o.OneOffDistance < 0 || o.IgnoreNegatives < 0 {
		return errors.New("the maximum shift, the one-off distance and the number of samples to ignore cannot be negative")
	}
	if o.MinFoldParent != 0 && !(o.MinFoldParent >= 1) || o.MinParentAbundance < 0 || !(o.MinSampleFraction >= 0 && o.MinSampleFraction <= 1) {
		return errors.New("for bimeras, the parents' fold must be at least 1, their abundance cannot be negative, and the fraction of samples must be between 0 and 1")
	}
	return nil
}

// RemoveBimeras returns t without its bimeras. A bimera is a sequence that consists of the
// left part of one more abundant sequence and the right part of another, its two parents.
func (t *SparseTable) RemoveBimeras(ctx context.Context, s *gpukit.Session, o BimeraOptions) (*SparseTable, error) {
	if s == nil || t == nil {
		return nil, errors.New("remove bimeras: an argument is nil")
	}
	if err := o.Check(); err != nil {
		return nil, fmt.Errorf("remove bimeras: %w", err)
	}
	n := len(t.rows)
	search, kept := newBimeraSearch(t, o), make([]*sparse.Row[int], n)
	// The batch size is chosen so that a batch has at most about this many pairs of a
	// candidate and a possible parent.
	const batchParents = 1 << 18
	batch := max(1, batchParents/max(1, n))
	g, running := errgroup.WithContext(ctx)
	var next, done atomic.Int64
	for range s.Threads() {
		g.Go(func() error {
			w := bimeraWorker{bimeraSearch: search, parentIndex: make([]int32, n)}
			for {
				first := int(next.Add(int64(batch))) - batch
				if first >= n {
					return nil
				}
				end := min(first+batch, n)
				if err := w.judgeBatch(running, s, first, end, kept); err != nil {
					return err
				}
				progress.Step(ctx, "removing bimeras", int(done.Add(int64(end-first))), n)
			}
		})
	}
	if err := g.Wait(); err != nil {
		return nil, fmt.Errorf("remove bimeras: %w", err)
	}
	clean := &SparseTable{Samples: slices.Clone(t.Samples)}
	for i, row := range kept {
		if row != nil {
			clean.Sequences, clean.rows = append(clean.Sequences, t.Sequences[i]), append(clean.rows, *row)
		}
	}
	return clean, nil
}

// A bimeraSearch holds what the workers share: the counts, and the possible parents in each
// column. A column is a sample. The pooled method has a single column, of totals.
type bimeraSearch struct {
	BimeraOptions
	table    *SparseTable
	reversed []string          // each sequence reversed, or "" if the aligner would refuse it
	reads    []sparse.Row[int] // for each sequence, its reads in each column
	ranking  []sparse.Row[int] // for each column, the sequences with enough reads to be parents, by decreasing reads
	fold     float64
}

func newBimeraSearch(t *SparseTable, o BimeraOptions) *bimeraSearch {
	b := &bimeraSearch{BimeraOptions: o, table: t, reads: t.rows, reversed: make([]string, len(t.rows)), fold: cmp.Or(o.MinFoldParent, 2)}
	least, columns := cmp.Or(o.MinParentAbundance, 8)+1, len(t.Samples)
	switch o.Method {
	case BimerasByConsensus:
		b.fold, least = cmp.Or(o.MinFoldParent, 1.5), cmp.Or(o.MinParentAbundance, 2)
	case BimerasPooled:
		b.reads, columns = make([]sparse.Row[int], len(t.rows)), 1
		for i, row := range t.rows {
			b.reads[i].Add(0, row.Sum())
		}
	}
	for _, column := range sparse.Transpose(b.reads, columns) {
		var ranking sparse.Row[int]
		for _, k := range sortedOrder(len(column.Values), func(x, y int32) int { return cmp.Compare(column.Values[y], column.Values[x]) }) {
			if column.Values[k] >= least {
				ranking.Add(int(column.Columns[k]), column.Values[k])
			}
		}
		b.ranking = append(b.ranking, ranking)
	}
	for i, sequence := range t.Sequences {
		if (gpukit.Pair{Centre: sequence, Query: sequence}).Check() == nil {
			letters := []byte(sequence)
			slices.Reverse(letters)
			b.reversed[i] = string(letters)
		}
	}
	return b
}

// parentsOf returns the sequences that are abundant enough in a column to be parents of
// sequence i.
func (b *bimeraSearch) parentsOf(i, column int) []int32 {
	ranking, reads := b.ranking[column], b.reads[i].At(column)
	n := sort.Search(len(ranking.Values), func(k int) bool { return !(float64(ranking.Values[k]) > b.fold*float64(reads)) })
	if reads <= 0 || n < 2 && b.Method != BimerasByConsensus {
		return nil
	}
	return ranking.Columns[:n]
}

// remainingCounts returns the counts that sequence i keeps, given the columns in which it is a
// bimera. It returns nil if the whole sequence is removed.
func (b *bimeraSearch) remainingCounts(i int, columns []int32) *sparse.Row[int] {
	row, present, flagged := b.table.rows[i], len(b.reads[i].Columns), len(columns)
	voting := present - b.IgnoreNegatives
	agreed := b.Method == BimerasByConsensus && float64(flagged) >= b.MinSampleFraction*float64(voting)
	if flagged > 0 && (flagged == present || agreed) {
		return nil
	}
	if b.Method != BimerasPerSample {
		return &row
	}
	var rest sparse.Row[int]
	for column, reads := range row.All() {
		if !slices.Contains(columns, int32(column)) {
			rest.Add(column, reads)
		}
	}
	return &rest
}

// A parentCover counts how many of a candidate's bases match a parent, from the left end (index 0) and
// from the right end (index 1). exact counts up to the first difference, and oneOff up to the second.
// distant is a copy of exact. oneOff and distant are zero unless AllowOneOff is set and the two
// sequences differ in at least OneOffDistance columns.
type parentCover struct{ exact, distant, oneOff [2]int }

// include sets each length in c to the maximum of that length in c and in other. c then holds the best
// cover over several parents.
func (c *parentCover) include(other parentCover) {
	for end := range 2 {
		c.exact[end] = max(c.exact[end], other.exact[end])
		c.distant[end] = max(c.distant[end], other.distant[end])
		c.oneOff[end] = max(c.oneOff[end], other.oneOff[end])
	}
}

// spans reports whether the left and right covers together reach length, the candidate's length,
// which makes the candidate a bimera.
func (c *parentCover) spans(length int) bool {
	return max(c.exact[0]+c.exact[1], c.distant[0]+c.oneOff[1], c.oneOff[0]+c.distant[1]) >= length
}

// coverOf returns the parentCover of a, which aligns a candidate of the given length (a.Centre)
// with a parent (a.Query).
func (o *BimeraOptions) coverOf(a gpukit.Alignment, length int) (c parentCover) {
	var oneOff [2]int
	c.exact[0], oneOff[0] = walkCover(a, 0, +1, o.MaxShift)
	// DADA2's limit on the shift is one column lower at the right end than at the left.
	c.exact[1], oneOff[1] = walkCover(a, len(a.Centre)-1, -1, o.MaxShift-1)
	if c.exact[0]+c.exact[1] >= length {
		return parentCover{} // the candidate differs from this parent only by a shift or an indel
	}
	if o.AllowOneOff {
		if _, differences := overlap(a); differences >= o.OneOffDistance {
			c.distant, c.oneOff = c.exact, oneOff
		}
	}
	return c
}

// walkCover counts the candidate's bases that the parent covers from one end of a. It begins at the
// column start and moves by step (1 or −1). It skips the parent's overhang, counts the candidate's
// overhang within the first shift columns, and then counts the columns that match. exact stops at
// the first difference, and oneOff at the second.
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
