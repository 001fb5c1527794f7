//go:build !gpukit_no_results

package chart

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// Differences draws where two arrays of one shape differ, such as the answers of two devices. a and b are any data that
// [Heatmap] takes. The colour is |a − b| on a logarithmic scale, and two NaNs count as equal. In a large array a cell shows
// the largest difference of its block, so that a single differing value can be seen.
func Differences(ctx context.Context, a, b any) (Figure, error) {
	f, err := differences(ctx, a, b)
	if err != nil {
		return Figure{}, fmt.Errorf("differences: %w", err)
	}
	return f, nil
}

func differences(ctx context.Context, a, b any) (Figure, error) {
	first, err := sourceOf(ctx, a)
	if err != nil {
		return Figure{}, err
	}
	defer first.release()
	second, err := sourceOf(ctx, b)
	if err != nil {
		return Figure{}, err
	}
	defer second.release()
	if !slices.Equal(withoutOnes(first.shape), withoutOnes(second.shape)) {
		return Figure{}, fmt.Errorf("the shapes %v and %v differ", first.shape, second.shape)
	}
	rows, columns, err := first.asMatrix()
	if err != nil {
		return Figure{}, err
	}
	cells := differenceGrid(rows, columns, "|a − b|").build(compare.MapSide, compare.MapSide)
	differing, worst, worstAt := 0, 0.0, 0
	for start, size := 0, first.size(); start < size; start += partSize {
		xs, xErr := first.read(start, min(partSize, size-start))
		ys, yErr := second.read(start, min(partSize, size-start))
		if err := errors.Join(xErr, yErr, ctx.Err()); err != nil {
			return Figure{}, err
		}
		for k := range xs.Len() {
			xHigh, xLow := splitNumber(xs.Index(k))
			yHigh, yLow := splitNumber(ys.Index(k))
			i, d := start+k, distance(xHigh, xLow, yHigh, yLow)
			if cells.add(i/columns, i%columns, 0, d); d > 0 {
				differing++
			}
			if d > worst {
				worst, worstAt = d, i
			}
		}
	}
	f := cells.figure("differences", shapeText(first.shape)+" values.")
	if f.Title = "The two are identical"; differing > 0 {
		f.Title = fmt.Sprintf("They differ in %s of %s, and most at row %d, column %d",
			units.Count(differing), units.Of(first.size(), "values"), worstAt/columns, worstAt%columns)
	}
	if differing > 0 && isFinite(worst) {
		f.Title += ": by " + units.Number(worst)
	}
	return f, nil
}

// distance returns |x − y| for two numbers in the form of splitNumber. A NaN is infinitely far from everything but a NaN.
func distance(xHigh, xLow, yHigh, yLow float64) float64 {
	switch {
	case xHigh == yHigh && xLow == yLow, math.IsNaN(xHigh) && math.IsNaN(yHigh):
		return 0
	case math.IsNaN(xHigh) || math.IsNaN(yHigh):
		return math.Inf(1)
	}
	return math.Abs((xHigh - yHigh) + (xLow - yLow))
}

func differenceGrid(rows, columns int, label string) Grid {
	return Grid{Rows: rows, Columns: columns, Peaks: true, Scale: Axis{Label: label, Log: true}}
}

// DifferenceMaps draws where each device's answer differs from the expected one, as [Differences] does. It takes a
// device's first output with wrong values, or else its first that differs. A result that was loaded from a file has no maps.
func DifferenceMaps(r *compare.Result) []Figure { return differenceMaps(r, false) }

func differenceMaps(r *compare.Result, onlyWrong bool) (figures []Figure) {
	for _, d := range r.Devices {
		i := slices.IndexFunc(d.Parity, func(p compare.Parity) bool { return p.Map != nil && p.Map.Wrong > 0 })
		if i < 0 && !onlyWrong {
			i = slices.IndexFunc(d.Parity, func(p compare.Parity) bool { return p.Map != nil })
		}
		if i < 0 {
			continue
		}
		output, m := d.Parity[i].Output, d.Parity[i].Map
		g := differenceGrid(m.Rows, m.Columns, "error")
		g.RowStep, g.ColumnStep, g.Cells = m.RowStep, m.ColumnStep, m.Errors
		f := g.figure("differences-"+d.Device, fmt.Sprintf("%s: the errors of %s at %s.", r.Workload, output, units.Of(m.Size, r.Unit)))
		f.Title = fmt.Sprintf("Where %s differs: %s of %s, %s wrong", d.Label(), units.Count(m.Differing), units.Of(m.Rows*m.Columns, "values"), units.Count(m.Wrong))
		f.Timed = sizesDependOnTime(r)
		figures = append(figures, f)
	}
	return figures
}
