package neat_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func BenchmarkActivate(b *testing.B) {
	s := devtest.Must(gpukit.Open(b.Context(), gpukit.On("cpu"), gpukit.Threads(1)))
	defer func() { _ = s.Close() }()
	for _, c := range []struct {
		nodes, networks, rows int
		feedback              float64
	}{{64, 1, 1, 0}, {64, 1, 1024, 0}, {1024, 1, 1024, 0}, {64, 200, 1, 0}, {64, 200, 4, 0}, {64, 200, 5, 0}, {64, 1, 1024, 0.3}, {64, 200, 16, 0.3}} {
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			networks := sparse(c.networks, neat.SparseOptions{
				Inputs: 8, Hidden: c.nodes - 12, Outputs: 4, Back: c.feedback, Self: c.feedback, Gated: c.feedback,
			})
			p, rows := population(b, s, networks...), randomRows(c.networks*c.rows, 8)
			for b.Loop() {
				devtest.Must(p.ActivateEach(b.Context(), rows))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows)), "ns/row")
		})
	}
}

func BenchmarkStep(b *testing.B) {
	s := devtest.Must(gpukit.Open(b.Context(), gpukit.On("cpu"), gpukit.Threads(1)))
	defer func() { _ = s.Close() }()
	for _, c := range []struct {
		nodes, networks int
		functions       []string
	}{{7, 1, nil}, {64, 1, nil}, {64, 200, nil}, {16, 150, []string{"logistic"}}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			p := population(b, s, sparse(c.networks, neat.SparseOptions{Inputs: 4, Hidden: c.nodes - 6, Outputs: 2, Functions: c.functions})...)
			in, out := randomRows(1, 4*c.networks)[0], make([]float64, 2*c.networks)
			for b.Loop() {
				if err := p.Step(b.Context(), out, in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkGeneration gives every network new weights and a fifth a new node, and
// takes four steps.
func BenchmarkGeneration(b *testing.B) {
	s := devtest.Must(gpukit.Open(b.Context(), gpukit.On("cpu"), gpukit.Threads(1)))
	defer func() { _ = s.Close() }()
	parents := sparse(150, neat.SparseOptions{Inputs: 4, Hidden: 10, Outputs: 2, Functions: []string{"logistic"}})
	p, children := population(b, s, parents...), make([]*neat.Network, 150)
	in, out := randomRows(1, 4*150)[0], make([]float64, 2*150)
	for generation := 0; b.Loop(); generation++ {
		for i, parent := range parents {
			m := parent.Mutate()
			if i%5 == 0 {
				m.Split(generation%len(m.Weights), "logistic")
			}
			children[i] = devtest.Must(m.Child())
		}
		check(b, p.Set(children...))
		for range 4 {
			check(b, p.Step(b.Context(), out, in))
		}
	}
}

func BenchmarkRead(b *testing.B) {
	var text bytes.Buffer
	check(b, neat.Write(&text, neat.Neataptic, sparse(500, neat.SparseOptions{Inputs: 8, Hidden: 52, Outputs: 4})...))
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		devtest.Must(neat.Read(bytes.NewReader(text.Bytes())))
	}
}
