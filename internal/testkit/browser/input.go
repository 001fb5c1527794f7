package browser

import (
	"fmt"
	"maps"
	"time"
)

// boxOf scrolls to the first element that selector matches, and returns its place once the
// page has stopped moving it.
func (b *Tab) boxOf(selector string) map[string]any {
	b.t.Helper()
	element := fmt.Sprintf("document.querySelector(%q)", selector)
	b.Eval(element + ".scrollIntoViewIfNeeded()")
	var before map[string]any
	for start := time.Now(); time.Since(start) < patience; time.Sleep(2 * pause) {
		box := b.Eval(element + ".getBoundingClientRect().toJSON()").(map[string]any)
		if maps.Equal(box, before) {
			return box
		}
		before = box
	}
	b.t.Fatalf("%s does not come to rest", selector)
	return nil
}

func (b *Tab) mouse(kind string, box map[string]any, across, down float64) {
	b.t.Helper()
	x := box["x"].(float64) + across*box["width"].(float64)
	y := box["y"].(float64) + down*box["height"].(float64)
	b.Call("Input.dispatchMouseEvent", map[string]any{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
}

// Hover moves the mouse to fractions of the width and the height of the first element that
// selector matches.
func (b *Tab) Hover(selector string, across, down float64) {
	b.t.Helper()
	b.mouse("mouseMoved", b.boxOf(selector), across, down)
}

// Drag moves the mouse, pressed, between two fractions of that element's width.
func (b *Tab) Drag(selector string, from, to float64) {
	b.t.Helper()
	box := b.boxOf(selector)
	b.mouse("mousePressed", box, from, 0.5)
	b.mouse("mouseMoved", box, to, 0.5)
	b.mouse("mouseReleased", box, to, 0.5)
}

// Click clicks the middle of that element.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.Drag(selector, 0.5, 0.5)
}

// A Key is a key's name and its virtual key code.
type Key struct {
	name string
	code int
}

// The keys that tests press.
var (
	TabKey    = Key{"Tab", 9}
	ArrowLeft = Key{"ArrowLeft", 37}
	ArrowDown = Key{"ArrowDown", 40}
)

// Press presses and releases a key.
func (b *Tab) Press(key Key) {
	b.t.Helper()
	for _, kind := range []string{"rawKeyDown", "keyUp"} {
		b.Call("Input.dispatchKeyEvent", map[string]any{"type": kind, "key": key.name, "code": key.name, "windowsVirtualKeyCode": key.code})
	}
}
