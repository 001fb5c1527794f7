package remote

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
)

// A mockGPU is a CPU engine that calls itself a GPU, and whose memory can be taken by another program.
type mockGPU struct {
	engine.Engine
	full atomic.Bool
}

func (*mockGPU) Info() driver.Info { return driver.Info{Device: "cuda"} }

func (m *mockGPU) Alloc(ctx context.Context, size int, zero bool) (engine.ID, error) {
	if m.full.Load() {
		return 0, driver.ErrOutOfMemory
	}
	return m.Engine.Alloc(ctx, size, zero)
}

// A chain is a tensor of four bytes on a mockGPU, from which each step makes the next.
type chain struct {
	*client
	gpu *mockGPU
	t   *testing.T
	id  engine.ID
}

// newChain returns a chain that has taken enough steps for its next one to be posted.
func newChain(t *testing.T) (c *chain, steps byte) {
	gpu := &mockGPU{Engine: engine.New(engine.NewHost(engine.Config{Device: "cpu", Budget: 1 << 20}))}
	c = &chain{client: attach(t, serveEngine(t, gpu)).(*client), gpu: gpu, t: t}
	c.id = c.must(c.Alloc(t.Context(), 4, true))
	for before := uint64(0); c.seq != before; steps++ {
		before = c.seq
		c.step()
	}
	return c, steps
}

func (c *chain) must(id engine.ID, err error) engine.ID {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
	return id
}

func (c *chain) addInto(out engine.ID) error {
	return c.Run(c.t.Context(), addOp.With(addParams{1}), []engine.ID{c.id}, []engine.ID{out})
}

func (c *chain) step() {
	next := c.must(c.Alloc(c.t.Context(), 4, false))
	c.must(0, c.addInto(next))
	c.Free(c.id)
	c.id = next
}

func (c *chain) read(id engine.ID) (byte, error) {
	data := make([]byte, 4)
	err := c.Read(c.t.Context(), []engine.Span{{ID: id, Data: data}})
	return data[0], err
}

func TestALoopOnAGPUSeldomWaitsForAReply(t *testing.T) {
	c, steps := newChain(t)
	const more = 2048 // a multiple of 256, so that the bytes come back to their values
	before := c.seq
	for range more {
		c.step()
	}
	if waits := c.seq - before; waits == 0 || waits > 2*more/maxPosted {
		t.Errorf("%d steps waited %d times", more, waits)
	}
	if got, err := c.read(c.id); err != nil || got != steps {
		t.Errorf("got %d, %v; want %d", got, err, steps)
	}
	if err := c.Close(); err != nil || c.gpu.Stats().BytesInUse != 0 {
		t.Errorf("%d bytes are left; %v", c.gpu.Stats().BytesInUse, err)
	}
}

func TestMistakesAreStillReturnedByTheirCalls(t *testing.T) {
	c, _ := newChain(t)
	ctx, freed := t.Context(), c.id
	c.step()
	if err := c.addInto(freed); !errors.Is(err, engine.ErrReleased) {
		t.Errorf("a freed output: %v", err)
	}
	if c.addInto(c.id) == nil || c.Run(ctx, addOp.With(addParams{1}), nil, []engine.ID{c.id}) == nil {
		t.Error("a call with the wrong tensors succeeded")
	}
	if c.Write(ctx, engine.Span{ID: c.id, Offset: 4, Data: make([]byte, 4)}) == nil {
		t.Error("a write past the end succeeded")
	}
	c.Free(c.must(c.Alloc(ctx, 600<<10, false)))
	c.must(c.Alloc(ctx, 600<<10, false))
	if _, err := c.Alloc(ctx, 600<<10, false); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("an allocation beyond the budget: %v", err)
	}
}

func TestAPostedFailureGoesToItsResults(t *testing.T) {
	c, _ := newChain(t)
	ctx := t.Context()
	c.must(0, c.Wait(ctx, engine.ReportFaults))
	c.gpu.full.Store(true)
	c.step()
	c.must(0, c.Wait(ctx, engine.IgnoreFaults))
	c.gpu.full.Store(false)
	c.step()
	if first, second := c.Wait(ctx, engine.ReportFaults), c.Wait(ctx, engine.ReportFaults); !errors.Is(first, driver.ErrOutOfMemory) || second != nil {
		t.Errorf("two waits gave %v and %v", first, second)
	}
	for range 2 {
		if _, err := c.read(c.id); !errors.Is(err, driver.ErrOutOfMemory) {
			t.Errorf("a result of the failed step: %v", err)
		}
		if _, err := c.read(c.must(c.Alloc(ctx, 4, true))); err != nil {
			t.Errorf("another tensor: %v", err)
		}
	}
}

func TestAPostedFailureGoesToItsCaller(t *testing.T) {
	c, _ := newChain(t)
	mine, other := engine.WithNewCaller(t.Context()), engine.WithNewCaller(t.Context())
	c.gpu.full.Store(true)
	out := c.must(c.Alloc(mine, 4, false))
	c.must(0, c.Run(mine, addOp.With(addParams{1}), []engine.ID{c.id}, []engine.ID{out}))
	c.Free(out)
	c.must(0, c.Wait(other, engine.ReportFaults))
	if first, second := c.Wait(mine, engine.ReportFaults), c.Wait(mine, engine.ReportFaults); !errors.Is(first, driver.ErrOutOfMemory) || second != nil {
		t.Errorf("two waits gave %v and %v", first, second)
	}
}
