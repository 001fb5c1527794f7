package tune

import (
	"context"
	"math/rand/v2"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/kernels"
	arrayops "github.com/gpukit-go/gpukit/kernels/array"
	"github.com/gpukit-go/gpukit/kernels/gemm"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// A probe is a workload that spends nearly all its time in one operation. Its answer is not
// checked.
type probe struct {
	operation string
	compare.Workload
}

// A preparer has the type of compare.Workload.Prepare: it sets up a trial of the given size.
type preparer = func(context.Context, *gpukit.Session, int) (compare.Trial, error)

func probes(seed uint64) []probe {
	reads, rows := []int{256, 1024, 4096, 16384, 65536}, []int{64, 128, 256, 512, 1024, 2048}
	of := func(operation, unit string, sizes []int, prepare preparer) probe {
		return probe{operation, compare.Workload{Unit: unit, Sizes: sizes, Prepare: prepare}}
	}
	d := probeInputs{seed, sample.MiSeq(seed)}
	all := []probe{
		of("align.compare", "queries", reads, d.comparing(false)),
		of("align.lambda", "queries", reads, d.comparing(true)),
		of("align.transitions", "queries", reads, d.transitions),
		of("align.gaps", "reads", reads, d.gaps),
		of("align.pairs", "pairs", reads, d.pairs),
		of("gemm.multiply", "rows", rows, d.matrix(1, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
			return fetch(ctx)(s.GEMM(ctx, x, x))
		})),
		of("gemm.argmax", "rows", rows, d.matrix(1, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
			return fetchWinners(ctx)(s.GEMMArgmax(ctx, x, x))
		})),
		of("gemm.braycurtis", "samples", rows, d.matrix(1, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
			rows, columns := x.Shape()[0], x.Shape()[1]
			return runAlone(ctx, s, gemm.BrayCurtis.With(gemm.Pairs(x.DType() == gpukit.Float64, rows, columns)), x, rows)
		})),
		of("reduce.argmax", "rows", rows, d.matrix(4, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
			return fetchWinners(ctx)(s.Argmax(ctx, x))
		})),
		of("reduce.summarize", "rows", rows, d.matrix(4, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
			m := reduce.Matrix{F64: x.DType() == gpukit.Float64, Rows: x.Shape()[0], Cols: x.Shape()[1]}
			return runAlone(ctx, s, reduce.Summarize.With(m), x, reduce.SummaryWidth)
		})),
	}
	all = append(all,
		of("array.evaluate", "rows", rows, d.arrays(func(x, _ *array.Array) *array.Array { return x.Mul(x).Tanh().Sum(1) })),
		of("array.cumsum", "rows", rows, d.arrays(func(x, _ *array.Array) *array.Array { return x.Cumsum(1) })),
		of("array.sort", "rows", rows, d.arrays(func(x, _ *array.Array) *array.Array { return x.Sort(1) })),
		of("array.search", "rows", rows, d.arrays(func(x, _ *array.Array) *array.Array {
			return x.Scope().Arange(gpukit.Float32, 0, 100, 0.125).SearchSorted(x, array.Left).AsType(gpukit.Float32)
		})),
		of("array.last_pick", "rows", rows, d.matrix(4, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
			ar := array.On(ctx, s)
			defer ar.Release()
			call := arrayops.LastPick.With(arrayops.LastPickParams{Count: x.Len(), Length: x.Len()})
			indices, err := ar.Of(x).AsType(gpukit.Int32).Tensor()
			if err != nil {
				return err
			}
			defer indices.Release()
			return runAlone(ctx, s, call, indices, x.Shape()[1])
		})),
		of("array.nonzero", "rows", rows, d.arrays(func(x, _ *array.Array) *array.Array { return x.Greater(0).FlatNonzero().AsType(gpukit.Float32) })),
		of("array.take", "rows", rows, d.arrays(func(x, index *array.Array) *array.Array { return x.Take(index, 0) })),
		of("array.segment_sum", "rows", rows, d.arrays(func(x, index *array.Array) *array.Array { return x.SegmentSum(index, 16) })),
		of("routine.run", "rows", rows, d.goKernel),
	)
	for _, w := range compare.Definitions() {
		if w.Tunes != "" {
			all = append(all, probe{w.Tunes, compare.Builtin(w.Name, seed, nil)})
		}
	}
	return all
}

// probeInputs makes the probes' inputs from a seed.
type probeInputs struct {
	seed      uint64
	community *sample.Community
}

// matrix returns a preparer whose trial runs f on a matrix of n rows and width×n columns. The upload is
// timed too, because the "auto" device uses crossovers only for inputs that are not yet on the GPU.
func (d probeInputs) matrix(width int, f func(context.Context, *gpukit.Session, *gpukit.Tensor) error) preparer {
	return func(_ context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
		values, r := make([]float32, n*n*width), rand.New(rand.NewPCG(d.seed, 0))
		for i := range values {
			values[i] = float32(r.IntN(100))
		}
		return compare.Trial{Run: func(ctx context.Context) error {
			x, err := s.Upload(ctx, values, n, n*width)
			if err != nil {
				return err
			}
			defer x.Release()
			return f(ctx, s, x)
		}}, nil
	}
}

// arrays is like matrix, but f builds an array expression from the matrix x. index holds a number
// from 0 to 15 for each row.
func (d probeInputs) arrays(f func(x, index *array.Array) *array.Array) preparer {
	return d.matrix(4, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
		ar := array.On(ctx, s)
		defer ar.Release()
		index := make([]int32, x.Shape()[0])
		for i := range index {
			index[i] = int32(i % 16)
		}
		_, err := f(ar.Of(x), ar.Upload(index)).Float32s()
		return err
	})
}

