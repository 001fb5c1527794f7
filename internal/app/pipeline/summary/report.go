package summary

import (
	"fmt"
	"io"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/app/report"
	"github.com/gpukit-go/gpukit/internal/text/units"
	"github.com/gpukit-go/gpukit/internal/version"
)

// Headline says in two sentences what the run found.
func (sum *Summary) Headline() string {
	_, reads := sum.Track()
	totals := columnSums(reads)
	return fmt.Sprintf("%s gave %s. %s of %s reads are in the table, and %s sequences were removed as bimeras.",
		units.Of(len(sum.Samples), "samples"), units.Of(len(sum.Table.Sequences), "ASVs"), units.Count(totals[len(totals)-1]),
		units.Count(totals[0]), units.Count(len(sum.WithBimeras.Sequences)-len(sum.Table.Sequences)))
}

// Figures returns the report's charts of the data.
func (sum *Summary) Figures() []chart.Figure {
	figures := []chart.Figure{sum.qualityFigure(), sum.keptFigure()}
	for direction := range sum.Learned {
		figures = append(figures, sum.errorsFigure(direction))
	}
	if len(sum.Table.Sequences) > 0 {
		figures = append(figures, sum.compositionFigure())
	}
	return figures
}

func (sum *Summary) writeReport(w io.Writer) error {
	page := report.New("Amplicon run")
	steps, reads := sum.Track()
	page.Text(sum.Headline())
	page.Notes(sum.Notes...)

	page.Section("Reads")
	page.Vectors(sum.qualityFigure(), sum.keptFigure())
	page.Table("Reads after each step", append([]string{"sample"}, steps...), sum.trackRows(reads))
	page.Section("Error rates")
	var curves []chart.Figure
	for direction := range sum.Learned {
		curves = append(curves, sum.errorsFigure(direction))
	}
	page.Vectors(curves...)
	page.Section("Composition")
	if len(sum.Table.Sequences) > 0 {
		page.Vectors(sum.compositionFigure())
	}
	page.Table("Diversity within samples", []string{"sample", "ASVs", "Shannon", "Simpson"}, sum.alphaRows())
	page.Section("Time, and whether a GPU would pay")
	sum.addWork(page)
	page.Vectors(sum.stagesFigure())
	page.Section("Settings")
	page.Table("", []string{"setting", "value"}, sum.settings())
	return page.Write(w)
}

func columnSums(rows [][]int) []int {
	sums := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, n := range row {
			sums[i] += n
		}
	}
	return sums
}

func (sum *Summary) trackRows(reads [][]int) (rows [][]string) {
	for i, counts := range reads {
		row := []string{sum.Samples[i].Name}
		for _, n := range counts {
			row = append(row, units.Count(n))
		}
		rows = append(rows, row)
	}
	return rows
}

func (sum *Summary) alphaRows() (rows [][]string) {
	for _, a := range sum.Diversity.Alpha {
		rows = append(rows, []string{a.Sample, units.Count(a.Observed), fmt.Sprintf("%.3f", a.Shannon), fmt.Sprintf("%.3f", a.Simpson)})
	}
	return rows
}

func (sum *Summary) addWork(page *report.Page) {
	w := sum.Work
	all := w.Skipped + w.Rejected + w.Gapless + w.Aligned
	if all == 0 || w.Busy == 0 {
		page.Text("No comparison was made.")
		return
	}
	share, batches := float64(w.Aligning)/float64(w.Busy), sum.AlignmentsPerCentre()
	page.Text(fmt.Sprintf("Alignment and its screens took %s of the time spent on samples, from reading to merging, so a device "+
		"that aligned in no time would make that at most %s as fast. Half of all alignments came in batches of %s or more "+
		"per centre, so %s: under about 1,000 it rarely does, and over 10,000 it should. gpukit compare denoise measures it.",
		units.Percent(share), units.Ratio(1/max(1-share, 0.001)), units.Number(pipeline.TypicalBatch(batches)), pipeline.GPUVerdict(batches)))
	var rows [][]string
	for _, c := range []struct {
		name  string
		count int
	}{
		{"skipped, as already explained", w.Skipped}, {"rejected by the k-mer screen", w.Rejected},
		{"paired without gaps", w.Gapless}, {"aligned", w.Aligned}, {"of all these, reused from an earlier round", w.Reused},
	} {
		rows = append(rows, []string{c.name, units.Count(c.count), units.Percent(float64(c.count) / float64(all))})
	}
	page.Table("Comparisons of a centre with a sequence, in learning and denoising", []string{"outcome", "count", "share"}, rows)
}

func (sum *Summary) settings() [][]string {
	return append([][]string{{"gpukit", version.String()}, {"device", sum.Device.Label()}}, sum.Config.Settings()...)
}
