package arrayfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/table"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// maxCells bounds a matrix in text, which grows in memory as it is read.
const maxCells = 1 << 28

// readMatrix reads the numbers of a table as float64s, without its header and the
// names of its rows.
func readMatrix(ctx context.Context, r *table.Reader) (Array, error) {
	var data []float64
	var firstGap error
	rows, first, gaps, width := 0, 0, 0, len(r.Header())
	for ; r.Next() && ctx.Err() == nil; rows++ {
		if name := r.Text(0); rows == 0 && width > 1 && (r.Header()[0] == "" || name != "" && !table.IsNumber(name) && !table.IsMissing(name)) {
			first = 1
			progress.Note(ctx, "%s: the first column is taken for the names of the rows, and left out", r.Name())
		}
		if len(data)+width > maxCells {
			return Array{}, r.Errorf("the matrix has over %d numbers; save it as .npy", maxCells)
		}
		for j := first; j < width; j++ {
			if r.Text(j) == "" {
				gaps++
				if gaps == 1 {
					firstGap = r.CellErrorf(j, "the cell is empty")
				}
			}
			x, err := cell(r, j)
			if err != nil {
				return Array{}, err
			}
			data = append(data, x)
		}
	}
	if err := errors.Join(r.Err(), ctx.Err()); err != nil {
		return Array{}, err
	}
	if rows == 0 {
		return Array{}, fmt.Errorf("%s: there is no row of numbers", r.Name())
	}
	r.Tell(ctx)
	if gaps > 0 {
		progress.Note(ctx, "%v, and is read as NaN (%d such in all)", firstGap, gaps)
	}
	return Array{Data: data, Shape: []int{rows, width - first}}, nil
}

// cell reads a number, an infinity, or NaN for a cell that stands for the lack of one.
func cell(r *table.Reader, column int) (float64, error) {
	text := r.Text(column)
	if text == "" {
		return math.NaN(), nil
	}
	x, err := r.Float(column)
	if err == nil || !table.IsMissing(text) {
		return x, err
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x, nil
	}
	return math.NaN(), nil
}

// writeMatrix writes no header, and a vector as a column. A float gets the fewest
// digits that read back to it, and always a point, so that no row passes for a header.
func writeMatrix(out io.Writer, a Array, separator byte) error {
	w, values, width := bufio.NewWriter(out), reflect.ValueOf(a.Data), slices.Concat(a.Shape, []int{1, 1})[1]
	for i := range values.Len() {
		v := values.Index(i)
		var text string
		switch {
		case v.CanInt():
			text = strconv.FormatInt(v.Int(), 10)
		case v.CanUint():
			text = strconv.FormatUint(v.Uint(), 10)
		default:
			text = strings.TrimPrefix(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), "+")
			if !strings.ContainsAny(text, ".eNI") {
				text += ".0"
			}
		}
		end := separator
		if (i+1)%width == 0 {
			end = '\n'
		}
		_, _ = w.WriteString(text) // Flush returns the first error
		_ = w.WriteByte(end)
	}
	return w.Flush()
}
