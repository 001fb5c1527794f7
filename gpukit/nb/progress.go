package nb

import (
	"fmt"
	"html"
	"sync"
	"time"
)

// barInterval is the least time between redraws. A stage that is over sooner
// shows no bar.
const barInterval = 200 * time.Millisecond

// bar is the cell's progress bar.
var bar progressBar

type progressBar struct {
	mu      sync.Mutex
	slot    slot   // empty while no bar is shown
	fixed   bool   // the slot stays the same, because it has a place in a layout
	between string // what a fixed slot shows when a stage has ended
	visible bool
	last    time.Time
}

func (b *progressBar) step(stage string, done, total int) {
	if done >= total {
		b.hide(false)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.last.IsZero() {
		b.last = time.Now()
	}
	if time.Since(b.last) < barInterval {
		return
	}
	if b.slot == "" {
		b.slot = newSlot()
	}
	b.slot.setHTML(fmt.Sprintf(`<progress value="%d" max="%d"></progress> %s: %[1]d of %[2]d`, done, total, html.EscapeString(stage)))
	b.visible, b.last = true, time.Now()
}

// clear removes the bar. The next one appears below what was shown meanwhile.
func (b *progressBar) clear() { b.hide(true) }

func (b *progressBar) hide(leave bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.visible {
		b.slot.setHTML(b.between)
	}
	b.visible = false
	if leave && !b.fixed {
		b.slot, b.last = "", time.Time{}
	}
}

// pin draws every bar in s, and the HTML between after each, until the result is called.
func (b *progressBar) pin(s slot, between string) (unpin func()) {
	set := func(s slot, between string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.visible {
			b.slot.setHTML("")
		}
		b.slot, b.fixed, b.between = s, s != "", between
		b.visible, b.last = false, time.Time{}
	}
	set(s, between)
	return func() { set("", "") }
}
