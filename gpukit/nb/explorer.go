//go:build !gpukit_no_results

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
	"github.com/gpukit-go/gpukit/internal/notebook/cell"
	"github.com/gpukit-go/gpukit/internal/report/display"
)

const (
	// The explorer's measurements are short, so that the charts keep up with the sliders.
	exploreRepeats = 3
	exploreBudget  = 2 * time.Second
	exploreSizes   = 4 // the most sizes in one sweep
)

// measuringHTML is shown above the results while they are out of date.
const measuringHTML = "<i>Measuring…</i>"

// An explorer shows a form, and redraws its results in fixed output slots at each change.
type explorer struct {
	form      *form
	workloads []exploredWorkload
	devices   []string

	status, measured, findings, timing, parity outputSlot
}

func explore(ctx context.Context, subjects []exploredWorkload) error {
	e := newExplorer(ctx, subjects)
	if !interactive() {
		return e.draw(ctx, e.form.defaults)
	}
	listening, stop := context.WithCancel(ctx)
	defer stop()
	// A slot's position is fixed when it is first set, so setting these now keeps them above the
	// charts.
	for _, s := range []outputSlot{e.form.slot, e.status, e.measured} {
		s.setHTML("")
	}
	unpin := cellProgress.pin(e.status, measuringHTML)
	end, cancelled := redrawOnChange(ctx, e.form.open(listening), e.form.defaults, e.redraw)
	unpin()
	if cancelled {
		e.status.setHTML("<i>The last measurement was cancelled.</i>")
	}
	e.form.slot.setHTML("<i>" + closingMessage(end) + "</i>")
	return ctx.Err()
}

func closingMessage(end cell.CloseReason) string {
	switch end {
	case neverConnected:
		return "The controls could not connect to the kernel, so these are the defaults."
	case cell.OtherCellsRun:
		return "The explorer closed to let other cells run. Run the cell again to explore further."
	}
	return "Run the cell again to explore further."
}

func newExplorer(ctx context.Context, subjects []exploredWorkload) *explorer {
	e := &explorer{
		form: newForm(), workloads: subjects,
		status: newOutputSlot(), measured: newOutputSlot(), findings: newOutputSlot(), timing: newOutputSlot(), parity: newOutputSlot(),
	}
	if len(subjects) > 1 {
		var names []string
		for _, s := range subjects {
			names = append(names, s.name)
		}
		e.form.dropDown("workload", names)
	}
	chosen := cell.Current().Device
	for _, d := range gpukit.Devices(ctx) {
		if d.Usable && d.Device != "reference" { // reference always runs, to give the expected answer
			e.devices = append(e.devices, d.Device)
			e.form.checkBox(d.Device, d.Label(), chosen == "auto" || chosen == d.Device || d.Device == "cpu")
		}
	}
	for i, s := range subjects {
		e.form.slider(i, s.controlName(s.size), "size, in "+s.unit, s.size.steps, s.size.start)
		for _, k := range s.knobs {
			if k.isSwitch() {
				e.form.toggle(i, s.controlName(k), k.name, k.start == 1)
			} else {
				e.form.slider(i, s.controlName(k), k.name, k.steps, k.start)
			}
		}
	}
	return e
}

// controlName returns the name of a slider's input element in the form.
func (s exploredWorkload) controlName(k slider) string { return s.name + "." + k.name }

// A measurementRequest holds the workload, sizes, knobs and devices that the form selects.
type measurementRequest struct {
	workload exploredWorkload
	sizes    []int
	knobs    map[string]int
	devices  []string
}

func (e *explorer) requestFor(state formState) measurementRequest {
	within := func(name string, n int) int { return min(max(state[name], 0), n-1) }
	s := e.workloads[within("workload", len(e.workloads))]
	largest := within(s.controlName(s.size), len(s.size.steps))
	asked := measurementRequest{workload: s, sizes: s.size.steps[max(0, largest+1-exploreSizes) : largest+1], knobs: map[string]int{}}
	for _, k := range s.knobs {
		asked.knobs[k.name] = k.steps[within(s.controlName(k), len(k.steps))]
	}
	asked.devices = slices.DeleteFunc(slices.Clone(e.devices), func(d string) bool { return state[d] == 0 })
	if len(asked.devices) == 0 {
		asked.devices = []string{"reference"}
	}
	return asked
}

func (s measurementRequest) String() string {
	parts := []string{fmt.Sprintf("size up to %d", s.sizes[len(s.sizes)-1])}
	for _, k := range s.workload.knobs {
		var value any = s.knobs[k.name]
		if k.isSwitch() {
			value = []string{"off", "on"}[s.knobs[k.name]]
		}
		parts = append(parts, fmt.Sprintf("%s %v", k.name, value))
	}
	return strings.Join(parts, ", ")
}

// redraw calls draw for the form's new state. If draw fails, the error is shown in the page and the
// cell goes on. The previous results are then cleared, since they would seem to belong to the new
// settings.
func (e *explorer) redraw(ctx context.Context, state formState) {
	e.status.setHTML(measuringHTML)
	err := recovering(func() error { return e.draw(ctx, state) })
	if ctx.Err() != nil {
		return
	}
	asked := html.EscapeString(e.requestFor(state).String())
	if err == nil {
		e.measured.setHTML("<small>Measured with " + asked + ".</small>")
		e.status.setHTML("")
		return
	}
	for _, s := range []outputSlot{e.measured, e.findings, e.timing, e.parity} {
		s.setHTML("")
	}
	e.status.setHTML("<b>With " + asked + `:</b><pre style="white-space:pre-wrap">` + html.EscapeString(err.Error()) + "</pre>")
}

// recovering calls measure, and returns a panic in the user's function as an error.
func recovering(measure func() error) (err error) {
	measuring.Add(1)
	defer measuring.Add(-1)
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the workload panicked: %v", r)
		}
	}()
	return measure()
}

// draw measures what state asks for, and shows it.
func (e *explorer) draw(ctx context.Context, state formState) error {
	asked := e.requestFor(state)
	result, err := compare.Run(ctx, asked.workload.build(asked.knobs), compare.Devices(asked.devices...), compare.Sizes(asked.sizes...),
		compare.Repeats(exploreRepeats), compare.Budget(exploreBudget), compare.Session(gpukit.Threads(cell.Current().Threads)))
	if err != nil {
		return err
	}
	outputs := []display.Output{display.Result(result)}
	for _, figure := range []chart.Figure{chart.Timing(result), chart.Parity(result)} {
		output, err := display.Figure(figure)
		if err != nil {
			return err
		}
		output.Facts = display.Facts{Kind: "figure"} // keep the figure out of the report's digest, which already covers result
		outputs = append(outputs, output)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	cellProgress.clear()
	for i, s := range []outputSlot{e.findings, e.timing, e.parity} {
		s.set(outputs[i])
	}
	return nil
}
