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
	"github.com/gpukit-go/gpukit/internal/progress"
)

// A Summary is a run with what is derived from its table.
type Summary struct {
	*pipeline.Result
	Taxonomy *taxonomy.Result // nil without a reference
	// Ecology is zero until MeasureDiversity or Save.
	Ecology
	// Empty says why the table has no sequence, or is "".
	Empty string

	metadata *pipeline.Metadata
	groups   grouping
	threads  int
}

// Run computes a whole run and its summary.
func Run(ctx context.Context, s *gpukit.Session, c pipeline.Config) (*Summary, error) {
	return after(ctx, s, c, func() (*pipeline.Result, error) { return pipeline.Run(ctx, s, c) })
}

// Gather is Run for samples that a cluster's steps have finished.
func Gather(ctx context.Context, s *gpukit.Session, c pipeline.Config) (*Summary, error) {
	return after(ctx, s, c, func() (*pipeline.Result, error) { return pipeline.Step(ctx, s, c, pipeline.Gather, "", "") })
}

// after reads the references and the metadata before it calls run, so that a bad one costs no work.
func after(ctx context.Context, s *gpukit.Session, c pipeline.Config, run func() (*pipeline.Result, error)) (*Summary, error) {
	sum := &Summary{threads: cmp.Or(s.Info().Threads, runtime.GOMAXPROCS(0))}
	references, err := OpenReferences(ctx, &c)
	if err != nil {
		return nil, err
	}
	if err := sum.readMetadata(ctx, &c); err != nil {
		return nil, err
	}
	sum.Result, err = run()
	if err != nil {
		return nil, err
	}
	ctx = sum.CollectNotes(ctx)
	if c.Reference != "" || c.SpeciesRef != "" {
		began := time.Now()
		sum.Taxonomy, err = references.Assign(ctx, s, sum.Table.Sequences)
		if err != nil {
			return nil, err
		}
		sum.Timed("classify", began)
		sum.excludeTaxa(ctx)
	}
	sum.Empty = sum.WhyEmpty(ctx)
	return sum, sum.group(ctx)
}

// Conclude says that the table is empty, and why, if it is. A front end calls it
// last, so that no other note buries this one.
func (sum *Summary) Conclude(ctx context.Context) {
	if sum.Empty != "" {
		progress.Note(sum.CollectNotes(ctx), "%s", sum.Empty)
	}
}

// Save writes all the outputs into dir.
func (sum *Summary) Save(ctx context.Context, dir string) error {
	if err := cmp.Or(sum.Config.CheckOut(dir), sum.MeasureDiversity(ctx)); err != nil {
		return err
	}
	files := append(sum.TableFiles(), atomicfile.File{Name: "features.tsv", Write: sum.writeFeatures}, atomicfile.File{Name: "table.biom", Write: sum.writeBIOM})
	if sum.Taxonomy != nil {
		files = append(files, atomicfile.File{Name: "taxonomy.tsv", Write: func(w io.Writer) error { return sum.Taxonomy.WriteTSV(w, sum.Config.MinBoot) }})
	}
	files = append(files, sum.Files("sequence")...)
	pipeline.NoteLeftovers(sum.CollectNotes(ctx), dir, files, "taxonomy.tsv", "err_fwd.tsv", "err_rev.tsv", rarefiedFile)
	report := atomicfile.File{Name: "report.html", Write: func(w io.Writer) error { return sum.writeReport(ctx, w) }}
	return atomicfile.WriteAll(ctx, dir, append(files, report)...)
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
	c := &sum.Config
	m := Measures{Rarefy: c.Rarefy, Relative: c.Relative, Seed: c.Classify.Seed, PCoA: true, Curves: true}
	noting := sum.CollectNotes(ctx)
	if sum.Empty != "" {
		// All that could be said of samples of zeros is said by Empty.
		m.Rarefy, noting = 0, progress.WithNotes(ctx, nil)
	}
	sum.Ecology, err = m.Of(noting, s, t)
	return err
}
