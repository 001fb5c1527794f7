// Package summary finishes an amplicon run: taxonomy, diversity, the report,
// and the writing of every output.
package summary

import (
	"context"
	"io"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

// Options say how the ASVs are classified. Without a Reference they are not.
type Options struct {
	Reference *taxonomy.Reference
	Classify  taxonomy.Options
	MinBoot   int
}

// A summary is a run with what is derived from its table. taxa may be nil.
type summary struct {
	*pipeline.Result
	minBoot   int
	taxa      *taxonomy.Result
	diversity *diversity.Result
}

// Publish writes all the outputs of a run into dir.
func Publish(ctx context.Context, s *gpukit.Session, res *pipeline.Result, o Options, dir string) error {
	sum, files := &summary{Result: res, minBoot: o.MinBoot}, res.TableFiles()
	noting := res.CollectNotes(ctx)
	if o.Reference != nil {
		if err := sum.classify(noting, s, o); err != nil {
			return err
		}
		files = append(files, atomicfile.File{Name: "taxonomy.tsv", Write: func(w io.Writer) error { return sum.taxa.WriteTSV(w, o.MinBoot) }})
	}
	if err := sum.measureDiversity(noting); err != nil {
		return err
	}
	files = append(files,
		atomicfile.File{Name: "alpha.tsv", Write: sum.diversity.WriteAlpha},
		atomicfile.File{Name: "braycurtis.tsv", Write: sum.diversity.WriteBrayCurtis})
	pipeline.NoteLeftovers(noting, dir, files, "taxonomy.tsv", "err_rev.tsv")
	return atomicfile.WriteAll(ctx, dir, append(files, atomicfile.File{Name: "report.html", Write: sum.writeReport})...)
}

func (sum *summary) classify(ctx context.Context, s *gpukit.Session, o Options) error {
	defer sum.Timed("classify", time.Now())
	classifier, err := taxonomy.Train(ctx, s, o.Reference)
	if err != nil {
		return err
	}
	defer classifier.Release()
	sum.taxa, err = classifier.Classify(ctx, sum.Table.Sequences, o.Classify)
	return err
}

// measureDiversity always uses the CPU. Another device would round differently,
// or lack float64, and a run's files must not depend on where it aligned.
func (sum *summary) measureDiversity(ctx context.Context) error {
	defer sum.Timed("diversity", time.Now())
	s, err := gpukit.Open(ctx, gpukit.On("cpu"), gpukit.Private())
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	t := &diversity.Table{Samples: sum.Table.Samples}
	for sample := range t.Samples {
		// A table without sequences is measured as one feature that nobody has.
		counts := make([]float64, max(1, len(sum.Table.Counts)))
		for i, row := range sum.Table.Counts {
			counts[i] = float64(row[sample])
		}
		t.Counts = append(t.Counts, counts)
	}
	sum.diversity, err = diversity.Compute(ctx, s, t)
	return err
}
