package sample_test

import (
	"fmt"

	"github.com/gpukit-go/gpukit/gpukit/sample"
)

func Example() {
	community := sample.MiSeq(1)
	variants, lineages := community.Variants()
	reads, _ := community.Reads(0, 1000)
	fmt.Println(len(variants), "variants in", len(lineages[0]), "ranks;", len(reads), "reads of", len(reads[0]), "nt")
	// Output: 60 variants in 6 ranks; 1000 reads of 250 nt
}
