package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
)

func init() {
	workloads = append(workloads, workload{
		name: "denoise", files: "[FOLDER | FASTQ...]", maxFiles: -1,
		short:  "A whole amplicon run, from FASTQ files to the table without bimeras",
		define: defineDenoiseWorkload,
	})
}

func defineDenoiseWorkload(cmd *cobra.Command) workloadBuilder {
	flags := newAmpliconFlags(cmd)
	for _, name := range []string{"errors", "cache"} {
		_ = cmd.Flags().MarkHidden(name)
	}
	return func(ctx context.Context, r workloadRequest) ([]compare.Workload, error) {
		if flags.errors != nil {
			return nil, usageErrorf("a whole run learns its error rates, so --errors does not apply")
		}
		if len(r.files) == 0 {
			if flags.changed() {
				return nil, usageErrorf("the flags of filtering and denoising need a folder or files of reads")
			}
			w := compare.Builtin("denoise", r.seed, nil)
			if r.quick {
				w.Sizes = []int{300, 600, 1200}
			}
			return []compare.Workload{w}, nil
		}
		var c pipeline.Config
		info, err := os.Stat(r.files[0])
		if err == nil && info.IsDir() && len(r.files) == 1 {
			c, err = flags.forFolder(ctx, r.files[0])
		} else {
			c, err = flags.forFiles(ctx, r.files)
		}
		if err != nil {
			return nil, err
		}
		var files [][]string
		for _, s := range c.Samples {
			files = append(files, s.Files)
		}
		return []compare.Workload{compare.Denoise(files, c.Read, c.Denoise)}, nil
	}
}
