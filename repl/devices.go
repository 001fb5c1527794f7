package repl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/units"
)

func init() {
	define(topicDevices, "devices()", "List the devices, and say why any is not usable.", listDevices)
	define(topicDevices, "use(device)", `Switch to auto, cpu, reference, webgpu or cuda.
Variables stay. A tensor made on another device is copied over when it is first used.`, use)
	define(topicDevices, "device()", "Describe the current device.", func(_ *call, s *gpukit.Session) gpukit.Info { return s.Info() })
	define(topicDevices, "stats(since=None)", `Count the device's work: pool reuse, pipelines, submissions, bytes, time.
    before = stats()
    gemm(a, b)
    stats(since=before)`, func(c *call, s *gpukit.Session, since *gpukit.Stats) gpukit.Stats {
		c.heap.collect()
		if since != nil {
			return s.Stats().Since(*since)
		}
		return s.Stats()
	})
	define(topicDevices, "warm(*families)", "Compile pipelines ahead of use: of align, gemm, reduce, activate, or of all.",
		func(c *call, s *gpukit.Session, families []string) error { return s.Warm(c.ctx, families...) })
	define(topicDevices, "wait()", "Wait until the device has done all queued work.",
		func(c *call, s *gpukit.Session) error { return s.Wait(c.ctx) })
	define(topicDevices, "reopen()", "Open a lost device again, and name the tensors that went down with it.", reopen)
	define(topicMeasure, "time(call, repeat=1)", `Time a call, the device's work included, and return its result.
With repeat above 1 it shows the first run and the median of the others.
    c = time(gemm(a, b), repeat=5)`, timeCall).defers = true
	define(topicMeasure, "duration(call, repeat=1)", `Time a call like time, but show nothing and return the time.
Times can be compared, divided and plotted, and .seconds makes one a number.
    plot([duration(gemm(x, x), repeat=5) for x in matrices])`, func(c *call, f starlark.Callable, repeat int) (time.Duration, error) {
		_, times, err := c.measure(f, repeat)
		return median(times), err
	}).defers = true

	describe("device", "A device, from device().", describeDevice, exported[gpukit.Info]())
	describe("stats", "A device's counters, from stats().", gpukit.Stats.String,
		exported[gpukit.Stats]().with(fields[gpukit.Stats]{"reuse_rate": func(s gpukit.Stats) any { return s.ReuseRate() }}))
	shownBy(func(c *call, s gpukit.Stats) error { return c.emit(s, s.String()) })
}

func describeDevice(info gpukit.Info) string {
	if info.Adapter == "" {
		return info.Label()
	}
	return info.Label() + ": " + info.Adapter
}

func listDevices(c *call) *table {
	list := gpukit.Devices(c.ctx, c.Options...)
	return newTable([]string{"device", "usable", "f64", "description"}, len(list), func(i, j int) any {
		d, description := list[i], list[i].Problem
		if d.Usable {
			description = strings.TrimLeft(strings.TrimPrefix(describeDevice(d.Info), d.Device), ": ")
		}
		return []any{d.Device, d.Usable, d.F64, description}[j]
	})
}

func use(c *call, device string) error {
	if c.comparing {
		return errors.New("a function that is being compared cannot switch the device")
	}
	s, err := c.open(c.ctx, device)
	if err == nil {
		c.Device, c.current = device, s
	}
	return err
}

func reopen(c *call, s *gpukit.Session) error {
	c.heap.dropUploads(s)
	named, err := s.Reopen(c.ctx)
	if err != nil {
		return err
	}
	c.heap.collect()
	for _, e := range c.heap.entries {
		if t, ok := e.copies[s].(*gpukit.Tensor); ok && isLost(c, s, t) {
			t.Release()
			delete(e.copies, s)
		}
	}
	var variables []string
	for _, name := range c.variables() {
		if holdsLostTensor(c.globals[name], s, maxSides) {
			variables = append(variables, name)
		}
	}
	text := describeDevice(s.Info()) + " is open."
	if variables != nil {
		text += "\nLost variables: " + strings.Join(variables, ", ")
	}
	if named != nil {
		text += "\nLost named tensors: " + strings.Join(named, ", ")
	}
	if variables == nil && named == nil {
		text += " No tensor was lost."
	}
	return c.say(text)
}

func isLost(c *call, s *gpukit.Session, t *gpukit.Tensor) bool {
	probe := makeSlice(t.DType(), min(t.Len(), 1)).Interface()
	return errors.Is(s.Read(c.ctx, t.Into(0, probe)), gpukit.ErrDeviceLost)
}

// holdsLostTensor looks for a tensor whose home is s and that has no copy left.
func holdsLostTensor(v starlark.Value, s *gpukit.Session, depth int) bool {
	var inner []starlark.Value
	switch v := v.(type) {
	case *tensor:
		return v.home == s && v.lost()
	case *starlark.List:
		inner = slices.Collect(v.Elements())
	case starlark.Tuple:
		inner = v
	case *starlark.Dict:
		for _, value := range v.Entries() {
			inner = append(inner, value)
		}
	}
	return depth > 0 && slices.ContainsFunc(inner, func(item starlark.Value) bool { return holdsLostTensor(item, s, depth/2) })
}

// measure calls f that many times, and returns its last result and every time.
func (c *call) measure(f starlark.Callable, repeat int) (result starlark.Value, times []time.Duration, err error) {
	if repeat < 1 {
		return nil, nil, fmt.Errorf("repeat is %d, but must be at least 1", repeat)
	}
	s, err := c.session(c.ctx)
	if err == nil {
		err = s.Wait(c.ctx) // earlier work is not this call's
	}
	for ; err == nil && repeat > 0; repeat-- {
		start, collecting := time.Now(), c.heap.spent
		if result, err = starlark.Call(c.thread, f, nil, nil); err == nil {
			err = c.current.Wait(c.ctx)
		}
		times = append(times, time.Since(start)-(c.heap.spent-collecting))
	}
	return result, times, err
}

// median leaves out the first time, which is cold, unless it is the only one.
func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	warm := slices.Sorted(slices.Values(times[min(1, len(times)-1):]))
	return warm[len(warm)/2]
}

func timeCall(c *call, f starlark.Callable, repeat int) (starlark.Value, error) {
	result, times, err := c.measure(f, repeat)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%v on %s", units.Duration(median(times)), c.current.Info().Label())
	if repeat > 1 {
		text += fmt.Sprintf(" (median of %d; the first run took %v)", repeat-1, units.Duration(times[0]))
	}
	return result, c.say(text)
}
