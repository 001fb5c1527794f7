// Package summary does the part of an amplicon study that follows the ASV table: it assigns
// taxonomy, measures diversity, builds the report, and writes all the output files.
package summary

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/study/config"
	"github.com/gpukit-go/gpukit/internal/study/run"
	"github.com/gpukit-go/gpukit/internal/study/samples"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A Summary is the result of a study, together with everything derived from its ASV table.
type Summary struct {
	*run.Result
	Taxonomy *taxonomy.Result // nil without a reference
	// Ecology is set by MeasureDiversity or Save. It stays empty if there are too many
	// samples.
	Ecology
	Contamination
	// Empty explains why the table has no sequences. It is "" if the table has some.
	Empty string

	failure  string // why the table is empty or holds too few of the reads, or ""
	metadata *samples.Metadata
	groups   grouping
	threads  int
	// removedLineages holds the lineage of each contaminant, by its sequence.
	removedLineages map[string]string
}

// Run runs a study and returns its summary. A failure after the table is complete is reported
// as a note and not as an error, so that the table is not lost.
func Run(ctx context.Context, s *gpukit.Session, c config.Config) (*Summary, error) {
	sum, references, err := runToTable(ctx, s, c, false)
	if err != nil {
		return nil, err
	}
	err = errors.Join(sum.annotate(ctx, s, references), sum.testGroups(ctx, s))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		progress.Note(sum.CollectNotes(ctx), "the table is complete, but a later stage failed: %v", err)
	}
	return sum, nil
}

// runToTable runs a study up to its ASV table, without contaminants. It first checks the limits of the later stages
// and reads the references and the metadata, so that a mistake in those is reported before
// hours of work.
func runToTable(ctx context.Context, s *gpukit.Session, c config.Config, gather bool) (*Summary, References, error) {
	sum := &Summary{threads: s.Threads()}
	var early run.Result
	fitsDiversityLimit(early.CollectNotes(ctx), len(c.Samples))
	references, err := OpenReferences(c.FrontEnd.Respell(early.CollectNotes(ctx)), &c)
	if err == nil {
		err = sum.prepareMetadata(ctx, &c)
	}
	switch {
	case err != nil:
	case gather:
		sum.Result, err = run.Step(ctx, s, c, run.Gather, "", "")
	default:
		sum.Result, err = run.Run(ctx, s, c)
	}
	if err != nil {
		return nil, references, err
	}
	sum.Notes = append(early.Notes, sum.Notes...)
	ctx = sum.CollectNotes(ctx)
	blanks, err := findBlanks(ctx, &c, sum.metadata, sum.Table.Samples)
	if err == nil {
		err = sum.removeContaminants(ctx, blanks)
	}
	return sum, references, err
}

// maxDiversitySamples is the largest number of samples for which diversity is measured. It is
// a variable so that a test can lower it.
var maxDiversitySamples = diversity.MaxSamples

func fitsDiversityLimit(ctx context.Context, samples int) bool {
	if samples > maxDiversitySamples {
		progress.Note(ctx, "alpha.tsv and braycurtis.tsv will not be written: diversity takes up to %s", units.Of(maxDiversitySamples, "samples"))
	}
	return samples <= maxDiversitySamples
}

// annotate assigns taxonomy, drops excluded taxa, and groups the samples for the report. If
// one of these fails, the summary remains usable without it.
func (sum *Summary) annotate(ctx context.Context, s *gpukit.Session, references References) (err error) {
	ctx = sum.CollectNotes(ctx)
	if c := &sum.Config; c.Reference != "" || c.SpeciesRef != "" {
		began := time.Now()
		sum.Taxonomy, err = references.Assign(ctx, s, slices.Concat(sum.Table.Sequences, sum.contaminants()))
		sum.Timed("classify", began)
		if err == nil {
			sum.setAsideLineages()
			sum.excludeTaxa(ctx)
		} else {
			sum.Taxonomy, err = nil, fmt.Errorf("no taxon was assigned or excluded: %w", err)
		}
	}
	if sum.failure = sum.WhyFailed(ctx); len(sum.Table.Sequences) == 0 {
		sum.Empty = sum.failure
	}
	sum.chooseGroups(ctx)
	return err
}

// Conclude returns an error that says why the study gave no usable table, or nil if it gave one. A front
// end calls it last, after the outputs are written, since they help to find the cause.
func (sum *Summary) Conclude() error {
	if sum.failure != "" {
		return errors.New(sum.failure)
	}
	return nil
}

// openCPU opens the CPU session for measuring diversity. It is a variable so that a test can inspect
// the session.
var openCPU = func(ctx context.Context, threads int) (*gpukit.Session, error) {
	return gpukit.Open(ctx, gpukit.On("cpu"), gpukit.Threads(threads), gpukit.Private())
}

// MeasureDiversity sets sum.Ecology, for the samples that are not blanks. It always uses the CPU, because another device might
// round differently or lack float64, and a study's files must not depend on the device.
func (sum *Summary) MeasureDiversity(ctx context.Context) error {
	if sum.Diversity != nil || !fitsDiversityLimit(sum.CollectNotes(ctx), len(sum.Table.Samples)) {
		return nil
	}
	defer sum.Timed("diversity", time.Now())
	s, err := openCPU(ctx, sum.threads)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	t, err := diversity.NewSparseTable(sum.Table.Samples, sum.Table.Sequences, sum.Table.Row)
	if err == nil && sum.Blanks != nil {
		t, err = t.Decontaminated(sum.Blanks, nil)
	}
	if err != nil {
		return err
	}
	c := &sum.Config
	m := measuresOf(c)
	noting := sum.CollectNotes(ctx)
	if sum.Empty != "" {
		// sum.Empty already explains why the samples have no reads, so skip rarefying and suppress
		// further notes about empty samples.
		m.Rarefy, noting = 0, progress.WithNotes(ctx, nil)
	}
	sum.Ecology, err = m.Of(noting, s, t)
	return err
}
