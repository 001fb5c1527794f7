package compare_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
)

func ExampleFunc() {
	square := compare.Func("square", func(ctx context.Context, s *gpukit.Session, n int) (any, error) {
		a := make([]float32, n*n)
		for i := range a {
			a[i] = float32(i % 7)
		}
		return gpukit.Multiply(ctx, s, a, a, n, n, n)
	}, 16, 64)

	// Without Devices it runs on every usable one.
	result, err := compare.Run(context.Background(), square, compare.Devices("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict())
	// Output: Exact parity: identical to reference on cpu
}

func ExampleBuiltin() {
	workload := compare.Builtin("align", 1, map[string]int{"band": 32})
	result, err := compare.Run(context.Background(), workload, compare.Devices("cpu"), compare.Sizes(4, 16), compare.Repeats(1))
	if err != nil {
		log.Fatal(err)
	}
	// Printing the result itself gives the times too.
	for _, p := range result.Device("cpu").Parity {
		fmt.Println(p.Output, p.Identical, "of", p.Compared)
	}
	// Output:
	// λ 80 of 80
	// Hamming 80 of 80
	// outcome 80 of 80
}

// A workload of your own keeps its input on the device, outside the timed runs.
func ExampleWorkload() {
	winners := compare.Workload{Name: "winners", Unit: "rows", Sizes: []int{10, 100}}
	winners.Prepare = func(ctx context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
		scores := make([]float32, n*8)
		for i := range scores {
			scores[i] = float32(i * i % 11)
		}
		resident, err := s.Upload(ctx, scores, n, 8)
		var index []int32
		return compare.Trial{
			Run: func(ctx context.Context) error {
				best, err := s.Argmax(ctx, resident)
				if err != nil {
					return err
				}
				defer best.Release()
				index, err = best.Int32s(ctx)
				return err
			},
			Answer: func(context.Context) (compare.Answer, error) {
				return compare.Answer{Outputs: []compare.Output{{Name: "index", Values: index}}}, nil
			},
			Release: resident.Release,
		}, err
	}
	result, err := compare.Run(context.Background(), winners, compare.Devices("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Passed(), result.Device("cpu").Parity[0].Compared)
	// Output: true 110
}
