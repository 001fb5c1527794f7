package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
)

// ampliconFlags are the options that denoise, amplicon, the steps and compare
// denoise share.
type ampliconFlags struct {
	set *pflag.FlagSet
	own []*pflag.Flag // those of reading and denoising
	// config holds the options that need no conversion.
	config pipeline.Config

	filter, keepPhiX, singleEnd bool
	orient, priors              string
	phred, cacheMiB             int
	learnBases, minComplexity   float64
	errors                      []string
	maxEE                       []float64
	lengths                     [len(ampliconFilterFlags)][]int
}

// ampliconFilterFlags are the filter's whole numbers. Each takes one value, or
// one for each direction.
var ampliconFilterFlags = [...]struct {
	name, usage string
	field       func(*amplicon.Filter) *int
}{
	{"trunc-len", "cut reads to `N` bases and drop shorter ones; 0 is off", func(f *amplicon.Filter) *int { return &f.TruncLen }},
	{"trim-left", "remove `N` bases from the start, such as a primer", func(f *amplicon.Filter) *int { return &f.TrimLeft }},
	{"trim-right", "remove `N` bases from the end", func(f *amplicon.Filter) *int { return &f.TrimRight }},
	{"trunc-q", "cut a read at its first base of quality `Q` or less (default 2)", func(f *amplicon.Filter) *int { return &f.TruncQ }},
	{"min-q", "drop reads with a base of quality `Q` or less", func(f *amplicon.Filter) *int { return &f.MinQ }},
	{"min-len", "drop reads under `N` bases after trimming (default 20)", func(f *amplicon.Filter) *int { return &f.MinLen }},
	{"max-len", "drop reads over `N` bases before trimming", func(f *amplicon.Filter) *int { return &f.MaxLen }},
}

// newAmpliconFlags adds the options of reading and denoising to cmd.
func newAmpliconFlags(cmd *cobra.Command) *ampliconFlags {
	f := &ampliconFlags{set: cmd.Flags(), config: pipeline.DefaultConfig(nil)}
	set, o := f.set, &f.config.Denoise
	set.SortFlags = false
	others := 0
	set.VisitAll(func(*pflag.Flag) { others++ })
	set.BoolVar(&f.filter, "filter", false, "filter and trim the reads; implied by a folder, and by any flag of the filter")
	for i, flag := range ampliconFilterFlags {
		set.IntSliceVar(&f.lengths[i], flag.name, nil, flag.usage)
	}
	set.Float64SliceVar(&f.maxEE, "max-ee", nil, "drop reads with more than `X` expected errors; inf is off")
	set.Float64Var(&f.minComplexity, "min-complexity", 0, "drop reads whose effective number of 2-mers is under `X` (1 to 16)")
	set.StringVar(&f.orient, "orient", "", "turn reads so that they start with these `BASES`, and drop those that cannot")
	set.BoolVar(&f.keepPhiX, "keep-phix", false, "keep reads of the PhiX control")
	set.IntVar(&f.phred, "phred", 33, "quality `offset`: 33 or 64")

	set.StringArrayVar(&f.errors, "errors", nil, "use the error matrix in this `FILE` instead of learning one (twice for pairs)")
	set.StringVar((*string)(&o.Model), "error-model", string(o.Model), "loess, pacbio, noqual (quality-blind) or binned")
	set.Float64Var(&f.learnBases, "learn-bases", float64(o.LearnBases), "learn from whole samples until they hold over `N` bases")
	set.StringVar((*string)(&o.Pool), "pool", string(o.Pool), "share information between samples: none, pooled or pseudo")
	set.StringVar(&f.priors, "priors", "", "`FILE` of expected sequences, which need less evidence")
	set.IntVar(&o.Band, "band", o.Band, "alignment band; 32 suits PacBio, and a negative one is none")
	set.IntVar(&o.HomopolymerGap, "homopolymer-gap", 0, "gap score in runs of equal bases; -1 suits 454 and Ion Torrent (default -8, as elsewhere)")
	set.Float64Var(&o.OmegaA, "omega-a", o.OmegaA, "p-value below which a sequence is a new variant")
	set.BoolVar(&o.DetectSingletons, "detect-singletons", false, "let a single read be a variant")
	set.IntVar(&f.cacheMiB, "cache", o.CacheBytes>>20, "`MiB` of memory for alignments kept between rounds of learning")
	set.VisitAll(func(flag *pflag.Flag) { f.own = append(f.own, flag) })
	f.own = f.own[others:]
	ampliconComplete(cmd, "error-model", "loess", "pacbio", "noqual", "binned")
	ampliconComplete(cmd, "pool", "none", "pooled", "pseudo")
	return f
}

