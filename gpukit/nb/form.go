//go:build !gpukit_no_results

package nb

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"maps"
	"net"
	"os"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/notebook/cell"
)

// Forms do not use GoNB's widgets, which wait for ever if no browser answers, and which work
// neither under a base URL nor over HTTPS. Instead, a form's script sends the controls' values
// (a cell.FormReport) to `gpukit kernel`, which forwards them to the cell.

const (
	connectWait = 15 * time.Second
	// heartbeatTimeout is how long a connected page may be silent before its form closes. It is
	// long because a browser may run a hidden tab's timers only once a minute.
	heartbeatTimeout = 150 * time.Second
	// cancelWait is how long a closing form waits for a cancelled drawing to end. The wait is
	// limited because a user's function may ignore its context.
	cancelWait = time.Second
)

// These are the reasons to close a form that the notebook cell's program detects by itself. Package
// cell defines the other reasons.
const (
	neverConnected cell.CloseReason = "never connected"
	interrupted    cell.CloseReason = "interrupted"
)

const (
	liveNotice = "Cells queued with this one wait until you press Done."
	deadNotice = "These controls are not connected. Run the cell again to use them."
)

//go:embed form.js
var formScript string

// A formState holds each control's value by name: the index of a choice or of a
// slider's step, or 0 or 1 for a check box.
type formState map[string]int

// A form is a set of controls in the page.
type form struct {
	slot     outputSlot
	body     strings.Builder
	defaults formState
}

func newForm() *form { return &form{slot: newOutputSlot(), defaults: formState{}} }

// dropDown adds the form's one drop-down list, set to its first option.
func (f *form) dropDown(name string, options []string) {
	f.defaults[name] = 0
	fmt.Fprintf(&f.body, `<label style="margin-right:1em">%s <select name="%[1]s">`, html.EscapeString(name))
	for i, option := range options {
		fmt.Fprintf(&f.body, `<option value="%d">%s</option>`, i, html.EscapeString(option))
	}
	f.body.WriteString("</select></label>\n")
}

func (f *form) checkBox(name, label string, checked bool) {
	attribute := ""
	f.defaults[name] = 0
	if checked {
		f.defaults[name], attribute = 1, " checked"
	}
	fmt.Fprintf(&f.body, `<label style="margin-right:1em"><input type="checkbox" name="%s"%s> %s</label>`+"\n",
		html.EscapeString(name), attribute, html.EscapeString(label))
}

// toggle adds a check box on a line of its own. Like a slider, it is visible only while the drop-down
// list's selected index is choice.
func (f *form) toggle(choice int, name, label string, on bool) {
	fmt.Fprintf(&f.body, `<div data-choice="%d">`, choice)
	f.checkBox(name, label, on)
	f.body.WriteString("</div>\n")
}

// slider adds a slider with the values in steps, set to steps[start]. The slider is visible
// only while the drop-down list's selected index is choice.
func (f *form) slider(choice int, name, label string, steps []int, start int) {
	f.defaults[name] = start
	encoded, _ := json.Marshal(steps)
	fmt.Fprintf(&f.body, `<div data-choice="%d"><label><span style="display:inline-block;min-width:12em">%s</span> `+
		`<input type="range" name="%s" min="0" max="%d" value="%d" data-steps="%s" style="width:20em;max-width:70%%;vertical-align:middle"> <output></output></label></div>`+"\n",
		choice, html.EscapeString(label), html.EscapeString(name), len(steps)-1, start, encoded)
}

// markup returns the form's HTML. The controls are disabled until the form's script has
// connected to the cell.
func (f *form) markup() string {
	settings, _ := json.Marshal(map[string]any{
		"kernel": kernelID(), "request": cell.ControlsRequest, "reply": cell.ControlsReply,
		"done": cell.Done, "closed": cell.PageClosed, "live": liveNotice, "dead": deadNotice,
	})
	// data-lm-suppress-shortcuts stops JupyterLab from treating keys in the form as shortcuts.
	return fmt.Sprintf(`<div id="%s" class="gpukit-explorer" data-lm-suppress-shortcuts="true" style="line-height:2">`+
		`<fieldset disabled style="border:0;margin:0;padding:0;min-width:0">%s<button type="button">Done</button></fieldset>`+
		`<i role="status">%s</i></div>`+"\n<script>(%s)(document.currentScript.previousElementSibling, %s)</script>",
		f.slot, f.body.String(), deadNotice, formScript, settings)
}

// open shows the form, and returns a channel of the control values that the page reports. The
// channel closes when ctx ends or the Jupyter kernel stops sending. It closes at once if that
// kernel is not gpukit's.
func (f *form) open(ctx context.Context) <-chan cell.FormReport {
	reports := make(chan cell.FormReport)
	conn, err := net.Dial("unix", os.Getenv(cell.ControlsEnv))
	if err != nil {
		close(reports)
		return reports
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	lines := bufio.NewReader(conn)
	_, _ = fmt.Fprintln(conn, f.slot) // a failure shows in the reads below
	_, _ = lines.ReadString('\n')     // wait for the kernel's acknowledgement
	f.slot.setHTML(f.markup())
	go readReports(ctx, lines, reports)
	return reports
}

func readReports(ctx context.Context, r io.Reader, reports chan<- cell.FormReport) {
	defer close(reports)
	decoder := json.NewDecoder(r)
	for {
		var report cell.FormReport
		if decoder.Decode(&report) != nil {
			return
		}
		select {
		case reports <- report:
		case <-ctx.Done():
			return
		}
	}
}

// redrawOnChange calls draw with state, and again whenever a report changes the state. Only one
// call of draw runs at a time, and a change cancels it. redrawOnChange returns the reason why the
// form closed, and whether a call was left unfinished. If no browser page ever connects, the first
// call runs to its end.
func redrawOnChange(ctx context.Context, reports <-chan cell.FormReport, state formState, draw func(context.Context, formState)) (end cell.CloseReason, cancelled bool) {
	var (
		drawing       chan struct{} // closed when the drawing ends; nil while there is none
		cancel        context.CancelFunc
		stale         = true // state has yet to be drawn
		silenceReason = neverConnected
	)
	silence := time.NewTimer(connectWait)
	defer silence.Stop()
	for end == "" {
		if stale && drawing == nil {
			drawing, cancel = startDrawing(ctx, state, draw)
			stale = false
		}
		if reports == nil && drawing == nil {
			return neverConnected, false
		}
		select {
		case <-drawing:
			drawing = nil
		case <-ctx.Done():
			end = interrupted
		case <-silence.C:
			// A slow page may still connect while the defaults are being drawn.
			if silenceReason == neverConnected && drawing != nil {
				silence.Reset(time.Second)
			} else {
				end = silenceReason
			}
		case report, ok := <-reports:
			switch {
			case !ok && silenceReason == neverConnected:
				reports = nil
			case !ok:
				end = silenceReason
			default:
				end, silenceReason = report.End, cell.PageClosed
				silence.Reset(heartbeatTimeout)
				if report.Values != nil && !maps.Equal(report.Values, state) {
					state, stale = report.Values, true
					cancel()
				}
			}
		}
	}
	cancel()
	if drawing != nil {
		select {
		case <-drawing:
		case <-time.After(cancelWait):
		}
	}
	return end, stale || drawing != nil
}

func startDrawing(ctx context.Context, state formState, draw func(context.Context, formState)) (chan struct{}, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		draw(ctx, state)
	}()
	return ended, cancel
}
