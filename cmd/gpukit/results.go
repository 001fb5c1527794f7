package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/atomicfile"
	"github.com/gpukit-go/gpukit/internal/layout"
	"github.com/gpukit-go/gpukit/internal/report"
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

// probeFolder finds out before the work that dir cannot be written. It does not
// make dir, so that a run that fails leaves nothing.
func probeFolder(dir string) error {
	if dir == "" {
		return nil
	}
	for dir != filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dir = filepath.Dir(dir)
	}
	f, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return fmt.Errorf("--out: cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// saveResults writes report.html, and the files of each result: stem.json and
// timing.png for the first, stem-NAME.json and timing-NAME.png for the others.
func saveResults(cmd *cobra.Command, dir, stem string, results []*compare.Result) error {
	page := report.New(cmd.CommandPath())
	for i, r := range results {
		suffix := ""
		if i > 0 {
			suffix = "-" + fileStem(r.Workload)
		}
		if len(results) > 1 {
			page.Section(r.Workload)
		}
		if err := saveResult(page, dir, stem, suffix, r); err != nil {
			return err
		}
	}
	return savePage(cmd, page, dir)
}

func saveResult(page *report.Page, dir, stem, suffix string, r *compare.Result) error {
	for name, png := range page.Result(r) {
		if png != nil { // the page reports a figure that could not be drawn
			if err := atomicfile.WriteBytes(filepath.Join(dir, name+suffix+".png"), png); err != nil {
				return err
			}
		}
	}
	return r.Save(filepath.Join(dir, stem+suffix+".json"))
}

func savePage(cmd *cobra.Command, page *report.Page, dir string) error {
	path := filepath.Join(dir, "report.html")
	if err := page.Save(path); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "The report is in", path)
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
