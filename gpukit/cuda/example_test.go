package cuda_test

import (
	"context"
	"fmt"

	"github.com/gpukit-go/gpukit/gpukit"
	_ "github.com/gpukit-go/gpukit/gpukit/cuda"
)

// What this prints depends on the machine: the adapter, or why there is none.
func Example() {
	s, err := gpukit.Open(context.Background(), gpukit.On("cuda"))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = s.Close() }()
	fmt.Println(s.Info().Adapter)
}
