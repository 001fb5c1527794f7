package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// kernels times the built-in kernels on resident data, and checks their answers.
func (b *bench) kernels() {
	s, cpu := b.open(b.device), b.open("cpu")
	defer func() { _ = errors.Join(s.Close(), cpu.Close()) }()
	p := b.peaks(s)
	if p.bandwidth > 0 {
		b.figure("peaks: %s in float32, %s in float64, %s", giga(p.float32, "FLOP/s"), giga(p.float64, "FLOP/s"), giga(p.bandwidth, "B/s"))
	}
	for _, n := range b.gemm {
		flops := 2 * math.Pow(float64(n), 3)
		b.figure("GEMM %d^3, float32: %s", n, multiply[float32](b, s, n, 0x1p-24).rate(flops, p.float32, "FLOP/s"))
		if s.Info().F64 {
			b.figure("GEMM %d^3, float64: %s", n, multiply[float64](b, s, n, 0x1p-53).rate(flops, p.float64, "FLOP/s"))
		}
	}
	b.align(s, cpu)
	b.argmax(s, p)
	b.activate(s, cpu, p)
}

func randomValues[T float32 | float64](n int) []T {
	random, values := rand.New(rand.NewPCG(1, uint64(n))), make([]T, n)
	for i := range values {
		values[i] = T(random.Float32())
	}
	return values
}

// multiply times a square product, and checks one element in each of up to 256 rows of the result.
func multiply[T float32 | float64](b *bench, s *gpukit.Session, n int, roundoff float64) timing {
	values, got := randomValues[T](n*n), make([]T, 1)
	x := must(s.Upload(b.ctx, values, n, n))
	defer x.Release()
	took := b.best(s, func() { must(s.GEMM(b.ctx, x, x)).Release() })
	product := must(s.GEMM(b.ctx, x, x))
	defer product.Release()
	random := rand.New(rand.NewPCG(2, 0))
	for _, i := range random.Perm(n)[:min(n, 256)] {
		j, want := random.IntN(n), 0.0
		ok(product.Read(b.ctx, i*n+j, got))
		for k := range n {
			want += float64(values[i*n+k]) * float64(values[k*n+j])
		}
		// The error bound is proportional to Σ|a·b|, which equals want because all terms are positive.
		if !(math.Abs(float64(got[0])-want) <= 2*float64(n)*roundoff*want) {
			b.wrong("GEMM %d^3 has %v at row %d, column %d; want %v", n, got[0], i, j, want)
			break
		}
	}
	return took
}

// align times the comparison of one centre with many reads. The screens are off, so every read is
// aligned.
func (b *bench) align(s, cpu *gpukit.Session) {
	reads := must(amplicon.Dereplicate(sample.MiSeq(1).Reads(0, min(b.alignments, 20_000))))
	queries := make([]gpukit.Query, b.alignments)
	for i := range queries {
		u := i % len(reads.Sequences)
		queries[i] = gpukit.Query{Sequence: reads.Sequences[u], Quality: reads.Qualities[u], Reads: 1}
	}
	options := gpukit.CentreOptions{Scoring: gpukit.DefaultScoring()}
	on := func(s *gpukit.Session) (result gpukit.Comparison, took timing) {
		q, rates := must(s.UploadQueries(b.ctx, queries)), must(s.UploadErrorRates(b.ctx, amplicon.PhredErrors()))
		defer q.Release()
		defer rates.Release()
		took = b.best(s, func() { ok(s.CompareCentre(b.ctx, q, rates, gpukit.Centre{}, options, &result)) })
		return result, took
	}
	got, took := on(s)
	want, onCPU := on(cpu)
	if !slices.Equal(got.Lambda, want.Lambda) || !slices.Equal(got.Hamming, want.Hamming) {
		b.wrong("%s alignments differ from cpu's", units.Count(b.alignments))
	}
	cells := float64(b.alignments * len(reads.Sequences[0]) * (2*options.Scoring.Band + 1))
	b.figure("%s alignments with λ, read back: %s; %s than cpu", units.Count(b.alignments),
		took.rate(cells, 0, "cells/s"), units.Factor(onCPU.Wall/took.Wall))
}

func (b *bench) argmax(s *gpukit.Session, p peaks) {
	const width = 1024
	values := randomValues[float32](b.values)
	x := must(s.Upload(b.ctx, values, b.values/width, width))
	defer x.Release()
	took := b.best(s, func() { must(s.Argmax(b.ctx, x)).Release() })
	winners := must(s.Argmax(b.ctx, x))
	defer winners.Release()
	for i, got := range must(winners.Int32s(b.ctx)) {
		row := values[i*width:][:width]
		if want := slices.Index(row, slices.Max(row)); int(got) != want {
			b.wrong("the argmax of row %d is %d; want %d", i, got, want)
			break
		}
	}
	b.figure("argmax of %s values: %s", units.Count(b.values), took.rate(4*float64(b.values), p.bandwidth, "B/s"))
}

// activate feeds a batch of rows to a population of sparse networks.
func (b *bench) activate(s, cpu *gpukit.Session, p peaks) {
	const inputs, rows = 8, 64
	networks, connections := make([]*neat.Network, b.networks), 0
	for i := range networks {
		networks[i] = must(neat.Sparse(uint64(i), neat.SparseOptions{Inputs: inputs, Hidden: 52, Outputs: 4}))
		connections += len(networks[i].Connections())
	}
	batch := slices.Collect(slices.Chunk(randomValues[float64](rows*inputs), inputs))
	on := func(s *gpukit.Session) (outputs [][]float64, took timing) {
		population := must(neat.NewPopulation(s, networks...))
		defer population.Release()
		took = b.best(s, func() { outputs = must(population.Activate(b.ctx, batch)) })
		return outputs, took
	}
	got, took := on(s)
	want, onCPU := on(cpu)
check:
	for i, row := range want {
		for j, x := range row {
			if !(math.Abs(got[i][j]-x) <= 2e-3*max(1, math.Abs(x))) { // the GPU and the CPU may each be 1e-3 from the reference
				b.wrong("output %d of row %d is %v; cpu has %v", j, i, got[i][j], x)
				break check
			}
		}
	}
	b.figure("%s networks on %d rows, read back: %s; %s than cpu", units.Count(len(networks)), rows,
		took.rate(2*float64(connections*rows), p.float32, "FLOP/s"), units.Factor(onCPU.Wall/took.Wall))
}
