package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// advise adds the option that mends an error of package amplicon.
func (c *Config) advise(err error) error {
	switch {
	case errors.Is(err, amplicon.ErrAmbiguous):
		return c.FrontEnd.Errorf("%w; {filter=true} drops those reads", err)
	case errors.Is(err, amplicon.ErrMateOrder):
		return c.FrontEnd.Errorf("%w; {match_ids=true} pairs the reads by identifier", err)
	case errors.Is(err, amplicon.ErrUnequalMates):
		return c.FrontEnd.Errorf("%w; if the files were filtered separately, {match_ids=true} pairs their reads by identifier", err)
	}
	return err
}

// Track returns the names of the steps, and the reads that each sample has after each.
func (res *Result) Track() (steps []string, reads [][]int) {
	steps = []string{"input", "filtered", "denoised_fwd"}
	if res.Config.Paired() {
		steps = append(steps, "denoised_rev", "merged")
	}
	var clean []int
	if res.Table != nil {
		steps, clean = append(steps, "nonchim"), res.Table.SampleReads()
	}
	for i, s := range res.Samples {
		row := []int{s.Input[0].Reads, s.Filtered, s.DenoisedReads(0)}
		if res.Config.Paired() {
			row = append(row, s.DenoisedReads(1), totalReads(s.Counts))
		}
		if clean != nil {
			row = append(row, clean[i])
		}
		reads = append(reads, row)
	}
	return steps, reads
}

// explainLosses names the samples that end with no reads, and the setting
// behind each step that loses most of what reaches it.
func (res *Result) explainLosses(ctx context.Context) {
	steps, reads := res.Track()
	totals := make([]int, len(steps))
	for _, row := range reads {
		for step, n := range row {
			totals[step] += n
		}
	}
	// The two directions are denoised from the same reads.
	before := func(row []int, step int) int {
		switch steps[step] {
		case "denoised_rev":
			return row[step-2]
		case "merged":
			return min(row[step-1], row[step-2])
		}
		return row[step-1]
	}
	general := make([]bool, len(steps))
	for step := 1; step < len(steps); step++ {
		if had := before(totals, step); 2*totals[step] < had {
			general[step] = true
			progress.Note(ctx, "%.0f%% of the reads (%d of %d) are lost %s", 100-100*float64(totals[step])/float64(had),
				had-totals[step], had, res.cause(steps[step], res.Samples))
		}
	}
	for i, row := range reads {
		name, last := res.Samples[i].Name, slices.Index(row, 0)
		switch {
		case last == 0:
			progress.Note(ctx, "sample %s is empty, and keeps counts of zero", name)
		case last > 0:
			progress.Note(ctx, "sample %s keeps counts of zero, because all its reads are lost %s", name, res.cause(steps[last], res.Samples[i:i+1]))
		default:
			for step := 1; step < len(steps); step++ {
				// A handful of reads, as in a blank, is often lost for no reason worth telling.
				if had := before(row, step); !general[step] && had >= 100 && 2*row[step] < had {
					progress.Note(ctx, "sample %s loses %d of %d reads %s", name, had-row[step], had, res.cause(steps[step], res.Samples[i:i+1]))
				}
			}
		}
	}
}

func (res *Result) cause(step string, samples []*SampleResult) string {
	switch step {
	case "filtered":
		return "in filtering: " + res.Config.filterCause(samples)
	case "merged":
		return "in merging: " + res.Config.mergeCause(samples)
	case "nonchim":
		return res.Config.FrontEnd.Spell("as bimeras: the usual cause is a degenerate primer left on the reads, which {trim_left} removes")
	}
	return res.Config.FrontEnd.Spell("in denoising: they are too rare to be variants and too unlike the variants to be errors; {pool=pseudo} or pooled may rescue them")
}

// filterCause names the setting that dropped the most reads.
func (c *Config) filterCause(samples []*SampleResult) string {
	var rule string
	var direction, most, longest int
	for s := range c.directions() {
		dropped, length := map[string]int{}, 0
		for _, sample := range samples {
			length = max(length, sample.Input[s].Longest)
			for name, n := range sample.Input[s].Dropped {
				dropped[name] += n
			}
		}
		for _, name := range slices.Sorted(maps.Keys(dropped)) {
			if dropped[name] > most {
				rule, direction, most, longest = name, s, dropped[name], length
			}
		}
	}
	reads := fmt.Sprintf("%d %sreads", most, c.directionWord(direction))
	switch f := c.filter(direction); rule {
	case "":
		return "the files hold no bases"
	case "MatchIDs":
		return reads + c.FrontEnd.Spell(" have no mate with the same identifier ({match_ids=true})")
	case "TruncLen":
		if f.TruncLen > longest-f.TrimRight {
			return c.FrontEnd.Sprintf("{trunc_len=%d} is longer than the %sreads, which have at most %d bases", f.TruncLen, c.directionWord(direction), longest-f.TrimRight)
		}
		return c.FrontEnd.Sprintf("%s are shorter than {trunc_len=%d}", reads, f.TruncLen)
	default:
		return reads + " " + map[string]string{
			"Orient":        c.FrontEnd.Sprintf("do not start with {orient=%s} either way round", f.Orient),
			"MaxLen":        c.FrontEnd.Sprintf("are longer than {max_len=%d}", f.MaxLen),
			"TrimLeft":      c.FrontEnd.Sprintf("have nothing left after {trim_left=%d} and {trim_right=%d}", f.TrimLeft, f.TrimRight),
			"TruncQ":        c.FrontEnd.Sprintf("are too short once cut at the first quality of {trunc_q=%d} or less", f.TruncQ),
			"MinLen":        c.FrontEnd.Sprintf("are shorter than {min_len=%d}", f.MinLen),
			"MaxN":          c.FrontEnd.Spell("hold an N; if it is always at one end, {trim_left} or {trunc_len} cuts it off"),
			"MinQ":          c.FrontEnd.Sprintf("have a quality of {min_q=%d} or less", f.MinQ),
			"MaxEE":         c.FrontEnd.Sprintf("have more expected errors than {max_ee=%g}; raise it, or cut the poor ends with {trunc_len}", f.MaxEE),
			"RemovePhiX":    c.FrontEnd.Spell("are the PhiX control ({keep_phix=true} keeps them)"),
			"MinComplexity": c.FrontEnd.Sprintf("are simpler than {min_complexity=%g}", f.MinComplexity),
		}[rule]
	}
}

func (c *Config) mergeCause(samples []*SampleResult) string {
	var short, mismatched, fwd, rev int
	for _, s := range samples {
		short, mismatched = short+s.Short, mismatched+s.Mismatched
		fwd, rev = max(fwd, s.Longest[0]), max(rev, s.Longest[1])
	}
	if mismatched > short {
		return c.FrontEnd.Sprintf("the mates differ in more than {max_mismatch=%d} bases of their overlap", c.Merge.MaxMismatch)
	}
	return c.FrontEnd.Sprintf("the mates have no overlap of {min_overlap=%d} matching bases left. Reads of %d and %d bases span amplicons "+
		"of at most %d; raise {trunc_len}, or give {concatenate=true} if they cannot overlap (if they should, check that the two files "+
		"list the same reads in the same order)", c.Merge.MinOverlap, fwd, rev, fwd+rev-c.Merge.MinOverlap)
}
