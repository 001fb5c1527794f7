package nb

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gpukit-go/gpukit/internal/app/workload"
)

func TestOnlyTheLatestChangeIsDrawnToTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newForm()
		f.choice("n", []string{"a"})
		defaults, _ := f.state()
		var finished []int
		release, ended := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(ended)
			f.follow(t.Context(), defaults, func(ctx context.Context, state formState) {
				select {
				case <-release:
					finished = append(finished, state["n"])
				case <-ctx.Done():
				}
			})
		}()
		for _, message := range []string{
			`{"serial": 1, "values": {"n": 1}}`,
			`{"serial": 3, "values": {"n": 3}}`,
			`{"serial": 2, "values": {"n": 2}}`, // overtaken
			`not JSON`,
			`{"serial": 4, "values": {"n": 3}, "done": true}`,
		} {
			f.receive("", message)
			synctest.Wait()
		}
		close(release)
		if <-ended; !slices.Equal(finished, []int{3}) {
			t.Errorf("finished drawing %v", finished)
		}
	})
}

// The bubble fails the test if either call waits for ever.
func TestASilentPageEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newForm()
		if f.connect(t.Context()) {
			t.Error("connected to nothing")
		}
		f.follow(t.Context(), formState{}, func(context.Context, formState) { t.Error("drew without a change") })
	})
}

func TestKnobSteps(t *testing.T) {
	for knob, want := range map[[3]int][]int{
		{1, -1, 2}:   {-1, 0, 1, 2},
		{50, 3, 100}: {3, 4, 8, 16, 32, 50, 64, 100},
	} {
		if s := knobSlider(workload.Knob("n", "", knob[0], knob[1], knob[2])); !slices.Equal(s.steps, want) || s.steps[s.start] != knob[0] {
			t.Errorf("%+v gives %+v", knob, s)
		}
	}
}

func TestAnUnknownWorkloadIsAnError(t *testing.T) {
	if err := explore(t.Context(), []string{"gem"}); err == nil || !strings.Contains(err.Error(), "gemm") {
		t.Errorf("got %v", err)
	}
}
