package study_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/gpukit/study"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func ExampleRun() {
	ctx := context.Background()
	s, err := gpukit.Open(ctx, gpukit.On("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	folder, done := devtest.SimulatedFolder(sample.MiSeq(1), 1, 3000) // or a folder of your own
	defer done()

	result, err := study.Run(ctx, s, folder, "", study.Options{"trunc_len": []int{240, 160}, "max_ee": 2})
	if err != nil {
		log.Fatal(err)
	}
	steps, reads := result.Track()
	fmt.Println(len(result.Table.Sequences), "ASVs;", steps[1], reads[0][1])
	// Output: 48 ASVs; filtered 2875
}
