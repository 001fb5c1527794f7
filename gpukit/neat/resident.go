package neat

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/access"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/kernels/activate"
)

// A resident is a list of topologies on a device, with the weights and biases
// last uploaded for them.
type resident struct {
	layout           activate.Layout
	graphs           []*activate.Graph
	structure, exact *gpukit.Tensor
	weights, biases  mirror
}

// A mirror is a tensor that holds a stretch of numbers for each network.
type mirror struct {
	tensor  *gpukit.Tensor
	offsets []int    // network i has offsets[i] to offsets[i+1]
	sources []origin // what each stretch was made from
}

type origin struct {
	values *[]float64
	wiring *wiring
}

func weightsOf(n *Network) origin { return origin{n.weights.Load(), n.wiring} }
func biasesOf(n *Network) origin  { return origin{values: n.biases.Load()} }

// appendNumbers adds biases as they are, or weights in the order of the graph's
// edges, each times its fixed gain.
func appendNumbers[T float32 | float64](to []T, from origin) []T {
	values := *from.values
	if from.wiring == nil {
		for _, x := range values {
			to = append(to, T(x))
		}
		return to
	}
	for _, i := range from.wiring.edges {
		to = append(to, T(values[i]*from.wiring.links[i].gain))
	}
	return to
}

// precision returns the type that a session computes in.
func precision(s *gpukit.Session) gpukit.DType {
	if s.Info().Device == "reference" {
		return gpukit.Float64
	}
	return gpukit.Float32
}

// upload puts the networks' topologies on the device.
func upload(ctx context.Context, s *gpukit.Session, networks []*Network, dtype gpukit.DType) (_ *resident, err error) {
	r := &resident{}
	defer func() {
		if err != nil {
			r.release()
		}
	}()
	r.weights.offsets, r.biases.offsets = []int{0}, []int{0}
	var obstacle, caveat string
	for i, n := range networks {
		r.graphs = append(r.graphs, n.graph)
		r.weights.offsets = append(r.weights.offsets, r.weights.offsets[i]+len(n.edges))
		r.biases.offsets = append(r.biases.offsets, r.biases.offsets[i]+len(n.nodes))
		if ok, reason := n.Eligible(); !ok && obstacle == "" {
			obstacle = fmt.Sprintf("network %d: %s", i, reason)
		}
		if caveat == "" {
			caveat = n.caveat()
		}
	}
	if caveat != "" {
		progress.Note(ctx, "%s", caveat)
	}
	var structure []uint32
	r.layout, structure = activate.Arrange(r.graphs)
	r.layout.Obstacle = obstacle
	if r.structure, err = s.Upload(ctx, structure); err != nil {
		return nil, err
	}
	if dtype == gpukit.Float64 {
		if r.exact, err = s.Upload(ctx, activate.Exact(r.graphs)); err != nil {
			return nil, err
		}
	}
	for _, m := range []*mirror{&r.weights, &r.biases} {
		m.sources = make([]origin, len(networks))
		if m.tensor, err = access.Empty[*gpukit.Tensor](ctx, s, dtype, m.offsets[len(networks)]); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *resident) release() {
	if r != nil {
		for _, t := range []*gpukit.Tensor{r.structure, r.exact, r.weights.tensor, r.biases.tensor} {
			t.Release()
		}
	}
}

// holds reports whether r has the networks' topologies.
func (r *resident) holds(networks []*Network) bool {
	return r != nil && slices.EqualFunc(r.graphs, networks, func(g *activate.Graph, n *Network) bool { return g == n.graph })
}

// current reports whether r has their weights and biases too.
func (r *resident) current(networks []*Network) bool {
	for i, n := range networks {
		if r.weights.sources[i] != weightsOf(n) || r.biases.sources[i] != biasesOf(n) {
			return false
		}
	}
	return true
}

// refresh uploads the weights and biases that have changed.
func (r *resident) refresh(ctx context.Context, networks []*Network) error {
	write := update[float32]
	if r.exact != nil {
		write = update[float64]
	}
	if err := write(ctx, &r.weights, networks, weightsOf); err != nil {
		return err
	}
	return write(ctx, &r.biases, networks, biasesOf)
}

// update writes each run of changed networks in one piece.
func update[T float32 | float64](ctx context.Context, m *mirror, networks []*Network, of func(*Network) origin) error {
	var numbers []T
	for start := 0; start < len(networks); start++ {
		numbers = numbers[:0]
		end := start
		for ; end < len(networks); end++ {
			now := of(networks[end])
			if now == m.sources[end] {
				break
			}
			if numbers == nil {
				numbers = make([]T, 0, m.offsets[len(networks)]-m.offsets[start])
			}
			numbers, m.sources[end] = appendNumbers(numbers, now), now
		}
		if len(numbers) > 0 {
			if err := m.tensor.Write(ctx, m.offsets[start], numbers); err != nil {
				clear(m.sources[start:end])
				return err
			}
		}
		start = end
	}
	return nil
}
