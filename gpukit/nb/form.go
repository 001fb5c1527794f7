package nb

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/janpfeifer/gonb/gonbui/comms"
)

// GoNB's own widgets wait for ever if no browser answers, and link text/template
// into every cell. This form uses only their channel to the page.

const (
	// GoNB gives up on a connection that takes half a second, as one may on a
	// busy machine, so it is tried more than once.
	connectAttempts = 3
	connectWait     = 4 * time.Second
	// A browser may run a hidden tab's timers only once a minute.
	silenceLimit = 150 * time.Second
)

//go:embed form.js
var formScript string

// A formState holds each control's value by name: the index of a choice or of a
// slider's step, or 0 or 1 for a check box.
type formState map[string]int

// A form is a set of controls in the page.
type form struct {
	slot    slot
	body    strings.Builder
	changed chan struct{} // signals every message, with or without a change

	mu     sync.Mutex
	latest formMessage
}

type formMessage struct {
	Serial int
	Done   bool
	Values formState
}

func newForm() *form {
	return &form{slot: newSlot(), changed: make(chan struct{}, 1), latest: formMessage{Values: formState{}}}
}

// choice adds the form's one drop-down list, set to its first option.
func (f *form) choice(name string, options []string) {
	f.latest.Values[name] = 0
	fmt.Fprintf(&f.body, `<label>%s <select name="%[1]s">`, html.EscapeString(name))
	for i, option := range options {
		fmt.Fprintf(&f.body, `<option value="%d">%s</option>`, i, html.EscapeString(option))
	}
	f.body.WriteString("</select></label>\n")
}

func (f *form) checkBox(name, label string, checked bool) {
	attribute := ""
	if f.latest.Values[name] = 0; checked {
		f.latest.Values[name], attribute = 1, " checked"
	}
	fmt.Fprintf(&f.body, `<label style="margin-left:1em"><input type="checkbox" name="%s"%s> %s</label>`+"\n",
		html.EscapeString(name), attribute, html.EscapeString(label))
}

// slider adds a slider over steps, shown while the list is at that choice.
func (f *form) slider(choice int, name, label string, steps []int, start int) {
	f.latest.Values[name] = start
	encoded, _ := json.Marshal(steps)
	fmt.Fprintf(&f.body, `<div data-choice="%d"><label><span style="display:inline-block;width:12em">%s</span> `+
		`<input type="range" name="%s" min="0" max="%d" value="%d" data-steps="%s" style="width:20em;vertical-align:middle"> <output></output></label></div>`+"\n",
		choice, html.EscapeString(label), html.EscapeString(name), len(steps)-1, start, encoded)
}

// state returns the controls' values, and whether Done was pressed.
func (f *form) state() (formState, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.latest.Values), f.latest.Done
}

// receive takes a message from the page. Messages may overtake each other.
func (f *form) receive(_, text string) {
	var m formMessage
	if json.Unmarshal([]byte(text), &m) != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.Serial > f.latest.Serial {
		f.latest.Serial, f.latest.Values = m.Serial, m.Values
	}
	f.latest.Done = f.latest.Done || m.Done
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// connect shows the form, and reports whether a page answered.
func (f *form) connect(ctx context.Context) bool {
	id := string(f.slot)
	comms.Subscribe(id, f.receive)
	// JupyterLab would take the arrow keys, but for the attribute.
	f.slot.setHTML(fmt.Sprintf(`<div id="%s" class="gpukit-explorer" data-lm-suppress-shortcuts="true" style="line-height:2">%s<button type="button">Done</button> `+
		"Other cells wait until you press it.</div>\n<script>(%s)(%[1]q)</script>", id, f.body.String(), formScript))
	for attempt := range connectAttempts {
		timeout := time.After(connectWait)
		if attempt > 0 {
			comms.Start()
		}
		select {
		case <-f.changed:
			return true
		case <-ctx.Done():
			return false
		case <-timeout:
		}
	}
	return false
}

// follow calls draw whenever the controls differ from drawn, cancelling a call
// that is out of date. It returns at Done or an interrupt, or when the page has
// gone.
func (f *form) follow(ctx context.Context, drawn formState, draw func(context.Context, formState)) {
	var drawing sync.WaitGroup
	cancel := func() {}
	defer func() { cancel() }()
	defer drawing.Wait()
	for {
		state, done := f.state()
		if !maps.Equal(state, drawn) {
			cancel()
			drawing.Wait()
			drawn = state
			current, stop := context.WithCancel(ctx)
			cancel = stop
			drawing.Go(func() { draw(current, state) })
		}
		if done {
			return
		}
		select {
		case <-f.changed:
		case <-ctx.Done():
			return
		case <-time.After(silenceLimit):
			return
		}
	}
}
