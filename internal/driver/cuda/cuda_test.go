//go:build cuda && cgo && linux

package cuda

import (
	_ "embed"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

//go:embed testdata/trials.ptx
var trials string

func trial(name string) kernels.Program {
	return kernels.Program{Source: trials, Entry: "trial_" + name, Block: [3]int{64, 1, 1}}
}

// A rig is an open device with helper methods that fail the test on an error.
type rig struct {
	driver.Driver
	t *testing.T
}

// missing repeats devtest.Missing, which cannot be used here because devtest imports this package.
func missing(t *testing.T, why any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func newRig(t *testing.T) rig {
	t.Helper()
	d, err := open()
	if err != nil {
		missing(t, err)
	}
	r := rig{d, t}
	t.Cleanup(func() { r.must(d.Close()) })
	return r
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) alloc(words int) driver.Range {
	r.t.Helper()
	m, err := r.Alloc(4 * words)
	r.must(err)
	return driver.Range{Mem: m, Size: 4 * words}
}

func (r rig) launch(program kernels.Program, groups [3]int, scalars []uint32, args ...driver.Range) error {
	p, err := r.Compile(program)
	if err != nil {
		return err
	}
	b, err := r.Bind(p, args)
	r.must(err)
	return r.Launch(b, groups, scalars)
}

func (r rig) tryRead(src ...driver.Range) ([]uint32, error) {
	size := 0
	for _, s := range src {
		size += s.Size
	}
	stage, err := r.NewStage(size)
	if err != nil {
		return nil, err
	}
	defer stage.Free()
	if err := stage.Start(src); err != nil {
		return nil, err
	}
	for ; ; time.Sleep(50 * time.Microsecond) {
		if data, done, err := stage.Poll(); done || err != nil {
			return slices.Clone(kernels.As[uint32](data)), err
		}
	}
}

func (r rig) expect(want []uint32, src ...driver.Range) {
	r.t.Helper()
	got, err := r.tryRead(src...)
	r.must(err)
	if !slices.Equal(got, want) {
		r.t.Fatalf("read %d words starting %v, want %d starting %v", len(got), got[:min(8, len(got))], len(want), want[:min(8, len(want))])
	}
}

func count(n int, from uint32) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = from + uint32(i)
	}
	return words
}

func part(r driver.Range, first, words int) driver.Range {
	return driver.Range{Mem: r.Mem, Offset: 4 * first, Size: 4 * words}
}

func TestWorkRunsInTheOrderQueued(t *testing.T) {
	r := newRig(t)
	a, b := r.alloc(100), r.alloc(100)
	words := count(100, 0)
	r.must(r.Write(a, kernels.Bytes(words)))
	clear(words) // the caller may reuse its buffer at once
	r.must(r.launch(trial("add"), [3]int{1, 2, 1}, []uint32{100, 1000}, a, b))
	r.must(r.Write(a, kernels.Bytes(count(100, 500))))
	r.must(r.Zero(part(b, 1, 2)))
	r.must(r.Copy(part(b, 3, 1), part(a, 7, 1)))
	r.expect([]uint32{1000, 0, 0, 507, 1004, 1099, 500}, part(b, 0, 5), part(b, 99, 1), part(a, 0, 1))
}

func TestUploadsLongerThanTheRing(t *testing.T) {
	r := newRig(t)
	words := count(4*uploadSlot/4+3, 1)
	a := r.alloc(len(words))
	r.must(r.Write(part(a, 0, 5), kernels.Bytes(words[:5])))
	r.must(r.Write(part(a, 5, len(words)-5), kernels.Bytes(words[5:])))
	r.expect(words, a)
}

func TestMoreLaunchesThanTheClockHolds(t *testing.T) {
	r := newRig(t)
	a, b := r.alloc(4), r.alloc(4)
	r.must(r.Zero(a))
	for range 600 {
		r.must(r.launch(trial("add"), [3]int{1, 1, 1}, []uint32{4, 1}, a, b))
		a, b = b, a
	}
	r.expect([]uint32{600, 600, 600, 600}, a)
	if c := r.Counters(); c.Submissions != 1 || c.DeviceTime == 0 {
		t.Errorf("counters are %+v, want one submission and some device time", c)
	}
}

func TestFreeUnderQueuedWork(t *testing.T) {
	r := newRig(t)
	a, b := r.alloc(64), r.alloc(64)
	r.must(r.Write(a, kernels.Bytes(count(64, 0))))
	r.must(r.launch(trial("add"), [3]int{1, 1, 1}, []uint32{64, 9}, a, b))
	abandoned, err := r.NewStage(b.Size)
	r.must(err)
	r.must(abandoned.Start([]driver.Range{b}))
	abandoned.Free()
	r.Free(a.Mem)
	r.expect(count(64, 9), b)
	r.Free(b.Mem)
	if n, waiting := r.Counters().Objects, len(r.Driver.(*device).retired); n != 1 || waiting != 0 {
		t.Errorf("%d objects live and %d wait to be freed, want the module alone", n, waiting)
	}
}

func TestTwoDevicesFromChangingThreads(t *testing.T) {
	rigs := []rig{newRig(t), newRig(t)}
	ranges := []driver.Range{rigs[0].alloc(20), rigs[1].alloc(20)}
	for i := range 40 {
		done := make(chan error)
		go func() {
			runtime.LockOSThread() // the thread ends with the goroutine
			done <- rigs[i%2].Write(part(ranges[i%2], i/2, 1), kernels.Bytes(count(1, uint32(i/2+i%2*100))))
		}()
		rigs[0].must(<-done)
	}
	rigs[0].expect(count(20, 0), ranges[0])
	rigs[1].expect(count(20, 100), ranges[1])
}

func TestOutOfMemory(t *testing.T) {
	r := newRig(t)
	if _, err := r.Alloc(1 << 44); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Fatalf("allocating 16 TiB: %v", err)
	}
	a := r.alloc(1)
	r.must(r.Zero(a))
	r.expect([]uint32{0}, a)
}

func TestRefusedLaunchLeavesTheDeviceUsable(t *testing.T) {
	r := newRig(t)
	a, b := r.alloc(4), r.alloc(4)
	r.must(r.Zero(a))
	wide, greedy := trial("add"), trial("add")
	wide.Block[0], greedy.Shared = 65, 48<<10+1
	for name, err := range map[string]error{
		"no such kernel":             r.launch(trial("none"), [3]int{1, 1, 1}, nil),
		"a block over its bounds":    r.launch(wide, [3]int{1, 1, 1}, []uint32{4, 1}, a, b),
		"too much shared memory":     r.launch(greedy, [3]int{1, 1, 1}, []uint32{4, 1}, a, b),
		"a grid with too many lines": r.launch(trial("add"), [3]int{1, 65536, 1}, []uint32{4, 1}, a, b),
	} {
		if err == nil || errors.Is(err, driver.ErrDeviceLost) || !strings.Contains(err.Error(), "trial_") {
			t.Errorf("%s: %v, want a plain error that names the kernel", name, err)
		}
	}
	r.expect(make([]uint32, 4), a)
}
