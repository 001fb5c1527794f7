package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/internal/progress"
)

// ErrSlower is what [Result.Err] wraps when a device is slower than in the earlier
// run that [Against] gave.
var ErrSlower = errors.New("slower than the earlier run")

// Earlier is how a result differs from an earlier run of its workload.
type Earlier struct {
	// Machine lists the differences of hardware, drivers and threads, and Work those
	// of parameters, inputs and versions.
	Machine []string `json:"machine,omitempty"`
	Work    []string `json:"work,omitempty"`
	// Changes has an entry for each size that a device under test ran both times.
	Changes []Change `json:"changes"`
}

// A Change is one size on one device, then and now.
type Change struct {
	Device string `json:"device"`
	Size   int    `json:"size"`
	// Median, Low and High are the earlier run's, and Now is today's median.
	Median time.Duration `json:"median_ns"`
	Low    time.Duration `json:"low_ns"`
	High   time.Duration `json:"high_ns"`
	Now    time.Duration `json:"now_ns"`
	Trend  Trend         `json:"trend"`
}

// A Trend says how a time has changed.
type Trend string

// The trends.
const (
	Steady Trend = "steady" // the change is within the noise
	Faster Trend = "faster"
	Slower Trend = "slower"
	Busy   Trend = "busy" // it is slower, but so was the whole machine
)

// Two processes differ by more than the runs of one do: in where their memory lies,
// in the clock's speed and in what else is running. So a change must be this large,
// both as a ratio and as a time.
const (
	changeRatio = 1.4
	changeFloor = 5 * time.Microsecond
)

// outlasts reports that even the fastest run of p is well over a typical run of q,
// after the times of q are multiplied by load.
func (p Point) outlasts(q Point, load float64) bool {
	limit := max(changeRatio*float64(min(q.Low, q.Median)), float64(q.Median))
	return float64(p.Fastest) > load*limit+float64(changeFloor)
}

// loadSince returns how many times slower the machine was for p than for q, or 1.
func (p Point) loadSince(q Point) float64 {
	load := 1.0
	for _, paces := range [][2]float64{{q.Pace, p.Pace}, {q.CorePace, p.CorePace}} {
		if paces[1] > 0 {
			load = max(load, paces[0]/paces[1])
		}
	}
	return load
}

// trendOf judges now by then. Paces say nothing across machines.
func trendOf(then, now Point, sameMachine bool) Trend {
	if !sameMachine {
		then.Pace, then.CorePace = 0, 0
	}
	switch {
	case now.outlasts(then, now.loadSince(then)):
		return Slower
	case now.outlasts(then, 1):
		return Busy
	case then.outlasts(now, then.loadSince(now)):
		return Faster
	}
	return Steady
}

// checkEarlier refuses an earlier run that cannot be set beside w at these sizes.
func checkEarlier(old *Result, w Workload, sizes []int) error {
	switch {
	case old == nil:
		return errors.New("the earlier result is nil")
	case old.Workload != w.Name:
		return fmt.Errorf("the earlier result is of %s", old.Workload)
	case !slices.ContainsFunc(sizes, func(size int) bool { return slices.Contains(old.Sizes, size) }):
		return fmt.Errorf("the earlier result has none of these sizes, only %v", old.Sizes)
	}
	return nil
}

// change sets a device's point i beside the earlier run, if that has it too.
func (s *sweep) change(d *runner, i int) (Change, bool) {
	now, old := d.Points[i], s.earlier.Device(d.Device.Device)
	if old == nil || now.Interpreted || d.isSource() && len(s.runners) > 1 {
		return Change{}, false
	}
	at := slices.IndexFunc(old.Points, func(p Point) bool { return p.Size == now.Size && !p.Interpreted })
	if at < 0 {
		return Change{}, false
	}
	// The earlier run may have counted host code where this one does not, or the reverse.
	then := old.Points[at]
	then = then.shifted(s.result.counted(then.Warm) - s.earlier.counted(then.Warm))
	trend := trendOf(then, now, len(hardwareDifferences(old.Info, d.Info)) == 0)
	return Change{d.Device.Device, now.Size, then.Median, then.Low, then.High, now.Median, trend}, true
}

// retrials is how often a point that seems slower is measured again. The pauses
// before them double from firstPause, to outlast a burst of other work.
const (
	retrials   = 5
	firstPause = 100 * time.Millisecond
)

// confirm measures again whatever seems slower than in the earlier run, each time in a
// new session, and keeps the best showing. That has a budget of its own.
func (s *sweep) confirm(ctx context.Context) error {
	const stage = "checking a slowdown"
	defer progress.Step(ctx, stage, retrials, retrials)
	for _, d := range s.runners {
		d.spent = 0
	}
	for round := range retrials {
		paused := false
		for _, d := range s.runners {
			suspects := s.suspects(d)
			if suspects == nil || d.Status == Failed || round > 0 && s.budget > 0 && d.spent > s.budget {
				continue
			}
			if !paused {
				progress.Step(ctx, stage, round, retrials)
				pause(ctx, firstPause<<round)
				paused = true
			}
			d.retry(progress.WithSteps(ctx, nil), suspects)
		}
	}
	return ctx.Err()
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// suspects returns the indexes of the device's points that seem slower.
func (s *sweep) suspects(d *runner) (points []int) {
	for i := range d.Points {
		c, ok := s.change(d, i)
		if ok && (c.Trend == Slower || c.Trend == Busy) {
			points = append(points, i)
		}
	}
	return points
}

// retry measures the given points once more. If it cannot, what was measured stands.
func (d *runner) retry(ctx context.Context, points []int) {
	if d.open(ctx) != nil {
		return
	}
	start := time.Now()
	defer func() { d.spent += time.Since(start) }()
	p := plan{least: 1, most: max(d.sweep.repeats, 5), time: unlimited}
	if d.sweep.budget > 0 {
		p.time = d.sweep.budget / time.Duration(retrials*len(points))
	}
	for _, i := range points {
		best := &d.runSets[i]
		again, _, err := d.run(ctx, best.size, func(runSet) plan { return p })
		if err != nil {
			return
		}
		var point Point
		d.sweep.result.setTimes(&point, again)
		if point.Fastest < d.Points[i].Fastest {
			best.warm, best.corePace = again.warm, again.corePace
		}
		best.pace = max(best.pace, d.sweep.pace(again.cost().wall))
		d.sweep.result.setTimes(&d.Points[i], *best)
	}
}

// sinceEarlier sets the finished sweep beside the earlier run.
func (s *sweep) sinceEarlier() *Earlier {
	e := &Earlier{Machine: machineDifferences(s.earlier, s.result), Work: workDifferences(s.earlier, s.result)}
	for _, d := range s.runners {
		for i := range d.Points {
			if c, ok := s.change(d, i); ok {
				e.Changes = append(e.Changes, c)
			}
		}
	}
	return e
}
