package repl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	compiler "github.com/gpukit-go/gpukit/internal/compiler/c"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/report/display"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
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
		if since != nil {
			return s.Stats().Since(*since)
		}
		return s.Stats()
	})
	define(topicDevices, "warm(*families)", "Compile pipelines ahead of use. The families are align, gemm, reduce and activate; the default is all.",
		func(c *call, s *gpukit.Session, families []string) error { return s.Warm(c.ctx, families...) })
	define(topicDevices, "wait()", "Wait until the device has done all queued work, pending array expressions included.", wait)
	define(topicDevices, "reopen()", "Open a lost device again, and list the tensors that were lost with it.", reopen)
	define(topicMeasure, "time(call, repeat=1)", `Time a call, the device's work included, and return its result.
With repeat above 1 it shows the first run and the median of the others.
    c = time(gemm(a, b), repeat=5)`, timeCall).lazyArgument = true
	define(topicMeasure, "duration(call, repeat=1)", `Time a call like time, but show nothing and return the time.
Times can be compared, divided and plotted, and .seconds makes one a number.
    plot([duration(gemm(x, x), repeat=5) for x in matrices])`, func(c *call, f starlark.Callable, repeat int) (time.Duration, error) {
		_, times, err := c.measure(f, repeat)
		return median(times), err
	}).lazyArgument = true

	defineRecord("device", "A device, from device().", describeDevice, exportedFields[gpukit.Info]().with(fields[gpukit.Info]{"label": func(i gpukit.Info) any { return i.Label() }}))
	defineRecord("stats", "A device's counters, from stats().", gpukit.Stats.String,
		exportedFields[gpukit.Stats]().with(fields[gpukit.Stats]{"reuse_rate": func(s gpukit.Stats) any { return s.ReuseRate() }}))
	showRecordWith(func(c *call, s gpukit.Stats) error { return c.emit(s, s.String()) })
}

func describeDevice(info gpukit.Info) string {
	if info.Adapter == "" {
		return info.Label()
	}
	return info.Label() + ": " + info.Adapter
}

func listDevices(c *call) *table {
	list := gpukit.Devices(c.ctx, c.Options...)
	t := newTable([]string{"device", "usable", "f64", "software", "adapter"}, len(list), func(i, j int) any {
		d := list[i]
		return []any{d.Device, d.Usable, d.F64, d.Software || d.Emulated, d.Adapter}[j]
	})
	var notes []string
	for _, d := range list {
		if !d.Usable {
			notes = append(notes, c.hangingIndent(d.Device+": ", d.Problem))
		} else if d.Limits() != "" {
			notes = append(notes, c.hangingIndent(d.Device+" limits: ", d.Limits()))
		}
	}
	t.note = strings.Join(notes, "\n")
	return t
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

// reopen reopens every device that the shell has used, and lists the variables and named
// tensors that were lost.
func reopen(c *call, current *gpukit.Session) error {
	if c.comparing {
		return errors.New("a function that is being compared cannot reopen the device")
	}
	var named []string
	for _, device := range slices.Sorted(maps.Keys(c.sessions)) {
		s := c.sessions[device]
		c.heap.dropUploads(s)
		lost, err := s.Reopen(c.ctx)
		if err != nil {
			return err
		}
		named = append(named, lost...)
	}
	c.eachHeldTensor(func(t *tensor) { t.recoverFromLoss() })
	variables := slices.DeleteFunc(c.variables(), func(name string) bool { return !holdsLostTensor(c.globals[name], maxNesting) })
	c.reopenings++
	text := current.Info().Label() + " is open."
	if len(variables) > 0 {
		text += "\nLost variables: " + strings.Join(variables, ", ")
	}
	if len(named) > 0 {
		text += "\nLost named tensors: " + layout.Plain(strings.Join(named, ", "))
	}
	if len(variables)+len(named) == 0 {
		text += " No tensor was lost."
	}
	return c.showText(text)
}

// maxNesting is the depth to which lists and dicts are searched for tensors.
const maxNesting = 3

func holdsLostTensor(v starlark.Value, depth int) (lost bool) {
	eachTensor(v, depth, func(t *tensor) { lost = t.recoverFromLoss() || lost })
	return lost
}

// measure calls f repeat times, and returns the last result and the duration of each call. Each
// duration includes waiting for the device. The first also includes waiting for the C compiler.
func (c *call) measure(f starlark.Callable, repeat int) (result starlark.Value, times []time.Duration, err error) {
	if repeat < 1 {
		return nil, nil, fmt.Errorf("repeat is %d, but must be at least 1", repeat)
	}
	defer func(outer context.Context) { c.ctx = outer }(c.ctx)
	c.ctx = engine.WithNewCaller(compiler.Waiting(c.ctx))
	s, err := c.session(c.ctx)
	if err == nil {
		err = s.Wait(c.ctx) // do not time work that was queued earlier
	}
	for ; err == nil && repeat > 0; repeat-- {
		start := time.Now()
		result, err = starlark.Call(c.thread, f, nil, nil)
		if err == nil {
			err = materializeTensors(result)
		}
		if err == nil {
			err = c.current.Wait(c.ctx)
		}
		times = append(times, time.Since(start))
	}
	return result, times, err
}

// median returns the median of times[1:], the warm runs. The cold run, times[0], is used only if it
// is the only run.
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
	line := func(spell func(time.Duration) string) string {
		text := fmt.Sprintf("%v on %s", spell(median(times)), c.current.Info().Label())
		if repeat > 1 {
			text += fmt.Sprintf(" (median of %d; the first run took %v)", repeat-1, spell(times[0]))
		}
		return text
	}
	text, untimed := line(units.Duration), line(func(time.Duration) string { return display.TimePlaceholder })
	return result, c.emit(display.Formatted{Shown: text, Data: untimed, Excerpt: untimed}, text)
}
