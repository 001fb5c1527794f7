// Package diversity computes the diversity within samples (observed features,
// Shannon, Simpson, Pielou) and between them (Bray-Curtis) from a table of
// counts, as R's vegan does. It also tests groups of samples by PERMANOVA, and finds
// contaminants from blanks. Its results are in float64.
package diversity

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/files/outdir"
	"github.com/gpukit-go/gpukit/internal/files/table"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/kernels/gemm"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// Alpha is the diversity within one sample. In the formulas, p is a feature's share of the
// sample's total.
type Alpha struct {
	Sample   string
	Total    float64
	Observed int     // the number of features with a count above zero
	Shannon  float64 // −Σ p·ln p
	Simpson  float64 // 1 − Σp²
	Pielou   float64 // Shannon / ln Observed, or NaN with fewer than two features
}

// A Result holds the diversity of a table, with the samples in the table's order.
type Result struct {
	Alpha []Alpha
	// BrayCurtis[i][j] is Σ|a−b| / Σ(a+b) over the counts of samples i and j.
	BrayCurtis [][]float64
}

// Compute returns the diversity within and between the samples of t.
//
// On the devices cpu and auto, a large table that is mostly zeros stays sparse, so the time and
// memory depend only on its non-zero cells. Any other table is passed to the function [Compute].
// For whole numbers the two methods agree to the last digit.
//
// A sample whose counts are all zero has Shannon and Simpson indexes of 0. Its dissimilarity is 0
// from another empty sample and 1 from all the rest. A note names such samples (see
// [gpukit.WithNotes]).
func (t *SparseTable) Compute(ctx context.Context, s *gpukit.Session) (*Result, error) {
	if err := checkArguments(s, t); err != nil {
		return nil, err
	}
	if device := s.Info().Device; device != "cpu" && device != "auto" || !t.sparseIsFaster() {
		return Compute(ctx, s, t)
	}
	samples := t.bySample()
	return newResult(ctx, t.Samples, func() (summaries, distances []float64, err error) {
		if summaries, err = summarizeNonZeros(ctx, s, samples); err != nil {
			return nil, nil, err
		}
		distances, err = t.sparseBrayCurtis(ctx, s.Threads(), samples)
		return summaries, distances, err
	})
}

// Compute is like [SparseTable.Compute], but always sends every cell, zeros included, to the
// device's kernels. All devices then do the same work, as a comparison of devices requires.
func Compute(ctx context.Context, s *gpukit.Session, t *SparseTable) (*Result, error) {
	if err := checkArguments(s, t); err != nil {
		return nil, err
	}
	samples := t.bySample()
	return newResult(ctx, t.Samples, func() (summaries, distances []float64, err error) {
		// A table without features is treated as having one feature whose counts are all zero.
		return computeDense(ctx, s, len(samples), max(1, len(t.rows)), func(i int, cells []float64) { samples[i].Fill(cells) })
	})
}

func checkArguments(s *gpukit.Session, t *SparseTable) error {
	if s == nil || t == nil {
		return errors.New("diversity: the session or the table is nil")
	}
	if err := checkSampleCount(len(t.Samples)); err != nil {
		return fmt.Errorf("diversity: %w", err)
	}
	return nil
}

