package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestNoSubmissionHoldsOver256Launches(t *testing.T) {
	s, ctx := devtest.Open(t, "webgpu"), t.Context()
	x := devtest.Must(s.Upload(ctx, ramp(10, 0)))
	for launches := int64(1); launches <= 600; launches++ {
		y := devtest.Must(add(ctx, s, x, addParams{Add: 1}))
		x.Release()
		x = y
		if got := s.Stats(); got.Dispatches != launches || got.Submissions != (launches-1)/256 {
			t.Fatalf("after %d launches:\n%v", launches, got)
		}
	}
	wantRamp(t, x, 600)
}

func TestADroppedDispatchIsAnError(t *testing.T) {
	faults := devtest.FaultyVulkan(t)
	s, ctx := devtest.Open(t, "webgpu+worker"), t.Context()
	x := devtest.Must(s.Upload(ctx, ramp(100, 0)))
	earlier := devtest.Must(add(ctx, s, x, addParams{Add: 1}))
	wantRamp(t, earlier, 1)
	earlier.Release() // so that the next result's buffer holds plausible values

	faults.DropDispatches()
	dropped := devtest.Must(add(ctx, s, x, addParams{Add: 2}))
	faults.Heal()
	later := devtest.Must(add(ctx, s, dropped, addParams{Add: 3}))
	if values, err := later.Uint32s(ctx); !errors.Is(err, gpukit.ErrDeviceLost) || !strings.Contains(err.Error(), "dropped queued work") {
		t.Fatalf("read %v, %v", values, err)
	}
	devtest.Must(s.Reopen(ctx))
	roundTrip(t, s, 100, addParams{Add: 4})
}
