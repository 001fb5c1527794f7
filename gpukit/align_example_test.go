package gpukit_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
)

func ExampleSession_AlignPairs() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx, gpukit.On("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	aligned, err := s.AlignPairs(ctx, []gpukit.Pair{
		{Centre: "GGCATCACACTTGA", Query: "GGCATCACTTGA", Scoring: gpukit.DefaultScoring()},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(aligned[0].Centre)
	fmt.Println(aligned[0].Query)
	// Output:
	// GGCATCACACTTGA
	// GGCATCAC--TTGA
}

func ExampleSession_CompareCentre() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx, gpukit.On("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	var uniques []gpukit.Query
	for _, seq := range []string{
		"ACGGTCATTGACCTAGGCATCAGTTACGCA",
		"ACGGTCATTGACCTTGGCATCAGTTACGCA", // a substitution
		"ACGGTCATTGACTAGGCATCAGTTACGCA",  // a deletion
		"TTTTGGGGCCCCAAAATTTTGGGGCCCCAA",
	} {
		uniques = append(uniques, gpukit.Query{Sequence: seq, Quality: bytes.Repeat([]byte{30}, len(seq)), Reads: 1})
	}
	queries, err := s.UploadQueries(ctx, uniques)
	if err != nil {
		log.Fatal(err)
	}

	options := gpukit.DefaultCentreOptions()
	options.Keep = new(gpukit.Substitutions) // so the second round aligns nothing
	var result gpukit.Comparison
	for _, rate := range []float64{0.001, 0.01} {
		var matrix [16][]float64
		for row := range matrix {
			matrix[row] = []float64{rate}
			if row/4 == row%4 {
				matrix[row][0] = 1 - 3*rate
			}
		}
		rates, err := s.UploadErrorRates(ctx, matrix)
		if err != nil {
			log.Fatal(err)
		}
		if err := s.CompareCentre(ctx, queries, rates, gpukit.Centre{Index: 0}, options, &result); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %v %.2g, %d reused\n", result.Outcome, result.Hamming, result.Lambda, result.Reused)
	}
	// Output:
	// [gapless gapless aligned rejected] [0 1 0 -1] [0.91 0.00092 0.92 0], 0 reused
	// [gapless gapless aligned rejected] [0 1 0 -1] [0.4 0.0041 0.41 0], 4 reused
}
