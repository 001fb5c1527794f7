//go:build !gpukit_no_results

package chart

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// Of returns all the figures of a result that have something to show: the comparison with an
// earlier run, timing, speed-up, parity, phases, roofline, errors, a map of each device's wrong values, and the
// workload's histograms.
// For a profile it returns phases, roofline and timing.
func Of(r *compare.Result) []Figure {
	figures := []Figure{Phases(r), Roofline(r), Timing(r)}
	if !r.Profiled {
		figures = []Figure{earlierFigure(r), Timing(r), Speedup(r), Parity(r), Phases(r), Roofline(r), Errors(r)}
		figures = append(figures, differenceMaps(r, true)...)
		for i, h := range r.Histograms {
			figures = append(figures, histogramFigure(fmt.Sprint("histogram-", i+1), h))
			figures[len(figures)-1].Timed = sizesDependOnTime(r)
		}
	}
	return slices.DeleteFunc(figures, func(f Figure) bool { return len(f.Series)+len(f.Panels) == 0 && f.Grid == nil })
}

// sizesDependOnTime reports whether the time budget may have decided which sizes ran.
func sizesDependOnTime(r *compare.Result) bool { return r.Budget > 0 && len(r.Sizes) > 1 }

// deviceColour gives a device the same colour in every figure.
func deviceColour(d compare.Device) int {
	return map[string]int{"reference": Grey, "go": Grey, "numpy": Grey, "cpu": blue, "webgpu": vermilion, "cuda": green, "auto": pink}[d.Device]
}

// overSizes returns f with a series added for each device: a line against size, or a bar if there
// is only one size. For each point, the callback value returns the y to draw, and the low and high
// ends of its error bar. A y of NaN leaves the point out.
func overSizes(r *compare.Result, f Figure, value func(compare.Device, compare.Point) (y, low, high float64)) Figure {
	f.X, f.Timed = Axis{Label: r.Unit, Log: true}, true
	for _, d := range r.Devices {
		s := Series{Name: d.Label(), Color: deviceColour(d)}
		for _, p := range d.Points {
			y, low, high := value(d, p)
			if !math.IsNaN(y) && p.Comparable() {
				s.X, s.Y, s.Low, s.High = append(s.X, float64(p.Size)), append(s.Y, y), append(s.Low, low), append(s.High, high)
			}
		}
		if s.Y != nil {
			f.Series = append(f.Series, s)
		}
	}
	if len(r.Sizes) == 1 && f.Series != nil {
		return asBars(f)
	}
	return f
}

// asBars turns a figure whose series have one value each into a bar chart.
func asBars(f Figure) Figure {
	var bars Series
	f.X, f.Y.Log = Axis{}, false
	for _, s := range f.Series {
		f.X.Categories, bars.Y = append(f.X.Categories, s.Name), append(bars.Y, s.Y[0])
	}
	f.Series = []Series{bars}
	return f
}

// Timing draws warm time against size.
func Timing(r *compare.Result) Figure {
	f := Figure{Name: "timing", Title: timingTitle(r), Y: Axis{Label: "time per run", Unit: Seconds, Log: true}}
	f.Caption = r.Workload + ": median warm time inside the engine"
	if r.EndToEnd || r.HostCode {
		f.Caption = r.Workload + ": median warm time of a whole run"
	}
	if len(r.Sizes) > 1 {
		f.Caption += ", with whiskers to the quartiles"
	}
	return overSizes(r, f, func(_ compare.Device, p compare.Point) (y, low, high float64) {
		return p.Median.Seconds(), p.Low.Seconds(), p.High.Seconds()
	})
}

// A devicePoint is one device's times at one size.
type devicePoint struct {
	label string
	compare.Point
}

// pointsAtSize returns the point of each device that was timed at r.Sizes[i], fastest first. It leaves out
// the reference device, which is slow by design.
func pointsAtSize(r *compare.Result, i int) (all []devicePoint) {
	for _, d := range r.Devices {
		if len(d.Points) > i && d.Points[i].Comparable() && (d.Device != "reference" || len(r.Devices) == 1) {
			all = append(all, devicePoint{d.Label(), d.Points[i]})
		}
	}
	slices.SortStableFunc(all, func(a, b devicePoint) int { return cmp.Compare(a.Median, b.Median) })
	return all
}

