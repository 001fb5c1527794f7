package gokernel_test

import (
	"context"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestPositionsAreNotCountedAsArithmetic(t *testing.T) {
	const n = 100
	k, s := devtest.Must(kernel.New("func k(i int, y, x []int32) { for j := range 3 { y[i] += 5 * x[min(i/10*10+j, 99)] } }")), devtest.Open(t, "cpu")
	p := devtest.Must(s.Profile(t.Context(), func(ctx context.Context) error { return k.Run(ctx, s, n, make([]int32, n), make([]int32, n)) }))
	if got := p.Operations[0].Integer; got != 2*3*n {
		t.Errorf("got %v integer operations; want a product and a sum for each of %d turns", got, 3*n)
	}
}
