package diversity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/sparse"
	"github.com/gpukit-go/gpukit/kernels"
)

// A SparseTable is a [Table] that stores only the counts that are not zero, at
// 12 bytes each. Treat the fields as read-only.
type SparseTable struct {
	Samples, Features []string

	rows []sparse.Row[float64] // by feature
}

// NewSparseTable collects a table feature by feature. counts(i) yields, by rising
// index, the samples that have feature i and their counts, as the method Row of
// amplicon.SparseTable does.
func NewSparseTable[T int | float64](samples, features []string, counts func(feature int) iter.Seq2[int, T]) (*SparseTable, error) {
	t := &SparseTable{Samples: samples, Features: features, rows: make([]sparse.Row[float64], len(features))}
	for i := range features {
		next := 0
		for sample, x := range counts(i) {
			if sample < next || sample >= len(samples) {
				return nil, fmt.Errorf("diversity: feature %d: the sample index %d is out of order, or not below %d", i+1, sample, len(samples))
			}
			if !validCount(float64(x)) {
				return nil, fmt.Errorf("diversity: sample %q, feature %d: %w", samples[sample], i+1, badCount(float64(x)))
			}
			t.rows[i].Add(sample, float64(x))
			next = sample + 1
		}
	}
	return t, nil
}

// Dense returns the table with all its cells, at 8 bytes each.
func (t *SparseTable) Dense() *Table {
	return &Table{Samples: t.Samples, Features: t.Features, Counts: sparse.Dense(t.bySample(), len(t.rows))}
}

func (t *SparseTable) bySample() []sparse.Row[float64] {
	return sparse.Transpose(t.rows, len(t.Samples))
}

// Compute is [Compute] for a sparse table. On cpu and auto, the time and memory
// of a large table that is mostly zeros follow its other cells. For whole numbers
// the result is the same to the last digit.
func (t *SparseTable) Compute(ctx context.Context, s *gpukit.Session) (*Result, error) {
	if s == nil || t == nil {
		return nil, errors.New("diversity: the session or the table is nil")
	}
	if err := checkSampleCount(len(t.Samples)); err != nil {
		return nil, fmt.Errorf("diversity: %w", err)
	}
	samples := t.bySample()
	return measure(ctx, t.Samples, func() (summaries, distances []float64, err error) {
		if device := s.Info().Device; device != "cpu" && device != "auto" || !t.paysSparsely() {
			// A table without features is measured as one feature that nobody has.
			return compute(ctx, s, len(samples), max(1, len(t.rows)), func(i int, cells []float64) { samples[i].Fill(cells) })
		}
		if summaries, err = summarizePacked(ctx, s, samples); err != nil {
			return nil, nil, err
		}
		distances, err = t.brayCurtis(ctx, cmp.Or(s.Info().Threads, runtime.GOMAXPROCS(0)), samples)
		return summaries, distances, err
	})
}

// paysSparsely compares the pairs of cells that the two methods visit.
func (t *SparseTable) paysSparsely() bool {
	// The dense kernel is about 16 times as fast a pair, and takes no time on a small table.
	const denseGain, smallTable = 16, 1 << 20
	n, cells, pairs := float64(len(t.Samples)), float64(len(t.Samples))*float64(len(t.rows)), 0.0
	for _, row := range t.rows {
		pairs += float64(len(row.Columns)) * float64(len(row.Columns))
	}
	return cells > maxCells || cells > smallTable && denseGain*pairs < n*cells
}

// summarizePacked summarises each sample's non-zero counts, to which the zeros add nothing.
func summarizePacked(ctx context.Context, s *gpukit.Session, samples []sparse.Row[float64]) (summaries []float64, err error) {
	for part := range slices.Chunk(samples, 256) {
		width := 1
		for _, row := range part {
			width = max(width, len(row.Values))
		}
		x, err := upload(ctx, s, len(part), width, func(i int, cells []float64) { clear(cells[copy(cells, part[i].Values):]) })
		if err != nil {
			return nil, err
		}
		within, err := s.Summarize(ctx, x)
		x.Release()
		if err != nil {
			return nil, err
		}
		values, err := within.Float64s(ctx)
		within.Release()
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, values...)
	}
	return summaries, nil
}

// brayCurtis returns 1 − 2·Σ min(a, b) / (Σa + Σb) for all pairs of samples. Only
// the features that both have add to the overlap. Every sum goes in the order of
// the features, so equal samples give exactly 0 and nothing is negative.
func (t *SparseTable) brayCurtis(ctx context.Context, threads int, samples []sparse.Row[float64]) ([]float64, error) {
	n := len(samples)
	distances, sums := make([]float64, n*n), make([]float64, n)
	for i, row := range samples {
		sums[i] = row.Sum()
	}
	host := kernels.Host{Ctx: ctx, Threads: threads}
	return distances, host.Parallel(n, func(_, i int) {
		overlaps := distances[i*n:][:i]
		for feature, a := range samples[i].All() {
			others := t.rows[feature]
			for k, j := range others.Columns {
				if int(j) >= i {
					break
				}
				overlaps[j] += min(a, others.Values[k])
			}
		}
		for j, overlap := range overlaps {
			if total := sums[i] + sums[j]; total > 0 {
				overlaps[j] = (total - 2*overlap) / total
			}
			distances[j*n+i] = overlaps[j]
		}
	})
}

// At returns the count of a feature in a sample, given their indices.
func (t *SparseTable) At(feature, sample int) float64 { return t.rows[feature].At(sample) }
