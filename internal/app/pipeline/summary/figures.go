package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A bar chart shows at most mostBars samples and mostTaxa taxa.
const mostBars, mostTaxa = 40, 7

func (sum *Summary) readsName(direction int) string {
	if !sum.Config.Paired() {
		return "reads"
	}
	return []string{"forward reads", "reverse reads"}[direction]
}

func (sum *Summary) qualityFigure() chart.Figure {
	f := chart.Figure{
		Name:    "quality",
		Caption: "Mean quality by position before filtering: the median over the samples, with the lowest and the highest.",
		X:       chart.Axis{Label: "position"}, Y: chart.Axis{Label: "Phred score"},
	}
	var ends []string
	for direction := range sum.Learned {
		length := 0
		for _, s := range sum.Samples {
			length = max(length, len(s.Input[direction].MeanQuality))
		}
		median := chart.Series{Name: sum.readsName(direction)}
		low := chart.Series{Name: "lowest and highest", Mark: chart.Dashed, Color: chart.Grey}
		high := low
		for p := 0; p < length; p += 1 + length/400 {
			var means []float64
			for _, s := range sum.Samples {
				if profile := s.Input[direction].MeanQuality; p < len(profile) {
					means = append(means, float64(profile[p]))
				}
			}
			slices.Sort(means)
			median.X, median.Y = append(median.X, float64(p+1)), append(median.Y, means[len(means)/2])
			low.Y, high.Y = append(low.Y, means[0]), append(high.Y, means[len(means)-1])
		}
		if n := len(median.Y); n > 0 {
			ends = append(ends, fmt.Sprintf("the %s end at Q%.0f", sum.readsName(direction), median.Y[n-1]))
		}
		low.X, high.X = median.X, median.X
		panel := chart.Figure{Title: sum.readsName(direction), Series: []chart.Series{low, high, median}}
		if filter := []*amplicon.Filter{sum.Config.Read.Filter, sum.Config.Read.ReverseFilter}[direction]; filter != nil && filter.TruncLen > 0 {
			panel.Rules = []chart.Rule{{Label: "cut", At: float64(filter.TruncLen), OnX: true}}
		}
		f.Panels = append(f.Panels, panel)
	}
	f.Title = strings.TrimSuffix("Quality along the reads: "+strings.Join(ends, ", and "), ": ")
	return f
}

// sampleAxis lists the samples that a bar chart has room for.
func (sum *Summary) sampleAxis() (axis chart.Axis, remark string) {
	names := sum.Table.Samples
	if len(names) > mostBars {
		names, remark = names[:mostBars], fmt.Sprintf(" The first %d of %d samples are shown.", mostBars, len(names))
	}
	return chart.Axis{Categories: names}, remark
}

func (sum *Summary) keptFigure() chart.Figure {
	steps, reads := sum.Track()
	totals := columnSums(reads)
	axis, remark := sum.sampleAxis()
	f := chart.Figure{
		Name: "kept", Title: units.Percent(float64(totals[len(totals)-1])/float64(max(totals[0], 1))) + " of the reads reach the table",
		Caption: "What became of each sample's reads." + remark, X: axis, Y: chart.Axis{Label: "reads"}, Stacked: true,
	}
	lostAt := map[string]string{"filtered": "filtered out", "denoised_fwd": "not denoised", "denoised_rev": "not denoised", "merged": "not merged", "nonchim": "bimeras"}
	bars := map[string][]float64{}
	add := func(name string, sample, n int) {
		if bars[name] == nil {
			bars[name] = make([]float64, len(axis.Categories))
		}
		bars[name][sample] += float64(n)
	}
	for sample := range axis.Categories {
		left := reads[sample][0]
		for step := 1; step < len(steps); step++ {
			now := min(left, reads[sample][step])
			add(lostAt[steps[step]], sample, left-now)
			left = now
		}
		add("kept", sample, left)
	}
	for _, name := range []string{"kept", "bimeras", "not merged", "not denoised", "filtered out"} {
		if bars[name] != nil {
			f.Series = append(f.Series, chart.Series{Name: name, Mark: chart.Bars, Y: bars[name]})
		}
	}
	return f
}

