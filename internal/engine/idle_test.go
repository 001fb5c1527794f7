package engine

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// A countingCard is a hardware GPU that only counts the bytes of its buffers. A freed buffer counts until it
// is reclaimed, which fails while the card is busy.
type countingCard struct {
	driver.Driver
	bytes, freed atomic.Int64
	busy         atomic.Bool
}

func (*countingCard) Info() driver.Info                { return driver.Info{Device: "cuda"} }
func (*countingCard) Caps() kernels.Caps               { return kernels.Caps{MaxBinding: maxIdle} }
func (*countingCard) Write(driver.Range, []byte) error { return nil }
func (*countingCard) Close() error                     { return nil }
func (c *countingCard) Free(m driver.Mem)              { c.freed.Add(int64(*m.(*int))) }

func (c *countingCard) Reclaim() bool {
	if !c.busy.Load() {
		c.bytes.Add(-c.freed.Swap(0))
	}
	return !c.busy.Load()
}

func (c *countingCard) Alloc(size int) (driver.Mem, error) {
	c.bytes.Add(int64(size))
	return &size, nil
}

func TestAnIdleSessionGivesBackItsLargeBuffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		card := new(countingCard)
		g, err := NewGPU(card, Config{})
		if err != nil {
			t.Fatal(err)
		}
		alloc := func(size int) Store {
			s, err := g.Alloc(t.Context(), size, false)
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
		wantAfter := func(pause time.Duration, buffers int64, when string) {
			time.Sleep(pause)
			synctest.Wait()
			if got := card.bytes.Load() / maxIdle; got != buffers {
				t.Errorf("%s, the card holds %d large buffers; want %d", when, got, buffers)
			}
		}
		large := alloc(4 * maxIdle)
		wantAfter(2*idleDelay, 4, "with a tensor in use")
		g.Free(large)
		wantAfter(idleDelay, 1, "after a release and no further call")

		g.Free(alloc(4 * maxIdle))
		for range 3 {
			alloc(0)
			wantAfter(idleDelay-time.Millisecond, 4, "between calls")
		}
		wantAfter(time.Millisecond, 1, "after the last call")

		card.busy.Store(true)
		g.Free(alloc(4 * maxIdle))
		wantAfter(idleDelay, 4, "during a long kernel")
		card.busy.Store(false)
		wantAfter(idleDelay, 1, "after that kernel")

		g.Free(alloc(4 * maxIdle))
		if err := g.Close(); err != nil {
			t.Fatal(err)
		}
		wantAfter(2*idleDelay, 4, "after Close, when the driver must not be called")
	})
}
