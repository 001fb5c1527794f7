package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// activateRows returns rows whose values are exact in float32.
func activateRows(n, width int) [][]float64 {
	r, values := rand.New(rand.NewPCG(uint64(n), 2)), make([]float64, n*width)
	for i := range values {
		values[i] = float64(r.IntN(1025)-512) / 256
	}
	return slices.Collect(slices.Chunk(values, width))
}

// activateEach compares every device with the reference. Only a device with the tests' 64 KiB buffers
// may refuse a large network.
func activateEach(t *testing.T, networks []*neat.Network, rows [][]float64, each, large bool, bound float64) {
	run := func(s *gpukit.Session) ([]float64, error) {
		p := devtest.Must(neat.NewPopulation(s, networks...))
		defer p.Release()
		activate := p.Activate
		if each {
			activate = p.ActivateEach
		}
		out, err := activate(t.Context(), rows)
		return slices.Concat(out...), err
	}
	want := devtest.Must(run(devtest.Shared(t, "reference")))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		got, err := run(s)
		if large && errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), "bindings of 64 KiB") {
			return
		}
		if err != nil || len(got) != len(want) {
			t.Fatalf("got %d values, %v; want %d", len(got), err, len(want))
		}
		for i, y := range want {
			if !(math.Abs(got[i]-y) <= bound*max(1, math.Abs(y))) {
				t.Fatalf("value %d is %v; want %v", i, got[i], y)
			}
		}
	})
}

// Each function alone is good to a few roundings, wherever its result is finite.
func TestActivateFunctions(t *testing.T) {
	var rows [][]float64
	for _, x := range []float64{0, 1e-12, 1e-6, 0.124, 0.126, 1, 3.4, 12, 20.5, 44, 60, 87, 89, 100, 1000} {
		rows = append(rows, []float64{float64(float32(x))}, []float64{float64(float32(-x))})
	}
	for x := -9.0; x < 9; x += 1. / 16 {
		rows = append(rows, []float64{x})
	}
	var networks []*neat.Network
	for _, f := range neat.Functions() {
		networks = append(networks, devtest.Must(neat.New(1, 1, []neat.Node{{}, {Function: f}}, []neat.Connection{{To: 1, Weight: 1}})))
	}
	activateEach(t, networks, rows, false, false, 1e-5)
}

// Some GPUs divide by multiplying with a reciprocal, which is 0 for the largest numbers.
func TestActivateSoftsignOfTheLargestNumbers(t *testing.T) {
	network := devtest.Must(neat.New(1, 1, []neat.Node{{}, {Function: "softsign"}}, []neat.Connection{{To: 1, Weight: 1}}))
	activateEach(t, []*neat.Network{network}, [][]float64{{0x1p127}, {-0x1p127}}, false, false, 1e-5)
}

// Every value must meet the bound that is promised for the mean error.
func TestActivateShapes(t *testing.T) {
	for _, c := range []struct {
		networks, inputs, hidden, outputs, rows int
		feedback                                float64
		each                                    bool
	}{
		{1, 1, 0, 1, 1, 0, false},
		{1, 5, 40, 7, 4, 0, false},
		{1, 5, 40, 7, 5, 0, false},
		{2, 9, 30, 4, 257, 0, true},
		{1, 3, 900, 2, 17, 0, false},
		{150, 4, 50, 3, 1, 0, true},  // several packs
		{40, 2, 60, 5, 33, 0, false}, // several packs and tiles
		{3, 40, 5, 30, 300, 0, true}, // rows beyond a small buffer
		{900, 1, 0, 20, 2, 0, false}, // one row beyond it
		{1, 3, 30, 2, 40, 0.3, false},
		{60, 3, 50, 2, 6, 0.3, true},
		{1, 6, 20000, 3, 1, 0, false}, // levels spread over workgroups
		{1, 6, 4000, 3, 11, 0, false},
		{1, 6, 20000, 3, 2, 0.1, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			networks := make([]*neat.Network, c.networks)
			for i := range networks {
				networks[i] = devtest.Must(neat.Sparse(uint64(i), neat.SparseOptions{
					Inputs: c.inputs, Hidden: c.hidden, Outputs: c.outputs, Back: c.feedback, Self: c.feedback, Gated: c.feedback,
				}))
				if c.hidden > 100 { // a fault in one node would fade on its way to the outputs
					networks[i] = networks[i].Probe()
				}
			}
			if c.each {
				c.rows *= c.networks
			}
			activateEach(t, networks, activateRows(c.rows, c.inputs), c.each, c.hidden > 1000, 1e-4)
		})
	}
}

func TestActivateUnusualWiring(t *testing.T) {
	nodes := []neat.Node{{}, {}, {Function: "tanh", Bias: 0.5}, {Function: "logistic"}, {Function: "identity", Bias: -1}}
	for name, connections := range map[string][]neat.Connection{
		"no connections": nil,
		"into an input":  {{From: 3, To: 0, Weight: 5}, {From: 0, To: 4, Weight: 1}},
		"forward gate":   {{From: 0, To: 2, Weight: 1}, {From: 1, To: 4, Weight: 2, Gater: 2}, {From: 0, To: 4, Weight: 1}},
		"own gate":       {{From: 0, To: 3, Weight: 1, Gater: 3}, {From: 3, To: 3, Weight: 0.5, Gater: 3}},
		// Node 4 is on a lower level than node 3, which must still see its last step.
		"delay without a cycle": {{From: 0, To: 2, Weight: 1}, {From: 2, To: 3, Weight: 1}, {From: 1, To: 4, Weight: 1}, {From: 4, To: 3, Weight: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			activateEach(t, []*neat.Network{devtest.Must(neat.New(2, 2, nodes, connections))}, activateRows(9, 2), false, false, 1e-5)
		})
	}
}

// One invocation's loops would run far past the 65,535 iterations of lavapipe.
func TestActivateLongLoops(t *testing.T) {
	t.Run("long sequence", func(t *testing.T) {
		n := devtest.Must(neat.MLP(1, "tanh", 300, 1))
		looped := devtest.Must(neat.New(300, 1, n.Nodes(), append(n.Connections(), neat.Connection{From: 300, To: 300, Weight: 0.5})))
		activateEach(t, []*neat.Network{looped}, activateRows(400, 300), false, false, 1e-4)
	})
	t.Run("wide nodes", func(t *testing.T) {
		activateEach(t, []*neat.Network{devtest.Must(neat.MLP(1, "tanh", 40000, 2, 1))}, activateRows(2, 40000), false, true, 1e-4)
	})
	t.Run("dense level", func(t *testing.T) {
		activateEach(t, []*neat.Network{devtest.Must(neat.MLP(1, "tanh", 400, 600, 1))}, activateRows(1, 400), false, true, 1e-4)
	})
}
