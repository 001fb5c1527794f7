package engine

import (
	"math"
	"slices"
	"testing"
	"time"
)

// A modelGPU runs a launch in waves of lanes items. A wave lasts as long as its slowest item.
type modelGPU struct {
	lanes int
	item  func(i int) time.Duration
}

func (g modelGPU) time(first, count int) time.Duration {
	took := 20 * time.Microsecond
	for wave := first; wave < first+count; wave += g.lanes {
		var slowest time.Duration
		for i := wave; i < min(wave+g.lanes, first+count); i += 64 {
			slowest = max(slowest, g.item(i))
		}
		took += slowest
	}
	return took
}

func TestPacedLaunchesAreShortAndWasteLittle(t *testing.T) {
	const n, least, watchdog = 1<<20 + 5, 1024, 2 * time.Second
	each := func(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }
	for name, g := range map[string]modelGPU{
		"n-body on a small card":    {512, each(50 * time.Millisecond)},
		"n-body on a mid-range one": {8192, each(80 * time.Millisecond)},
		"slow items on a large one": {1 << 16, each(500 * time.Millisecond)},
		"a triangular loop":         {2048, func(i int) time.Duration { return time.Duration(i) * 100 }},
		"a slow band in the middle": {2048, func(i int) time.Duration {
			if math.Abs(float64(i-n/2)) < n/4 {
				return 100 * time.Millisecond
			}
			return time.Microsecond
		}},
	} {
		var p pace
		for run, allowed := range []float64{2.2, 1.4, 1.4} { // times the time of one launch
			var total, longest time.Duration
			launched := make([]byte, n)
			p.run(n, least, func(first, count int) time.Duration {
				if first%least != 0 {
					t.Errorf("%s: a launch starts at %d", name, first)
				}
				for i := range count {
					launched[first+i]++
				}
				took := g.time(first, count)
				total, longest = total+took, max(longest, took)
				return took
			})
			if slices.Min(launched) != 1 || slices.Max(launched) != 1 {
				t.Errorf("%s, run %d: not every item was launched once", name, run)
			}
			if ratio := float64(total) / float64(g.time(0, n)); longest > watchdog || ratio > allowed {
				t.Errorf("%s, run %d: the longest launch took %v, and all took %.2f times as long as one", name, run, longest, ratio)
			}
		}
	}
}

func TestAShortKernelNeedsOneLaunchUntilAWaitIsLong(t *testing.T) {
	const n = 1 << 24
	var p pace
	p.run(n, 1024, modelGPU{1 << 16, func(int) time.Duration { return time.Microsecond }}.time)
	if p.whole == 0 || p.size < n || p.size > maxGrowth*n {
		t.Fatalf("the pace is %+v", p)
	}
	table := paceTable{byKey: map[any]pace{"kernel": p}, untimed: map[any]bool{}}
	for _, waited := range []time.Duration{launchTarget, 3 * launchTarget} {
		table.untimed["kernel"] = true
		table.noteWait(waited)
		if timedAgain := table.byKey["kernel"].whole == 0; timedAgain != (waited > launchTarget) {
			t.Errorf("after a wait of %v the pace is %+v", waited, table.byKey["kernel"])
		}
	}
}
