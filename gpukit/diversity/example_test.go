package diversity_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
)

func ExampleCompute() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	result, err := diversity.Compute(ctx, s, &diversity.Table{
		Samples: []string{"gut", "soil"},
		Counts:  [][]float64{{90, 10, 0, 0}, {25, 25, 25, 25}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range result.Alpha {
		fmt.Printf("%s: %d features, Shannon %.3f, Pielou %.3f\n", a.Sample, a.Observed, a.Shannon, a.Pielou)
	}
	fmt.Printf("Bray-Curtis %.2f\n", result.BrayCurtis[0][1])
	// Output:
	// gut: 2 features, Shannon 0.325, Pielou 0.469
	// soil: 4 features, Shannon 1.386, Pielou 1.000
	// Bray-Curtis 0.65
}
