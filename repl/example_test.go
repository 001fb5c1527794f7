package repl_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/gpukit-go/gpukit/repl"
)

func ExamplePipe() {
	const program = `
a = tensor([[1, 2], [3, 4]])
gemm(a, a)
`
	config := repl.Config{Device: "cpu", Out: os.Stdout, Err: os.Stderr}
	if err := repl.Pipe(context.Background(), config, strings.NewReader(program)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// float32[2 2] on cpu
	//    7  10
	//   15  22
}
