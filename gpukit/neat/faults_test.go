package neat_test

import (
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestAnErrorInOneCallsRowsDoesNotReachTheNextCall(t *testing.T) {
	s, ctx := devtest.Open(t, "auto+any"), t.Context()
	p, ar := population(t, s, sparse(3, small)...), array.On(ctx, s)
	defer ar.Release()
	run := func(row int32) error {
		rows := ar.Ones(gpukit.Float32, 2, small.Inputs).Take(ar.Upload([]int32{row}), 0)
		_, err := rows.Apply(func(rows *gpukit.Tensor) (*gpukit.Tensor, error) { return p.Run(ctx, rows) }).Float32s()
		return err
	}
	if bad, good := run(2), run(1); bad == nil || good != nil {
		t.Errorf("a row out of range gave %v, and the next call %v", bad, good)
	}
}
