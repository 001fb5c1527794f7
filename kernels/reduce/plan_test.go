package reduce

import (
	"testing"

	"github.com/gpukit-go/gpukit/kernels"
)

// A countingGPU only counts a plan's launches, and the workgroups of the largest.
type countingGPU struct {
	kernels.GPU
	launches, groups int
}

func (*countingGPU) Caps() kernels.Caps              { return kernels.Caps{MaxBinding: 1 << 30, Align: 16} }
func (*countingGPU) Scratch(size int) kernels.Region { return kernels.Region{Size: size} }
func (*countingGPU) In(int) kernels.Region           { return kernels.Region{Size: 1 << 40} }
func (*countingGPU) Out(int) kernels.Region          { return kernels.Region{Size: 1 << 40} }
func (*countingGPU) Guard() kernels.Region           { return kernels.Region{} }

func (g *countingGPU) Launch(_ kernels.Program, groups [3]int, _ []uint32, _ ...kernels.Region) {
	g.launches, g.groups = g.launches+1, max(g.groups, groups[0]*groups[1])
}

func TestLongRowsFillACard(t *testing.T) {
	for name, plan := range map[string]func(kernels.GPU, Matrix) error{"argmax": planArgmax, "summarize": planSummarize} {
		for _, m := range []Matrix{{Rows: 1, Cols: 1 << 20}, {Rows: 16, Cols: 1 << 16}, {Rows: 1, Cols: 100_000_000}} {
			g := &countingGPU{}
			if err := plan(g, m); err != nil || g.groups < 256 || g.launches > 4 {
				t.Errorf("%s of %+v: %d launches of up to %d workgroups (%v)", name, m, g.launches, g.groups, err)
			}
		}
	}
}
