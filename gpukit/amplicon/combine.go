package amplicon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/sparse"
)

// MergeTables joins the tables of several sequencing runs, as DADA2's
// mergeSequenceTables does with repeats = "sum". Samples come in order of first
// appearance, and those of one name are added up. Remove bimeras afterwards.
func MergeTables(tables ...*SparseTable) *SparseTable {
	merged := new(SparseTable)
	samples, sequences := map[string]int{}, map[string]int{}
	place := func(index map[string]int, list *[]string, name string) int {
		i, known := index[name]
		if !known {
			i = len(*list)
			index[name], *list = i, append(*list, name)
		}
		return i
	}
	var cells [][]cell
	for _, t := range tables {
		columns := make([]int, len(t.Samples))
		for j, name := range t.Samples {
			columns[j] = place(samples, &merged.Samples, name)
		}
		for i, sequence := range t.Sequences {
			row := place(sequences, &merged.Sequences, sequence)
			if row == len(cells) {
				cells = append(cells, nil)
			}
			for j, reads := range t.Row(i) {
				cells[row] = append(cells[row], cell{columns[j], reads})
			}
		}
	}
	for _, row := range cells {
		merged.rows = append(merged.rows, rowOf(row))
	}
	return merged.byAbundance()
}

type cell struct{ sample, reads int }

// rowOf adds up cells that come in any order.
func rowOf(cells []cell) (row sparse.Row[int]) {
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.sample, b.sample) })
	for _, c := range cells {
		row.Add(c.sample, c.reads)
	}
	return row
}

// abundanceOrder lists the rows by falling total, and equal ones as they are.
func (t *SparseTable) abundanceOrder() []int32 {
	totals := make([]int, len(t.rows))
	for i, row := range t.rows {
		totals[i] = row.Sum()
	}
	return sortedOrder(len(totals), func(a, b int32) int { return cmp.Compare(totals[b], totals[a]) })
}

func (t *SparseTable) byAbundance() *SparseTable {
	sorted := &SparseTable{Samples: t.Samples}
	for _, i := range t.abundanceOrder() {
		sorted.Sequences, sorted.rows = append(sorted.Sequences, t.Sequences[i]), append(sorted.rows, t.rows[i])
	}
	return sorted
}

// Select returns the rows whose index keep accepts, in their order.
func (t *SparseTable) Select(keep func(sequence int) bool) *SparseTable {
	kept := &SparseTable{Samples: t.Samples}
	for i, row := range t.rows {
		if keep(i) {
			kept.Sequences, kept.rows = append(kept.Sequences, t.Sequences[i]), append(kept.rows, row)
		}
	}
	return kept
}

// Collapse joins sequences that differ only in where they start and end, as
// DADA2's collapseNoMismatch does, whose minOverlap is 20. Each adds its counts
// to the most abundant sequence that it overlaps exactly and that itself remains.
func (t *SparseTable) Collapse(ctx context.Context, s *gpukit.Session, minOverlap int) (*SparseTable, error) {
	if s == nil || t == nil || minOverlap < 1 {
		return nil, errors.New("collapse: an argument is nil, or the overlap is under one base")
	}
	sorted := t.byAbundance()
	links := exactOverlaps(sorted.Sequences, minOverlap)
	// An exact overlap counts only if no other alignment of the two is better.
	scoring := gpukit.DefaultScoring()
	scoring.Band = -1
	pairs := make([]gpukit.Pair, len(links))
	for k, link := range links {
		pairs[k] = gpukit.Pair{Centre: sorted.Sequences[link[0]], Query: sorted.Sequences[link[1]], Scoring: scoring}
	}
	aligned, err := alignPairs(ctx, s, pairs)
	if err != nil {
		return nil, fmt.Errorf("collapse: %w", err)
	}
	into := map[string]string{}
	for k, p := range pairs {
		_, differences := overlap(aligned[k])
		if differences == 0 && into[p.Centre] == "" && into[p.Query] == "" {
			into[p.Centre] = p.Query
		}
	}
	joined := map[string][]cell{}
	for i, sequence := range t.Sequences {
		target := cmp.Or(into[sequence], sequence)
		for sample, reads := range t.Row(i) {
			joined[target] = append(joined[target], cell{sample, reads})
		}
	}
	collapsed := t.Select(func(i int) bool { return into[t.Sequences[i]] == "" })
	for i, sequence := range collapsed.Sequences {
		collapsed.rows[i] = rowOf(joined[sequence])
	}
	return collapsed.byAbundance(), nil
}

// exactOverlaps lists, in rising order, the pairs (later, earlier) of which one
// starts within the other and agrees with it from there on, for at least least
// bases or its whole length.
func exactOverlaps(sequences []string, least int) (links [][2]int) {
	byStart := map[string][]int{}
	var widths []int
	for i, sequence := range sequences {
		start := sequence[:min(least, len(sequence))]
		byStart[start] = append(byStart[start], i)
		if !slices.Contains(widths, len(start)) {
			widths = append(widths, len(start))
		}
	}
	for i, sequence := range sequences {
		for _, width := range widths {
			for p := 0; p+width <= len(sequence); p++ {
				for _, j := range byStart[sequence[p:p+width]] {
					if j != i && (strings.HasPrefix(sequences[j], sequence[p:]) || strings.HasPrefix(sequence[p:], sequences[j])) {
						links = append(links, [2]int{max(i, j), min(i, j)})
					}
				}
			}
		}
	}
	slices.SortFunc(links, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(links)
}