func (f *ampliconFlags) changed() bool {
	return slices.ContainsFunc(f.own, func(flag *pflag.Flag) bool { return flag.Changed })
}

func ampliconComplete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// addFolderFlags adds the options of pairing, merging and bimeras.
func (f *ampliconFlags) addFolderFlags(cmd *cobra.Command) {
	set, c := f.set, &f.config
	set.Lookup("trunc-len").Usage += " (default for pairs 240,160)"
	set.Lookup("max-ee").Usage += " (default 2)"
	_ = set.MarkHidden("filter")
	set.BoolVar(&f.singleEnd, "single-end", false, "make every file a sample, whatever its name")
	set.BoolVar(&c.Read.MatchIDs, "match-ids", false, "pair reads by identifier instead of by position")
	set.IntVar(&c.Merge.MinOverlap, "min-overlap", c.Merge.MinOverlap, "matching bases that mates must share")
	set.IntVar(&c.Merge.MaxMismatch, "max-mismatch", 0, "differences allowed in the overlap")
	set.BoolVar(&c.Merge.TrimOverhang, "trim-overhang", false, "remove what a read has beyond the start of its mate")
	set.BoolVar(&c.Merge.Concatenate, "concatenate", false, "join mates with ten Ns instead of overlapping them")
	set.StringVar((*string)(&c.Bimeras.Method), "bimera", string(c.Bimeras.Method), "bimera removal: consensus, pooled or per-sample")
	set.BoolVar(&c.Bimeras.AllowOneOff, "bimera-one-off", false, "also remove sequences one base from a bimera")
	ampliconComplete(cmd, "bimera", "consensus", "pooled", "per-sample")
}

// check finds the mistakes that need no look at the files.
func (f *ampliconFlags) check() error {
	c := &f.config
	c.Denoise.LearnBases, c.Denoise.CacheBytes = int(min(f.learnBases, 1e18)), min(f.cacheMiB, 1<<30)<<20
	c.Read.Phred64, f.orient = f.phred == 64, strings.ToUpper(f.orient)
	switch {
	case f.phred != 33 && f.phred != 64:
		return fmt.Errorf("--phred %d is neither 33 nor 64", f.phred)
	case strings.Trim(f.orient, "ACGT") != "":
		return fmt.Errorf("--orient %s may hold only A, C, G and T", f.orient)
	case c.Merge.MinOverlap < 0 || c.Merge.MaxMismatch < 0 || !(f.minComplexity >= 0):
		return fmt.Errorf("--min-overlap, --max-mismatch and --min-complexity cannot be negative")
	}
	for i, values := range f.lengths {
		for _, v := range values {
			if v < 0 || len(values) > 2 {
				return fmt.Errorf("--%s takes one or two numbers that are not negative", ampliconFilterFlags[i].name)
			}
		}
	}
	for _, v := range f.maxEE {
		if !(v > 0) || len(f.maxEE) > 2 {
			return fmt.Errorf("--max-ee takes one or two numbers above 0, with a decimal point; inf is no limit")
		}
	}
	if err := c.Bimeras.Check(); err != nil {
		return err
	}
	return c.Denoise.Check()
}

// forFolder returns the configuration of a whole run.
func (f *ampliconFlags) forFolder(ctx context.Context, dir string) (pipeline.Config, error) {
	if err := f.check(); err != nil {
		return f.config, usageErrorf("%w", err)
	}
	samples, err := pipeline.FindSamples(ctx, dir, f.singleEnd)
	if err != nil {
		return f.config, err
	}
	defaults := pipeline.DefaultConfig(samples).Read
	return f.resolve(ctx, samples, defaults.Filter, defaults.ReverseFilter)
}

