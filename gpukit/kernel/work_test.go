package kernel_test

import (
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/kernels"
)

// The device auto chooses by this estimate, before anything has run.
func TestAKernelsWorkFollowsTheBoundsOfItsLoops(t *testing.T) {
	s := devtest.Shared(t, "cpu")
	for loop, growth := range map[string]float64{
		"for j := range n":               16,
		"for j := n; j > 0; j -= 2":      16,
		"for j := range len(y)":          16,
		"for j := 1; j < n; j *= 2":      1,
		"for j := 0; j < int(y[i]); j++": 1,
	} {
		k := devtest.Must(kernel.New("func f(i int, y []int32, n int) { sum := 0\n" + loop + " { sum ^= j }\ny[i] = int32(sum) }"))
		var works []float64
		ctx := engine.WithTrace(t.Context(), func(call kernels.Call) {
			work, _ := call.Work()
			works = append(works, work)
		})
		for _, n := range []int{1 << 8, 1 << 12} {
			if err := k.Run(ctx, s, 8, make([]int32, n), n); err != nil {
				t.Fatal(err)
			}
		}
		if got := works[1] / works[0]; got < 0.9*growth || got > 1.1*growth {
			t.Errorf("%s: the work grew from %v to %v, want %v times", loop, works[0], works[1], growth)
		}
	}
}
