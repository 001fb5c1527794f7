package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/kernels"
)

// How long a user's kernel takes is not known until it has run, and a display's watchdog ends a launch
// after about two seconds. This file sizes such a kernel's launches by the time that earlier ones took.
const (
	// launchTarget is the time that one launch should take at most.
	launchTarget = 200 * time.Millisecond
	// A launch is at most maxGrowth times as large as one that has been timed.
	maxGrowth = 4
	// A kernel's first run times one small launch in each of this many sections of its items, because
	// some parts may be far slower than others, as in a picture of the Mandelbrot set.
	sampledSections = 8
	// maxPaces is the most kernels whose pace is kept. When it is reached, all are measured again.
	maxPaces = 1024
)

// A pace is what is known of one kernel's speed.
type pace struct {
	size int // how many items fit in one launch, or 0 if the kernel has not been timed
	// floor is the longest time that a launch of the least size took. A smaller launch would be no faster.
	floor time.Duration
	// whole is the time of the last timed run, if one launch could have done it, and otherwise 0.
	whole time.Duration
}

// target returns the time to aim for. If even the least launch is slow, that may be the time of one item
// on an otherwise idle card, so a launch may take twice as long in order to fill the card.
func (p *pace) target() time.Duration { return max(launchTarget, 2*p.floor) }

// fit returns how many items should go in a launch, given that count of them took the given time.
func (p *pace) fit(count, least int, took time.Duration) int {
	growth := min(float64(p.target())/float64(max(took, 1)), maxGrowth)
	return max(int(growth*float64(count)/float64(least)+0.25), 1) * least
}

// A section is a range of items that are still to be launched, with the time that its sample took.
type section struct {
	first, end int
	sample     time.Duration
}

// run launches the items from 0 up to n. timed must launch a part of them, wait, and return the time.
func (p *pace) run(n, least int, timed func(first, count int) time.Duration) {
	var total, slowest time.Duration
	var slowestCount int
	launch := func(s *section, size int) (count int, took time.Duration) {
		count = min(size, s.end-s.first)
		took = timed(s.first, count)
		s.first, total = s.first+count, total+took
		if count <= least {
			p.floor = max(p.floor, took)
		}
		if took >= slowest {
			slowest, slowestCount = took, count
		}
		return count, took
	}

	known, size, sections := p.size > 0, max(p.size, least), []section{{0, n, 0}}
	if !known && n >= maxGrowth*sampledSections*least {
		sections = divide(n, least)
		for i := range sections {
			if slowest >= launchTarget/2 { // further samples would be costly, so the rest counts as slow
				sections[i].sample = slowest
			} else {
				_, sections[i].sample = launch(&sections[i], least)
			}
		}
		slices.SortStableFunc(sections, func(a, b section) int { return cmp.Compare(b.sample, a.sample) })
		size = p.fit(least, least, slowest)
	}
	for _, s := range sections {
		for s.first < s.end {
			count, took := launch(&s, size)
			switch fit := p.fit(count, least, took); {
			case took > p.target():
				size = fit
			case known: // the size suits the slowest part of the last run, which may be still to come
			case slowest >= p.target()/2 && slowestCount > least:
				size = max(size, min(fit, size+max(size/4/least, 1)*least))
			default:
				size = max(size, fit)
			}
		}
	}

	switch p.whole = 0; {
	case total <= p.target():
		p.size, p.whole = max(p.fit(n, least, total), kernels.CeilDiv(n, least)*least), max(total, 1)
	case slowestCount > least:
		p.size = p.fit(slowestCount, least, slowest)
	default:
		p.size = size
	}
}

// divide returns about sampledSections sections that cover the items from 0 up to n. Each starts at a
// multiple of least.
func divide(n, least int) (sections []section) {
	length := kernels.CeilDiv(n, sampledSections*least) * least
	for first := 0; first < n; first += length {
		sections = append(sections, section{first: first, end: min(first+length, n)})
	}
	return sections
}

// A paceTable holds the pace of each kernel that has been timed.
type paceTable struct {
	byKey map[any]pace
	// untimed holds the keys of the kernels that were launched without a wait since the last read-back.
	untimed map[any]bool
	// unsubmitted is the expected time of those launches that the driver may still hold back.
	unsubmitted time.Duration
}

func (p *launchPlan) Pace(key any, n, least int, launch func(first, count int)) {
	t := &p.paces
	known := t.byKey[key]
	if known.whole > 0 && n <= known.size {
		// Some watchdogs time a whole submission, so a long one is ended here.
		if t.unsubmitted += known.whole; t.unsubmitted > launchTarget {
			p.timed(&p.stats.Phases.Submit, p.driver.Submit)
			t.unsubmitted = known.whole
		}
		t.untimed[key] = true
		launch(0, n)
		return
	}
	known.run(n, least, func(first, count int) time.Duration {
		if p.queuedLaunches > 0 || p.queuedBytes > 0 {
			p.wait()
		}
		launch(first, count)
		start := time.Now()
		p.wait()
		return time.Since(start)
	})
	if t.byKey == nil || len(t.byKey) >= maxPaces {
		t.byKey, t.untimed = map[any]pace{}, map[any]bool{}
	}
	t.byKey[key] = known
}

// noteWait is told how long a read-back waited for the device. A long wait may mean that a kernel has
// become slower with its data, so the kernels that it waited for are timed at their next run.
func (t *paceTable) noteWait(waited time.Duration) {
	if waited > 2*launchTarget {
		for key := range t.untimed {
			known := t.byKey[key]
			known.whole = 0
			t.byKey[key] = known
		}
	}
	clear(t.untimed)
	t.unsubmitted = 0
}
