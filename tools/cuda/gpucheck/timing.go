package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A timing holds the seconds that one call took.
type timing struct {
	Wall   float64 // by the host's clock, with the wait for the device and the trip to the worker
	Device float64 // by the GPU's own clock, or 0 if there is none
}

// seconds returns the time on the device, or the wall time if that is unknown.
func (t timing) seconds() float64 { return cmp.Or(t.Device, t.Wall) }

func microseconds(seconds float64) string { return units.Count(int(seconds*1e6 + 0.5)) }

// String returns the device's time in microseconds, with the wall time in brackets.
func (t timing) String() string {
	if t.Device == 0 {
		return microseconds(t.Wall)
	}
	return fmt.Sprintf("%s (%s)", microseconds(t.Device), microseconds(t.Wall))
}

// rate describes work per second of the device's time, and that rate's share of peak unless peak is 0.
func (t timing) rate(work, peak float64, unit string) string {
	text := giga(work/t.seconds(), unit)
	if peak > 0 {
		text += ", " + units.Percent(work/t.seconds()/peak) + " of the peak"
	}
	return fmt.Sprintf("%s; %s µs on the device, %s µs of wall time", text, microseconds(t.Device), microseconds(t.Wall))
}

func giga(perSecond float64, unit string) string { return units.Number(perSecond/1e9) + " G" + unit }

// best returns the timing of the fastest of two to four runs. It stops early once they have taken a second.
func (b *bench) best(s *gpukit.Session, run func()) timing {
	var timings []timing
	for start := time.Now(); len(timings) < 2 || len(timings) < 4 && time.Since(start) < time.Second; {
		ok(s.Wait(b.ctx))
		before, began := s.Stats(), time.Now()
		run()
		ok(s.Wait(b.ctx))
		timings = append(timings, timing{time.Since(began).Seconds(), s.Stats().Since(before).DeviceTime.Seconds()})
	}
	return slices.MinFunc(timings, func(a, b timing) int { return cmp.Compare(a.Wall, b.Wall) })
}

// peaks holds a card's measured peak rates, per second. They are 0 if they cannot be measured.
type peaks struct {
	float32, float64, bandwidth float64
}

func (b *bench) peaks(s *gpukit.Session) peaks {
	p := must(s.Profile(b.ctx, func(ctx context.Context) error {
		_, err := gpukit.Multiply(ctx, s, []float32{1}, []float32{1}, 1, 1, 1)
		return err
	})).Peaks
	if p == nil {
		return peaks{}
	}
	return peaks{p.Float32, p.Float64, p.Memory[len(p.Memory)-1].Bandwidth}
}
