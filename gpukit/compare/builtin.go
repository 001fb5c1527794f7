package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Knob is a whole-number setting of a built-in workload, such as a band.
type Knob struct {
	Name              string
	Min, Max, Default int
}

// A builtin makes a workload on built-in data. It is given every knob's value.
type builtin struct {
	knobs []Knob
	build func(seed uint64, knobs map[string]int) Workload
}

// builtins is a function, not a table filled at start-up, so that the linker can
// drop every workload from a program that uses none: a notebook's cell links sooner.
func builtins() map[string]builtin {
	return map[string]builtin{
		"activate": activateBuiltin(), "align": alignBuiltin(), "classify": classifyBuiltin(),
		"denoise": denoiseBuiltin(), "diversity": diversityBuiltin(), "gemm": gemmBuiltin(),
	}
}

// Builtins maps the names that [Builtin] takes to their knobs.
func Builtins() map[string][]Knob {
	all := map[string][]Knob{}
	for name, b := range builtins() {
		all[name] = slices.Clone(b.knobs)
	}
	return all
}

// Builtin returns the named workload on seeded, simulated data. Knobs that are
// left out keep their defaults. [Run] reports an unknown name or a bad setting.
func Builtin(name string, seed uint64, knobs map[string]int) Workload {
	refuse := func(format string, args ...any) Workload {
		return Workload{Name: name, err: fmt.Errorf(format, args...)}
	}
	b, ok := builtins()[name]
	if !ok {
		return refuse("no such workload; there are %s", strings.Join(slices.Sorted(maps.Keys(builtins())), ", "))
	}
	values := map[string]int{}
	for _, k := range b.knobs {
		v, given := knobs[k.Name]
		if !given {
			v = k.Default
		}
		if values[k.Name] = v; v < k.Min || v > k.Max {
			return refuse("%s is %d, and must be from %d to %d", k.Name, v, k.Min, k.Max)
		}
	}
	for _, knob := range slices.Sorted(maps.Keys(knobs)) {
		if _, known := values[knob]; !known {
			return refuse("it has no knob %q, only %q", knob, slices.Sorted(maps.Keys(values)))
		}
	}
	return b.build(seed, values)
}
