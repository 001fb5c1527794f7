package compare

import (
	"cmp"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/units"
)

type namedRun struct {
	gpukit.Profile
	name string
}

// ends returns the cold and warm runs of a device's smallest and largest size.
func ends(d Device) []namedRun {
	var runs []namedRun
	for _, i := range slices.Compact([]int{0, len(d.Points) - 1}) {
		p := d.Points[i]
		runs = append(runs, namedRun{p.Cold, units.Count(p.Size) + " cold"})
		if p.Runs > 0 {
			runs = append(runs, namedRun{p.Warm, units.Count(p.Size) + " warm"})
		}
	}
	return runs
}

type weakPoint struct {
	gpukit.WeakPoint
	run string
}

// weakPoints keeps each phase's worst showing in the runs, worst first.
func weakPoints(runs []namedRun) []weakPoint {
	var all, kept []weakPoint
	for _, run := range runs {
		for _, w := range run.WeakPoints {
			all = append(all, weakPoint{w, run.name})
		}
	}
	slices.SortStableFunc(all, func(a, b weakPoint) int { return cmp.Compare(b.Share, a.Share) })
	for _, w := range all {
		if !slices.ContainsFunc(kept, func(k weakPoint) bool { return k.Name == w.Name }) {
			kept = append(kept, w)
		}
	}
	return kept
}