// timingTitle returns the title of the timing chart. It names the fastest device at the
// largest size that at least two devices ran, provided that its lead is more than noise.
func timingTitle(r *compare.Result) string {
	var fields [][]devicePoint
	var alone []devicePoint
	for i := range r.Sizes {
		if all := pointsAtSize(r, i); len(all) > 1 {
			fields = append(fields, all)
		} else {
			alone = append(alone, all...)
		}
	}
	cost := func(e devicePoint) string { return units.Duration(e.Median) + " for " + units.Of(e.Size, r.Unit) }
	if fields == nil && alone == nil {
		return "Nothing was timed"
	} else if fields == nil {
		return alone[len(alone)-1].label + " takes " + cost(alone[len(alone)-1])
	}
	last := fields[len(fields)-1]
	best, from := last[0], len(fields)
	for from > 0 && fields[from-1][0].label == best.label && fields[from-1][0].Beats(fields[from-1][1].Point) {
		from--
	}
	overtook := slices.ContainsFunc(fields, func(all []devicePoint) bool {
		own := slices.IndexFunc(all, func(e devicePoint) bool { return e.label == best.label })
		return own > 0 && all[0].Beats(all[own].Point)
	})
	switch {
	case from == len(fields):
		return fmt.Sprintf("%s and %s show no clear difference: about %s", best.label, last[1].label, cost(best))
	case len(fields) == 1:
		return fmt.Sprintf("%s is fastest: %s", best.label, cost(best))
	case from == 0 && alone == nil:
		return fmt.Sprintf("%s is fastest at every size: %s", best.label, cost(best))
	case !overtook: // name no size: "from size N" would suggest that another device was faster below N
		return fmt.Sprintf("%s is fastest: %s", best.label, cost(best))
	}
	return fmt.Sprintf("%s is fastest from %s: %s", best.label, units.Of(fields[from][0].Size, r.Unit), cost(best))
}

// Speedup draws each device's speed-up over the baseline against size. If no device can be compared
// with the baseline, it draws the baseline alone.
func Speedup(r *compare.Result) Figure {
	f := Figure{
		Name: "speedup", Title: r.Speed()[0],
		Caption: fmt.Sprintf("%s: warm median of %s over that of each device; higher is faster", r.Workload, r.Baseline),
		Y:       Axis{Label: "speed-up over " + r.Baseline, Unit: Ratio, Log: true},
		Rules:   []Rule{{Label: "as fast as " + r.Baseline, At: 1}},
	}
	hasRival := slices.ContainsFunc(r.Devices, func(d compare.Device) bool {
		return d.Device != r.Baseline && d.Device != "reference" && slices.ContainsFunc(d.Points, func(p compare.Point) bool { return p.Speedup > 0 })
	})
	return overSizes(r, f, func(d compare.Device, p compare.Point) (y, low, high float64) {
		if p.Speedup == 0 || d.Device == r.Baseline && hasRival || d.Device == "reference" {
			return math.NaN(), 0, 0
		}
		base := p.Speedup * p.Median.Seconds()
		return p.Speedup, base / p.High.Seconds(), base / p.Low.Seconds()
	})
}

