package wgsl

import (
	"fmt"
	"slices"
	"strings"
)

// Our wgpu always evaluates the right operand of && and ||. That changes a result only if the operand
// writes to memory, so a function with such an operand is refused.

// effects holds what a function does besides computing its result.
type effects struct {
	writes bool    // to anything but its own variables
	calls  []token // the names of all the functions that it calls
	// conditional lists those of the calls that are in the right operand of && or ||.
	conditional []token
}

// writesMemory reports whether a call of the named function may write to memory. It skips the functions
// in visited, and adds to them.
func (w *downleveler) writesMemory(name string, visited map[string]bool) bool {
	e := w.effectsOf[name]
	if e == nil {
		return strings.HasPrefix(name, "atomic") && name != "atomicLoad" && w.named[name] == nil
	}
	if visited[name] {
		return false
	}
	visited[name] = true
	return e.writes || slices.ContainsFunc(e.calls, func(call token) bool { return w.writesMemory(call.text, visited) })
}

// refusals returns an error for each function that our wgpu would run wrongly.
func (w *downleveler) refusals() map[string]error {
	refused := map[string]error{}
	for name, e := range w.effectsOf {
		for _, call := range e.conditional {
			if w.writesMemory(call.text, map[string]bool{}) {
				refused[name] = fmt.Errorf("line %d: %s writes to memory, and would be called even where && or || should skip it; put the call in an if of its own",
					1+strings.Count(w.source[:call.at], "\n"), call.text)
				break
			}
		}
	}
	return refused
}
