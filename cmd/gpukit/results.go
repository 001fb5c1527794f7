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

// result ends with the findings, which are what stays on the screen.
func (s screen) result(r *compare.Result, figures []chart.Figure, shown ...string) error {
	s.heading(r)
	if err := s.figures(figures, shown...); err != nil {
		return err
	}
	for _, t := range r.Tables() {
		fmt.Fprintf(s.w, "%v\n\n", t)
	}
	s.list("Notes", r.Notes())
	s.list("Findings", r.Findings())
	return nil
}

// probeFolder refuses an --out that cannot be written, before the work.
func probeFolder(dir string) error {
	if dir == "" {
		return nil
	}
	return atomicfile.Probe(dir)
}

// saveResults writes report.html, and the files of each result: stem.json and
// timing.png for the first, stem-NAME.json and timing-NAME.png for the others.
func saveResults(cmd *cobra.Command, dir, stem string, results []*compare.Result) error {
	page := report.New(cmd.CommandPath())
	var files []atomicfile.File
	for i, r := range results {
		suffix := ""
		if i > 0 {
			suffix = "-" + fileStem(r.Workload)
		}
		if len(results) > 1 {
			page.Section(r.Workload)
		}
		files = append(files, addResult(page, stem, suffix, r)...)
	}
	return savePage(cmd, page, dir, files)
}

// addResult puts r on the page, and returns the files that go beside it.
func addResult(page *report.Page, stem, suffix string, r *compare.Result) []atomicfile.File {
	files := []atomicfile.File{{Name: stem + suffix + ".json", Write: atomicfile.JSON(r)}}
	for name, png := range page.Result(r) {
		if png != nil { // the page reports a figure that could not be drawn
			files = append(files, atomicfile.File{Name: name + suffix + ".png", Write: atomicfile.Bytes(png)})
		}
	}
	return files
}

func savePage(cmd *cobra.Command, page *report.Page, dir string, files []atomicfile.File) error {
	const name = "report.html"
	if err := atomicfile.WriteAll(cmd.Context(), dir, append(files, atomicfile.File{Name: name, Write: page.Write})...); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "The report is in", filepath.Join(dir, name))
	return nil
}

func fileStem(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}

// resultsError gives the exit status: wrong answers outrank failed devices.
func resultsError(results []*compare.Result) error {
	var errs []error
	for _, r := range results {
		errs = append(errs, r.Err())
	}
	err := errors.Join(errs...)
	if errors.Is(err, compare.ErrParity) {
		return statusError{exitParity, err}
	}
	return err
}
