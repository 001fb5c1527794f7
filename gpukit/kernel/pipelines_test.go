package kernel_test

import (
	"fmt"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestASessionKeepsOnlyThePipelinesThatItUsedLast(t *testing.T) {
	for _, variant := range devtest.Variants() {
		s, ctx := devtest.Open(t, variant, func(c *engine.Config) { c.MaxPipelines = 2 }), t.Context()
		if s.Info().MaxBinding == 0 {
			continue
		}
		y, want := devtest.Must(s.Zeros(ctx, gpukit.Int32, 1)), int32(0)
		// run queues a kernel for each number, so that some are dropped while their launches are queued.
		run := func(numbers ...int32) gpukit.Stats {
			for _, n := range numbers {
				k := devtest.Must(kernel.New(fmt.Sprintf("func f(i int, y []int32) { y[i] = 3*y[i] + %d }", n)))
				if err := k.Run(ctx, s, 1, y); err != nil {
					t.Fatal(err)
				}
				want = 3*want + n
			}
			if got, err := y.Int32s(ctx); err != nil || got[0] != want {
				t.Fatalf("%s: got %v, %v; want %d", variant, got, err, want)
			}
			return s.Stats()
		}
		full := run(1, 2)
		if later := run(1, 3, 1, 4, 1, 2); later.PipelinesCompiled != 5 || later.DeviceObjects != full.DeviceObjects {
			t.Errorf("%s: %d pipelines were compiled, and the driver's objects went from %d to %d",
				variant, later.PipelinesCompiled, full.DeviceObjects, later.DeviceObjects)
		}
	}
}
