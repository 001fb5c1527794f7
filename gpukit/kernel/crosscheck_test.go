package kernel

import (
	"math"
	"reflect"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
)

func TestCrossCheckFindsEditsAndOnlyEdits(t *testing.T) {
	const floats, integers = "func k(i int, y, x []float32) { ", "func k(i int, y, x []int32, w int) { "
	squash := func(i int, y, x []float32) { y[i] = float32(math.Tanh(float64(x[i] * 0.25))) }
	count := func(i int, y, x []int32, w int) { y[int(x[i])%w]++ }
	// This function rounds differently from its source, as a fused multiply-add would.
	chaotic := func(i int, y, x []float32) {
		v := float64(x[i]*x[i]) / 4
		for range 60 {
			v = 4 * v * (1 - v)
		}
		y[i] = float32(v)
	}
	reverse := func(g int, y, x []float32) {
		for t := range Threads(512) {
			y[g*512+t] = x[511-t]
		}
	}
	for _, c := range []struct {
		compiled any
		source   string
		differs  bool
	}{
		{squash, floats + "y[i] = float32(math.Tanh(float64(x[i] * 0.25))) }", false},
		{squash, floats + "y[i] = -float32(math.Tanh(float64(x[i] * 0.25))) }", true},
		{squash, floats + "y[i] = float32(math.Tanh(float64(x[i] * 0.251))) }", true},
		{squash, floats + "y[i] += float32(math.Tanh(float64(x[i] * 0.25))) }", true},
		{squash, "func k(i int, y, x []float64) { y[i] = math.Tanh(x[i] * 0.25) }", true},
		{squash, "func k(i int, y []float32) {}", true},
		{squash, floats + "for {} }", false}, // no trial ends, so nothing is shown
		{reverse, floats + "for t := range kernel.Threads(512) { y[i*512+t] = x[511-t] } }", false},
		{reverse, floats + "for t := range kernel.Threads(512) { y[i*512+t] = x[t] } }", true},
		{count, integers + "y[int(x[i])%w]++ }", false},
		{count, integers + "y[int(x[i])/w]++ }", true},
		{func(i int, y, x []int32, w int) { y[i-99] = 1 }, integers + "y[i] = 1 }", true},
		{chaotic, floats + "v := x[i]*x[i]/4; for range 60 { v = 4*v*(1-v) }; y[i] = v }", false},
		{func(i int, y, x []float32) { y[i] = float32(int32(x[i] * 1e20)) }, floats + "y[i] = float32(int32(x[i] * 1e20)) }", false},
		{func(i int, y, x []float32) { y[i] = float32(math.Sqrt(float64(x[i]))) }, floats + "y[i] = float32(math.Sqrt(float64(x[i]))) }", false},
	} {
		source, err := gofrontend.FromText(c.source)
		if err != nil {
			t.Fatal(err)
		}
		check := crossCheck{source: source, compiled: reflect.ValueOf(c.compiled)}
		if got := check.differs(); got != c.differs {
			t.Errorf("%s: differs is %v", c.source, got)
		}
	}
}
