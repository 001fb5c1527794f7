package examples

import (
	"context"
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/compiler/c"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

func TestMain(m *testing.M) { devtest.Main(m) }

// upload returns args with a tensor in place of each slice of numbers.
func upload(ctx context.Context, s *gpukit.Session, args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if t := reflect.TypeOf(arg); t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Struct {
			args[i] = devtest.Must(s.Upload(ctx, arg))
		}
	}
	return args
}

// workload returns the exercise at its small size. The answer of a search is its distances, because the
// order of its queue differs between devices.
func (e exercise) workload(k *kernel.Kernel) compare.Workload {
	grid, args := e.input(e.small)
	if grid != nil {
		return k.GridWorkload(e.input, e.small)
	}
	return compare.Kernel(k.Name(), func(ctx context.Context, s *gpukit.Session, _ int) (any, error) {
		tensors := upload(ctx, s, args)
		return tensors[0], searcher(s, k, tensors)(ctx)
	}, func(size int) any {
		_, own := e.input(size)
		e.inGo(nil, own)
		return own[0]
	}, e.small)
}

func TestTextbookKernelsPassCompare(t *testing.T) {
	for _, e := range textbook {
		k := devtest.Must(kernel.New(e.kernel))
		for _, variant := range devtest.Variants() {
			t.Run(k.Name()+"/"+variant, func(t *testing.T) {
				devtest.Shared(t, variant) // skips a missing device
				device, _, _ := strings.Cut(variant, "+")
				r, err := compare.Run(t.Context(), e.workload(k), compare.Devices(device), compare.Session(devtest.Options(variant)[1:]...), compare.Repeats(1))
				if err != nil || !r.Passed() || len(r.Devices) != 2 || len(r.Devices[0].Parity)+len(r.Devices[1].Parity) == 0 {
					t.Errorf("%v\n%v", err, r)
				}
			})
		}
	}
}

// launcher returns a function that runs the exercise on data that is already on the device, and waits for it.
func launcher(ctx context.Context, s *gpukit.Session, k *kernel.Kernel, grid []int, args []any) func(context.Context) error {
	args = upload(ctx, s, args)
	if grid == nil {
		return searcher(s, k, args)
	}
	return func(ctx context.Context) error {
		if err := k.RunGrid(ctx, s, grid, args...); err != nil {
			return err
		}
		return s.Wait(ctx)
	}
}

var (
	gpus    = flag.String("gpus", "", "GPUs to time beside the CPU, such as cuda,webgpu")
	turns   = flag.Int("turns", 9, "how often each side is timed")
	enlarge = flag.Int("enlarge", 1, "a factor for the sizes")
)

// BenchmarkTextbook prints a table of the ten kernels' times on each device, beside that of the same function
// compiled by Go. The sides take turns, and each time is the least of its turns.
func BenchmarkTextbook(b *testing.B) {
	ctx, cores := c.Waiting(b.Context()), runtime.NumCPU()
	table := layout.Table{Header: []string{"kernel", "size", "Go", "cpu, 1 thread", "against Go", fmt.Sprintf("cpu, %d threads", cores), "against Go"}}
	options := [][]gpukit.Option{{gpukit.On("cpu"), gpukit.Threads(1)}, {gpukit.On("cpu"), gpukit.Threads(cores)}}
	for _, gpu := range strings.FieldsFunc(*gpus, func(r rune) bool { return r == ',' }) {
		table.Header, options = append(table.Header, gpu, "against Go"), append(options, []gpukit.Option{gpukit.On(gpu)})
	}
	var sessions []*gpukit.Session
	for _, each := range options {
		s := devtest.Must(gpukit.Open(ctx, each...))
		b.Cleanup(func() { _ = s.Close() })
		sessions = append(sessions, s)
	}
	for _, e := range textbook {
		k, size := devtest.Must(kernel.New(e.kernel)), e.large**enlarge
		b.Run(k.Name(), func(b *testing.B) {
			grid, args := e.input(size)
			sides := []func(context.Context) error{func(context.Context) error { e.inGo(grid, args); return nil }}
			for _, s := range sessions {
				sides = append(sides, launcher(ctx, s, k, grid, args))
			}
			best := slices.Repeat([]time.Duration{time.Hour}, len(sides))
			for range *turns {
				for i, run := range sides {
					for range 2 { // so that the second run has warm caches
						start := time.Now()
						if err := run(ctx); err != nil {
							b.Fatal(err)
						}
						best[i] = min(best[i], time.Since(start))
					}
				}
			}
			row := []string{k.Name(), units.Count(size), units.Duration(best[0])}
			for _, d := range best[1:] {
				row = append(row, units.Duration(d), units.Ratio(float64(best[0])/float64(d)))
			}
			table.Rows = append(table.Rows, row)
			b.ReportMetric(float64(best[1]), "ns/op")
		})
	}
	fmt.Println(table.Text())
}