// newResult calls compute, retrying if the device is lost, and arranges the output as a Result.
// compute returns a row of Session.Summarize for each sample, and the Bray-Curtis matrix.
func newResult(ctx context.Context, samples []string, compute func() (summaries, distances []float64, err error)) (*Result, error) {
	var summaries, distances []float64
	err := engine.RetryIfLost(ctx, func() (err error) {
		summaries, distances, err = compute()
		return err
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("diversity: %w", err)
	}
	r := &Result{BrayCurtis: slices.Collect(slices.Chunk(distances, len(samples)))}
	var empty []string
	for i, name := range samples {
		row := summaries[i*reduce.SummaryWidth:]
		a := Alpha{Sample: name, Total: row[0], Observed: int(row[1]), Shannon: row[2], Simpson: row[3], Pielou: math.NaN()}
		if a.Observed > 1 {
			a.Pielou = a.Shannon / math.Log(row[1])
		} else if a.Observed == 0 {
			empty = append(empty, name)
		}
		r.Alpha = append(r.Alpha, a)
	}
	if len(empty) > 0 {
		progress.Note(ctx, "all counts are zero in %s: Shannon and Simpson are 0, Pielou is NaN, "+
			"and Bray-Curtis is 1 (0 between two such samples)", listNames("sample", empty))
	}
	return r, nil
}

// listNames returns noun and the first five names for use in a message, as in: samples "A", "B".
func listNames(noun string, names []string) string {
	const most = 5
	if len(names) > 1 {
		noun += "s"
	}
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	text := noun + " " + strings.Join(quoted, ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}

func checkSampleCount(n int) error {
	switch {
	case n == 0:
		return errors.New("the table has no samples")
	case n > MaxSamples:
		return tooManySamples()
	}
	return nil
}

// upload returns a tensor of shape [n, width], in float64 or float32. fill must write every cell of row i. The
// rows are sent about a megabyte at a time, which needs few calls and no dense copy of the table on
// the host.
func upload(ctx context.Context, s *gpukit.Session, dtype gpukit.DType, n, width int, fill func(i int, cells []float64)) (*gpukit.Tensor, error) {
	x, err := s.Empty(ctx, dtype, n, width)
	if err != nil {
		return nil, err
	}
	rowsPerWrite := min(n, 1+(1<<17)/max(1, width))
	part := make([]float64, rowsPerWrite*width)
	for first := 0; first < n; first += rowsPerWrite {
		rows := min(rowsPerWrite, n-first)
		for i := range rows {
			fill(first+i, part[i*width:][:width])
		}
		var cells any = part[:rows*width]
		if dtype == gpukit.Float32 {
			cells = toFloat32(part[:rows*width])
		}
		if err := x.Write(ctx, first*width, cells); err != nil {
			x.Release()
			return nil, err
		}
	}
	return x, nil
}

func toFloat32(values []float64) []float32 {
	narrow := make([]float32, len(values))
	for i, x := range values {
		narrow[i] = float32(x)
	}
	return narrow
}

// computeDense runs the device's dense kernels. It uploads the counts once and reads back
// once.
func computeDense(ctx context.Context, s *gpukit.Session, n, features int, fill func(i int, cells []float64)) (summaries, distances []float64, err error) {
	x, err := upload(ctx, s, gpukit.Float64, n, features, fill)
	if err != nil {
		return nil, nil, err
	}
	defer x.Release()
	// The table's counts are already validated. So the kernels are run directly, which skips the
	// validation in Session.Summarize and Session.BrayCurtis.
	within, err := s.Empty(ctx, gpukit.Float64, n, reduce.SummaryWidth)
	if err != nil {
		return nil, nil, err
	}
	defer within.Release()
	between, err := s.Empty(ctx, gpukit.Float64, n, n)
	if err != nil {
		return nil, nil, err
	}
	defer between.Release()
	if err := s.Run(ctx, reduce.Summarize.With(reduce.Matrix{F64: true, Rows: n, Cols: features}), []*gpukit.Tensor{x}, []*gpukit.Tensor{within}); err != nil {
		return nil, nil, err
	}
	if err := s.Run(ctx, gemm.BrayCurtis.With(gemm.Pairs(true, n, features)), []*gpukit.Tensor{x}, []*gpukit.Tensor{between}); err != nil {
		return nil, nil, err
	}
	summaries, distances = make([]float64, within.Len()), make([]float64, between.Len())
	return summaries, distances, s.Read(ctx, within.Into(0, summaries), between.Into(0, distances))
}

// WriteAlpha writes TSV with the columns sample, observed, shannon, simpson and pielou.
func (r *Result) WriteAlpha(out io.Writer) error {
	w := table.NewWriter(out)
	w.Row("sample", "observed", "shannon", "simpson", "pielou")
	for _, a := range r.Alpha {
		w.Text(a.Sample).Int(a.Observed).Float(a.Shannon, a.Simpson, a.Pielou).End()
	}
	return w.Flush()
}

// WriteBrayCurtis writes the square matrix as TSV, with the samples' names in
// its first row and column.
func (r *Result) WriteBrayCurtis(out io.Writer) error {
	w := table.NewWriter(out)
	w.Text("sample")
	for _, a := range r.Alpha {
		w.Text(a.Sample)
	}
	w.End()
	for i, a := range r.Alpha {
		w.Text(a.Sample).Float(r.BrayCurtis[i]...).End()
	}
	return w.Flush()
}

// Save writes alpha.tsv and braycurtis.tsv into dir, either both or neither. It replaces only
// files that gpukit wrote there.
func (r *Result) Save(dir string) error {
	files := []outdir.File{{Name: "alpha.tsv", Write: r.WriteAlpha}, {Name: "braycurtis.tsv", Write: r.WriteBrayCurtis}}
	return outdir.Claim{Dir: dir, Kind: outdir.Diversity}.Save(context.Background(), outdir.Set{Files: files})
}
