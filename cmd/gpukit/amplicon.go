package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/pipeline"
	"github.com/gpukit-go/gpukit/internal/app/pipeline/summary"
	"github.com/gpukit-go/gpukit/internal/progress"
)

func init() { commands = append(commands, ampliconCommand) }

func ampliconCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "amplicon FOLDER --out DIR",
		GroupID: groupAnalyse,
		Short:   "Turn a folder of FASTQ files into an ASV table, with DADA2's answers",
		Long: `Filter, learn errors, denoise, merge pairs and remove bimeras, with the same
results as DADA2.

Files pair by name: NAME_R1 with NAME_R2 (also _R1_001, and _1 with _2). A folder
without pairs is taken as single-end. The filter's numbers take one value, or two
for forward and reverse. The defaults suit 2x250 reads of the 16S V4 region;
for anything else set --trunc-len.

DIR gets table.tsv, track.tsv (reads kept per step), asvs.fasta, the error rates,
alpha.tsv, braycurtis.tsv, report.html and, with --ref, taxonomy.tsv. A stopped
run resumes from its finished samples when it is repeated.`,
		Example: `  gpukit amplicon reads --trunc-len 240,160 --max-ee 2,2 --ref silva_train_set.fa.gz --out results
  gpukit amplicon ccs --error-model pacbio --band 32 --min-len 1000 --max-len 1600 --min-q 3 --keep-phix --out results`,
		Args: cobra.ExactArgs(1),
	}
	run := newAmpliconRun(a, cmd, true)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run.execute(cmd.Context(), args[0], "", "") }
	return cmd
}

// An ampliconRun is the command amplicon, or one of its steps. They all take
// the same flags, so that a workflow can hand one list to each.
type ampliconRun struct {
	*app
	out   *ampliconOutput
	flags *ampliconFlags
	ref   string
	summary.Options
}

func newAmpliconRun(a *app, cmd *cobra.Command, restartable bool) *ampliconRun {
	r := &ampliconRun{app: a, out: newAmpliconOutput(cmd, restartable), flags: newAmpliconFlags(cmd)}
	r.flags.addFolderFlags(cmd)
	cmd.Flags().StringVar(&r.ref, "ref", "", "classify the ASVs against this training set, a FASTA `FILE` with lineages")
	defineMinBoot(cmd, &r.MinBoot)
	cmd.Flags().BoolVar(&r.Classify.TryRC, "try-rc", false, "classify an ASV's reverse complement where that scores better")
	return r
}

// execute runs one step, or all if step is empty.
func (r *ampliconRun) execute(ctx context.Context, folder string, step pipeline.StepName, sample string) error {
	if err := checkMinBoot(r.MinBoot); err != nil {
		return err
	}
	c, err := r.flags.forFolder(ctx, folder)
	if err != nil {
		return err
	}
	if err := r.out.apply(&c); err != nil {
		return err
	}
	r.Classify.Seed = r.seed
	if r.ref != "" && (step == "" || step == pipeline.Gather) {
		if r.Reference, err = taxonomy.ReadReference(ctx, r.ref, taxonomy.Detect); err != nil {
			return err
		}
	}
	return r.withSession(ctx, func(s *gpukit.Session) error {
		var res *pipeline.Result
		if step == "" {
			res, err = pipeline.Run(ctx, s, c)
		} else {
			res, err = pipeline.Step(ctx, s, c, step, sample)
		}
		if res == nil {
			return err
		}
		if err := summary.Publish(ctx, s, res, r.Options, r.out.dir); err != nil {
			return err
		}
		progress.Note(ctx, "wrote table.tsv to %s (samples: %d, ASVs: %d); see %s",
			r.out.dir, len(res.Samples), len(res.Table.Sequences), filepath.Join(r.out.dir, "report.html"))
		return nil
	})
}
