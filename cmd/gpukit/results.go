package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/report"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// A screen prints results, with charts as wide as the terminal and in colour.
type screen struct {
	w     io.Writer
	width int
	color bool
}

func newScreen(w io.Writer) screen {
	s := screen{w: w, width: 90}
	if isTerminal(w) {
		if width, _, err := term.GetSize(int(w.(*os.File).Fd())); err == nil && width > 0 {
			s.width = min(width-1, 100)
		}
		s.color = layout.Colours()
	}
	return s
}

func (s screen) json(r *compare.Result) error { return json.NewEncoder(s.w).Encode(r) }

// heading starts a result's part of the output.
func (s screen) heading(r *compare.Result) {
	rule := "── " + r.Workload + " "
	fmt.Fprintf(s.w, "%s%s\n%s\n\n", rule, strings.Repeat("─", max(s.width-layout.Width(rule), 0)), strings.Join(layout.WrapAt(r.About, s.width), "\n"))
}

// figures draws those whose names start with one of shown.
func (s screen) figures(figures []chart.Figure, shown ...string) error {
	for _, f := range figures {
		if slices.ContainsFunc(shown, func(name string) bool { return strings.HasPrefix(f.Name, name) }) {
			text, err := f.Text(s.width, s.color)
			if err != nil {
				return err
			}
			fmt.Fprintf(s.w, "%s\n\n", text)
		}
	}
	return nil
}

func (s screen) list(title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(s.w, "%s%s\n\n", title, layout.Bullets(items, s.width))
	}
}

func (s screen) result(r *compare.Result, figures []chart.Figure, shown ...string) error {
	s.heading(r)
	if err := s.figures(figures, shown...); err != nil {
		return err
	}
	s.findings(r.Tables(), r.Notes(), r.Findings())
	return nil
}

// findings ends with the findings, which are what stays on the screen.
func (s screen) findings(tables []compare.Table, notes, findings []string) {
	for _, t := range tables {
		fmt.Fprintf(s.w, "%v\n\n", t)
	}
	s.list("Notes", notes)
	s.list("Findings", findings)
}

// probeFolder refuses an --out that cannot be written, before the work.
func probeFolder(dir string) error {
	if dir == "" {
		return nil
	}
	return atomicfile.Probe(dir)
}

// A folder is a report with the files that go beside it.
type folder struct {
	page   *report.Page
	charts map[string][]byte
	files  []atomicfile.File
}

func newFolder(title string) *folder {
	return &folder{page: report.New(title), charts: map[string][]byte{}}
}

// addResult puts r on the page, and beside it as stem.json and a PNG for each chart. The
// suffix goes before each extension.
func (f *folder) addResult(stem, suffix string, r *compare.Result) error {
	f.files = append(f.files, atomicfile.File{Name: stem + suffix + ".json", Write: atomicfile.JSON(r)})
	return f.addCharts(f.page.Result(r), suffix)
}

func (f *folder) addCharts(figures []chart.Figure, suffix string) error {
	for _, figure := range figures {
		png, err := figure.PNG()
		if err != nil {
			return err
		}
		f.charts[figure.Name+suffix+".png"] = png
	}
	return nil
}

// save ends the page with how to make it again and the steps that check it.
func (f *folder) save(cmd *cobra.Command, dir string, check ...report.Step) error {
	ctx := cmd.Context()
	f.page.Warnings(ctx)
	f.page.Again(append([]report.Step{report.Repeat(ctx)}, check...)...)
	if err := f.page.SaveIn(ctx, dir, f.charts, f.files...); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "The report is in", filepath.Join(dir, report.FileName))
	return nil
}

// saveResults writes report.html, and the files of each result: stem.json and
// timing.png for the first, stem-NAME.json and timing-NAME.png for the others.
func saveResults(cmd *cobra.Command, dir, stem string, results []*compare.Result) error {
	f := newFolder(cmd.CommandPath())
	for i, r := range results {
		suffix := ""
		if i > 0 {
			suffix = "-" + fileStem(r.Workload)
		}
		if len(results) > 1 {
			f.page.Section(r.Workload)
		}
		if err := f.addResult(stem, suffix, r); err != nil {
			return err
		}
	}
	return f.save(cmd, dir, checkStep(cmd.Context(), filepath.Join(dir, stem+".json")))
}

func fileStem(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}

func resultsError(results []*compare.Result) error {
	var errs []error
	for _, r := range results {
		errs = append(errs, r.Err())
	}
	return withStatus(errors.Join(errs...))
}

// withStatus gives a comparison's error its exit status. A wrong answer outranks a
// slowdown, and that any other failure.
func withStatus(err error) error {
	switch {
	case errors.Is(err, compare.ErrParity):
		return statusError{exitParity, err}
	case errors.Is(err, compare.ErrSlower):
		return statusError{exitSlower, err}
	}
	return err
}
