package pipeline

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/files/table"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// WriteOutputs replaces a run's files in dir. Optional outputs that an earlier run
// left, and this one does not have, are renamed if the first file changes.
func WriteOutputs(ctx context.Context, dir string, files []atomicfile.File, optional ...string) error {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	left := slices.DeleteFunc(slices.Clone(optional), func(name string) bool {
		return !exists(name) || slices.ContainsFunc(files, func(f atomicfile.File) bool { return f.Name == name })
	})
	if err := atomicfile.Replace(ctx, dir, files, left...); err != nil {
		return err
	}
	for _, name := range left {
		if exists(name) {
			progress.Note(ctx, "%s is left from an earlier run, which had the same %s", name, files[0].Name)
		} else {
			progress.Note(ctx, "%[1]s is left from an earlier run with another %[2]s, and is now %[1]s.old", name, files[0].Name)
		}
	}
	return nil
}

func tsv(name string, fill func(w *table.Writer)) atomicfile.File {
	return atomicfile.File{Name: name, Write: func(out io.Writer) error {
		w := table.NewWriter(out)
		fill(w)
		return w.Flush()
	}}
}

func matrixFile[T int | float64](name string, rows [16][]T) atomicfile.File {
	return tsv(name, func(w *table.Writer) { writeMatrix(w, rows) })
}

func countsFile(name, corner string, columns, rows []string, counts [][]int) atomicfile.File {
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

func tableFile(name string, t *amplicon.SparseTable) atomicfile.File {
	return tsv(name, func(w *table.Writer) {
		w.Text("sequence").Row(t.Samples...)
		cells := make([]int, len(t.Samples))
		for i, sequence := range t.Sequences {
			clear(cells)
			for sample, n := range t.Row(i) {
				cells[sample] = n
			}
			w.Text(sequence)
			for _, n := range cells {
				w.Int(n)
			}
			w.End()
		}
	})
}

// VariantFiles are the outputs of denoising single-end samples.
func (res *Result) VariantFiles() []atomicfile.File {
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
	files := []atomicfile.File{tsv("asvs.tsv", res.writeVariants), matrixFile("err.tsv", res.Learned[0].Errors), matrixFile("trans.tsv", counts)}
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

var directionTags = [2]string{"fwd", "rev"}

// TableFiles are the outputs that R's DADA2 has counterparts of, and the ASVs.
func (res *Result) TableFiles() []atomicfile.File {
	t, raw := res.Table, res.WithBimeras
	columns, reads := res.Track()
	files := []atomicfile.File{
		tableFile("table.tsv", t),
		tableFile("table_with_bimeras.tsv", raw),
		countsFile("track.tsv", "sample", columns, t.Samples, reads),
		{Name: "asvs.fasta", Write: func(w io.Writer) error {
			var text strings.Builder
			for i, sequence := range t.Sequences {
				fmt.Fprintf(&text, ">ASV%d\n%s\n", i+1, sequence)
			}
			_, err := io.WriteString(w, text.String())
			return err
		}},
	}
	for direction, l := range res.Learned {
		files = append(files, matrixFile("err_"+directionTags[direction]+".tsv", l.Errors))
	}
	for _, r := range res.Runs {
		for direction, l := range r.Learned {
			files = append(files, matrixFile("err_"+directionTags[direction]+"."+Sample{Name: r.Config.RunName}.ID()+".tsv", l.Errors))
		}
	}
	return files
}
