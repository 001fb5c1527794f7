package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/gpukit-go/gpukit/cmd/gpukit/pairfile"
	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/simulate"
)

const samples, inputs = 200, 8

var readers = []struct {
	name, file string
	usual      int
	unit       string
	write      func(path string, n int) error
	read       func(ctx context.Context, path string) error
}{
	{"FASTQ, gzipped, to uniques", "reads.fastq.gz", 50_000, "reads",
		func(path string, n int) error { return simulate.WriteFile(path, miseq().Reads(n)) },
		func(ctx context.Context, path string) error {
			return failure(amplicon.ReadUniques(ctx, path, amplicon.ReadOptions{Filter: new(amplicon.DefaultFilter())}))
		}},
	{"pairs, aligned as they stream", "pairs.tsv", 50_000, "pairs", text(writePairs), alignPairs},
	{"queries or priors", "queries.fa", 20_000, "sequences", text(writeQueries),
		func(ctx context.Context, path string) error { return failure(taxonomy.ReadSequences(ctx, path)) }},
	{"reference", "reference.fa", 40_000, "genes", text(writeReference),
		func(ctx context.Context, path string) error {
			return failure(taxonomy.ReadReference(ctx, path, taxonomy.Detect))
		}},
	{"counts of 200 samples", "counts.tsv", 10_000, "features", text(writeCounts),
		func(ctx context.Context, path string) error {
			return failure(diversity.ReadTable(ctx, path, diversity.ReadOptions{}))
		}},
	{"rows of 8 inputs", "rows.csv", 100_000, "rows", text(writeRows),
		func(ctx context.Context, path string) error { return failure(neat.LoadRows(ctx, path, inputs)) }},
	{"networks of 64 nodes", "population.json", 1000, "networks",
		func(path string, n int) error { return saveNetworks(path, n, 64) }, loadNetworks},
	{"one network", "network.json", 40_000, "nodes",
		func(path string, n int) error { return saveNetworks(path, 1, n) }, loadNetworks},
}

func failure[T any](_ T, err error) error { return err }

func text(fill func(w io.Writer, n int)) func(string, int) error {
	return func(path string, n int) error {
		return atomicfile.Write(path, func(w io.Writer) error {
			fill(w, n)
			return nil
		})
	}
}

func miseq() *simulate.Sample { return simulate.New(simulate.Config{Seed: 1}).Sample(0) }

func writePairs(w io.Writer, n int) {
	fmt.Fprintln(w, "centre\tquery")
	sample := miseq()
	for read := range sample.Reads(n) {
		fmt.Fprintf(w, "%s\t%s\n", sample.Templates[0], read.Sequence)
	}
}

func alignPairs(ctx context.Context, path string) error {
	return must(pairfile.Open(path, nil)).Align(ctx, must(gpukit.Open(ctx, gpukit.On("cpu"))), io.Discard)
}

func writeQueries(w io.Writer, n int) {
	for read := range miseq().Reads(n) {
		fmt.Fprintf(w, ">%s\n%s\n", read.ID, read.Sequence)
	}
}

func writeReference(w io.Writer, n int) {
	const perGenus = 100
	must(0, simulate.New(simulate.Config{Seed: 1, PacBio: true, Genera: n / perGenus}).WriteReference(w, perGenus))
}

func writeCounts(w io.Writer, n int) {
	random := rand.New(rand.NewPCG(1, 1))
	fmt.Fprint(w, "id")
	for sample := range samples {
		fmt.Fprint(w, "\tS", sample)
	}
	for feature := range n {
		fmt.Fprint(w, "\nASV", feature)
		for range samples {
			fmt.Fprint(w, "\t", max(0, random.IntN(5000)-4500))
		}
	}
}

func writeRows(w io.Writer, n int) {
	random := rand.New(rand.NewPCG(1, 1))
	for range n {
		for range inputs - 1 {
			fmt.Fprint(w, random.NormFloat64(), ",")
		}
		fmt.Fprintln(w, random.NormFloat64())
	}
}

func saveNetworks(path string, n, nodes int) error {
	networks := make([]*neat.Network, n)
	for i := range networks {
		networks[i] = must(neat.Sparse(uint64(i), neat.SparseOptions{Inputs: inputs, Hidden: nodes - inputs - 4, Outputs: 4}))
	}
	return neat.Save(path, neat.Neataptic, networks...)
}

func loadNetworks(_ context.Context, path string) error { return failure(neat.Load(path)) }
