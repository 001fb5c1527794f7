package repl

import (
	"cmp"
	"fmt"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/app/pipeline/summary"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// folderOptions are the options of amplicon besides those of its steps.
type folderOptions struct {
	Filter, ReverseFilter        *amplicon.Filter
	SingleEnd, MatchIDs, Phred64 bool
	Errors                       []*errorRates
	Checkpoints                  *path
}

// A study is a folder of samples, taken through every step.
type study struct {
	*pipeline.Result
	rates []*errorRates
}

func init() {
	d := pipeline.DefaultConfig(nil)
	define(topicAmplicon, fmt.Sprintf("amplicon(folder, *, %s, %s, %s, %s)", keywords(folderOptions{}), keywords(d.Denoise), keywords(d.Merge), keywords(d.Bimeras)),
		`Take a folder of FASTQ files through every step, as the command gpukit amplicon does.
Without a filter it allows 2 expected errors, and cuts pairs to 240 and 160 bases. errors, one for each
direction, replaces learning. checkpoints names a folder from which an interrupted run resumes. The other
options are those of denoise, merge_pairs and remove_bimeras.
    study = amplicon("reads/", pool="pseudo")
    diversity(study.table)`, runPipeline)
	describe("study", "The result of amplicon(). track counts each sample's reads after each step.", func(st *study) string {
		return fmt.Sprintf("%s in %s", units.Of(len(st.Table.Sequences), "sequences"), units.Of(len(st.Table.Samples), "samples"))
	}, fields[*study]{
		"table":        func(st *study) any { return featureTable(st.Table) },
		"with_bimeras": func(st *study) any { return featureTable(st.WithBimeras) },
		"track":        func(st *study) any { return st.track() },
		"errors":       func(st *study) any { return st.rates },
		"notes":        func(st *study) any { return st.Notes },
		"work":         func(st *study) any { return st.Work },
	})
	shownBy(func(c *call, st *study) error {
		t := st.track()
		t.note = units.Of(len(st.Table.Sequences), "sequences") + " are in .table."
		return c.show(t)
	})
	define(topicAmplicon, "study.save(folder)", "Write the command's outputs: table.tsv, track.tsv, report.html and the others.",
		func(c *call, s *gpukit.Session, st *study, dir path) error {
			return summary.Publish(c.ctx, s, st.Result, summary.Options{}, string(dir))
		})
}

func (st *study) track() *table {
	steps, reads := st.Track()
	return newTable(append([]string{"sample"}, steps...), len(reads), func(i, j int) any {
		if j == 0 {
			return st.Samples[i].Name
		}
		return reads[i][j-1]
	})
}

// config finds the samples in dir.
func (o folderOptions) config(c *call, dir path) (pipeline.Config, error) {
	samples, err := pipeline.FindSamples(c.ctx, string(dir), o.SingleEnd)
	config := pipeline.DefaultConfig(samples)
	config.Read = amplicon.ReadOptions{
		Filter: cmp.Or(o.Filter, config.Read.Filter), ReverseFilter: cmp.Or(o.ReverseFilter, o.Filter, config.Read.ReverseFilter),
		MatchIDs: o.MatchIDs, Phred64: o.Phred64,
	}
	config.Checkpoints = string(*cmp.Or(o.Checkpoints, new(path)))
	for _, e := range o.Errors {
		if e != nil {
			config.Errors = append(config.Errors, e.Errors)
		}
	}
	return config, err
}

func runPipeline(c *call, s *gpukit.Session, dir path, o folderOptions, denoise amplicon.Options, merge amplicon.MergeOptions, bimeras amplicon.BimeraOptions) (*study, error) {
	config, err := o.config(c, dir)
	if err != nil {
		return nil, err
	}
	config.Denoise, config.Merge, config.Bimeras = denoise, merge, bimeras
	result, err := pipeline.Run(c.ctx, s, config)
	if err != nil {
		return nil, err
	}
	st := &study{Result: result}
	for _, l := range result.Learned {
		st.rates = append(st.rates, c.newRates(*l, "used for "+string(dir)))
	}
	return st, nil
}
