package gpukit_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/gpukit-go/gpukit/gpukit"
)

func ExampleSession_GEMMArgmax() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	queries, err := s.Upload(ctx, []float32{1, 0, 0, 2}, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	weights, err := s.Upload(ctx, []float32{1, 5, 2, 3, 0, 4}, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	best, err := s.GEMMArgmax(ctx, queries, weights)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(best.Read(ctx)) // the only read-back
	// Output: [1 2] [5 8] <nil>
}

func ExampleSession_MatMul() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	c, err := s.MatMul(ctx, a, a.T())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(c))
	// Output:
	// ⎡14  32⎤
	// ⎣32  77⎦
}
