package diversity

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/table"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/sparse"
)

// MaxSamples is the most samples that a table may have.
const MaxSamples = 20_000

// The other limits of a table. At them, the distances take 3.2 GB and the counts 2 GiB.
const (
	maxFeatures  = 10_000_000
	maxCells     = 1 << 28
	maxNameBytes = 1 << 30
)

func tooManySamples() error {
	return fmt.Errorf("there are more than %d samples; are samples and features the right way round?", MaxSamples)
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
	t, err := ReadSparseTable(ctx, path, options)
	if err != nil {
		return nil, err
	}
	if len(t.Samples)*len(t.Features) > maxCells {
		return nil, fmt.Errorf("%s: the table is over the limit of %d counts, zeros included", path, maxCells)
	}
	return t.Dense(), nil
}

// ReadSparseTable is [ReadTable] without the memory for the zeros.
func ReadSparseTable(ctx context.Context, path string, options ReadOptions) (*SparseTable, error) {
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
	g := grid{header: r.Header(), width: len(r.Header())}
	if err := g.read(ctx, r, options.Transpose); err != nil {
		return nil, err
	}
	if g.width < len(g.header) {
		progress.Note(ctx, "%s: left out the %s, as text and not counts", r.Name(), listed("column", g.header[g.width:]))
	}
	if names := g.header[1:g.width]; len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !table.IsNumber(name) }) {
		progress.Note(ctx, "%s: the row %q is taken as the header, though it holds only numbers; if they are counts, add a header", r.Name(), g.header[0])
	}
	if err := g.checkNames(ctx, r.Name()); err != nil {
		return nil, err
	}
	g.dropTotals(ctx, r.Name())
	t := &SparseTable{Samples: slices.Clone(g.header[1:g.width]), Features: g.names, rows: g.rows}
	if options.Transpose {
		t = &SparseTable{Samples: t.Features, Features: t.Samples, rows: sparse.Transpose(g.rows, len(t.Samples))}
	}
	if err := t.review(ctx, r.Name()); err != nil {
		return nil, err
	}
	return t, nil
}

// annotations are the usual names of columns that describe a feature.
var annotations = []string{
	"taxonomy", "taxon", "lineage", "consensuslineage", "consensus lineage", "consensus.lineage", "classification",
	"sequence", "confidence", "domain", "kingdom", "phylum", "class", "order", "family", "genus", "species",
	"comment", "comments", "description", "note", "notes", "remark", "remarks",
}

// A grid is the counts as the file lays them out.
type grid struct {
	header []string
	width  int // columns before the trailing annotations
	names  []string
	rows   []sparse.Row[float64]
	filled int                 // cells that are not zero
	spare  sparse.Row[float64] // the row being read

	// A trailing column of text under an unknown name is on trial: it is an
	// annotation if it holds no number and some lineage. Otherwise its first cell
	// is the error, so that a typing mistake cannot drop a sample.
	onTrial    []int
	lineages   map[int]bool
	firstFault map[int]error
}

// findAnnotations narrows width, judging by the header and the first row.
func (g *grid) findAnnotations(r *table.Reader) {
	g.lineages, g.firstFault = map[int]bool{}, map[int]error{}
	for last := g.width - 1; last > 0; last-- {
		name := strings.ToLower(g.header[last])
		switch {
		case !table.IsNumber(r.Text(last)):
			if g.width = last; !slices.Contains(annotations, name) {
				g.onTrial = append(g.onTrial, last)
				_, g.firstFault[last] = r.Float(last)
			}
		case name == "confidence" || strings.HasPrefix(name, "boot_"):
			// A classifier's figures go only with the lineage to their left.
		default:
			return
		}
	}
}

// read reads from the current row to the end.
func (g *grid) read(ctx context.Context, r *table.Reader, samplesAreRows bool) error {
	if g.findAnnotations(r); g.width < 2 {
		return r.Errorf("there are no counts; expected a name and then a number for each column, but found %.20q, %.20q", r.Text(0), r.Text(1))
	}
	nameBytes := 0
	for more := true; more; more = r.Next() {
		nameBytes += len(r.Text(0))
		switch n := len(g.rows) + 1; {
		case ctx.Err() != nil:
			return ctx.Err()
		case samplesAreRows && n > MaxSamples, !samplesAreRows && g.width-1 > MaxSamples:
			return r.Errorf("%v", tooManySamples())
		case n > maxFeatures || g.filled > maxCells || nameBytes > maxNameBytes:
			return r.Errorf("the table is over the limit of %d rows, %d counts or %d bytes of names", maxFeatures, maxCells, maxNameBytes)
		}
		if err := g.readRow(r); err != nil {
			return err
		}
	}
	if err := r.Err(); err != nil {
		return err
	}
	for _, column := range g.onTrial {
		if !g.lineages[column] {
			return g.firstFault[column]
		}
	}
	return nil
}

