// Package summary finishes an amplicon run: taxonomy, diversity, the report,
// and the writing of every output.
package summary

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

// A Summary is a run with what is derived from its table.
type Summary struct {
	*pipeline.Result
	Taxonomy  *taxonomy.Result  // nil without a reference
	Diversity *diversity.Result // nil until MeasureDiversity or Save

	threads int
}

// Run computes a whole run and its summary.
func Run(ctx context.Context, s *gpukit.Session, c pipeline.Config) (*Summary, error) {
	return after(ctx, s, c, func() (*pipeline.Result, error) { return pipeline.Run(ctx, s, c) })
}

// Gather is Run for samples that a cluster's steps have finished.
func Gather(ctx context.Context, s *gpukit.Session, c pipeline.Config) (*Summary, error) {
	return after(ctx, s, c, func() (*pipeline.Result, error) { return pipeline.Step(ctx, s, c, pipeline.Gather, "") })
}

// after reads the reference before it calls run, so that a bad one costs no work.
func after(ctx context.Context, s *gpukit.Session, c pipeline.Config, run func() (*pipeline.Result, error)) (_ *Summary, err error) {
	var reference *taxonomy.Reference
	if c.Reference != "" {
		if reference, err = taxonomy.ReadReference(ctx, c.Reference, c.RefFormat); err != nil {
			return nil, err
		}
	}
	res, err := run()
	if err != nil {
		return nil, err
	}
	sum := &Summary{Result: res, threads: cmp.Or(s.Info().Threads, runtime.GOMAXPROCS(0))}
	if reference != nil {
		if err := sum.classify(res.CollectNotes(ctx), s, reference); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

// Save writes all the outputs into dir.
func (sum *Summary) Save(ctx context.Context, dir string) error {
	if err := sum.MeasureDiversity(ctx); err != nil {
		return err
	}
	files := sum.TableFiles()
	if sum.Taxonomy != nil {
		files = append(files, atomicfile.File{Name: "taxonomy.tsv", Write: func(w io.Writer) error { return sum.Taxonomy.WriteTSV(w, sum.Config.MinBoot) }})
	}
	files = append(files,
		atomicfile.File{Name: "alpha.tsv", Write: sum.Diversity.WriteAlpha},
		atomicfile.File{Name: "braycurtis.tsv", Write: sum.Diversity.WriteBrayCurtis})
	pipeline.NoteLeftovers(sum.CollectNotes(ctx), dir, files, "taxonomy.tsv", "err_rev.tsv")
	return atomicfile.WriteAll(ctx, dir, append(files, atomicfile.File{Name: "report.html", Write: sum.writeReport})...)
}

func (sum *Summary) classify(ctx context.Context, s *gpukit.Session, reference *taxonomy.Reference) error {
	defer sum.Timed("classify", time.Now())
	classifier, err := taxonomy.Train(ctx, s, reference)
	if err != nil {
		return err
	}
	defer classifier.Release()
	sum.Taxonomy, err = classifier.Classify(ctx, sum.Table.Sequences, sum.Config.Classify)
	return err
}

// openCPU is a variable so that a test can see the session.
var openCPU = func(ctx context.Context, threads int) (*gpukit.Session, error) {
	return gpukit.Open(ctx, gpukit.On("cpu"), gpukit.Threads(threads), gpukit.Private())
}

// MeasureDiversity always uses the CPU. Another device would round differently,
// or lack float64, and a run's files must not depend on where it aligned.
func (sum *Summary) MeasureDiversity(ctx context.Context) error {
	if sum.Diversity != nil {
		return nil
	}
	defer sum.Timed("diversity", time.Now())
	s, err := openCPU(ctx, sum.threads)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	t, err := diversity.NewSparseTable(sum.Table.Samples, sum.Table.Sequences, sum.Table.Row)
	if err != nil {
		return err
	}
	sum.Diversity, err = t.Compute(sum.CollectNotes(ctx), s)
	return err
}
