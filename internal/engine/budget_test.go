package engine_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestTensorsThatAddUpToTheBudgetFit(t *testing.T) {
	for _, variant := range append(devtest.Variants(), "auto") {
		t.Run(variant, func(t *testing.T) {
			unit := 1 << 20
			if variant != "cpu" && variant != "webgpu" {
				unit = 1 << 10 // the same sums, more quickly
			}
			s, ctx := devtest.Open(t, variant, gpukit.MemoryBudget(int64(100*unit))), t.Context()
			for _, sizes := range [][]int{{65, 35}, {33, 33, 34}, {100}, slices.Repeat([]int{5}, 20)} {
				var held []*gpukit.Tensor
				for _, size := range sizes {
					x, err := s.Zeros(ctx, gpukit.Uint8, size*unit)
					if err != nil {
						t.Fatalf("%d of %v: %v", size, sizes, err)
					}
					held = append(held, x)
				}
				if _, err := s.Zeros(ctx, gpukit.Uint8, 1); !errors.Is(err, gpukit.ErrOutOfMemory) {
					t.Errorf("a byte beyond %v: %v", sizes, err)
				}
				if got := s.Stats().BytesReserved; got != int64(100*unit) {
					t.Errorf("%v reserve %d bytes", sizes, got)
				}
				for _, x := range held {
					x.Release()
				}
			}
			roundTrip(t, s, 1001, addParams{Add: 1})
			before := s.Stats()
			roundTrip(t, s, 1001, addParams{Add: 1})
			if got := s.Stats().Since(before); got.Allocations != 0 {
				t.Errorf("a repeated call made %d buffers", got.Allocations)
			}
		})
	}
}
