package amplicon

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/sparse"
)

// A Count is a sequence's reads in one sample.
type Count struct {
	Sequence string
	Reads    int
}

// A Table holds the reads of each sequence in each sample. A [SparseTable] suits
// a large study better.
type Table struct {
	Samples   []string
	Sequences []string
	// Counts is indexed by sequence, then by sample.
	Counts [][]int
}

// NewTable is [NewSparseTable] with every cell spelled out.
func NewTable(samples []string, counts [][]Count) (*Table, error) {
	t, err := NewSparseTable(samples, counts)
	if err != nil {
		return nil, err
	}
	return t.Dense(), nil
}

// SampleReads returns the reads of each sample.
func (t *Table) SampleReads() []int {
	reads := make([]int, len(t.Samples))
	for _, row := range t.Counts {
		for sample, n := range row {
			reads[sample] += n
		}
	}
	return reads
}

// Sparse returns the table without its zeros, or an error if its rows are uneven.
func (t *Table) Sparse() (*SparseTable, error) {
	if len(t.Counts) != len(t.Sequences) {
		return nil, fmt.Errorf("the table has %d sequences but %d rows of counts", len(t.Sequences), len(t.Counts))
	}
	s := &SparseTable{Samples: t.Samples, Sequences: t.Sequences}
	for i, row := range t.Counts {
		if len(row) != len(t.Samples) {
			return nil, fmt.Errorf("sequence %d has %d counts for %d samples", i+1, len(row), len(t.Samples))
		}
		s.rows = append(s.rows, sparse.FromDense(row))
	}
	return s, nil
}

// A SparseTable is a [Table] that stores only the counts that are not zero.
// Treat the fields as read-only.
type SparseTable struct {
	Samples   []string
	Sequences []string

	rows []sparse.Row[int] // by sequence
}

// NewSparseTable tabulates one list of counts per sample. Sequences are ordered
// by falling total and then by first appearance. As in DADA2, a list that repeats
// a sequence is first put in alphabetical order.
func NewSparseTable(samples []string, counts [][]Count) (*SparseTable, error) {
	if len(samples) != len(counts) {
		return nil, fmt.Errorf("table: %d sample names for %d lists of counts", len(samples), len(counts))
	}
	var sequences []string
	var rows []sparse.Row[int]
	index := map[string]int{}
	for sample, list := range counts {
		sorted := slices.SortedFunc(slices.Values(list), func(a, b Count) int { return strings.Compare(a.Sequence, b.Sequence) })
		for i := 1; i < len(sorted); i++ {
			if sorted[i].Sequence == sorted[i-1].Sequence {
				list = sorted
			}
		}
		for _, c := range list {
			i, known := index[c.Sequence]
			if !known {
				i = len(sequences)
				index[c.Sequence] = i
				sequences, rows = append(sequences, c.Sequence), append(rows, sparse.Row[int]{})
			}
			rows[i].Add(sample, c.Reads)
		}
	}
	t := &SparseTable{Samples: slices.Clone(samples), Sequences: sequences, rows: rows}
	return t.byAbundance(), nil
}

// At returns the reads of a sequence in a sample, given their indices.
func (t *SparseTable) At(sequence, sample int) int { return t.rows[sequence].At(sample) }

// Row yields, in order, each sample that has a sequence, and its reads of it.
func (t *SparseTable) Row(sequence int) iter.Seq2[int, int] { return t.rows[sequence].All() }

// SampleReads returns the reads of each sample.
func (t *SparseTable) SampleReads() []int {
	reads := make([]int, len(t.Samples))
	for _, row := range t.rows {
		for sample, n := range row.All() {
			reads[sample] += n
		}
	}
	return reads
}

// Dense returns the table with all its cells, at 8 bytes each.
func (t *SparseTable) Dense() *Table {
	dense := &Table{Samples: t.Samples, Sequences: t.Sequences}
	if len(t.rows) > 0 {
		dense.Counts = sparse.Dense(t.rows, len(t.Samples))
	}
	return dense
}
