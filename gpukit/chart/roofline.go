//go:build !gpukit_no_results

package chart

import (
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// Roofline draws a roofline plot: each operation's arithmetic rate against its arithmetic per byte, under
// the device's measured peaks. It has a panel for each device, and a point for each operation at each
// size. Operations without arithmetic are left out, and so is the ceiling of a card.
func Roofline(r *compare.Result) Figure {
	f := rooflineFigure(r.Why(), r.Workload+": ")
	for _, d := range r.Devices {
		var runs []labelledRun
		for _, p := range d.Points {
			runs = append(runs, labelledRun{p.Warm, units.Count(p.Size)})
		}
		if series := rooflineSeries(runs); series != nil {
			f.Panels = append(f.Panels, Figure{Title: d.Label(), Series: series})
		}
	}
	return f
}

// ProfileRoofline draws the operations of one call as [Roofline] does.
func ProfileRoofline(p gpukit.Profile) Figure {
	f := rooflineFigure("On "+p.Device+", "+p.Why(), "")
	f.Series = rooflineSeries([]labelledRun{{Profile: p}})
	return f
}

func rooflineFigure(title, captionPrefix string) Figure {
	return Figure{
		Name: "roofline", Title: title, Timed: true,
		Caption: captionPrefix + "each operation's speed under the measured peaks; data in a cache or updated in place can pass the roof of main memory",
		X:       Axis{Label: "arithmetic per byte", Log: true}, Y: Axis{Label: "GFLOP/s", Log: true},
	}
}

type labelledRun struct {
	gpukit.Profile
	label string
}

// maxRooflineOperations is how many of a run's operations are drawn at most. The slowest are
// chosen.
const maxRooflineOperations = 4

// rooflineSeries returns the series of one device's roofline plot: lines for the peak rates, and
// points for the operations. It returns nil if there is nothing to draw.
func rooflineSeries(runs []labelledRun) []Series {
	var (
		points []Series
		peaks  *gpukit.Peaks
		wide   bool // some operation's arithmetic is mostly float64
		narrow bool // some operation's arithmetic is not mostly float64
	)
	left, right := math.Inf(1), 0.0
	for _, run := range runs {
		for _, o := range run.Operations[:min(len(run.Operations), maxRooflineOperations)] {
			if run.Peaks == nil || o.FlopsPerSecond() == 0 || o.Bytes == 0 {
				continue
			}
			i := slices.IndexFunc(points, func(s Series) bool { return s.Name == o.Name })
			if i < 0 {
				i, points = len(points), append(points, Series{Name: o.Name, Mark: Points})
			}
			s, intensity := &points[i], o.Flops()/o.Bytes
			s.X, s.Y, s.Labels = append(s.X, intensity), append(s.Y, o.FlopsPerSecond()/1e9), append(s.Labels, run.label)
			peaks, left, right = run.Peaks, min(left, intensity), max(right, intensity)
			inFloat64 := 2*o.Float64 > o.Flops()
			wide, narrow = wide || inFloat64, narrow || !inFloat64
		}
	}
	if peaks == nil || len(peaks.Memory) == 0 {
		return nil
	}
	memory, cache := peaks.MemoryAt(math.Inf(1)).Bandwidth, peaks.MemoryAt(0).Bandwidth
	top := peaks.Float32
	if !narrow && peaks.Float64 > 0 {
		top = peaks.Float64
	}
	left, right = min(left, top/cache)/4, max(right, top/memory)*4
	roof := func(name string, mark Mark, colour int, bandwidth, flops float64) Series {
		s := Series{Name: name, Mark: mark, Color: colour, X: []float64{left, min(max(flops/bandwidth, left), right), right}}
		for _, x := range s.X {
			s.Y = append(s.Y, min(x*bandwidth, flops)/1e9)
		}
		return s
	}
	roofs := []Series{roof("roof, main memory", Line, Grey, memory, top), roof("roof, fastest cache", Dashed, Grey, cache, top)}
	if wide && narrow && peaks.Float64 > 0 {
		roofs = append(roofs, roof("roof, float64", Dashed, wine, memory, peaks.Float64))
	}
	return append(roofs, points...)
}
