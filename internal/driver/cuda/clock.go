//go:build cuda && cgo && linux

package cuda

import (
	"time"

	"gorgonia.org/cu"
)

// A clock adds up the kernels' running times, from a pair of CUDA events around each launch. One pair
// around a whole submission would also count the time in which the device waits for the host, because
// each launch starts as soon as it is queued.
type clock struct {
	spans       [256]span // a ring buffer, so the host runs at most this many launches ahead
	first, next int       // the launches numbered first to next-1 have times that are still unread
}

type span struct{ start, end cu.Event }

func (c *clock) time(stream cu.Stream, total *time.Duration, launch func() error) (err error) {
	s := &c.spans[c.next%len(c.spans)]
	if c.next-c.first == len(c.spans) {
		if err := s.end.Synchronize(); err != nil {
			return err
		}
		if err := c.collect(c.first+1, total); err != nil {
			return err
		}
	}
	for _, e := range []*cu.Event{&s.start, &s.end} {
		if *e == (cu.Event{}) {
			if *e, err = cu.MakeEvent(cu.DefaultEvent); err != nil {
				return err
			}
		}
	}
	if err := s.start.Record(stream); err != nil {
		return err
	}
	if err := launch(); err != nil {
		return err
	}
	if err := s.end.Record(stream); err != nil {
		return err
	}
	c.next++
	return nil
}

// collect adds to total the running times of the launches numbered below end. They must have ended,
// because compute-sanitizer counts a request for an unfinished time as an error.
func (c *clock) collect(end int, total *time.Duration) error {
	for ; c.first < end; c.first++ {
		s := c.spans[c.first%len(c.spans)]
		ms, err := s.start.Elapsed(s.end)
		if err != nil {
			return err
		}
		*total += time.Duration(ms * float64(time.Millisecond))
	}
	return nil
}
