package taxonomy_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

func Example() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	// With a file of your own, load calls taxonomy.ReadReference.
	sequences, lineages := sample.MiSeq(1).Variants()
	classifier, err := taxonomy.Keep(ctx, s, "16S", func() (*taxonomy.Reference, error) {
		var reference taxonomy.Reference
		for i, sequence := range sequences {
			if err := reference.Add(sequence, lineages[i]...); err != nil {
				return nil, err
			}
		}
		return &reference, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	defer classifier.Release()

	result, err := classifier.Classify(ctx, []string{sequences[0][:200]}, taxonomy.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	a := result.Assignments[0]
	fmt.Println(result.Ranks[5], a.Lineage[5] == lineages[0][5], a.Support[5])
	// Output: Genus true 100
}
