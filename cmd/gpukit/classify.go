package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/option"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
)

func init() { commands = append(commands, classifyCommand) }

func classifyCommand(a *app) *cobra.Command {
	var flags *optionFlags
	cmd := &cobra.Command{
		Use:     "classify SEQS --ref TRAIN.fa",
		GroupID: groupAnalyse,
		Short:   "Assign taxonomy to sequences, with bootstrap support",
		Long: `Assign taxonomy with the RDP naive Bayes classifier, as DADA2's assignTaxonomy does.

SEQS is FASTA, FASTQ, or a table with a column named "sequence", such as the
table.tsv of the amplicon command. The reference is FASTA whose headers are
lineages, in DADA2, SINTAX or UNITE form.

The result goes to standard output as TSV: the sequence, a name for each rank
(NA below --min-boot), and each rank's support out of 100 bootstraps.`,
		Example: "  gpukit classify asvs.fa --ref silva_train_set.fa.gz > taxonomy.tsv",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := flags.parse()
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			sequences, reference, err := readClassifyInputs(ctx, args[0], v)
			if err != nil {
				return err
			}
			return a.withSession(ctx, func(s *gpukit.Session) error {
				classifier, err := taxonomy.Train(ctx, s, reference)
				if err != nil {
					return err
				}
				result, err := classifier.Classify(ctx, sequences, taxonomy.Options{Seed: a.seed, TryRC: v.Bool("try_rc")})
				if err != nil {
					return err
				}
				return result.WriteTSV(cmd.OutOrStdout(), v.Int("min_boot"))
			})
		},
	}
	flags = addOptions(cmd, pipeline.Options(pipeline.Classifying)...)
	_ = cmd.MarkFlagRequired("ref")
	return cmd
}

func readClassifyInputs(ctx context.Context, path string, v option.Values) ([]string, *taxonomy.Reference, error) {
	ref := string(v.Get("ref").(option.Path))
	if path == "-" && ref == "-" {
		return nil, nil, usageErrorf("the sequences and the reference cannot both be standard input")
	}
	sequences, err := taxonomy.ReadSequences(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	reference, err := taxonomy.ReadReference(ctx, ref, taxonomy.Format(v.Text("ref_format")))
	return sequences, reference, err
}
