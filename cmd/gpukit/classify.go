package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

func init() { commands = append(commands, classifyCommand) }

func classifyCommand(a *app) *cobra.Command {
	var (
		flags   classifyFlags
		minBoot int
	)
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
			if err := checkMinBoot(minBoot); err != nil {
				return err
			}
			ctx := cmd.Context()
			sequences, reference, err := flags.read(ctx, args[0])
			if err != nil {
				return err
			}
			return a.withSession(ctx, func(s *gpukit.Session) error {
				classifier, err := taxonomy.Train(ctx, s, reference)
				if err != nil {
					return err
				}
				result, err := classifier.Classify(ctx, sequences, taxonomy.Options{Seed: a.seed, TryRC: flags.tryRC})
				if err != nil {
					return err
				}
				return result.WriteTSV(cmd.OutOrStdout(), minBoot)
			})
		},
	}
	flags.define(cmd)
	defineMinBoot(cmd, &minBoot)
	_ = cmd.MarkFlagRequired("ref")
	return cmd
}

func defineMinBoot(cmd *cobra.Command, minBoot *int) {
	cmd.Flags().IntVar(minBoot, "min-boot", taxonomy.DefaultMinBoot, "least support, out of 100, at which a rank is named")
}

func checkMinBoot(minBoot int) error {
	if minBoot < 0 || minBoot > 100 {
		return usageErrorf("--min-boot %d is not from 0 to 100", minBoot)
	}
	return nil
}

// classifyFlags are the flags that classify shares with its compare workload.
type classifyFlags struct {
	reference, format string
	tryRC             bool
}

var referenceFormats = []string{string(taxonomy.Detect), string(taxonomy.DADA2), string(taxonomy.SINTAX), string(taxonomy.UNITE)}

func (f *classifyFlags) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.reference, "ref", "", "training set: FASTA with a lineage in each header")
	flags.StringVar(&f.format, "ref-format", referenceFormats[0], "how to read its headers: "+strings.Join(referenceFormats, ", "))
	flags.BoolVar(&f.tryRC, "try-rc", false, "use a sequence's reverse complement where that scores better")
	_ = cmd.RegisterFlagCompletionFunc("ref-format", cobra.FixedCompletions(referenceFormats, cobra.ShellCompDirectiveNoFileComp))
}

func (f *classifyFlags) read(ctx context.Context, path string) ([]string, *taxonomy.Reference, error) {
	switch {
	case !slices.Contains(referenceFormats, f.format):
		return nil, nil, usageErrorf("--ref-format %q is not one of %s", f.format, strings.Join(referenceFormats, ", "))
	case path == "-" && f.reference == "-":
		return nil, nil, usageErrorf("the sequences and the reference cannot both be standard input")
	}
	sequences, err := taxonomy.ReadSequences(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	reference, err := taxonomy.ReadReference(ctx, f.reference, taxonomy.Format(f.format))
	return sequences, reference, err
}