func (g *grid) readRow(r *table.Reader) error {
	g.spare = sparse.Row[float64]{Columns: g.spare.Columns[:0], Values: g.spare.Values[:0]}
	for j := 1; j < g.width; j++ {
		if r.Text(j) == "0" {
			continue
		}
		x, err := r.Float(j)
		if err != nil {
			return err
		}
		if !validCount(x) {
			return r.CellErrorf(j, "%v", badCount(x))
		}
		g.spare.Add(j-1, x)
	}
	row := sparse.Row[float64]{Columns: slices.Clone(g.spare.Columns), Values: slices.Clone(g.spare.Values)}
	g.filled += len(row.Values)
	for _, column := range g.onTrial {
		cell := r.Text(column)
		if table.IsNumber(cell) {
			return g.firstFault[column]
		}
		if g.header[column] == "" || strings.Contains(cell, "__") || strings.ContainsAny(cell, ";|:") {
			g.lineages[column] = true
		}
	}
	g.names, g.rows = append(g.names, strings.Clone(r.Text(0))), append(g.rows, row)
	return nil
}

// nameHeading matches "#OTU ID" and "sample_name", but not a sample called "Sample1".
var nameHeading = regexp.MustCompile(`(?i)^[# ]*(otu|asv|feature|sample|taxon|tax)?s?[ ._-]*(id|name|number|no)?s?[ .#]*$`)

// checkNames looks for a first column that holds counts, where names belong.
func (g *grid) checkNames(ctx context.Context, file string) error {
	if nameHeading.MatchString(g.header[0]) || slices.ContainsFunc(g.names, func(name string) bool { return !table.IsNumber(name) }) {
		return nil
	}
	if len(slices.Compact(slices.Sorted(slices.Values(g.names)))) < len(g.names) {
		return fmt.Errorf("%s: the first column, %q, must name the rows, but it holds repeated numbers; add a column of names", file, g.header[0])
	}
	progress.Note(ctx, "%s: the first column, %q, holds numbers, and was taken for the rows' names", file, g.header[0])
	return nil
}

// dropTotals leaves out a last row or column that is named as a total and is one.
func (g *grid) dropTotals(ctx context.Context, file string) {
	// at(i, j) is cell j of line i, of n lines of m cells.
	isTotal := func(kind, name string, n, m int, at func(i, j int) float64) bool {
		if n < 2 || !slices.Contains([]string{"total", "totals", "sum", "grand total"}, strings.ToLower(strings.TrimSuffix(name, ":"))) {
			return false
		}
		for j := range m {
			sum := 0.0
			for i := range n - 1 {
				sum += at(i, j)
			}
			if math.Abs(at(n-1, j)-sum) > 1e-3*sum { // a spreadsheet may have rounded the cells
				progress.Note(ctx, "%s: the %s %q is not the sum of the others, so it counts like them", file, kind, name)
				return false
			}
		}
		progress.Note(ctx, "%s: left out the %s %q, which is the sum of the others", file, kind, name)
		return true
	}
	if n := len(g.rows); isTotal("row", g.names[n-1], n, g.width-1, func(i, j int) float64 { return g.rows[i].At(j) }) {
		g.names, g.rows = g.names[:n-1], g.rows[:n-1]
	}
	if isTotal("column", g.header[g.width-1], g.width-1, len(g.rows), func(i, j int) float64 { return g.rows[j].At(i) }) {
		g.width--
		for i, row := range g.rows {
			g.rows[i] = row.Before(g.width - 1)
		}
	}
}

// review refuses samples that the results could not tell apart, and points out
// what is probably not meant.
func (t *SparseTable) review(ctx context.Context, file string) error {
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
	return nil
}
