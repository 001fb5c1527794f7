package compare

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
)

// An Option configures [Run], [Profile] or [Tune].
type Option func(*settings)

type settings struct {
	devices []string
	session []gpukit.Option
	sizes   []int
	repeats int
	budget  time.Duration
	within  *float64

	earlier    *Result
	hasEarlier bool // Against was given, though perhaps a nil

	pace func(run time.Duration) float64 // measurePace, unless a test replaces it
}

// Devices names the devices to run on, instead of every usable one. It is an
// error if one is missing. Run adds the source of the expected answer.
func Devices(names ...string) Option { return func(s *settings) { s.devices = names } }

// Session passes options, such as gpukit.Threads or gpukit.GPUsInWorker, to
// every session. A gpukit.On among them has no effect; use [Devices].
func Session(options ...gpukit.Option) Option {
	return func(s *settings) { s.session = append(s.session, options...) }
}

// Sizes replaces the workload's sizes.
func Sizes(sizes ...int) Option { return func(s *settings) { s.sizes = sizes } }

// Repeats sets the most warm runs at each size. The default is 9.
func Repeats(n int) Option { return func(s *settings) { s.repeats = n } }

// Budget sets about how long each device may take over all sizes. A slow device
// repeats less, then skips the largest sizes and says so; the smallest always
// runs. Before it skips a size that may be affordable, it tries sizes in between,
// each four times the last. The cold start is not counted. The default is 15
// seconds, and zero means no limit.
func Budget(d time.Duration) Option { return func(s *settings) { s.budget = d } }

// Within replaces the bound on the error of every real output. Zero demands
// the same bits.
func Within(bound float64) Option { return func(s *settings) { s.within = &bound } }

// Against sets the run beside an earlier one of the same workload, such as [Load]
// returns, and takes its sizes unless [Sizes] gives others. Whatever seems slower is
// measured again, several times. If it still is, [Result.Err] wraps [ErrSlower].
func Against(earlier *Result) Option {
	return func(s *settings) { s.earlier, s.hasEarlier = earlier, true }
}

func settle(w Workload, options []Option) (settings, error) {
	s := settings{repeats: 9, budget: 15 * time.Second, pace: measurePace}
	for _, o := range options {
		o(&s)
	}
	if len(s.sizes) == 0 && s.earlier != nil {
		s.sizes = s.earlier.Sizes
	}
	if len(s.sizes) == 0 {
		s.sizes = w.Sizes
	}
	s.sizes = slices.Compact(slices.Sorted(slices.Values(s.sizes)))
	switch {
	case w.err != nil:
		return s, w.err
	case w.Prepare == nil:
		return s, errors.New("the workload has no Prepare function")
	case len(s.sizes) == 0:
		return s, errors.New("the workload has no sizes")
	case s.sizes[0] < 1:
		return s, fmt.Errorf("size %d is not positive", s.sizes[0])
	case s.repeats < 1:
		return s, fmt.Errorf("%d repeats; at least 1 is needed", s.repeats)
	case s.budget < 0:
		return s, fmt.Errorf("the budget %v is negative", s.budget)
	case s.within != nil && !(*s.within >= 0 && *s.within < incomparable):
		return s, fmt.Errorf("the bound %v is not a finite number from 0 up", *s.within)
	case s.hasEarlier:
		return s, checkEarlier(s.earlier, w, s.sizes)
	}
	return s, nil
}
