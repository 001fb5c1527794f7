package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

func init() { commands = append(commands, classifyCommand) }

func classifyCommand(a *app) *cobra.Command {
	var (
		path, format string
		minBoot      int
		tryRC        bool
	)
	formats := []string{string(taxonomy.Detect), string(taxonomy.DADA2), string(taxonomy.SINTAX), string(taxonomy.UNITE)}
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
			switch {
			case minBoot < 0 || minBoot > 100:
				return usageErrorf("--min-boot %d is not from 0 to 100", minBoot)
			case !slices.Contains(formats, format):
				return usageErrorf("--ref-format %q is not one of %s", format, strings.Join(formats, ", "))
			case args[0] == "-" && path == "-":
				return usageErrorf("the sequences and the reference cannot both be standard input")
			}
			ctx := cmd.Context()
			sequences, err := taxonomy.ReadSequences(ctx, args[0])
			if err != nil {
				return err
			}
			reference, err := taxonomy.ReadReference(ctx, path, taxonomy.Format(format))
			if err != nil {
				return err
			}
			return a.withSession(ctx, func(s *gpukit.Session) error {
				classifier, err := taxonomy.Train(ctx, s, reference)
				if err != nil {
					return err
				}
				result, err := classifier.Classify(ctx, sequences, taxonomy.Options{Seed: a.seed, TryRC: tryRC})
				if err != nil {
					return err
				}
				return result.WriteTSV(cmd.OutOrStdout(), minBoot)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "ref", "", "training set: FASTA with a lineage in each header")
	flags.StringVar(&format, "ref-format", formats[0], "how to read its headers: "+strings.Join(formats, ", "))
	flags.IntVar(&minBoot, "min-boot", taxonomy.DefaultMinBoot, "least support, out of 100, at which a rank is named")
	flags.BoolVar(&tryRC, "try-rc", false, "use a sequence's reverse complement where that scores better")
	_ = cmd.MarkFlagRequired("ref")
	_ = cmd.RegisterFlagCompletionFunc("ref-format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
