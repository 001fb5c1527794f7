package gpukit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
)

func ExampleSession_Profile() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx, gpukit.On("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	a := make([]float32, 64*64)
	p, err := s.Profile(ctx, func(ctx context.Context) error {
		_, err := gpukit.Multiply(ctx, s, a, a, 64, 64, 64)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Printing p itself shows the phases, and the weak points with their remedies.
	fmt.Println(p.Stats.BytesUploaded, p.Host+p.Phases.Total() == p.Wall)
	// Output: 32768 true
}
