package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/app/workload/preset"
)

// builders is a function, not a table filled at start-up, so that the linker can
// drop every workload from a program that uses none: a notebook's cell links sooner.
func builders() map[string]func(seed uint64, knobs map[string]int) Workload {
	return map[string]func(uint64, map[string]int) Workload{
		"activate": simulatedActivate, "align": simulatedAlign, "classify": simulatedClassify, "denoise": simulatedDenoise,
		"diversity": simulatedDiversity, "gemm": simulatedGEMM, "population": simulatedPopulation,
	}
}

// Builtin returns the named workload on seeded, simulated data. Knobs that are
// left out keep their defaults. [Run] reports an unknown name or a bad setting.
//
//	name        a size counts     knobs and their defaults
//	activate    nodes             rows=256
//	align       queries           band=16 centres=4 screens=1
//	classify    sequences         classes=200
//	denoise     pairs a sample    samples=2 variants=60
//	diversity   samples           features=500
//	gemm        rows a side       float64=0
//	population  networks          nodes=64 rows=4
func Builtin(name string, seed uint64, knobs map[string]int) Workload {
	refuse := func(format string, args ...any) Workload {
		return Workload{Name: name, err: fmt.Errorf(format, args...)}
	}
	build, ok := builders()[name]
	if !ok {
		return refuse("no such workload; there are %s", strings.Join(preset.Names(), ", "))
	}
	values := map[string]int{}
	for _, k := range preset.Knobs[name] {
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
	return build(seed, values)
}
