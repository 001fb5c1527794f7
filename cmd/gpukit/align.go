package main

import (
	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/cmd/gpukit/pairfile"
	"github.com/gpukit-go/gpukit/gpukit"
)

func init() { commands = append(commands, alignCommand) }

func alignCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "align PAIRS.tsv",
		GroupID: groupAnalyse,
		Short:   "Align pairs of sequences as DADA2 does",
		Long: `Align pairs of sequences by ends-free Needleman-Wunsch, with DADA2's ties.

PAIRS.tsv has the columns centre and query; - is standard input. These columns
are optional, and an empty cell takes the default:

  band      16   negative for none
  match      5
  mismatch  -4
  gap       -8
  homo_gap       the gap inside a run of three or more; by default, gap

The output has the same rows and columns, then the first four of these if they
were missing, then aligned_centre and aligned_query.`,
		Example: `  printf 'centre\tquery\nACGTTTTACG\tACGTTTACG\n' | gpukit align -`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pairs, err := pairfile.Open(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			defer pairs.Close()
			return a.withSession(cmd.Context(), func(s *gpukit.Session) error {
				return pairs.Align(cmd.Context(), s, cmd.OutOrStdout())
			})
		},
	}
}
