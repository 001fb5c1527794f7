//go:build !gpukit_no_results

package chart

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// Variants returns two figures for each device of a tuning. The first shows the time of every
// variant that gave the right answer. The second shows the best time at each value of each
// constant.
func Variants(t *compare.Tuning) []Figure {
	var figures []Figure
	for i, d := range t.Devices {
		if d.Winner >= 0 {
			figures = append(figures, variantBars(t, d, t.Findings()[i]), constantPanels(t, d))
		}
	}
	return figures
}

func variantBars(t *compare.Tuning, d compare.TunedDevice, finding string) Figure {
	f := Figure{
		Name: "variants-" + d.Device, Title: finding, Caption: t.Workload + ": median warm time of each variant that gave the right answer",
		Y: Axis{Label: "time per run", Unit: Seconds}, Stacked: true, Timed: true,
		Series: []Series{{Name: "winner", Color: blue}, {Name: "as written", Color: orange}, {Name: "other", Color: Grey}},
	}
	var order []int
	for i, c := range d.Candidates {
		if c.Problem == "" {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.Candidates[a].Median, d.Candidates[b].Median) })
	for k := range f.Series {
		f.Series[k].Y = make([]float64, len(order))
	}
	for row, i := range order {
		kind := 2
		switch i {
		case d.Winner:
			kind = 0
		case 0:
			kind = 1
		}
		f.X.Categories = append(f.X.Categories, d.Candidates[i].Label())
		f.Series[kind].Y[row] = d.Candidates[i].Median.Seconds()
	}
	return f
}

func constantPanels(t *compare.Tuning, d compare.TunedDevice) Figure {
	f := Figure{
		Name: "constants-" + d.Device, Title: "What each constant does on " + d.Label(), Timed: true,
		Caption: t.Workload + ": the best median among the right variants with each value", Y: Axis{Label: "time per run", Unit: Seconds, Log: true},
	}
	for _, name := range slices.Sorted(maps.Keys(d.Candidates[0].Constants)) {
		best := map[int]compare.Candidate{}
		for _, c := range d.Candidates {
			other, seen := best[c.Constants[name]]
			if c.Problem == "" && (!seen || c.Median < other.Median) {
				best[c.Constants[name]] = c
			}
		}
		s := Series{Color: blue}
		for _, value := range slices.Sorted(maps.Keys(best)) {
			c := best[value]
			s.X, s.Y, s.Labels = append(s.X, float64(value)), append(s.Y, c.Median.Seconds()), append(s.Labels, c.Label())
			s.Low, s.High = append(s.Low, c.Low.Seconds()), append(s.High, c.High.Seconds())
		}
		f.Panels = append(f.Panels, Figure{X: Axis{Label: name, Log: s.X[0] > 0}, Series: []Series{s}})
	}
	return f
}
