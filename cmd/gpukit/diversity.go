package main

import (
	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/internal/progress"
)

func init() { commands = append(commands, diversityCommand) }

func diversityCommand(a *app) *cobra.Command {
	var (
		out     string
		options *diversity.ReadOptions
	)
	cmd := &cobra.Command{
		Use:     "diversity TABLE.tsv --out DIR",
		GroupID: groupAnalyse,
		Short:   "Compute alpha diversity and Bray-Curtis dissimilarities from a count table",
		Long: `Compute diversity within and between samples, as R's vegan does.

TABLE is TSV or CSV with a row per feature and a column per sample. Titles, a
"#OTU ID" header and a trailing taxonomy column are understood.

DIR gets alpha.tsv (sample, observed, shannon, simpson, pielou) and
braycurtis.tsv (a square matrix).`,
		Example: "  gpukit diversity results/table.tsv --out results",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" {
				return usageErrorf("--out needs the name of a folder")
			}
			ctx := cmd.Context()
			table, err := diversity.ReadSparseTable(ctx, args[0], *options)
			if err != nil {
				return err
			}
			return a.withSession(ctx, func(s *gpukit.Session) error {
				result, err := table.Compute(ctx, s)
				if err != nil {
					return err
				}
				if err := result.Save(out); err != nil {
					return err
				}
				progress.Note(ctx, "wrote alpha.tsv and braycurtis.tsv to %s (samples: %d, features: %d)", out, len(table.Samples), len(table.Features))
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "folder for alpha.tsv and braycurtis.tsv")
	options = diversityFlags(cmd)
	_ = cmd.MarkFlagRequired("out")
	_ = cmd.MarkFlagDirname("out")
	return cmd
}

// diversityFlags defines the flags that say how to read a table.
func diversityFlags(cmd *cobra.Command) *diversity.ReadOptions {
	var options diversity.ReadOptions
	cmd.Flags().BoolVar(&options.Transpose, "transpose", false, "the table has a row per sample and a column per feature")
	return &options
}
