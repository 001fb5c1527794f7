package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/atomicfile"
	"github.com/gpukit-go/gpukit/internal/table"
)

// A File is one output.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Publish writes files into dir. It replaces nothing until all are complete,
// so a full disk or an interruption leaves an earlier run's outputs as they were.
func Publish(ctx context.Context, dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".*.partial")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	var g errgroup.Group // most of the time goes to waiting for the disk
	for _, f := range files {
		g.Go(func() error {
			if err := atomicfile.Write(filepath.Join(staging, f.Name), f.Write); err != nil {
				return fmt.Errorf("write %s: %w", filepath.Join(dir, f.Name), errors.Unwrap(err))
			}
			return ctx.Err()
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.Rename(filepath.Join(staging, f.Name), filepath.Join(dir, f.Name)); err != nil {
			return err
		}
	}
	return nil
}

func tsv(name string, fill func(w *table.Writer)) File {
	return File{name, func(out io.Writer) error {
		w := table.NewWriter(out)
		fill(w)
		return w.Flush()
	}}
}

func matrixFile[T int | float64](name string, rows [16][]T) File {
	return tsv(name, func(w *table.Writer) { writeMatrix(w, rows) })
}

func countsFile(name, corner string, columns, rows []string, counts [][]int) File {
	return tsv(name, func(w *table.Writer) {
		w.Text(corner).Row(columns...)
		for i, row := range rows {
			w.Text(row)
			for _, n := range counts[i] {
				w.Int(n)
			}
			w.End()
		}
	})
}

// VariantFiles are the outputs of denoising single-end samples.
func (res *Result) VariantFiles() []File {
	var counts amplicon.Transitions
	var names []string
	var filtered [][]int
	for _, s := range res.Samples {
		// Pooled samples all carry the counts of the whole pool.
		if res.Config.Denoise.Pool != amplicon.Pooled || counts[0] == nil {
			counts.Add(s.Denoised[0].Transitions)
		}
		names, filtered = append(names, s.Name), append(filtered, []int{s.Input[0].Reads, s.Filtered})
	}
	files := []File{matrixFile("err.tsv", res.Learned[0].Errors), matrixFile("trans.tsv", counts), tsv("asvs.tsv", res.writeVariants)}
	if res.Config.Errors == nil {
		files = append(files, matrixFile("learn_trans.tsv", res.Learned[0].Transitions))
	}
	if res.Config.Read.Filter != nil {
		files = append(files, countsFile("filter.tsv", "sample", []string{"reads.in", "reads.out"}, names, filtered))
	}
	return files
}

func (res *Result) writeVariants(w *table.Writer) {
	w.Row("sample", "sequence", "abundance", "n0", "n1", "nunq", "birth_pval", "birth_ham")
	for _, s := range res.Samples {
		for _, v := range s.Denoised[0].Variants {
			writeVariant(w.Text(s.Name), v)
		}
	}
}

func writeVariant(w *table.Writer, v amplicon.Variant) {
	w.Text(v.Sequence).Int(v.Reads).Int(v.N0).Int(v.N1).Int(v.Uniques)
	if v.BirthHamming < 0 {
		w.Row("NA", "NA")
	} else {
		w.Float(v.BirthP).Int(v.BirthHamming).End()
	}
}

// TableFiles are the outputs that R's DADA2 has counterparts of, and the ASVs.
func (res *Result) TableFiles() []File {
	t, raw := res.Table, res.WithBimeras
	steps, reads := res.Track()
	files := []File{
		countsFile("table.tsv", "sequence", t.Samples, t.Sequences, t.Counts),
		countsFile("table_with_bimeras.tsv", "sequence", raw.Samples, raw.Sequences, raw.Counts),
		countsFile("track.tsv", "sample", steps, t.Samples, reads),
		{"asvs.fasta", func(w io.Writer) error {
			var text strings.Builder
			for i, sequence := range t.Sequences {
				fmt.Fprintf(&text, ">ASV%d\n%s\n", i+1, sequence)
			}
			_, err := io.WriteString(w, text.String())
			return err
		}},
	}
	for side, l := range res.Learned {
		files = append(files, matrixFile([]string{"err_fwd.tsv", "err_rev.tsv"}[side], l.Errors))
	}
	return files
}
