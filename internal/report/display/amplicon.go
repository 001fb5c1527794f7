//go:build !gpukit_no_results

package display

import (
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

// sequenceStart shortens a sequence for a table cell, to leave room for the other columns.
func sequenceStart(sequence string) string {
	const shown = 24
	if len(sequence) <= shown {
		return sequence
	}
	return sequence[:shown] + "…"
}

func total[T int | float64](values []T) (sum T) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func asvOutput(t *amplicon.SparseTable) Output {
	title := fmt.Sprintf("%d ASVs in %d samples, with %d reads", len(t.Sequences), len(t.Samples), total(t.SampleReads()))
	header := slices.Concat([]string{"ASV", "sequence", "length", "reads"}, t.Samples)
	return listing(title, header, len(t.Sequences), func(i int) []any {
		counts := make([]int, len(t.Samples))
		for sample, n := range t.Row(i) {
			counts[sample] = n
		}
		return cells(counts, fmt.Sprint("ASV", i+1), sequenceStart(t.Sequences[i]), len(t.Sequences[i]), total(counts))
	})
}

func uniquesOutput(u *amplicon.Uniques) Output {
	title := fmt.Sprintf("%d distinct sequences in %d reads", len(u.Sequences), total(u.Reads))
	if u.Input.Reads > total(u.Reads) {
		title += fmt.Sprintf(", of %d before the filter", u.Input.Reads)
	}
	return listing(title, []string{"sequence", "length", "reads"}, len(u.Sequences), func(i int) []any {
		return []any{sequenceStart(u.Sequences[i]), len(u.Sequences[i]), element(u.Reads, i)}
	})
}

func denoisedOutput(d *amplicon.Denoised) Output {
	title := fmt.Sprintf("%d variants among %d distinct sequences", len(d.Variants), len(d.Map))
	header := []string{"sequence", "length", "reads", "without substitution", "distinct", "p at birth"}
	return listing(title, header, len(d.Variants), func(i int) []any {
		v := d.Variants[i]
		return []any{sequenceStart(v.Sequence), len(v.Sequence), v.Reads, v.N0, v.Uniques, v.BirthP}
	})
}

func mergedOutput(m *amplicon.Merged) Output {
	reads := 0
	for _, c := range m.Counts {
		reads += c.Reads
	}
	title := fmt.Sprintf("%d pairs merged; %d overlapped too little, and %d differed too much", reads, m.Short, m.Mismatched)
	return listing(title, []string{"sequence", "length", "reads"}, len(m.Counts), func(i int) []any {
		c := m.Counts[i]
		return []any{sequenceStart(c.Sequence), len(c.Sequence), c.Reads}
	})
}

func learnedOutput(l *amplicon.Learned) Output {
	state := "converged"
	if !l.Converged {
		state = "still changing"
	}
	return byQuality(fmt.Sprintf("Error rates from %d bases, %s after %d rounds", l.Bases, state, l.Rounds), l.Errors)
}

func taxonomyOutput(r *taxonomy.Result) Output {
	title := fmt.Sprintf("%d sequences classified; names with their support, where that is at least %d of 100", len(r.Assignments), taxonomy.DefaultMinBoot)
	return listing(title, slices.Concat([]string{"sequence"}, r.Ranks), len(r.Assignments), func(i int) []any {
		a := r.Assignments[i]
		row := []any{sequenceStart(a.Sequence)}
		for rank, name := range a.Lineage[:min(len(a.Lineage), len(a.Support))] {
			if name == "" || a.Support[rank] < taxonomy.DefaultMinBoot {
				break
			}
			row = append(row, fmt.Sprintf("%s (%d)", name, a.Support[rank]))
		}
		return row
	})
}

// countsOutput shows a count table with a row for each feature and a column for each sample, as in
// the table's file.
func countsOutput(t *diversity.SparseTable) Output {
	title := fmt.Sprintf("%d features in %d samples", len(t.Features), len(t.Samples))
	return listing(title, slices.Concat([]string{"feature"}, t.Samples), len(t.Features), func(feature int) []any {
		row := []any{t.Features[feature]}
		for sample := range t.Samples {
			row = append(row, t.At(feature, sample))
		}
		return row
	})
}

func diversityOutput(r *diversity.Result) Output {
	short := func(x float64) string { return fmt.Sprintf("%.3f", x) }
	var samples []string
	for _, a := range r.Alpha {
		samples = append(samples, a.Sample)
	}
	header := []string{"sample", "total", "observed", "Shannon", "Simpson", "Pielou"}
	alpha := listing("Alpha diversity", header, len(r.Alpha), func(i int) []any {
		a := r.Alpha[i]
		return []any{a.Sample, fmt.Sprintf("%.12g", a.Total), a.Observed, short(a.Shannon), short(a.Simpson), short(a.Pielou)}
	})
	if len(r.BrayCurtis) == 0 {
		return alpha
	}
	distances := listing("Bray-Curtis dissimilarity", slices.Concat([]string{""}, samples), len(r.BrayCurtis), func(i int) []any {
		row := []any{element(samples, i)}
		for _, distance := range r.BrayCurtis[i] {
			row = append(row, short(distance))
		}
		return row
	})
	return joined(alpha, distances)
}

func ordinationOutput(o *diversity.Ordination) Output {
	header := []string{"sample"}
	for axis, share := range o.Explained {
		header = append(header, fmt.Sprintf("axis %d (%.1f%%)", axis+1, 100*share))
	}
	return listing("Principal coordinates", header, len(o.Coordinates), func(i int) []any {
		return cells(o.Coordinates[i], element(o.Samples, i))
	})
}

// curvesOutput shows a few points of each rarefaction curve. The curves have different depths,
// so the table has no header.
func curvesOutput(curves []diversity.Curve) Output {
	const points = 4
	return listing("Rarefaction: features expected at a depth", nil, len(curves), func(i int) []any {
		c := curves[i]
		row, n := []any{c.Sample}, min(len(c.Depths), len(c.Features))
		shown := min(points, n)
		for p := range shown {
			at := (p+1)*n/shown - 1
			row = append(row, fmt.Sprintf("%.1f at %d", c.Features[at], c.Depths[at]))
		}
		return row
	})
}
