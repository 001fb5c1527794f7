//go:build !gpukit_no_results

package chart

import (
	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// earlierFigure draws this run's times beside those of the earlier run. If the result has no
// earlier run, the figure is empty.
func earlierFigure(r *compare.Result) Figure {
	if r.Earlier == nil {
		return Figure{}
	}
	f := Figure{
		Name: "against", Title: r.Trends()[0], Timed: true,
		Caption: r.Workload + ": median warm time, now and in the earlier run",
		X:       Axis{Label: r.Unit, Log: true}, Y: Axis{Label: "time per run", Unit: Seconds, Log: true},
	}
	for _, d := range r.Devices {
		now, then := Series{Name: d.Label(), Color: deviceColour(d)}, Series{Name: d.Label() + ", earlier", Mark: Dashed, Color: deviceColour(d)}
		for _, c := range r.Earlier.Changes {
			if c.Device == d.Device {
				now.X, now.Y = append(now.X, float64(c.Size)), append(now.Y, c.Now.Seconds())
				then.X, then.Y = now.X, append(then.Y, c.Median.Seconds())
			}
		}
		if now.X != nil {
			f.Series = append(f.Series, then, now)
		}
	}
	if len(f.Series) > 0 && len(f.Series[0].X) == 1 && len(r.Sizes) == 1 {
		return asBars(f)
	}
	return f
}
