package align_test

import (
	"fmt"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/testkit/aligntest"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func BenchmarkCPU(b *testing.B) {
	s := devtest.Must(gpukit.Open(b.Context(), gpukit.On("cpu"), gpukit.Threads(1)))
	defer func() { _ = s.Close() }()
	benchmark(b, s, workload{240, 16, 2000}, workload{1450, 32, 500})
}

// BenchmarkGPU times batches that give each pair a warp, and batches that fill a large card. Name the
// GPUs in GPUKIT_TEST_DEVICES.
func BenchmarkGPU(b *testing.B) {
	for _, variant := range devtest.Variants() {
		b.Run(variant, func(b *testing.B) {
			s := devtest.Must(gpukit.Open(b.Context(), append(devtest.Options(variant), func(c *engine.Config) { c.Poison = false })...))
			defer func() { _ = s.Close() }()
			if info := s.Info(); info.Software || info.Emulated || info.Device != "cuda" && info.Device != "webgpu" {
				b.Skip("not a real GPU")
			}
			benchmark(b, s, workload{240, 16, 500}, workload{240, 16, 130_000}, workload{1450, 32, 500}, workload{1450, 32, 30_000})
		})
	}
}

// A workload is count queries of one length, aligned with one band size.
type workload struct{ length, band, count int }

func benchmark(b *testing.B, s *gpukit.Session, sizes ...workload) {
	for _, size := range sizes {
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
			b.Run(fmt.Sprint(name, "/", size.length, "x", size.count), func(b *testing.B) {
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
