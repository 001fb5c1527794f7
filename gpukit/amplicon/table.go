package amplicon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Count is a sequence's reads in one sample.
type Count struct {
	Sequence string
	Reads    int
}

// A Table holds the reads of each sequence in each sample.
type Table struct {
	Samples   []string
	Sequences []string
	// Counts is indexed by sequence, then by sample.
	Counts [][]int
}

// NewTable tabulates one list of counts per sample. Sequences are ordered by
// falling total and then by first appearance. As in DADA2, a list that repeats
// a sequence is first put in alphabetical order.
func NewTable(samples []string, counts [][]Count) (*Table, error) {
	if len(samples) != len(counts) {
		return nil, fmt.Errorf("table: %d sample names for %d lists of counts", len(samples), len(counts))
	}
	t := &Table{Samples: slices.Clone(samples)}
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
				i = len(t.Sequences)
				index[c.Sequence] = i
				t.Sequences, t.Counts = append(t.Sequences, c.Sequence), append(t.Counts, make([]int, len(samples)))
			}
			t.Counts[i][sample] += c.Reads
		}
	}
	totals := t.totals()
	return t.pick(sortedOrder(len(totals), func(a, b int32) int { return cmp.Compare(totals[b], totals[a]) })), nil
}

// pick returns a table of some of t's rows, which it shares.
func (t *Table) pick(rows []int32) *Table {
	picked := &Table{Samples: t.Samples}
	for _, i := range rows {
		picked.Sequences, picked.Counts = append(picked.Sequences, t.Sequences[i]), append(picked.Counts, t.Counts[i])
	}
	return picked
}

// totals returns the reads of each sequence.
func (t *Table) totals() []int {
	totals := make([]int, len(t.Counts))
	for i, row := range t.Counts {
		for _, n := range row {
			totals[i] += n
		}
	}
	return totals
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

func (t *Table) check() error {
	if len(t.Counts) != len(t.Sequences) {
		return fmt.Errorf("the table has %d sequences but %d rows of counts", len(t.Sequences), len(t.Counts))
	}
	for i, row := range t.Counts {
		if len(row) != len(t.Samples) {
			return fmt.Errorf("sequence %d has %d counts for %d samples", i+1, len(row), len(t.Samples))
		}
	}
	return nil
}
