package nb_test

import (
	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/nb"
)

func ExampleStart() {
	ctx, s := nb.Start(gpukit.On("cpu"))
	w := nb.Must(s.Keep(ctx, "weights", func() (*gpukit.Tensor, error) {
		return s.Upload(ctx, []float32{1, 2, 3, 4}, 2, 2)
	}))
	nb.Show(s.GEMM(ctx, w, w))
	// Output:
	// float32[2 2], from 7 to 22, mean 13.5
	//     0   1
	// 0   7  10
	// 1  15  22
}

func ExampleTable() {
	t := nb.Table{Title: "Reads kept", Header: []string{"sample", "share"}}
	t.Add("gut", 0.91)
	t.Add("soil", 2.0/3)
	nb.Show(t)
	// Output:
	// Reads kept
	// sample     share
	// gut         0.91
	// soil    0.666667
}
