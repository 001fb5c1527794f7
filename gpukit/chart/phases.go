//go:build !gpukit_no_results

package chart

import (
	"fmt"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// partColours holds the colour of each phase, in the order of gpukit.Profile.Parts.
var partColours = []int{Grey, indigo, yellow, orange, wine, pink, sky, blue, green, vermilion}

// Phases draws each phase's share of the wall time at each size, with a panel for the warm
// runs of each device. For a profile it adds a panel for the cold runs.
func Phases(r *compare.Result) Figure {
	f := Figure{
		Name: "phases", Title: "Nothing was timed", Caption: r.Workload + ": where the time of a run goes, with its wall time at the left",
		Stacked: true, Timed: true, Y: Axis{Label: "share of wall time", Unit: Percent},
	}
	for _, d := range r.Devices {
		if len(d.Points) == 0 || d.Device == r.Against {
			continue
		}
		if r.Profiled {
			f.Panels = append(f.Panels, phasePanel(r, d, "cold", func(p compare.Point) gpukit.Profile { return p.Cold }))
		}
		f.Panels = append(f.Panels, phasePanel(r, d, "warm", func(p compare.Point) gpukit.Profile { return p.Warm }))

		first, last := d.Points[0], d.Points[len(d.Points)-1]
		f.Title = fmt.Sprintf("On %s, %s at %s", d.Label(), bottleneck(last.Warm, "a warm run"), units.Of(last.Size, r.Unit))
		if first.Warm.Bottleneck != last.Warm.Bottleneck {
			f.Title += fmt.Sprintf("; at %s, %s leads", units.Count(first.Size), first.Warm.Bottleneck)
		}
	}
	return f
}

func bottleneck(p gpukit.Profile, of string) string {
	var share float64
	for _, part := range p.Parts() {
		share = max(share, part.Share)
	}
	return fmt.Sprintf("%s takes %s of %s", p.Bottleneck, units.Percent(share), of)
}

func phasePanel(r *compare.Result, d compare.Device, state string, pick func(compare.Point) gpukit.Profile) Figure {
	f := Figure{Title: d.Label() + ", " + state, X: Axis{Label: r.Unit}}
	for _, point := range d.Points {
		p := pick(point)
		f.X.Categories = append(f.X.Categories, fmt.Sprintf("%s (%s)", units.Count(point.Size), units.Duration(p.Wall)))
		for i, part := range p.Parts() {
			if i == len(f.Series) {
				f.Series = append(f.Series, Series{Name: part.Name, Color: partColours[i]})
			}
			f.Series[i].Y = append(f.Series[i].Y, part.Time.Seconds())
		}
	}
	return f
}

// Profile draws the time of each phase of one call.
func Profile(p gpukit.Profile) Figure {
	f := Figure{
		Name: "profile", Title: fmt.Sprintf("On %s, %s", p.Device, bottleneck(p, units.Duration(p.Wall))),
		Timed: true, Y: Axis{Label: "time", Unit: Seconds}, Series: make([]Series, 1),
	}
	for _, part := range p.Parts() {
		if part.Time > 0 {
			f.X.Categories, f.Series[0].Y = append(f.X.Categories, part.Name), append(f.Series[0].Y, part.Time.Seconds())
		}
	}
	return f
}
