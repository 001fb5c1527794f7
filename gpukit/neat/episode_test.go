package neat_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// The controllers all balance the pole, so rounding errors fade instead of growing.
// The pole is taken to weigh nothing, and the cart 1 kg.
func TestAnEpisodeNeedsOneReadBack(t *testing.T) {
	const members, steps, tick = 20, 200, 0.02
	base := devtest.Must(neat.MLP(1, "tanh", 4, 1))
	networks := make([]*neat.Network, members)
	for i := range networks {
		networks[i] = child(t, base, func(m *neat.Mutation) {
			copy(m.Weights, []float64{0.1, 0.2, 3 + 0.1*float64(i), 0.8})
			clear(m.Biases)
			m.Split(i%4, "tanh")
		})
	}

	state, action := make([]float64, 4*members), make([]float64, members)
	for i := range members {
		state[4*i+2] = 0.1
	}
	reference := population(t, devtest.Shared(t, "reference"), networks...)
	for range steps {
		check(t, reference.Step(t.Context(), action, state))
		for i, a := range action {
			y := state[4*i:][:4]
			for k, rate := range [...]float64{y[1], 10 * a, y[3], 14.7*math.Sin(y[2]) - 15*a*math.Cos(y[2])} {
				y[k] += tick * rate
			}
		}
	}

	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if strings.Contains(t.Name(), "+") {
			t.Skip("an episode takes thousands of operations, so each device runs it once")
		}
		p, sc := population(t, s, networks...), array.On(t.Context(), s)
		defer sc.Release()
		var got []float32
		c := cost(s, func() {
			y := sc.Zeros(gpukit.Float32, members, 4).Add(sc.Upload([]float32{0, 0, 0.1, 0}))
			for range steps {
				a := y.Reshape(1, members, 4).Apply(func(rows *gpukit.Tensor) (*gpukit.Tensor, error) { return p.Run(t.Context(), rows) })
				angle := y.Slice(1, 2, 3)
				turn := angle.Sin().Mul(14.7).Sub(a.Mul(15).Mul(angle.Cos()))
				y = y.Add(array.Concatenate(1, y.Slice(1, 1, 2), a.Mul(10), y.Slice(1, 3, 4), turn).Mul(tick)).Eval()
			}
			got = devtest.Must(y.Float32s())
		})
		if c.ReadBacks != 1 {
			t.Errorf("want one read-back; got\n%v", c)
		}
		for i, want := range state {
			if !(math.Abs(float64(got[i])-want) < 1e-4) || i%4 == 2 && math.Abs(want) > 0.05 {
				t.Fatalf("value %d is %v, and %v with the physics in Go", i, got[i], want)
			}
		}
	})
}
