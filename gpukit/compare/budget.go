package compare

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A cost is what one run of a size took.
type cost struct {
	size int
	wall time.Duration
	work float64
}

// cost takes the fastest run, which the machine's other load has touched least.
func (s runSet) cost() cost {
	c := cost{s.size, s.first.Wall, s.work}
	for _, run := range s.warm {
		c.wall = min(c.wall, run.Wall)
	}
	return c
}

// share plans the warm runs of a size. They get a third of an even split of the
// time that is left, which saves the most for the largest sizes.
func (d *runner) share(first gpukit.Profile, left time.Duration, sizesLeft int) plan {
	p := plan{most: d.sweep.repeats, time: left / time.Duration(3*sizesLeft)}
	if d.sweep.budget == 0 {
		p.time = unlimited
	}
	// One run is worth going over that share for, except on the source of expected
	// answers, which should rather reach the next size. A run that compiled, or
	// the device's very first, says too little of a warm one to go without.
	if len(d.Points) == 0 || first.Stats.PipelinesCompiled > 0 || first.Wall < left && !d.isSource() {
		p.least = 1
	}
	if d.session == nil && d.sweep.workload.Interpreted { // only its answer is of use
		return plan{}
	}
	return p
}

// A forecast is the seconds that a run of a larger size should take.
type forecast struct {
	// likely takes a fixed cost, such as a launch's, apart from the cost that grows.
	// most supposes that there is no fixed cost.
	likely, most float64
	// settled reports that the growth was seen above the fixed cost, which is enough to
	// go ahead on.
	settled bool
}

// predict extends the last two costs to size. The part of the time that grows does
// so with a power of the size from 1 to 3: that of the operations' work, or else
// that of the times.
func predict(costs []cost, size int) forecast {
	last := costs[len(costs)-1]
	scale := float64(size) / float64(last.size)
	if len(costs) == 1 {
		linear := last.wall.Seconds() * scale
		if scale > longJump {
			return forecast{likely: linear, most: linear * scale * scale}
		}
		return forecast{likely: linear, most: linear}
	}
	before := costs[len(costs)-2]
	step := float64(last.size) / float64(before.size)
	growth := float64(max(last.wall, 1)) / float64(max(before.wall, 1))
	settled := growth >= 2
	if before.work > 0 && last.work > 0 {
		growth = last.work / before.work
	}
	power := min(max(math.Log(growth)/math.Log(step), 1), 3)
	gained := max(last.wall-before.wall, 0).Seconds()
	growing := min(gained/(1-math.Pow(step, -power)), last.wall.Seconds())
	return forecast{
		likely:  last.wall.Seconds() + growing*(math.Pow(scale, power)-1),
		most:    last.wall.Seconds() * math.Pow(scale, power),
		settled: settled,
	}
}

const (
	// longJump is the ratio of sizes beyond which one size is no guide to the next.
	longJump = 16
	// probeStep is the ratio of a probe's size to the last. Four keeps a size even,
	// square or a power of two, if the workload relies on that.
	probeStep = 4
	// probeShare keeps a probe's run under an eighth of the time that is left.
	probeShare = 8
)

// affords reports whether the budget has room for size, and stops the device if not.
// The times of small sizes are mostly a fixed cost, and say little about a large
// one, and noise can pass for growth. So before it gives up, it probes sizes in between
// for as long as they are cheap.
func (d *runner) affords(ctx context.Context, size int) bool {
	budget := d.sweep.budget
	if len(d.costs) == 0 || budget == 0 {
		return true
	}
	left := func() float64 { return (budget - d.spent).Seconds() }
	f := predict(d.costs, size)
	for f.most > left() && (f.likely > left() || !f.settled) {
		last := d.costs[len(d.costs)-1].size
		if last > (size-1)/probeStep || predict(d.costs, last*probeStep).most > left()/probeShare || !d.probe(ctx, last*probeStep) {
			break
		}
		f = predict(d.costs, size)
	}
	if f.likely <= left() {
		return true
	}
	d.Status = Partial
	d.Problem = fmt.Sprintf("from %s: a run of about %s would exceed what is left of its budget of %s",
		d.sweep.result.size(size), units.Seconds(f.likely), units.Duration(budget))
	return false
}

// probe adds the cost of a size that was not asked for. The workload may not allow
// that size, so neither an error nor a panic is held against it.
func (d *runner) probe(ctx context.Context, size int) (ran bool) {
	start := time.Now()
	defer func() {
		_ = recover()
		d.spent += time.Since(start)
	}()
	s, _, err := d.run(ctx, size, func(runSet) plan { return plan{least: 1, most: 1} })
	if err == nil {
		d.costs = append(d.costs, s.cost())
	}
	return err == nil
}
