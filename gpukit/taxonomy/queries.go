package taxonomy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/seqio"
	"github.com/gpukit-go/gpukit/internal/files/table"
	"github.com/gpukit-go/gpukit/internal/files/textio"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// The limits of a file of queries.
const (
	maxQueries    = 5_000_000
	maxQueryBytes = 1 << 30
)

// ReadSequences reads the sequences to classify, in upper case, from FASTA,
// FASTQ, or a table with a column named "sequence". The path "-" is standard input.
func ReadSequences(ctx context.Context, path string) ([]string, error) {
	file, err := textio.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in := bufio.NewReaderSize(file, 64<<10)
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var list queryList
	switch firstMark(head) {
	case 0:
		err = nil
	case '>', '@':
		err = list.readRecords(ctx, in, file.Name())
	default:
		err = list.readTable(ctx, in, file.Name())
	}
	if err == nil && len(list.sequences) == 0 {
		err = fmt.Errorf("%s: there are no sequences", file.Name())
	}
	if err != nil {
		return nil, err
	}
	return list.sequences, nil
}

// firstMark returns the first byte that is neither blank nor in a remark, or 0.
func firstMark(text []byte) byte {
	mark := byte(0)
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if mark = line[0]; mark != '#' && mark != ';' {
				break
			}
		}
	}
	return mark
}

type queryList struct {
	sequences []string
	bytes     int
}

func (l *queryList) add(sequence string) error {
	switch l.bytes += len(sequence); {
	case len(sequence) > maxQuery:
		return tooLong(len(sequence))
	case len(l.sequences) == maxQueries || l.bytes > maxQueryBytes:
		return fmt.Errorf("the file is over the limit of %d sequences or %d bases; split it", maxQueries, maxQueryBytes)
	}
	if at := strings.IndexFunc(sequence, notNucleotide); at >= 0 {
		return fmt.Errorf("%q at position %d is not a nucleotide code", []rune(sequence[at:])[0], at+1)
	}
	l.sequences = append(l.sequences, sequence)
	return nil
}

func notNucleotide(c rune) bool {
	return (c > 'Z' || codes[c] == ambiguous) && !strings.ContainsRune("NRYSWKMBDHVXI", c)
}

func (l *queryList) readRecords(ctx context.Context, in io.Reader, name string) error {
	r, err := seqio.NewReader(in, name)
	if err != nil {
		return err
	}
	defer r.Close()
	for ctx.Err() == nil {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := l.add(string(record.Seq)); err != nil {
			return r.Errorf("%v", err)
		}
	}
	return ctx.Err()
}

func (l *queryList) readTable(ctx context.Context, in io.Reader, name string) error {
	r, err := table.NewReader(in, name, table.Options{Names: []string{"sequence"}})
	if err != nil {
		return fmt.Errorf("%w (sequences come as FASTA, FASTQ or such a table)", err)
	}
	defer r.Close()
	column, firstEmpty := r.Column("sequence"), 0
	for ctx.Err() == nil && r.Next() {
		if r.Text(column) == "" { // as in a row of totals
			firstEmpty = cmp.Or(firstEmpty, r.Line())
		} else if err := l.add(strings.Clone(strings.ToUpper(r.Text(column)))); err != nil {
			return r.CellErrorf(column, "%v", err)
		}
	}
	if firstEmpty > 0 {
		progress.Note(ctx, "%s: left out row %d, and any other without a sequence", name, firstEmpty)
	}
	return errors.Join(ctx.Err(), r.Err())
}
