// Package preset describes the built-in workloads of package compare to the
// front ends that offer them.
package preset

import (
	"maps"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/sample"
)

// A Knob is a whole-number setting of a built-in workload, such as a band.
type Knob struct {
	Name              string
	Min, Max, Default int
}

// Knobs holds those of each workload. The documentation of compare.Builtin lists them.
var Knobs = map[string][]Knob{
	"activate":   {{"rows", 1, 1 << 16, 256}},
	"align":      {{"band", 0, 64, 16}, {"centres", 1, 32, 4}, {"screens", 0, 1, 1}},
	"classify":   {{"classes", 8, 2000, 200}},
	"denoise":    {{"samples", 1, 16, 2}, {"variants", 5, 500, 60}},
	"diversity":  {{"features", 10, 5000, 500}},
	"gemm":       {{"float64", 0, 1, 0}},
	"population": {{"nodes", 12, 4096, 64}, {"rows", 1, 4096, 4}},
}

// Names lists the workloads in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(Knobs)) }

// Reads returns the simulated sample that the workload align runs on.
func Reads(seed uint64) (*amplicon.Uniques, error) {
	return amplicon.Dereplicate(sample.MiSeq(seed).Reads(0, 8000))
}
