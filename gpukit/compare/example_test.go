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
