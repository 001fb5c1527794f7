//go:build !gpukit_no_results

package nb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/workload"
)

// The slider of a built-in workload's knob (an integer setting) offers every value if the knob's
// range is at most maxSteps wide. Otherwise it offers the powers of two.
const maxSteps = 64

// Explore shows controls for a workload, the devices, the largest size and the workload's
// knobs, such as band or batch. Each change measures again and redraws the timing and
// parity charts, until Done is pressed, another cell is run or this cell is interrupted.
// Explore offers the named workloads of [compare.Builtin], or all of them if none is named;
// [ExploreWith] takes your own.
//
// If the notebook runs headless, or the page cannot connect to the kernel, Explore draws
// the first workload with its defaults and returns.
func Explore(workloads ...string) {
	subjects, err := builtinWorkloads(workloads)
	if err == nil {
		err = explore(Context(), subjects)
	}
	failOn(err)
}

// A Knob is a slider of [ExploreWith].
type Knob struct {
	Name string
	// Values are the slider's steps, from left to right. The values 0 and 1 make a check box.
	Values []int
	// Default is the value that the slider starts at. If Default is zero and zero is not among
	// the Values, the slider starts at the first value.
	Default int
}

// ExploreWith is [Explore] for your own function, kernel or data. At each change it
// calls build with the value of every knob, and measures the workload that comes
// back, such as one of [compare.Func] or [compare.Kernel]:
//
//	nb.ExploreWith(func(knobs map[string]int) compare.Workload {
//		return smoothing(knobs["radius"])
//	}, nb.Knob{Name: "radius", Values: []int{1, 4, 16, 64}, Default: 16})
//
// The slider for the size offers the sizes of the workload at the knobs' defaults.
func ExploreWith(build func(knobs map[string]int) compare.Workload, knobs ...Knob) {
	s, err := customWorkload(build, knobs)
	if err == nil {
		err = explore(Context(), []exploredWorkload{s})
	}
	failOn(err)
}

// An exploredWorkload is a workload that the explorer offers, with its sliders.
type exploredWorkload struct {
	name, unit string
	size       slider
	knobs      []slider
	build      func(knobs map[string]int) compare.Workload
}

type slider struct {
	name  string
	steps []int
	start int // the index in steps at which the slider starts
}

// isSwitch reports whether the knob is only off or on, and so is drawn as a check box.
func (s slider) isSwitch() bool { return slices.Equal(s.steps, []int{0, 1}) }

// newExploredWorkload returns an exploredWorkload with the name, unit and sizes of w. build
// makes the workload for given values of the knobs.
func newExploredWorkload(w compare.Workload, knobs []slider, build func(map[string]int) compare.Workload) exploredWorkload {
	sizes := slices.Compact(slices.Sorted(slices.Values(w.Sizes)))
	size := slider{"size", sizes, min(len(sizes), exploreSizes) - 1}
	return exploredWorkload{name: w.Name, unit: w.Unit, size: size, knobs: knobs, build: build}
}

func builtinWorkloads(names []string) ([]exploredWorkload, error) {
	knobsOf := map[string][]workload.Setting{}
	for _, definition := range compare.Definitions() {
		knobsOf[definition.Name] = definition.Knobs()
	}
	all := slices.Sorted(maps.Keys(knobsOf))
	if len(names) == 0 {
		names = all
	}
	var subjects []exploredWorkload
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("explore: there is no workload %q, only %s; ExploreWith takes your own", name, strings.Join(all, ", "))
		}
		var knobs []slider
		for _, k := range knobsOf[name] {
			knobs = append(knobs, knobSlider(k))
		}
		build := func(values map[string]int) compare.Workload { return compare.Builtin(name, Seed(), values) }
		s := newExploredWorkload(build(nil), knobs, build)
		s.name = name
		subjects = append(subjects, s)
	}
	return subjects, nil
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

func customWorkload(build func(map[string]int) compare.Workload, knobs []Knob) (exploredWorkload, error) {
	if build == nil {
		return exploredWorkload{}, errors.New("explore: the function that builds the workload is nil")
	}
	var sliders []slider
	defaults := map[string]int{}
	for _, k := range knobs {
		start := slices.Index(k.Values, k.Default)
		_, repeated := defaults[k.Name]
		switch {
		case k.Name == "":
			return exploredWorkload{}, errors.New("explore: a knob has no name")
		case k.Name == "size":
			return exploredWorkload{}, errors.New(`explore: a knob cannot be called "size"; the workload's sizes have that slider`)
		case repeated:
			return exploredWorkload{}, fmt.Errorf("explore: two knobs are called %q", k.Name)
		case len(k.Values) == 0:
			return exploredWorkload{}, fmt.Errorf("explore: the knob %q has no values", k.Name)
		case start < 0 && k.Default != 0:
			return exploredWorkload{}, fmt.Errorf("explore: the default of the knob %q is %d, which is not among its values %v", k.Name, k.Default, k.Values)
		}
		start = max(start, 0)
		defaults[k.Name] = k.Values[start]
		sliders = append(sliders, slider{k.Name, k.Values, start})
	}
	// Record the knobs as parameters, so that the result's set-up table shows them.
	recorded := func(values map[string]int) compare.Workload {
		w := build(maps.Clone(values))
		parameters := map[string]any{}
		for name, value := range values {
			parameters[name] = value
		}
		maps.Copy(parameters, w.Parameters)
		w.Parameters = parameters
		return w
	}
	w := recorded(defaults)
	if len(w.Sizes) == 0 {
		_, err := compare.Run(context.Background(), w) // Run explains why the workload is invalid
		return exploredWorkload{}, fmt.Errorf("explore: %w", err)
	}
	return newExploredWorkload(w, sliders, recorded), nil
}