// powers is the source of a typical user-written kernel. Its loop has the number of iterations that
// gpukit assumes when it estimates a launch's work.
const powers = `func powers(i int, x []float32) {
	var sum float32
	for j := range 64 {
		sum = sum*x[i]/100 + float32(j)
	}
	x[i] = sum
}`

func (d probeInputs) goKernel(ctx context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
	k, err := kernel.New(powers)
	if err != nil {
		return compare.Trial{}, err
	}
	return d.matrix(1, func(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor) error {
		return fetch(ctx)(x, k.Run(ctx, s, x.Len(), x))
	})(ctx, s, n)
}

// fetch returns a function that takes an operation's results, reads the tensor back to the host and
// releases it. The read-back is part of the cost of using a GPU.
func fetch(ctx context.Context) func(*gpukit.Tensor, error) error {
	return func(t *gpukit.Tensor, err error) error {
		if err != nil {
			return err
		}
		defer t.Release()
		switch t.DType() {
		case gpukit.Float64:
			_, err = t.Float64s(ctx)
		case gpukit.Int32:
			_, err = t.Int32s(ctx)
		default:
			_, err = t.Float32s(ctx)
		}
		return err
	}
}

func fetchWinners(ctx context.Context) func(*gpukit.Winners, error) error {
	return func(w *gpukit.Winners, err error) error {
		if err != nil {
			return err
		}
		defer w.Release()
		_, err = w.Int32s(ctx)
		return err
	}
}

func (d probeInputs) queries(ctx context.Context, s *gpukit.Session, n int) (*gpukit.Queries, error) {
	sequences, qualities := d.community.Reads(0, n)
	queries := make([]gpukit.Query, n)
	for i, sequence := range sequences {
		queries[i] = gpukit.Query{Sequence: sequence, Quality: []byte(qualities[i]), Reads: 1}
		for j := range queries[i].Quality {
			queries[i].Quality[j] -= 33 // from Phred+33 text
		}
	}
	return s.UploadQueries(ctx, queries)
}

// comparing returns a preparer whose trial compares one centre with n queries. If keep is true, the
// alignments are kept, so runs after the first only recompute λ.
func (d probeInputs) comparing(keep bool) preparer {
	return func(ctx context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
		q, err := d.queries(ctx, s, n)
		if err != nil {
			return compare.Trial{}, err
		}
		rates, err := s.UploadErrorRates(ctx, amplicon.PhredErrors())
		if err != nil {
			q.Release()
			return compare.Trial{}, err
		}
		var result gpukit.Comparison
		options, kept := gpukit.DefaultCentreOptions(), &gpukit.Substitutions{}
		if keep {
			options.Keep = kept
		}
		return compare.Trial{
			Run: func(ctx context.Context) error {
				return s.CompareCentre(ctx, q, rates, gpukit.Centre{}, options, &result)
			},
			Release: func() { kept.Release(); rates.Release(); q.Release() },
		}, nil
	}
}

func (d probeInputs) transitions(ctx context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
	q, err := d.queries(ctx, s, n)
	if err != nil {
		return compare.Trial{}, err
	}
	centres := make([]int32, n)
	return compare.Trial{Release: q.Release, Run: func(ctx context.Context) error {
		_, err := s.CountTransitions(ctx, q, centres, gpukit.DefaultScoring())
		return err
	}}, nil
}

// gaps prepares a trial that denoises n reads with a single centre, so that every read is aligned to
// that centre.
func (d probeInputs) gaps(_ context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
	sequences, qualities := d.community.Reads(0, n)
	uniques, err := amplicon.Dereplicate(sequences, qualities)
	if err != nil {
		return compare.Trial{}, err
	}
	o := amplicon.DefaultOptions()
	o.MaxClusters, o.Gapless, o.OmegaC = 1, false, 0
	denoiser, err := amplicon.NewDenoiser(s, o)
	return compare.Trial{Run: func(ctx context.Context) error {
		_, err := denoiser.Denoise(ctx, []*amplicon.Uniques{uniques}, amplicon.PhredErrors())
		return err
	}}, err
}

func (d probeInputs) pairs(_ context.Context, s *gpukit.Session, n int) (compare.Trial, error) {
	sequences, _ := d.community.Reads(0, n+1)
	pairs := make([]gpukit.Pair, n)
	for i := range pairs {
		pairs[i] = gpukit.Pair{Centre: sequences[i], Query: sequences[i+1], Scoring: gpukit.DefaultScoring()}
	}
	return compare.Trial{Run: func(ctx context.Context) error {
		_, err := s.AlignPairs(ctx, pairs)
		return err
	}}, nil
}

// runAlone runs call on x and reads back the result, which has width values for each row of x. It
// bypasses the session's method for the operation, whose check for negative counts would add to the
// time.
func runAlone(ctx context.Context, s *gpukit.Session, call kernels.Call, x *gpukit.Tensor, width int) error {
	out, err := s.Empty(ctx, x.DType(), x.Shape()[0], width)
	if err != nil {
		return err
	}
	if err := s.Run(ctx, call, []*gpukit.Tensor{x}, []*gpukit.Tensor{out}); err != nil {
		out.Release()
		return err
	}
	return fetch(ctx)(out, nil)
}
