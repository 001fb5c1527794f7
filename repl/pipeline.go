package repl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/app/option"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/app/pipeline/summary"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A study is a folder of samples, taken through every step.
type study struct {
	*summary.Summary
	rates []*errorRates
}

func init() {
	options := strings.Join(optionKeywords(pipeline.Options(pipeline.Everything)...), ", ")
	define(topicAmplicon, "amplicon(folder, *, checkpoints=None, "+options+")",
		`Take a folder of FASTQ files through every step, as the command gpukit amplicon does, and with its options.
It allows 2 expected errors and cuts pairs to 240 and 160 bases, unless given max_ee, trunc_len or a whole filter.
errors, one for each direction, replaces learning. checkpoints names a folder from which an interrupted run resumes.
    study = amplicon("reads/", pool="pseudo")
    diversity(study.table)`, runPipeline)
	describe("study", "The result of amplicon(). track counts each sample's reads after each step.", func(st *study) string {
		return fmt.Sprintf("%s in %s", units.Of(len(st.Table.Sequences), "sequences"), units.Of(len(st.Table.Samples), "samples"))
	}, fields[*study]{
		"table":        func(st *study) any { return sparseFeatureTable(st.Table) },
		"with_bimeras": func(st *study) any { return sparseFeatureTable(st.WithBimeras) },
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
		func(c *call, st *study, dir path) error { return st.Save(c.ctx, string(dir)) })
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

func runPipeline(c *call, s *gpukit.Session, dir path, checkpoints *path, args remaining) (*study, error) {
	options := pipeline.Options(pipeline.Everything)
	given, err := c.given(options, args)
	if err != nil {
		return nil, err
	}
	values, err := option.Parse(options, option.Shell, given)
	if err != nil {
		return nil, err
	}
	config, err := pipeline.ForFolder(c.ctx, string(dir), values)
	if err != nil {
		return nil, err
	}
	config.Checkpoints, config.Classify.Seed = string(*cmp.Or(checkpoints, new(path))), c.Seed
	result, err := summary.Run(c.ctx, s, config)
	if err != nil {
		return nil, err
	}
	st := &study{Summary: result}
	for _, l := range result.Learned {
		st.rates = append(st.rates, c.newRates(*l, "used for "+string(dir)))
	}
	return st, nil
}
