package nb

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/notebook/cell"
	"github.com/gpukit-go/gpukit/internal/app/report/display"
	"github.com/gpukit-go/gpukit/internal/app/workload"
)

const (
	// A redraw measures little, so that it follows the sliders.
	exploreRepeats = 3
	exploreBudget  = 2 * time.Second
	exploreSizes   = 4  // the most sizes in one sweep
	maxSteps       = 64 // a knob with more values moves by doubling
)

// Explore shows controls for a workload, the devices, the largest size and the
// workload's knobs, such as band or batch. Each change measures again and redraws
// the timing and parity charts, until Done is pressed or the cell is interrupted.
// It offers the named workloads of [compare.Builtin], or all of them.
//
// Headless, or where the page cannot connect to the kernel, it draws the first
// workload with its defaults and returns.
func Explore(workloads ...string) { failOn(explore(Context(), workloads)) }

// An explorer draws in the same places again and again.
type explorer struct {
	form      *form
	workloads []string
	sliders   [][]slider // of each workload, the size first
	devices   []string

	status, findings, timing, parity slot
}

type slider struct {
	name  string
	steps []int
	start int // an index of steps
}

func explore(ctx context.Context, workloads []string) error {
	e, err := newExplorer(ctx, workloads)
	if err != nil {
		return err
	}
	defaults, _ := e.form.state()
	if !interactive() {
		return e.draw(ctx, defaults)
	}
	for _, s := range []slot{e.form.slot, e.status} {
		s.setHTML("") // keeps its place above the charts
	}
	defer bar.pin(e.status)()
	redraw := func(ctx context.Context, state formState) {
		e.status.setHTML("<i>Measuring…</i>")
		message := ""
		if err := e.draw(ctx, state); err != nil && ctx.Err() == nil {
			message = "<b>" + html.EscapeString(err.Error()) + "</b>"
		}
		e.status.setHTML(message)
	}
	redraw(ctx, defaults)
	farewell := "The controls could not connect to the kernel, so these are the defaults."
	if e.form.connect(ctx) {
		e.form.follow(ctx, defaults, redraw)
		farewell = "Run the cell again to explore further."
	}
	e.form.slot.setHTML("<i>" + farewell + "</i>")
	return ctx.Err()
}

func newExplorer(ctx context.Context, workloads []string) (*explorer, error) {
	all := slices.Sorted(slices.Values(compare.Builtins()))
	if len(workloads) == 0 {
		workloads = all
	}
	e := &explorer{form: newForm(), workloads: workloads, status: newSlot(), findings: newSlot(), timing: newSlot(), parity: newSlot()}
	e.form.choice("workload", workloads)
	chosen := cell.Current().Device
	for _, d := range gpukit.Devices(ctx) {
		if d.Usable && d.Device != "reference" { // which always runs, for the expected answer
			e.devices = append(e.devices, d.Device)
			e.form.checkBox(d.Device, d.Label(), chosen == "auto" || chosen == d.Device || d.Device == "cpu")
		}
	}
	for i, name := range workloads {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("explore: there is no workload %q, only %s", name, strings.Join(all, ", "))
		}
		w := compare.Builtin(name, Seed(), nil)
		sliders := []slider{{"size", w.Sizes, min(len(w.Sizes), exploreSizes) - 1}}
		for _, k := range workload.Named[compare.Workload](name).Knobs() {
			sliders = append(sliders, knobSlider(k))
		}
		for j, s := range sliders {
			label := s.name
			if j == 0 {
				label = "size, in " + w.Unit
			}
			e.form.slider(i, name+"."+s.name, label, s.steps, s.start)
		}
		e.sliders = append(e.sliders, sliders)
	}
	return e, nil
}

func knobSlider(k workload.Setting) slider {
	steps := []int{k.Min, k.KnobDefault(), k.Max}
	for v := k.Min; v < k.Max; v++ {
		if k.Max-k.Min <= maxSteps || v&(v-1) == 0 {
			steps = append(steps, v)
		}
	}
	steps = slices.Compact(slices.Sorted(slices.Values(steps)))
	return slider{k.Name, steps, slices.Index(steps, k.KnobDefault())}
}

// draw measures what state asks for, and shows it.
func (e *explorer) draw(ctx context.Context, state formState) error {
	within := func(name string, n int) int { return min(max(state[name], 0), n-1) }
	chosen := within("workload", len(e.workloads))
	name, knobs := e.workloads[chosen], map[string]int{}
	var sizes []int
	for i, s := range e.sliders[chosen] {
		if at := within(name+"."+s.name, len(s.steps)); i == 0 {
			sizes = s.steps[max(0, at+1-exploreSizes) : at+1]
		} else {
			knobs[s.name] = s.steps[at]
		}
	}
	devices := slices.DeleteFunc(slices.Clone(e.devices), func(d string) bool { return state[d] == 0 })
	if len(devices) == 0 {
		devices = []string{"reference"}
	}
	result, err := compare.Run(ctx, compare.Builtin(name, Seed(), knobs), compare.Devices(devices...), compare.Sizes(sizes...),
		compare.Repeats(exploreRepeats), compare.Budget(exploreBudget), compare.Session(gpukit.Threads(cell.Current().Threads)))
	if err != nil {
		return err
	}
	bar.clear()
	e.findings.set(display.Result(result))
	for i, figure := range []chart.Figure{chart.Timing(result), chart.Parity(result)} {
		output, err := display.Figure(figure)
		if err != nil {
			return err
		}
		output.Facts = display.Facts{Kind: "figure"} // the result's digest covers it
		[]slot{e.timing, e.parity}[i].set(output)
	}
	return nil
}
