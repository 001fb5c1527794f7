package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/app/workload/preset"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

func init() {
	workloads = append(workloads, workload{
		name: "align", files: "[READS.fastq]", maxFiles: 1,
		short:  "Screens, banded alignment and λ of reads against the most abundant",
		define: defineAlignWorkload,
	})
}

func defineAlignWorkload(cmd *cobra.Command) workloadBuilder {
	o, set := compare.DefaultAlignOptions(), cmd.Flags()
	set.IntVar(&o.Scoring.Band, "band", o.Scoring.Band, "band of the alignment: 32 for PacBio, -1 for none")
	set.IntVar(&o.Centres, "centres", o.Centres, "how many of the most abundant sequences are centres")
	set.BoolVar(&o.NoScreens, "no-screens", false, "align every pair")
	matrix := set.String("errors", "", "use the error matrix in this `FILE` instead of the Phred scores' own")
	phred64 := set.Bool("phred64", false, "qualities are Phred+64")
	return func(ctx context.Context, r workloadRequest) (_ []compare.Workload, err error) {
		if o.Centres < 1 {
			return nil, usageErrorf("--centres %d is below 1", o.Centres)
		}
		if *matrix != "" {
			if o.Errors, err = pipeline.ReadErrors(*matrix); err != nil {
				return nil, err
			}
		}
		if len(r.files) == 0 {
			reads, err := preset.Reads(r.seed)
			w := compare.Align(reads, o)
			if w.Seed = r.seed; r.quick {
				w.Sizes = []int{4, 16, 64, 256, 1024}
			}
			return []compare.Workload{w}, err
		}
		reads, err := readAlignable(ctx, r.files[0], *phred64)
		if err != nil {
			return nil, err
		}
		return []compare.Workload{compare.Align(reads, o)}, nil
	}
}

// readAlignable dereplicates a file without the reads that cannot be compared.
func readAlignable(ctx context.Context, path string, phred64 bool) (*amplicon.Uniques, error) {
	filter := amplicon.Filter{TruncQ: -1, MaxLen: gpukit.MaxSequenceLength}
	reads, err := amplicon.ReadUniques(ctx, path, amplicon.ReadOptions{Filter: &filter, Phred64: phred64})
	if err != nil {
		return nil, err
	}
	usable := fmt.Sprintf("1 to %s bases, all A, C, G or T", units.Count(gpukit.MaxSequenceLength))
	if reads.Total() == 0 {
		return nil, fmt.Errorf("%s: none of its %s reads has %s", path, units.Count(reads.Input.Reads), usable)
	}
	if lost := reads.Input.Reads - reads.Total(); lost > 0 {
		progress.Note(ctx, "%s: left out %s of %s reads; a read needs %s", path, units.Count(lost), units.Count(reads.Input.Reads), usable)
	}
	return reads, nil
}
