//go:build cuda

package conformance

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/aligntest"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/kernels"
)

// The cases in this file lie at the size boundaries of the CUDA kernels, which differ from those of
// the WGSL shaders.

func cudaEach(t *testing.T, f func(t *testing.T, s *gpukit.Session)) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if s.Info().Device != "cuda" {
			t.Skip("a case for the device cuda")
		}
		f(t, s)
	})
}

func TestCUDAHasAPlanForEveryOperation(t *testing.T) {
	for _, name := range kernels.Names() {
		// These families have no fixed programs: theirs are generated or the user's, or they run on the host.
		if family, _, _ := strings.Cut(name, "."); slices.Contains([]string{"array", "routine", "custom", "host"}, family) {
			continue
		}
		// There are programs only where there is a plan.
		programs := kernels.Programs(name, kernels.Caps{CUDA: true, F64: true})
		if len(programs) == 0 {
			t.Errorf("%s has no CUDA plan", name)
		}
	}
	cudaEach(t, func(t *testing.T, s *gpukit.Session) {
		if err := s.Warm(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

// One call holds bands on both sides of a register kernel's width, qualities
// beyond those in shared memory, and more queries than a block has threads.
func TestCUDAAlignmentAtEachKernelsWidth(t *testing.T) {
	answers := func(t *testing.T, s *gpukit.Session, band, longer int) []any {
		src := aligntest.New(uint64(band + longer))
		centre := src.Repetitive(60) + src.Random(90)
		queries := make([]gpukit.Query, 140)
		var pairs []gpukit.Pair
		o := gpukit.DefaultCentreOptions()
		o.Scoring.Band, o.Scoring.HomopolymerGap, o.KmerCutoff, o.List = band, -2, 0.7, true
		for i := range queries {
			seq := centre
			if i > 0 {
				seq = (src.Relative(centre, band) + src.Random(2*len(centre)))[:len(centre)+longer*(i%5-2)/2]
			}
			queries[i] = gpukit.Query{Sequence: seq, Quality: make([]uint8, len(seq)), Reads: i}
			for j := range seq {
				queries[i].Quality[j] = uint8(src.IntN(256))
			}
			pairs = append(pairs, gpukit.Pair{Centre: centre, Query: seq, Scoring: o.Scoring})
		}
		q, rates := alignUpload(t, s, queries, src.Rates(256, 2))
		compared, r := alignCompare(t, s, q, rates, gpukit.Centre{}, o)
		if r.Counts[gpukit.Aligned] < len(queries)/2 {
			t.Fatalf("the outcomes %v leave few alignments", r.Counts)
		}
		return []any{compared, devtest.Must(s.AlignPairs(t.Context(), pairs)),
			devtest.Must(s.CountTransitions(t.Context(), q, make([]int32, len(queries)), o.Scoring))}
	}
	cudaEach(t, func(t *testing.T, s *gpukit.Session) {
		// The widest bands are 48, 49, 128, 129 and 321 diagonals.
		for _, c := range [][2]int{{16, 15}, {16, 16}, {32, 63}, {32, 64}, {-1, 20}} {
			got, want := answers(t, s, c[0], c[1]), answers(t, devtest.Shared(t, "reference"), c[0], c[1])
			for i, what := range []string{"comparisons", "alignments", "transitions"} {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Errorf("band %d, lengths up to %d apart: the %s differ", c[0], c[1], what)
				}
			}
		}
	})
}

func cudaProducts[T float32 | float64](t *testing.T, s *gpukit.Session) {
	cases := []gemmCase{
		{m: 2, k: 2, n: 64 * 35},                    // more partial winners than a warp has lanes
		{m: 1, k: 2, n: 64 * 4, batchA: 1024/3 + 1}, // a block takes more than one tile
		{m: 1, k: 1<<14 + 3, n: 2},                  // a sum resumes in a second launch
	}
	for transpose := range gpukit.TransposeA | gpukit.TransposeB + 1 {
		// Rows that are all aligned for 128-bit access, and rows of which some are.
		cases = append(cases, gemmCase{m: 68, k: 28, n: 132, transpose: transpose}, gemmCase{m: 67, k: 25, n: 65, transpose: transpose, batchA: 2, batchB: 2})
	}
	for i, c := range cases {
		random := rand.New(rand.NewPCG(7, uint64(i)))
		a, b, solve := gemmProblem(t, s, c, func() T {
			if c.k < 100 && random.IntN(300) == 0 {
				return T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[random.IntN(3)])
			}
			return T(random.IntN(41) - 20)
		})
		want, _ := solve()
		got := gemmRead[T](t, s, devtest.Must(s.GEMM(t.Context(), a, b, c.transpose)))
		if !slices.EqualFunc(got, want, func(g T, w float64) bool { return float64(g) == w || math.IsNaN(float64(g)) && math.IsNaN(w) }) {
			t.Errorf("%+v: the product differs", c)
		}
		reduceCheckWinners(t, devtest.Must(s.GEMMArgmax(t.Context(), a, b, c.transpose)), want, max(1, c.batchA)*c.m, c.n)
	}
}

func TestCUDAProductsAcrossTiles(t *testing.T) {
	cudaEach(t, func(t *testing.T, s *gpukit.Session) {
		t.Run("float32", func(t *testing.T) { cudaProducts[float32](t, s) })
		t.Run("float64", func(t *testing.T) { cudaProducts[float64](t, s) })
	})
}

// A row longer than a buffer is summarized in two passes of several launches.
func TestCUDASummaryOfASplitRow(t *testing.T) {
	cudaEach(t, func(t *testing.T, _ *gpukit.Session) {
		reduceCheck[float64](t, devtest.Shared(t, "cuda+small"), func(s *gpukit.Session, x *gpukit.Tensor) (*gpukit.Tensor, error) {
			return s.Summarize(t.Context(), x)
		}, [2]int{2, 17001})
	})
}
