package browser

import (
	_ "embed"
	"fmt"
)

// A View is a way of looking at a page.
type View struct {
	Media string // "screen" or "print"
	Width int    // in CSS pixels
	Dark  bool
}

// The views that a report must suit. A4 is its width within the page's margins of 14 mm.
var (
	Desktop = View{Media: "screen", Width: 1280}
	Phone   = View{Media: "screen", Width: 390}
	A4      = View{Media: "print", Width: 688}
)

// Show changes to a view.
func (b *Tab) Show(v View) {
	b.t.Helper()
	scheme := map[bool]string{false: "light", true: "dark"}[v.Dark]
	b.Call("Emulation.setScrollbarsHidden", map[string]any{"hidden": true})
	b.Call("Emulation.setDeviceMetricsOverride", map[string]any{"width": v.Width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	b.Call("Emulation.setEmulatedMedia", map[string]any{"media": v.Media, "features": []any{map[string]any{"name": "prefers-color-scheme", "value": scheme}}})
}

//go:embed misfits.js
var misfits string

// Misfits lists what does not fit in the present view: what reaches beyond the page or its
// chart, hides in a scroll box, is too small to read, or is left out in print.
func (b *Tab) Misfits() (found []string) {
	b.t.Helper()
	for _, misfit := range b.Eval(misfits).([]any) {
		found = append(found, misfit.(string))
	}
	return found
}

// CheckFit fails the test if anything on a page does not fit a phone or paper, with or
// without its script.
func (b *Tab) CheckFit(path string) {
	b.t.Helper()
	for _, noScript := range []bool{true, false} {
		b.Call("Emulation.setScriptExecutionDisabled", map[string]any{"value": noScript})
		b.Load(path)
		for _, v := range []View{Phone, A4} {
			b.Show(v)
			for _, misfit := range b.Misfits() {
				b.t.Error(fmt.Sprintf("%s, %+v, without script %v:", path, v, noScript), misfit)
			}
		}
	}
}
