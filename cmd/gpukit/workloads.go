package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// A workload is a subcommand of compare and profile, and a part of demo.
type workload struct {
	name     string
	files    string // how usage shows its arguments, such as "[READS.fastq]"
	maxFiles int    // -1 for any number
	short    string
	// define adds the workload's own flags to cmd, and returns what builds it
	// once they are parsed.
	define func(cmd *cobra.Command) workloadBuilder
}

// A workloadBuilder returns one sweep, or several with different names.
type workloadBuilder func(ctx context.Context, r workloadRequest) ([]compare.Workload, error)

type workloadRequest struct {
	files []string // none means built-in data
	seed  uint64
	quick bool // for demo: a second or two of work on each device
}

// workloads holds every workload. Each file adds its own in init.
var workloads []workload

// orderedWorkloads lists the kernels before the jobs that are built on them.
func orderedWorkloads() []workload {
	order := []string{"align", "gemm", "classify", "diversity", "activate", "denoise"}
	return slices.SortedStableFunc(slices.Values(workloads), func(a, b workload) int {
		return cmp.Compare(uint(slices.Index(order, a.name)), uint(slices.Index(order, b.name)))
	})
}

// builtIn builds a workload with its default flags.
func (w workload) builtIn(ctx context.Context, seed uint64, quick bool) ([]compare.Workload, error) {
	return w.define(&cobra.Command{})(ctx, workloadRequest{seed: seed, quick: quick})
}

// recordInputs hashes the named files for the sweeps that list none themselves.
func recordInputs(sweeps []compare.Workload, files []string) error {
	for i := range sweeps {
		if len(sweeps[i].Inputs) > 0 {
			continue
		}
		for _, path := range files {
			input, err := compare.InputFile(path)
			if err != nil {
				return err
			}
			sweeps[i].Inputs = append(sweeps[i].Inputs, input)
		}
	}
	return nil
}
