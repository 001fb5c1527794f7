package gpukit_test

import (
	"context"
	"fmt"
	"log"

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
