package neat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/neat"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx := context.Background()
	s := must(gpukit.Open(ctx))
	defer func() { _ = s.Close() }()

	xor := must(neat.New(2, 1,
		[]neat.Node{{}, {}, {Function: "relu", Bias: -1}, {Function: "identity"}},
		[]neat.Connection{
			{From: 0, To: 2, Weight: 1}, {From: 1, To: 2, Weight: 1},
			{From: 0, To: 3, Weight: 1}, {From: 1, To: 3, Weight: 1}, {From: 2, To: 3, Weight: -2},
		}))
	p := must(neat.NewPopulation(s, xor))
	defer p.Release()
	fmt.Println(must(p.Activate(ctx, [][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})))
	// Output: [[0] [1] [1] [0]]
}

func ExampleState() {
	ctx := context.Background()
	s := must(gpukit.Open(ctx))
	defer func() { _ = s.Close() }()

	counter := must(neat.New(1, 1,
		[]neat.Node{{}, {Function: "identity"}},
		[]neat.Connection{{From: 0, To: 1, Weight: 1}, {From: 1, To: 1, Weight: 1}}))
	state := must(neat.NewPopulation(s, counter)).NewState()
	fmt.Println(must(state.Activate(ctx, [][]float64{{1}, {2}})))
	fmt.Println(must(state.Activate(ctx, [][]float64{{3}})))
	state.Clear()
	fmt.Println(must(state.Activate(ctx, [][]float64{{3}})))
	// Output:
	// [[1] [3]]
	// [[6]]
	// [[3]]
}

func ExampleQueue() {
	ctx := context.Background()
	s := must(gpukit.Open(ctx))
	defer func() { _ = s.Close() }()

	q := neat.NewQueue(s)
	defer q.Release()
	must(q.Add(must(neat.MLP(1, "tanh", 2, 8, 1)), []float64{1, 0}))
	must(q.Add(must(neat.MLP(2, "relu", 3, 4)), []float64{1, 0, 1}))
	for _, outputs := range must(q.Flush(ctx)) {
		fmt.Println(len(outputs), "outputs")
	}
	// Output:
	// 1 outputs
	// 4 outputs
}
