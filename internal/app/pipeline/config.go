package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/option"
)

// Config is everything that decides a run's results. Each setting in it is
// declared as an option in options.go, and a test checks that.
type Config struct {
	// Samples are all single-end or all paired.
	Samples   []Sample
	SingleEnd bool
	// AsIs goes by the files' names alone, and concludes nothing from their reads.
	AsIs    bool
	Read    amplicon.ReadOptions
	Denoise amplicon.Options
	// Errors, with a matrix per file of a sample, replaces learning.
	Errors  []amplicon.Errors
	Merge   amplicon.MergeOptions
	Bimeras amplicon.BimeraOptions
	// Reference is the file to classify against, or "".
	Reference string
	RefFormat taxonomy.Format
	Classify  taxonomy.Options
	MinBoot   int
	// VariantsOnly stops after denoising, before the table.
	VariantsOnly bool

	// Checkpoints is the folder that lets a run resume; "" keeps none. Restart
	// ignores what it holds.
	Checkpoints string
	Restart     bool
	// FrontEnd spells the options that messages and the report name.
	FrontEnd option.FrontEnd
}

// DefaultConfig returns DADA2's defaults with at most 2 expected errors a read.
// Pairs are cut to 240 and 160 bases, as is usual for the 16S V4 region.
func DefaultConfig(samples []Sample) Config {
	fwd, rev := amplicon.DefaultFilter(), amplicon.DefaultFilter()
	fwd.MaxEE, rev.MaxEE = 2, 2
	c := Config{
		Samples: samples, Read: amplicon.ReadOptions{Filter: &fwd, ReverseFilter: &rev, Primers: amplicon.NewPrimers("", "")},
		Denoise: amplicon.DefaultOptions(), Merge: amplicon.DefaultMergeOptions(), Bimeras: amplicon.DefaultBimeraOptions(),
		RefFormat: taxonomy.Detect, Classify: taxonomy.Options{Seed: 1}, MinBoot: taxonomy.DefaultMinBoot,
	}
	if c.Paired() {
		fwd.TruncLen, rev.TruncLen = 240, 160
	}
	return c
}

// ForFolder configures a run of a folder's samples. v was parsed against [Options].
func ForFolder(ctx context.Context, dir string, v option.Values) (Config, error) {
	singleEnd := v.Has("single_end") && v.Bool("single_end")
	find := findSamples
	if v.Has("as_is") && v.Bool("as_is") {
		find = findByName
	}
	samples, err := find(ctx, dir, singleEnd, v.FrontEnd)
	if err != nil {
		return Config{}, err
	}
	c := DefaultConfig(samples)
	err = c.apply(ctx, v)
	return c, err
}

// ForFiles configures a run in which each file is a sample. The reads are
// filtered only if an option of the filter is given.
func ForFiles(ctx context.Context, paths []string, v option.Values) (Config, error) {
	samples, err := samplesOf(paths)
	if err != nil {
		return Config{}, err
	}
	c := DefaultConfig(samples)
	c.SingleEnd, c.Read.Filter, c.Read.ReverseFilter = true, nil, nil
	changed := func(o option.Option) bool { return v.Has(o.Name) && !reflect.DeepEqual(v.Get(o.Name), o.Default) }
	if slices.ContainsFunc(Options(Filtering), changed) {
		c.Read.Filter = new(amplicon.DefaultFilter())
	}
	err = c.apply(ctx, v)
	return c, err
}

// apply sets the options that were given, in the order of their declarations.
func (c *Config) apply(ctx context.Context, v option.Values) error {
	c.FrontEnd = v.FrontEnd
	for _, d := range declarations() {
		if d.set == nil || !v.Has(d.Name) {
			continue
		}
		if err := d.set(ctx, c, v); err != nil {
			return err
		}
	}
	for _, f := range c.filters() {
		if f.TruncLen > 0 && f.TruncLen <= f.TrimLeft && (v.Has("trunc_len") || v.Has("trim_left")) {
			return v.Mistakef("{trunc_len=%d} counts from the untrimmed start, so it must exceed {trim_left=%d}", f.TruncLen, f.TrimLeft)
		}
	}
	return c.examineReads(ctx, v)
}

// KeepIn makes a run keep its checkpoints in a hidden folder of dir, its outputs' folder.
func (c *Config) KeepIn(dir string) { c.Checkpoints = filepath.Join(dir, ".checkpoints") }

// Paired reports whether the samples have two files each.
func (c *Config) Paired() bool { return c.directions() == 2 }

// directions is 1 for single-end reads, and 2 for pairs: forward, then reverse.
func (c *Config) directions() int {
	if len(c.Samples) == 0 {
		return 0
	}
	return len(c.Samples[0].Files)
}

func (c *Config) filter(direction int) *amplicon.Filter {
	return cmp.Or([]*amplicon.Filter{c.Read.Filter, c.Read.ReverseFilter}[direction], c.Read.Filter)
}

// filters has an entry for each direction that is filtered.
func (c *Config) filters() (filters []*amplicon.Filter) {
	for direction := range c.directions() {
		if f := c.filter(direction); f != nil {
			filters = append(filters, f)
		}
	}
	return filters
}

func (c *Config) check() error {
	n := c.directions()
	switch {
	case n < 1 || n > 2 || slices.ContainsFunc(c.Samples, func(s Sample) bool { return len(s.Files) != n }):
		return errors.New("a run needs samples, all with one file or all with two")
	case c.Errors != nil && len(c.Errors) != n:
		return fmt.Errorf("the samples have %d files each, and so need as many error matrices, not %d", n, len(c.Errors))
	}
	return cmp.Or(checkNames(c.Samples), c.Denoise.Check(), c.Bimeras.Check())
}
