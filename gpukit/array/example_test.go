package array_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
)

// Five steps of k-means, with one read-back at the end.
func Example() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	ar := array.On(ctx, s)
	defer ar.Release()

	x := ar.Upload([]float32{0, 0, 9, 9, 0, 1, 9, 8}, 4, 2)
	c := x.Slice(0, 0, 2)
	for range 5 {
		nearest := c.Mul(c).Sum(1).Sub(x.GEMM(c.T()).Mul(2)).ArgMin(1)
		c = x.SegmentSum(nearest, 2).Div(ar.Ones(gpukit.Float32, 4, 1).SegmentSum(nearest, 2))
	}
	fmt.Println(c.Float32s())
	// Output: [0 0.5 9 8.5] <nil>
}
