package diversity

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gpukit-go/gpukit/internal/files/table"
)

// A plan says what each column of a table is. It is made from the header and the first rows.
type plan struct {
	names          int      // the column that names the rows
	numbering      int      // how many columns of row numbers come first
	counts         []int    // the columns of counts
	headings       []string // of those
	samplesAreRows bool
	// wanted, unless nil, picks the rows of counts.
	wanted func(r *table.Reader) bool
	// packed says that a cell is a sample's number, a comma and its count.
	packed bool
	trials []trial
	// text and figures are the headings of the columns that are left out.
	text, figures []string
}

// A trial is of a column of text under an unknown name. It is left out if it holds
// no number, and some lineage or, where words are expected, some word. Otherwise its
// first cell is the error, so that a typing mistake cannot drop a sample.
type trial struct {
	column          int
	wordsDo, passed bool
	fault           error
}

func (t *trial) add(cell, heading string) error {
	if table.IsNumber(cell) {
		return t.fault
	}
	isWord := t.wordsDo && strings.ContainsFunc(cell, unicode.IsLetter) && !table.IsMissing(cell)
	t.passed = t.passed || isWord || heading == "" || strings.Contains(cell, "__") || strings.ContainsAny(cell, ";|:")
	return nil
}

func (p *plan) take(column int, heading string) {
	p.counts, p.headings = append(p.counts, column), append(p.headings, heading)
}

// takeAllBut takes the columns other than those given and those with a usual name for text.
func (p *plan) takeAllBut(header []string, others ...int) {
	for column, heading := range header {
		switch {
		case slices.Contains(others, column):
		case textHeading.MatchString(heading):
			p.text = append(p.text, heading)
		default:
			p.take(column, heading)
		}
	}
}

// planOf looks at the header and at the row that r is on, which is the first.
func (in reading) planOf(r *table.Reader) *plan {
	if !in.AsIs {
		for _, recognise := range []func(*table.Reader) *plan{in.mothurShared, in.mothurSummary, in.mothurCompressed, in.bracken, in.singleProfile} {
			if p := recognise(r); p != nil {
				return p
			}
		}
	}
	p, header := &plan{samplesAreRows: in.Transpose}, r.Header()
	if !in.AsIs {
		in.findNames(p, r)
		in.findOrientation(p, r)
	}
	isMetadata := metadataOf(header, p.names)
	hasText := false
	for column := p.numbering; column < len(header); column++ {
		heading, isNumber := header[column], table.IsNumber(r.Text(column))
		switch {
		case column == p.names:
		case !in.AsIs && (figureHeading.MatchString(heading) || p.samplesAreRows && isMetadata(column)),
			hasText && supportHeading.MatchString(heading):
			p.figures = append(p.figures, heading)
		case isNumber:
			p.take(column, heading)
		default:
			p.text, hasText = append(p.text, heading), true
			if !textHeading.MatchString(heading) {
				_, fault := r.Float(column)
				p.trials = append(p.trials, trial{column: column, wordsDo: p.samplesAreRows || len(p.counts) == 0, fault: fault})
			}
		}
	}
	return p
}

// firstCells returns the start of a column.
func firstCells(r *table.Reader, column int) []string {
	cells := []string{r.Text(column)}
	for row := range 100 {
		if cell, _ := r.Peek(row, column); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

func allNumbers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !table.IsNumber(cell) })
}

// findNames passes over the row numbers that pandas and R write before the names.
func (in reading) findNames(p *plan, r *table.Reader) {
	header := r.Header()
	for p.names+2 < len(header) && allNumbers(firstCells(r, p.names)) {
		heading, next := header[p.names], header[p.names+1]
		isIndex := table.IsUnnamed(heading) || slices.Contains([]string{"x", "index", "row", "#", "no", "no."}, strings.ToLower(heading))
		cell := r.Text(p.names + 1)
		namesFollow := nameHeading.MatchString(next) || table.IsUnnamed(next) || next == "X" && !table.IsNumber(cell) ||
			!slices.ContainsFunc(firstCells(r, p.names+1), table.IsNumber) && cell != "" && !table.IsMissing(cell)
		if !isIndex || !namesFollow {
			break
		}
		p.names++
	}
	p.numbering = p.names
	if clades := columnNamed(header, "cladename"); clades > p.names {
		p.names = clades
	}
	if p.numbering > 0 {
		in.note("the rows are numbered, so their names are taken from the column %q", header[p.names])
	}
}

// findOrientation turns a table whose columns are surely features, and otherwise
// points out one that may be the wrong way round.
func (in reading) findOrientation(p *plan, r *table.Reader) {
	corner, headings := r.Header()[p.names], r.Header()[p.names+1:]
	across, down := featureShare(headings), featureShare(firstCells(r, p.names))
	switch {
	case in.Transpose && down > 0.5 && across < 0.5:
		in.note("the rows are named like features, but --transpose makes them the samples")
	case in.Transpose || down > 0.5:
	case across > 0.5 || isBarPlot(r.Header()):
		p.samplesAreRows = true
		in.changed("the columns are named like features, so the rows are taken as the samples, as with --transpose")
	case sampleHeading.MatchString(corner):
		in.note("the first column is headed %q, but its rows are taken as features; if they are samples, give --transpose", corner)
	}
}

// isBarPlot recognises the CSV of QIIME 2's bar plots: lineages, and then the samples' metadata.
func isBarPlot(header []string) bool {
	return strings.EqualFold(header[0], "index") && slices.ContainsFunc(header[1:min(3, len(header))], lineageName.MatchString)
}

// metadataOf returns the test for a column that describes the sample of its row. Such
// a column has a usual name, or lies outside a run of lineages or of features' identifiers.
func metadataOf(header []string, names int) func(column int) bool {
	first, last, features := -1, -1, 0
	for column := names + 1; column < len(header); column++ {
		if isFeature(header[column]) {
			if features == 0 {
				first = column
			}
			last = column
			features++
		}
	}
	unbroken := features > 0 && featureShare(header[first:last+1]) == 1 && (isBarPlot(header) || features >= 2 && 2*features >= len(header)-names-1)
	return func(column int) bool {
		outside := unbroken && (column < first || column > last)
		return metadataName.MatchString(header[column]) || outside && !remainderName.MatchString(header[column])
	}
}
