package diversity

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/table"
)

// The limits of a table. At them, the distances take 3.2 GB and the counts 2 GiB.
const (
	maxSamples   = 20_000
	maxFeatures  = 10_000_000
	maxCells     = 1 << 28
	maxNameBytes = 1 << 30
)

func tooManySamples() error {
	return fmt.Errorf("there are more than %d samples; are samples and features the right way round?", maxSamples)
}

// ReadOptions describe a table's file.
type ReadOptions struct {
	// Transpose says that samples are rows. Otherwise features are.
	Transpose bool
}

// ReadTable reads TSV or CSV as people save it. The first column names the rows
// and the header the other columns. Trailing columns of lineages are left out.
// The path "-" is standard input.
func ReadTable(ctx context.Context, path string, options ReadOptions) (*Table, error) {
	r, err := table.Open(path, table.Options{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if !r.Next() {
		if err := r.Err(); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s: there are no rows of counts below the header", r.Name())
	}
	header := r.Header()
	width := countColumns(r)
	switch {
	case width < 2:
		return nil, r.Errorf("there are no counts; expected a name and then a number for each column")
	case width < len(header):
		progress.Note(ctx, "%s: left out the %s, as text and not counts", r.Name(), listed("column", header[width:]))
	}
	if !options.Transpose && width-1 > maxSamples {
		return nil, fmt.Errorf("%s: %w", r.Name(), tooManySamples())
	}
	names, rows, err := readRows(ctx, r, width, options.Transpose)
	if err != nil {
		return nil, err
	}
	t := &Table{Samples: names, Features: slices.Clone(header[1:width]), Counts: rows}
	if !options.Transpose {
		t = &Table{Samples: t.Features, Features: names, Counts: transposed(rows)}
	}
	return t, t.review(ctx, r.Name())
}

// annotations are the usual names of columns that describe a feature.
var annotations = []string{
	"taxonomy", "taxon", "lineage", "consensuslineage", "consensus lineage", "consensus.lineage", "classification",
	"sequence", "confidence", "domain", "kingdom", "phylum", "class", "order", "family", "genus", "species",
}

// countColumns returns how many columns precede the trailing annotations, judging
// by the header and the current row. Text under any other name counts only if it
// looks like a lineage, so that a typing mistake cannot drop a sample.
func countColumns(r *table.Reader) int {
	header := r.Header()
	width := len(header)
	for last := width - 1; last > 0; last-- {
		name, cell := strings.ToLower(header[last]), r.Text(last)
		number := table.IsNumber(cell)
		switch {
		case slices.Contains(annotations, name) && !number, !number && (name == "" || strings.Contains(cell, ";") || strings.Contains(cell, "__")):
			width = last
		case name == "confidence" || strings.HasPrefix(name, "boot_"):
			// A classifier's figures go only with the lineage to their left.
		default:
			return width
		}
	}
	return width
}

func readRows(ctx context.Context, r *table.Reader, width int, samplesAreRows bool) (names []string, rows [][]float64, err error) {
	columns, nameBytes := len(r.Header()), 0
	for more := true; more; more = r.Next() {
		nameBytes += len(r.Text(0))
		switch {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case r.Len() > columns && width == columns: // an unquoted lineage may spill over
			return nil, nil, r.Errorf("there are %d cells, but the header has %d", r.Len(), columns)
		case samplesAreRows && len(rows) == maxSamples:
			return nil, nil, r.Errorf("%v", tooManySamples())
		case len(rows) == maxFeatures || (len(rows)+1)*(width-1) > maxCells || nameBytes > maxNameBytes:
			return nil, nil, r.Errorf("the table is over the limit of %d rows, %d counts or %d bytes of names", maxFeatures, maxCells, maxNameBytes)
		}
		row := make([]float64, width-1)
		for j := range row {
			if row[j], err = r.Float(j + 1); err != nil {
				return nil, nil, err
			}
			if !validCount(row[j]) {
				return nil, nil, r.CellErrorf(j+1, "%v", badCount(row[j]))
			}
		}
		names, rows = append(names, strings.Clone(r.Text(0))), append(rows, row)
	}
	return names, rows, r.Err()
}

func transposed(rows [][]float64) [][]float64 {
	const block = 16 // rows at a time, so that writes fill whole cache lines
	columns := slices.Collect(slices.Chunk(make([]float64, len(rows)*len(rows[0])), len(rows)))
	for first := 0; first < len(rows); first += block {
		for j, column := range columns {
			for i := first; i < min(len(rows), first+block); i++ {
				column[i] = rows[i][j]
			}
		}
	}
	return columns
}

// review refuses samples that the results could not tell apart, and points out
// what is probably not meant.
func (t *Table) review(ctx context.Context, file string) error {
	seen := map[string]bool{}
	for i, name := range t.Samples {
		if name == "" {
			return fmt.Errorf("%s: sample %d has no name", file, i+1)
		}
		if seen[name] {
			return fmt.Errorf("%s: two samples are named %q", file, name)
		}
		seen[name] = true
	}
	if first := t.Samples[0]; len(first) >= 50 && strings.Trim(first, "ACGT") == "" {
		progress.Note(ctx, "%s: the samples' names are DNA sequences; the table is probably the other way round (see --transpose)", file)
	}
	for _, names := range [][]string{t.Samples, t.Features} {
		last := names[len(names)-1]
		if slices.Contains([]string{"total", "totals", "sum", "grand total"}, strings.ToLower(last)) {
			progress.Note(ctx, "%s: %q is counted like any other row or column; remove it if it holds totals", file, last)
		}
	}
	return nil
}
