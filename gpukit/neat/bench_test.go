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

// BenchmarkGeneration times all that a generation of new topologies costs.
func BenchmarkGeneration(b *testing.B) {
	s := devtest.Shared(b, "cpu")
	o := neat.SparseOptions{Inputs: 8, Hidden: 52, Outputs: 4}
	networks, rows := sparse(1001, o), randomRows(1, 8)
	p := population(b, s, networks[0])
	for i := 0; b.Loop(); i++ {
		check(b, p.Set(networks[i%2:][:1000]...))
		devtest.Must(p.Activate(b.Context(), rows))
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
