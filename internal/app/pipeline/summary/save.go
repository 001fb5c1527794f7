package summary

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

// RunInto is Run and Save in a folder that it locks. It writes the table as soon as
// that is final, so no later stage can cost it. With gather, the samples come from
// the checkpoints of a cluster's steps.
func RunInto(ctx context.Context, s *gpukit.Session, c pipeline.Config, dir string, gather bool) (*Summary, error) {
	unlock, err := lock(&c, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	sum, references, err := tabulate(ctx, s, c, gather)
	if err != nil {
		return nil, err
	}
	var failed error
	if c.ExcludeTaxa == nil {
		if err = sum.saveTable(ctx, dir); err == nil {
			failed = sum.annotate(ctx, s, references)
		}
	} else {
		failed = sum.annotate(ctx, s, references)
		err = sum.saveTable(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	return sum, sum.saveRest(ctx, dir, failed)
}

// Save writes all the outputs into dir.
func (sum *Summary) Save(ctx context.Context, dir string) error {
	unlock, err := lock(&sum.Config, dir)
	if err != nil {
		return err
	}
	defer unlock()
	if err := sum.saveTable(ctx, dir); err != nil {
		return err
	}
	return sum.saveRest(ctx, dir, nil)
}

func lock(c *pipeline.Config, dir string) (unlock func(), err error) {
	if err := c.CheckOut(dir); err != nil {
		return nil, err
	}
	return atomicfile.Lock(dir)
}

// saveTable also removes what an earlier run derived from its own table, and saveRest is about to write again.
func (sum *Summary) saveTable(ctx context.Context, dir string) error {
	c := &sum.Config
	later := []string{"report.html", "features.tsv", "table.biom", "alpha.tsv", "braycurtis.tsv", "pcoa.tsv", "pcoa_axes.tsv", "rarefaction.tsv"}
	if c.Reference != "" || c.SpeciesRef != "" {
		later = append(later, "taxonomy.tsv")
	}
	if c.Rarefy != 0 {
		later = append(later, rarefiedFile)
	}
	files := sum.TableFiles()
	for _, name := range later {
		files = append(files, atomicfile.File{Name: name})
	}
	optional := []string{"taxonomy.tsv", rarefiedFile}
	rates, _ := fs.Glob(os.DirFS(dir), "err_[fr][we][dv]*.tsv") // of each direction and run
	return pipeline.WriteOutputs(sum.CollectNotes(ctx), dir, files, append(optional, rates...)...)
}

// saveRest writes whatever can be derived from the table. failed is the error of annotate.
func (sum *Summary) saveRest(ctx context.Context, dir string, failed error) error {
	failed = errors.Join(failed, sum.MeasureDiversity(ctx))
	files := []atomicfile.File{
		{Name: "report.html", Write: func(w io.Writer) error { return sum.writeReport(ctx, w) }},
		{Name: "features.tsv", Write: sum.writeFeatures},
		{Name: "table.biom", Write: sum.writeBIOM},
	}
	if sum.Taxonomy != nil {
		files = append(files, atomicfile.File{Name: "taxonomy.tsv", Write: func(w io.Writer) error { return sum.Taxonomy.WriteTSV(w, sum.Config.MinBoot) }})
	}
	if sum.Diversity != nil {
		files = append(files, sum.Files("sequence")...)
	}
	if ctx.Err() == nil {
		failed = errors.Join(failed, atomicfile.WriteAll(ctx, dir, files...))
	} else {
		failed = ctx.Err()
	}
	if failed != nil {
		return fmt.Errorf("table.tsv is complete in %s, but a later stage failed: %w", dir, failed)
	}
	return nil
}