// forFiles returns the configuration of denoising single-end files, which are
// filtered only on request.
func (f *ampliconFlags) forFiles(ctx context.Context, paths []string) (pipeline.Config, error) {
	if err := f.check(); err != nil {
		return f.config, usageErrorf("%w", err)
	}
	samples, err := pipeline.SamplesOf(paths)
	if err != nil {
		return f.config, err
	}
	f.singleEnd = true
	wanted := f.filter || f.keepPhiX || f.orient != "" || f.minComplexity > 0 || f.maxEE != nil
	for _, values := range f.lengths {
		wanted = wanted || values != nil
	}
	if !wanted {
		return f.resolve(ctx, samples, nil, nil)
	}
	return f.resolve(ctx, samples, new(amplicon.DefaultFilter()), nil)
}

// resolve applies the flags to the given filters, and reads the files that they name.
func (f *ampliconFlags) resolve(ctx context.Context, samples []pipeline.Sample, filters ...*amplicon.Filter) (c pipeline.Config, err error) {
	c = f.config
	c.Samples, c.Read.Filter, c.Read.ReverseFilter = samples, filters[0], filters[1]
	for side, filter := range filters {
		if filter == nil {
			continue
		}
		filter.Orient, filter.RemovePhiX, filter.MinComplexity = f.orient, !f.keepPhiX, f.minComplexity
		if n := len(f.maxEE); n > 0 {
			filter.MaxEE = f.maxEE[min(side, n-1)]
		}
		for i, values := range f.lengths {
			if n := len(values); n > 0 {
				*ampliconFilterFlags[i].field(filter) = values[min(side, n-1)]
			}
		}
		if filter.TruncLen > 0 && filter.TruncLen <= filter.TrimLeft {
			return c, usageErrorf("--trunc-len %d counts from the untrimmed start, so it must exceed --trim-left %d", filter.TruncLen, filter.TrimLeft)
		}
	}
	if name := f.twoSided(); name != "" && !c.Paired() {
		if f.singleEnd {
			return c, usageErrorf("--%s has values for two directions, but the reads are single-end", name)
		}
		return c, fmt.Errorf("--%s has values for two directions, but no files pair: %s", name, pipeline.MissingMates(samples))
	}
	if f.errors != nil && len(f.errors) != len(samples[0].Files) {
		return c, usageErrorf("give --errors once for single-end reads, and twice for pairs: forward, then reverse")
	}
	for _, path := range f.errors {
		e, err := pipeline.ReadErrors(path)
		if err != nil {
			return c, err
		}
		c.Errors = append(c.Errors, e)
	}
	if f.priors != "" {
		c.Denoise.Priors, err = taxonomy.ReadSequences(ctx, f.priors)
	}
	return c, err
}

// twoSided names a flag that was given two different values.
func (f *ampliconFlags) twoSided() string {
	for i, values := range f.lengths {
		if len(values) == 2 && values[0] != values[1] {
			return ampliconFilterFlags[i].name
		}
	}
	if len(f.maxEE) == 2 && f.maxEE[0] != f.maxEE[1] {
		return "max-ee"
	}
	return ""
}

// An ampliconOutput is where a run writes its files and its checkpoints.
type ampliconOutput struct {
	dir     string
	restart bool
}

func newAmpliconOutput(cmd *cobra.Command, restartable bool) *ampliconOutput {
	o := new(ampliconOutput)
	cmd.Flags().StringVar(&o.dir, "out", "", "`folder` for the results and the checkpoints")
	_ = cmd.MarkFlagRequired("out")
	_ = cmd.MarkFlagDirname("out")
	if restartable {
		cmd.Flags().BoolVar(&o.restart, "restart", false, "compute everything again instead of resuming")
	}
	return o
}

func (o *ampliconOutput) apply(c *pipeline.Config) error {
	if o.dir == "" {
		return usageErrorf("--out needs the name of a folder")
	}
	c.Checkpoints, c.Restart = filepath.Join(o.dir, ".checkpoints"), o.restart
	return nil
}
