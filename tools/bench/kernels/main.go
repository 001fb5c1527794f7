// Command kernels times kernels written in Go on the device cpu, on one thread and
// on all, beside the plain Go loop. Each time is the least of several runs, which
// take turns.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/examples"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// onCPU returns a function that runs the kernel on resident tensors.
func onCPU(ctx context.Context, k *kernel.Kernel, threads, n int, args []any) func() error {
	s := must(gpukit.Open(ctx, gpukit.On("cpu"), gpukit.Threads(threads)))
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case []float32, []int32:
			args[i] = must(s.Upload(ctx, arg))
		}
	}
	return func() error { return k.Run(ctx, s, n, args...) }
}

func main() {
	repeats := flag.Int("repeats", 15, "runs of each")
	flag.Parse()
	ctx, cores := context.Background(), runtime.GOMAXPROCS(0)
	table := layout.Table{Header: []string{"kernel", "indices", "Go loop", "as compare times it", "cpu, 1 thread", "speed-up", fmt.Sprintf("cpu, %d threads", cores), "speed-up"}}
	for _, example := range examples.All {
		k := must(kernel.New(example.Kernel))
		n, args := example.Input(example.Large)
		baseline := must(k.Workload(example.Input).PrepareExpect(ctx, example.Large))
		sides := []func() error{
			func() error { example.Loop(n, args); return nil },
			func() error { return baseline.Run(ctx) },
			onCPU(ctx, k, 1, n, args),
			onCPU(ctx, k, cores, n, args),
		}
		best := slices.Repeat([]time.Duration{time.Hour}, len(sides))
		for range *repeats {
			for i, run := range sides {
				start := time.Now()
				if err := run(); err != nil {
					log.Fatal(err)
				}
				best[i] = min(best[i], time.Since(start))
			}
		}
		speedup := func(i int) string { return units.Ratio(float64(best[0]) / float64(best[i])) }
		table.Rows = append(table.Rows, []string{
			k.Name(), units.Count(n), units.Duration(best[0]), units.Duration(best[1]), units.Duration(best[2]), speedup(2), units.Duration(best[3]), speedup(3),
		})
	}
	fmt.Println(table.Text())
}