func (sum *Summary) errorsFigure(direction int) chart.Figure {
	l := sum.Learned[direction]
	f := chart.Figure{
		Name: "errors", Title: "Error rates of the " + sum.readsName(direction),
		Caption: fmt.Sprintf("Learned in %d rounds from %s bases. The fit should follow the points and fall with quality.", l.Rounds, units.Count(l.Bases)),
		X:       chart.Axis{Label: "quality"}, Y: chart.Axis{Label: "error rate", Log: true},
	}
	var wrong, all int
	for row, counts := range l.Transitions {
		for _, n := range counts {
			if all += n; row%5 != 0 {
				wrong += n
			}
		}
	}
	if wrong > 0 {
		f.Title += fmt.Sprintf(": one base in %s is misread", units.Count(all/wrong))
	}
	if l.Rounds == 0 {
		f.Caption = "These rates were given, not learned."
	}
	for from := range 4 {
		panel := chart.Figure{Title: "true " + "ACGT"[from:from+1]}
		for row := 4 * from; row < 4*from+4; row++ {
			if row == 5*from {
				continue
			}
			fit := chart.Series{Name: "read as " + pipeline.TransitionNames[row][2:], Color: 1 + row%4, Y: l.Errors[row]}
			seen := chart.Series{Name: fit.Name, Color: fit.Color, Mark: chart.Points}
			for q := range fit.Y {
				fit.X = append(fit.X, float64(q))
				if q < len(l.Transitions[row]) && l.Transitions[row][q] > 0 {
					all := 0
					for _, counts := range l.Transitions[4*from : 4*from+4] {
						all += counts[q]
					}
					seen.X, seen.Y = append(seen.X, float64(q)), append(seen.Y, float64(l.Transitions[row][q])/float64(all))
				}
			}
			panel.Series = append(panel.Series, fit, seen)
		}
		f.Panels = append(f.Panels, panel)
	}
	return f
}

// labels names each ASV by its taxon, at the deepest rank down to genus that
// still tells most reads, or else by its number.
func (sum *Summary) labels() (labels []string, kind string) {
	labels = make([]string, len(sum.Table.Sequences))
	if sum.Taxonomy != nil {
		for rank := min(len(sum.Taxonomy.Ranks), 6) - 1; rank >= 0; rank-- {
			named, all := 0, 0
			for i, a := range sum.Taxonomy.Assignments {
				labels[i] = a.Names(sum.Config.MinBoot)[rank]
				for _, n := range sum.Table.Row(i) {
					if all += n; labels[i] != "" {
						named += n
					}
				}
			}
			if 4*named >= 3*all {
				return labels, strings.ToLower(sum.Taxonomy.Ranks[rank])
			}
		}
	}
	for i := range labels {
		labels[i] = fmt.Sprint("ASV", i+1)
	}
	return labels, "ASV"
}

func (sum *Summary) compositionFigure() chart.Figure {
	labels, kind := sum.labels()
	axis, remark := sum.sampleAxis()
	f := chart.Figure{
		Name: "composition", Title: "Composition by " + kind, Caption: "Each sample's reads, divided among the commonest." + remark,
		X: axis, Y: chart.Axis{Label: "share of reads", Unit: chart.Percent}, Stacked: true,
	}
	totals := map[string]int{}
	all := 0
	for i := range labels {
		for _, n := range sum.Table.Row(i) {
			totals[labels[i]] += n
			all += n
		}
	}
	delete(totals, "")
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], strings.Compare(a, b)) })
	names = names[:min(len(names), mostTaxa)]
	if all > 0 && len(names) > 0 {
		f.Title += fmt.Sprintf(": %s leads with %s of the reads", names[0], units.Percent(float64(totals[names[0]])/float64(all)))
	}
	for _, name := range names {
		f.Series = append(f.Series, chart.Series{Name: name, Mark: chart.Bars, Y: make([]float64, len(axis.Categories))})
	}
	f.Series = append(f.Series, chart.Series{Name: "other", Mark: chart.Bars, Color: chart.Grey, Y: make([]float64, len(axis.Categories))})
	for i := range labels {
		bar := f.Series[min(uint(slices.Index(names, labels[i])), uint(len(names)))].Y
		for sample, n := range sum.Table.Row(i) {
			if sample < len(bar) {
				bar[sample] += float64(n)
			}
		}
	}
	return f
}

func (sum *Summary) stagesFigure() chart.Figure {
	f := chart.Figure{Name: "stages", Y: chart.Axis{Label: "wall time", Unit: chart.Seconds}, Timed: true}
	bars := chart.Series{Mark: chart.Bars}
	var total time.Duration
	for _, stage := range sum.Stages {
		f.X.Categories, bars.Y = append(f.X.Categories, stage.Name), append(bars.Y, stage.Time.Seconds())
		total += stage.Time
	}
	f.Series = []chart.Series{bars}
	f.Title = fmt.Sprintf("The stages took %s on %s", units.Duration(total), sum.Device.Label())
	f.Caption = "The samples that errors are learned from are denoised in that stage too; the others are read in the next."
	if sum.Resumed > 0 {
		f.Caption += fmt.Sprintf(" %d samples came from checkpoints, whose time is left out.", sum.Resumed)
	}
	return f
}
