package align_test

import (
	"fmt"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/aligntest"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func BenchmarkCPU(b *testing.B) {
	s := devtest.Must(gpukit.Open(b.Context(), gpukit.On("cpu"), gpukit.Threads(1)))
	defer func() { _ = s.Close() }()
	for _, size := range []struct{ length, band, count int }{{240, 16, 2000}, {1450, 32, 500}} {
		src := aligntest.New(1)
		queries := src.Amplicons(size.length, size.count)
		q, rates := devtest.Must(s.UploadQueries(b.Context(), queries)), devtest.Must(s.UploadErrorRates(b.Context(), src.Rates(41, 4)))
		o := gpukit.CentreOptions{Scoring: gpukit.DefaultScoring()}
		o.Scoring.Band = size.band
		pairs, centres := make([]gpukit.Pair, len(queries)), make([]int32, len(queries))
		for i, query := range queries {
			pairs[i] = gpukit.Pair{Centre: queries[0].Sequence, Query: query.Sequence, Scoring: o.Scoring}
		}
		run := func(name string, f func() error) {
			b.Run(fmt.Sprint(name, "/", size.length), func(b *testing.B) {
				for b.Loop() {
					if err := f(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*size.count), "ns/query")
			})
		}
		var result gpukit.Comparison
		compare := func(rates *gpukit.ErrorRates, o gpukit.CentreOptions) func() error {
			return func() error { return s.CompareCentre(b.Context(), q, rates, gpukit.Centre{}, o, &result) }
		}
		listed, kept, rejecting := o, o, gpukit.DefaultCentreOptions()
		listed.List, kept.Keep = true, new(gpukit.Substitutions)
		run("lambda", compare(rates, o))
		run("list", compare(nil, listed))
		run("kept", compare(rates, kept))
		run("rejected", func() error {
			return s.CompareCentre(b.Context(), q, rates, gpukit.Centre{Sequence: src.Random(size.length)}, rejecting, &result)
		})
		run("transitions", func() error { _, err := s.CountTransitions(b.Context(), q, centres, o.Scoring); return err })
		run("pairs", func() error { _, err := s.AlignPairs(b.Context(), pairs); return err })
		run("upload", func() error { q, err := s.UploadQueries(b.Context(), queries); q.Release(); return err })
	}
}
