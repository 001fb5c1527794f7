package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

func init() {
	workloads = append(workloads,
		workload{name: "gemm", short: "Multiply square matrices, in float32 and float64", define: defineGEMM},
		workload{name: "classify", files: "[SEQS --ref TRAIN.fa]", maxFiles: 1, short: "Assign taxonomy against a resident model", define: defineClassify},
		workload{name: "diversity", files: "[TABLE.tsv]", maxFiles: 1, short: "Compute alpha diversity and Bray-Curtis", define: defineDiversity},
	)
}

func defineGEMM(cmd *cobra.Command) workloadBuilder {
	only := cmd.Flags().String("type", "", "float32 or float64 (default: both)")
	return func(_ context.Context, r workloadRequest) (sweeps []compare.Workload, err error) {
		if r.quick {
			w := compare.Builtin("gemm", r.seed, nil)
			w.Sizes = []int{32, 64, 128, 256, 512}
			return []compare.Workload{w}, nil
		}
		for wide, dtype := range []string{"float32", "float64"} {
			if *only == "" || *only == dtype {
				sweeps = append(sweeps, compare.Builtin("gemm", r.seed, map[string]int{"float64": wide}))
			}
		}
		if sweeps == nil {
			return nil, usageErrorf("--type %q is not float32 or float64", *only)
		}
		return sweeps, nil
	}
}

func defineClassify(cmd *cobra.Command) workloadBuilder {
	var flags classifyFlags
	flags.define(cmd)
	return func(ctx context.Context, r workloadRequest) ([]compare.Workload, error) {
		if (len(r.files) == 0) != (flags.reference == "") || flags.tryRC && flags.reference == "" {
			return nil, usageErrorf("give both the sequences and --ref, or no files and no --try-rc for simulated data")
		}
		if len(r.files) == 0 {
			w := compare.Builtin("classify", r.seed, nil)
			if r.quick {
				w.Sizes = []int{4, 16, 64, 256}
			}
			return []compare.Workload{w}, nil
		}
		sequences, reference, err := flags.read(ctx, r.files[0])
		if err != nil {
			return nil, err
		}
		sweeps := []compare.Workload{compare.Classify(reference, sequences, taxonomy.Options{Seed: r.seed, TryRC: flags.tryRC})}
		return sweeps, recordInputs(sweeps, []string{r.files[0], flags.reference})
	}
}

func defineDiversity(cmd *cobra.Command) workloadBuilder {
	options := diversityFlags(cmd)
	return func(ctx context.Context, r workloadRequest) ([]compare.Workload, error) {
		if len(r.files) == 0 {
			w := compare.Builtin("diversity", r.seed, nil)
			if r.quick {
				w.Sizes = []int{4, 16, 64, 256}
			}
			return []compare.Workload{w}, nil
		}
		table, err := diversity.ReadTable(ctx, r.files[0], *options)
		return []compare.Workload{compare.Diversity(table)}, err
	}
}
