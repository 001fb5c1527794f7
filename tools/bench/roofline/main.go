// Roofline checks that profiles on the device cpu name the right bottleneck, and report no rate much
// above the machine's measured peak. Run it on an idle machine. It exits with status 1 if a check
// fails.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/engine/peak"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// mostShare is the highest acceptable ratio of an operation's reported rate to the peak rate.
const mostShare = 1.15

// A check is a computation whose bottleneck is known in advance.
type check struct {
	name  string
	sizes []int
	// At the largest size, the profile must name limit as the bottleneck, and the operation must reach the
	// fraction leastShare of that peak rate.
	limit      gpukit.Limit
	leastShare float64
	// prepare makes the inputs, and returns the function to time.
	prepare func(ctx context.Context, s *gpukit.Session, n int) func() error
}

var vectorSizes = []int{1 << 12, 1 << 16, 1 << 19, 1 << 22, 1 << 25}

var checks = []check{
	{"add, as arrays", vectorSizes, gpukit.MemoryBandwidth, 0.7, arrays(func(a, b *array.Array) *array.Array { return a.Add(b) })},
	{"sum", vectorSizes, gpukit.MemoryBandwidth, 0, arrays(func(a, _ *array.Array) *array.Array { return a.Sum() })},
	{"add, as a kernel", vectorSizes, gpukit.MemoryBandwidth, 0.7, goKernel("y[i] = x[i] + z[i]")},
	{"add in place", vectorSizes, gpukit.MemoryBandwidth, 0, goKernel("y[i] += x[i]")},
	{"random gather", vectorSizes[:4], gpukit.RandomAccess, 0, goKernel("y[i] = x[at[i]]")},
	{"polynomial", vectorSizes[:3], gpukit.Arithmetic, 0, goKernel("v := x[i]; for range 200 { v = v*0.5 + 1 }; y[i] = v")},
	{"gemm", []int{64, 256, 1024}, gpukit.Arithmetic, 0.5, func(ctx context.Context, s *gpukit.Session, n int) func() error {
		a := must(s.Upload(ctx, randomFloats(n*n), n, n))
		return func() error {
			product, err := s.GEMM(ctx, a, a)
			product.Release()
			return err
		}
	}},
}

func arrays(f func(a, b *array.Array) *array.Array) func(context.Context, *gpukit.Session, int) func() error {
	return func(ctx context.Context, s *gpukit.Session, n int) func() error {
		a, b := must(s.Upload(ctx, randomFloats(n), n)), must(s.Upload(ctx, randomFloats(n), n))
		return func() error {
			scope := array.On(ctx, s)
			defer scope.Release()
			return f(scope.Of(a), scope.Of(b)).Eval().Err()
		}
	}
}

func goKernel(body string) func(context.Context, *gpukit.Session, int) func() error {
	return func(ctx context.Context, s *gpukit.Session, n int) func() error {
		k := must(kernel.New("func k(i int, y, x, z []float32, at []int32) { " + body + " }"))
		at := make([]int32, n)
		for i := range at {
			at[i] = random.Int32N(int32(n))
		}
		var args []any
		for _, data := range []any{randomFloats(n), randomFloats(n), randomFloats(n), at} {
			args = append(args, must(s.Upload(ctx, data, n)))
		}
		return func() error { return k.Run(ctx, s, n, args...) }
	}
}

var random = rand.New(rand.NewPCG(1, 2))

func randomFloats(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = random.Float32()
	}
	return x
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	// Stored peaks may come from a time when the machine was busy, so they are measured again.
	if err := peak.Cache.Clear(); err != nil {
		log.Fatal(err)
	}
	table := compare.Table{Title: "Shares of the measured peaks on cpu", Columns: []string{"kernel", "size", "GB/s", "GFLOP/s", "limit", "share", "own ceiling", "verdict"}}
	status := 0
	for _, c := range checks {
		w := compare.Workload{Name: c.name, Sizes: c.sizes, Prepare: func(ctx context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
			run := c.prepare(ctx, s, n)
			return compare.Trial{
				Run:    func(context.Context) error { return run() },
				Answer: func(context.Context) (compare.Answer, error) { return compare.Answer{}, nil },
			}, nil
		}}
		r := must(compare.Profile(context.Background(), w, compare.Devices("cpu"), compare.Card("cpu"), compare.Repeats(21), compare.Budget(0)))
		if err := r.Err(); err != nil {
			log.Fatal(err)
		}
		ceilings := r.Ceilings()
		for i, p := range r.Device("cpu").Points {
			o, largest, verdict := p.Warm.Operations[0], i == len(c.sizes)-1, "ok"
			switch {
			case o.Share > mostShare:
				verdict = "FAILED: over the peak"
			case ceilings[i].Speedup < 1:
				verdict = "FAILED: over the ceiling"
			case largest && o.Limit != c.limit:
				verdict = "FAILED: the limit is " + string(c.limit)
			case largest && o.Share < c.leastShare:
				verdict = "FAILED: under " + units.Percent(c.leastShare)
			}
			if verdict != "ok" {
				status = 1
			}
			table.Rows = append(table.Rows, []string{
				c.name, units.Count(p.Size), units.Number(o.BytesPerSecond() / 1e9), units.Number(o.FlopsPerSecond() / 1e9),
				string(o.Limit), units.Percent(o.Share), units.Ratio(ceilings[i].Speedup), verdict,
			})
		}
	}
	fmt.Println(table)
	os.Exit(status)
}
