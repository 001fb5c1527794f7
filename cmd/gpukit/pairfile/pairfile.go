// Package pairfile aligns a table of sequence pairs of any size.
package pairfile

import (
	"context"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/files/table"
)

// A role is what a column holds.
type role int

const (
	centre role = iota
	query
	band
	match
	mismatch
	gap
	alignedCentre
	alignedQuery
	homoGap
	other // copied from the input
)

var names = [other]string{"centre", "query", "band", "match", "mismatch", "gap", "aligned_centre", "aligned_query", "homo_gap"}

func number(s *gpukit.Scoring, r role) *int {
	return [other]*int{band: &s.Band, match: &s.Match, mismatch: &s.Mismatch, gap: &s.Gap, homoGap: &s.HomopolymerGap}[r]
}

// A File is an open table of pairs.
type File struct {
	reader *table.Reader
	// The output's columns, of which the input's are the first.
	header []string
	roles  []role
	inputs int
}

// Open reads the header of the table at path, or of stdin if path is "-".
func Open(path string, stdin io.Reader) (*File, error) {
	options := table.Options{Names: names[:band]}
	var r *table.Reader
	var err error
	if path == "-" {
		r, err = table.NewReader(stdin, "standard input", options)
	} else {
		r, err = table.Open(path, options)
	}
	if err != nil {
		return nil, err
	}
	f := &File{reader: r, header: slices.Clone(r.Header()), inputs: len(r.Header())}
	f.roles = slices.Repeat([]role{other}, f.inputs)
	sequences := []int{r.Column(names[centre]), r.Column(names[query])}
	for column, name := range f.header {
		if column == 0 && strings.HasPrefix(name, "#") || slices.Contains(sequences, column) {
			name = strings.Trim(name, "# ") // as in NumPy's "# centre"
		}
		known := role(slices.Index(names[:], strings.ToLower(name)))
		if known < 0 {
			continue
		}
		if slices.Contains(f.roles, known) {
			defer r.Close()
			return nil, r.Errorf("two columns are named %s", names[known])
		}
		f.header[column], f.roles[column] = names[known], known
	}
	for missing := band; missing < homoGap; missing++ {
		if !slices.Contains(f.roles, missing) {
			f.header, f.roles = append(f.header, names[missing]), append(f.roles, missing)
		}
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() { f.reader.Close() }

// A batch is some rows on their way through.
type batch struct {
	pairs   []gpukit.Pair
	others  []string // the cells that are only copied, row after row
	aligned []gpukit.Alignment
}

// batchBytes is about the memory of a batch. It holds thousands of amplicons, so
// that like ones can be found to fill the lanes.
const batchBytes = 4 << 20

// Align writes the table with its alignments. Reading, aligning and writing
// overlap, so rows well before a faulty one may have been written.
func (f *File) Align(ctx context.Context, s *gpukit.Session, out io.Writer) error {
	group, ctx := errgroup.WithContext(ctx)
	// Each batch has a channel that delivers it once aligned; these queue in order.
	queue := make(chan chan *batch, 1)
	group.Go(func() error {
		defer close(queue)
		for ctx.Err() == nil {
			b, err := f.read()
			if err != nil || len(b.pairs) == 0 {
				return err
			}
			done := make(chan *batch, 1)
			select {
			case queue <- done:
				group.Go(func() (err error) {
					if b.aligned, err = s.AlignPairs(ctx, b.pairs); err == nil {
						done <- b
					}
					return err
				})
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
	w := table.NewWriter(out)
	w.Row(f.header...)
	group.Go(func() error {
		for done := range queue {
			select {
			case b := <-done:
				if err := f.write(w, b); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	f.reader.Tell(ctx)
	return w.Flush()
}

func (f *File) read() (*batch, error) {
	b := new(batch)
	for size := 0; size < batchBytes && f.reader.Next(); {
		b.pairs = append(b.pairs, gpukit.Pair{})
		if err := f.parse(&b.pairs[len(b.pairs)-1]); err != nil {
			return nil, err
		}
		for column, role := range f.roles[:f.inputs] {
			cell := f.reader.Text(column)
			if size += len(cell) + 32; role == other {
				b.others = append(b.others, cell)
			}
		}
	}
	return b, f.reader.Err()
}

func (f *File) parse(p *gpukit.Pair) (err error) {
	p.Scoring = gpukit.DefaultScoring()
	plain := true
	for column, role := range f.roles[:f.inputs] {
		cell := f.reader.Text(column)
		switch {
		case role <= query && isMissing(cell):
			return f.reader.CellErrorf(column, "%s stands for a missing sequence; remove the row, or write the bases N and A as Na", cell)
		case role == centre:
			p.Centre = cell
		case role == query:
			p.Query = cell
		case role == other || role == alignedCentre || role == alignedQuery || cell == "" || cell == "NA":
		default:
			if *number(&p.Scoring, role), err = f.reader.Int(column); err != nil {
				return err
			}
			plain = plain && role != homoGap
		}
	}
	if plain {
		p.Scoring.HomopolymerGap = p.Scoring.Gap
	}
	if p.Check() == nil {
		return nil
	}
	p.Centre, p.Query = upperASCII(p.Centre), upperASCII(p.Query)
	if err := p.Check(); err != nil {
		return f.reader.Errorf("%w", err)
	}
	return nil
}

// isMissing recognises what R and pandas write for a sequence that is not there.
func isMissing(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"NA", "NaN", "nan", "NULL", "None"}, cell)
}

// upperASCII leaves other letters alone, of which some would turn into ASCII.
func upperASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'a' <= c && c <= 'z' {
			b[i] -= 'a' - 'A'
		}
	}
	return string(b)
}

func (f *File) write(w *table.Writer, b *batch) error {
	others := b.others
	for i := range b.pairs {
		p := &b.pairs[i]
		for _, role := range f.roles {
			switch role {
			case centre:
				w.Verbatim(p.Centre)
			case query:
				w.Verbatim(p.Query)
			case alignedCentre:
				w.Verbatim(b.aligned[i].Centre)
			case alignedQuery:
				w.Verbatim(b.aligned[i].Query)
			case other:
				if cell := others[0]; strings.HasPrefix(cell, "-") && table.IsNumber(cell) {
					w.Verbatim(cell) // Text would take it for a formula
				} else {
					w.Text(cell)
				}
				others = others[1:]
			default:
				w.Int(*number(&p.Scoring, role))
			}
		}
		w.End()
	}
	return w.Flush()
}
