package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/internal/files/outdir"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/report"
	"github.com/gpukit-go/gpukit/internal/report/manifest"
	"github.com/gpukit-go/gpukit/internal/report/publish"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

func init() { commands = append(commands, reportCommand) }

func reportCommand(a *app) *cobra.Command {
	var (
		out, check string
		job        publish.Job
	)
	cmd := &cobra.Command{
		Use:   "report NOTEBOOK.ipynb|SCRIPT.star|SCRIPT.py --out DIR",
		Short: "Run a notebook or script headless, and write a report that can be checked",
		Long: `Writes report.html, which needs no network, and manifest.json: versions, devices,
parameters, seeds, the hashes of the inputs, and a digest of every result that
was shown, apart from timings. Each chart is also saved in figures/ as SVG and TSV.

With --check it runs again, as the old manifest records, and says what differs.
The exit status is 1 for a failing cell or a difference, 3 for failed parity, and
4 for a comparison that is slower than its earlier run.`,
		Example: "  gpukit report analysis.ipynb --out monday\n  gpukit report --check monday/manifest.json",
		GroupID: groupExplore,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var old *manifest.Manifest
			if check != "" {
				if old, err = manifest.Load(check); err != nil {
					return err
				}
				if err := a.applyRecordedSettings(cmd, &job, old); err != nil {
					return fmt.Errorf("%s: its recorded %w", check, err)
				}
			}
			if len(args) > 0 {
				job.Path = args[0]
			}
			switch {
			case job.Path == "":
				return usageErrorf("name a notebook or a script")
			case out == "" && old == nil:
				return usageErrorf("give --out DIR, --check OLD/manifest.json, or both")
			}
			claim := outdir.Claim{Dir: out, Kind: "report", Names: []string{report.FileName, "manifest.json"}, Inputs: append([]string{job.Path, check}, job.Inputs...)}
			// The figures' names are known only after the run, and are most likely those of the last one.
			claim.Names, claim.Patterns = append(claim.Names, report.WrittenFigures(out, "*")...), report.FigurePatterns("figure-1")
			if err := checkOutput(claim); err != nil {
				return err
			}
			job.Settings, job.Session = a.cellSettings(), a.options()
			r, err := reportRun(cmd.Context(), job)
			if err != nil {
				return err
			}
			if old != nil {
				r.Check = r.Manifest.Check(old, check)
			}
			if out != "" {
				if err := r.Save(cmd.Context(), claim); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s and manifest.json; the results' digest is %s\n", filepath.Join(out, "report.html"), r.Manifest.Digest)
			}
			if err = r.Err(); old != nil {
				err = errors.Join(err, printCheck(cmd.OutOrStdout(), r.Check))
			}
			return withStatus(err)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "folder for report.html, manifest.json and figures/")
	cmd.Flags().StringVar(&check, "check", "", "an earlier run's manifest.json, to compare with")
	cmd.Flags().StringArrayVar(&job.Inputs, "input", nil, "also record this file's hash (may be repeated)")
	return cmd
}

// applyRecordedSettings copies the source, the inputs and the settings from an earlier
// manifest, except those that the command line gives.
func (a *app) applyRecordedSettings(cmd *cobra.Command, job *publish.Job, old *manifest.Manifest) error {
	job.Path = old.Source.Path
	if job.Inputs == nil {
		job.Inputs = old.Declared
	}
	return a.applySettings(cmd, old.Parameters)
}

func reportRun(ctx context.Context, job publish.Job) (*publish.Report, error) {
	switch strings.ToLower(filepath.Ext(job.Path)) {
	case ".star", ".py":
		return publish.Script(ctx, job)
	case ".ipynb":
		home, err := notebookHome()
		if err != nil {
			return nil, err
		}
		progress.Note(ctx, "executing %s", job.Path)
		return publish.Notebook(ctx, home, job)
	}
	return nil, usageErrorf("%s is neither a notebook (.ipynb) nor a script (.star or .py)", job.Path)
}

// printCheck prints a check's findings, and returns an error if it failed.
func printCheck(w io.Writer, c *manifest.Check) error {
	for _, finding := range c.Findings {
		fmt.Fprintln(w, finding.Text+layout.Bullets(finding.Items, layout.PageWidth))
	}
	if !c.Passed {
		return errors.New("the run differs from the earlier one")
	}
	return nil
}
