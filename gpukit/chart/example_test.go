package chart_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
)

func ExampleFigure() {
	f := chart.Figure{
		Title:  "Argmax on the device saves most of the read-back",
		X:      chart.Axis{Categories: []string{"scores", "winners"}},
		Y:      chart.Axis{Label: "bytes read", Unit: chart.Bytes},
		Series: []chart.Series{{Y: []float64{120e3, 12e3}}},
	}
	text, _ := f.Text(50, false) // f.Save("bytes.png") draws the same as an image
	fmt.Println(text)
	// Output:
	// Argmax on the device saves most of the read-back
	//  scores │████████████████████████████████ 120 kB
	// winners │███ 12 kB
	//          bytes read
}

func ExampleOf() {
	result, err := compare.Run(context.Background(), compare.Builtin("gemm", 1, nil), compare.Devices("cpu"), compare.Sizes(8, 16))
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range chart.Of(result)[:3] {
		fmt.Println(f.Name) // f.Save(f.Name + ".png") writes it
	}
	// Output:
	// timing
	// speedup
	// parity
}
