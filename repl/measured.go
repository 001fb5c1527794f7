package repl

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/report"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// findingsText formats tables, notes and findings. The findings come last, so that they stay
// on the screen.
func (c *call) findingsText(tables []compare.Table, notes, findings []string) string {
	var parts []string
	for _, t := range tables {
		parts = append(parts, t.String())
	}
	width := min(c.width(), layout.PageWidth)
	if len(notes) > 0 {
		parts = append(parts, "Notes"+layout.Bullets(notes, width))
	}
	return strings.Join(append(parts, "Findings"+layout.Bullets(findings, width)), "\n\n")
}

// resultText formats a comparison for the screen. As in a notebook or a report, the summary comes
// first.
func (c *call) resultText(r *compare.Result) string {
	return "In short" + layout.Bullets(r.Summary(), min(c.width(), layout.PageWidth)) + "\n\n" + c.findingsText(r.Tables(), r.Notes(), r.Findings())
}

// saveMeasured saves a comparison or a tuning to the file called name. For a .json file it calls
// asJSON. For an .html file it writes a report page, whose content is added by fill. The page lists
// the steps that reproduce the result, and check is the last of those steps.
func (c *call) saveMeasured(name path, title string, asJSON func(string) error, fill func(*report.Page), check report.Step) error {
	switch strings.ToLower(filepath.Ext(string(name))) {
	case ".json":
		return asJSON(string(name))
	case ".html":
		page := report.New("gpukit: " + title)
		fill(page)
		page.Warnings(c.ctx)
		page.HowToReproduce(append(c.stepsSoFar(), check)...)
		return page.SaveWithFigures(c.ctx, string(name))
	}
	return fmt.Errorf("%s does not end in .html or .json", name)
}

// stepsSoFar returns the steps that reproduce this shell's state: its command line, and the
// statements entered so far.
func (c *call) stepsSoFar() []report.Step {
	steps := []report.Step{report.RerunStep(c.ctx)}
	if steps[0].Command == "" {
		steps[0].Text = "The report was saved from gpukit's shell."
	}
	if inputs := slices.DeleteFunc(slices.Clone(c.accepted), unsaved.MatchString); len(inputs) > 0 {
		steps = append(steps, report.Step{Text: "These were the inputs before it was saved:", Command: strings.Join(inputs, "\n")})
	}
	return steps
}