// Parity draws, for each output, the share of its values that are identical, close, tied, wrong or
// swamped. [compare.Parity] defines these terms.
func Parity(r *compare.Result) Figure {
	f := Figure{Name: "parity", Title: r.Verdict(), Stacked: true, Timed: sizesDependOnTime(r), Y: Axis{Label: "share of the values", Unit: Percent}}
	kinds := []Series{{Name: "identical", Color: blue}, {Name: "within bound", Color: sky}, {Name: "near tie", Color: yellow}, {Name: "wrong", Color: vermilion}, {Name: "swamped by rounding", Color: Grey}}
	var compared, wrong int64
	for _, d := range r.Devices {
		for _, p := range d.Parity {
			name := d.Label() + ": " + p.Output
			if p.Unjudged && p.Wrong == 0 {
				name = "not judged " + name
			} else if !p.Passed {
				name = "FAILED " + name
			}
			f.X.Categories, compared, wrong = append(f.X.Categories, name), compared+p.Compared, wrong+p.Wrong
			for i, n := range []int64{p.Identical, p.Close, p.Tied, p.Wrong, p.Swamped} {
				kinds[i].Y = append(kinds[i].Y, float64(n))
			}
		}
	}
	if swamped := len(kinds) - 1; !slices.ContainsFunc(kinds[swamped].Y, func(n float64) bool { return n > 0 }) {
		kinds = kinds[:swamped]
	}
	if compared > 0 {
		f.Series, f.Caption = kinds, fmt.Sprintf("%s: %s values compared over all sizes, %s wrong", r.Workload, units.Count(compared), units.Count(wrong))
	}
	return f
}

// Errors draws a histogram of the non-zero errors, with the error bound marked. The figure has no
// panels if every value was identical.
func Errors(r *compare.Result) Figure {
	f := Figure{
		Name: "errors", Title: "No value has a measurable error", Timed: sizesDependOnTime(r),
		Caption: r.Workload + ": values that are not identical, by the size of their error",
	}
	worst := -1.0 // the largest error, as a fraction of its bound
	var mostULPs float64
	for _, d := range r.Devices {
		for _, p := range d.Parity {
			if len(p.Errors) == 0 {
				continue
			}
			ownBounds := p.Basis == compare.FromRounding || p.Basis == compare.FromType // each value has its own bound
			i := slices.IndexFunc(f.Panels, func(panel Figure) bool { return panel.Title == p.Output })
			if i < 0 {
				i, f.Panels = len(f.Panels), append(f.Panels, Figure{Title: p.Output, X: Axis{Label: "error", Log: true}, Y: Axis{Label: "values", Log: true}})
				if p.MaxBound > 0 && !ownBounds {
					f.Panels[i].Rules = []Rule{{Label: "bound " + units.Number(p.MaxBound), At: p.MaxBound, OnX: true}}
				}
			}
			f.Panels[i].Series = append(f.Panels[i].Series, errorBins(d, p))
			if ownBounds && p.MedianULPs > mostULPs {
				mostULPs, f.Title = p.MedianULPs, fmt.Sprintf("On %s, the values that differ are off by a median of %s ulps", d.Label(), units.Number(p.MedianULPs))
			} else if share := p.MaxError / p.MaxBound; !ownBounds && share > worst {
				worst, f.Title = share, fmt.Sprintf("The worst error, %s on %s, is %s below the bound", units.Number(p.MaxError), d.Label(), units.Ratio(1/share))
			}
		}
	}
	if len(f.Panels) == 1 {
		f.Caption, f.Panels[0].Title = strings.Replace(f.Caption, ": ", ", "+f.Panels[0].Title+": ", 1), ""
	}
	if errors.Is(r.Err(), compare.ErrParity) || errors.Is(r.Err(), compare.ErrUnjudged) {
		f.Title = r.Verdict()
	}
	return f
}

func errorBins(d compare.Device, p compare.Parity) Series {
	s := Series{Name: d.Label(), Mark: Bars, Color: deviceColour(d)}
	bins := slices.Sorted(maps.Keys(p.Errors))
	for k := bins[0]; k <= bins[len(bins)-1]+1; k++ {
		s.X, s.Y = append(s.X, math.Pow(10, float64(k)/2)), append(s.Y, float64(p.Errors[k]))
	}
	s.Y = s.Y[:len(s.Y)-1]
	return s
}

func histogramFigure(name string, h compare.Histogram) Figure {
	f := Figure{Name: name, Title: h.Title, X: Axis{Label: h.Unit, Log: h.Log}, Y: Axis{Label: h.Of}, Series: []Series{Histogram("", h.Values, h.Log)}}
	for _, label := range slices.Sorted(maps.Keys(h.Marks)) {
		f.Rules = append(f.Rules, Rule{Label: label, At: h.Marks[label], OnX: true})
	}
	return f
}
