package repl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// How much of a large value is shown. print gives all of a list, and save all of a table.
const (
	fullRows     = 24
	edgeRows     = 8
	fullItems    = 100
	minCellWidth = 20
)

// A cell is a value's text within a grid.
type cell struct {
	text    string
	numeric bool
}

var ellipsis = cell{"…", true}

func cellOf(v starlark.Value) cell {
	switch v := v.(type) {
	case starlark.Int:
		return cell{v.String(), true}
	case starlark.Float:
		if x := float64(v); x == math.Trunc(x) && math.Abs(x) < 1e12 {
			return cell{strconv.FormatFloat(x, 'f', 0, 64), true}
		}
		return cell{strconv.FormatFloat(float64(v), 'g', 6, 64), true}
	case startime.Duration:
		return cell{units.Duration(time.Duration(v)), true}
	case starlark.NoneType:
		return cell{"None", true}
	}
	return cell{layout.Plain(plain(v)), false}
}

// plain is Starlark's str.
func plain(v starlark.Value) string {
	if s, ok := starlark.AsString(v); ok {
		return s
	}
	return v.String()
}

// excerpt returns the indices below n if there are at most full of them, and
// otherwise edge from each end with -1 between.
func excerpt(n, full, edge int) []int {
	var indices []int
	for i := 0; i < n; i++ {
		if n > full && i == edge {
			indices, i = append(indices, -1), n-edge
		}
		indices = append(indices, i)
	}
	return indices
}

// layOut aligns a grid. A column goes to the right if all below its first row is numeric.
func layOut(grid [][]cell, indent string) string {
	widths := columnWidths(grid)
	left := make([]bool, len(widths))
	for _, row := range grid[min(1, len(grid)-1):] {
		for j, c := range row {
			left[j] = left[j] || !c.numeric
		}
	}
	lines := make([]string, len(grid))
	for i, row := range grid {
		parts := make([]string, len(row))
		for j, c := range row {
			if parts[j] = layout.Right(c.text, widths[j]); left[j] {
				parts[j] = layout.Left(c.text, widths[j])
			}
		}
		lines[i] = strings.TrimRight(indent+strings.Join(parts, "  "), " ")
	}
	return strings.Join(lines, "\n")
}

func columnWidths(grid [][]cell) []int {
	widths := make([]int, len(grid[0]))
	for _, row := range grid {
		for j, c := range row {
			widths[j] = max(widths[j], layout.Width(c.text))
		}
	}
	return widths
}

// text lays the table out within a width: first long cells are cut, then the
// last columns are left out.
func (t *table) text(width int) string {
	columns := min(len(t.columns), width/3)
	rows := excerpt(t.rows, fullRows, edgeRows)
	grid := make([][]cell, 1+len(rows))
	for j, name := range t.columns[:columns] {
		grid[0] = append(grid[0], cell{layout.Plain(name), false})
		for k, i := range rows {
			c := ellipsis
			if i >= 0 {
				c = cellOf(t.cell(i, j))
			}
			grid[1+k] = append(grid[1+k], c)
		}
	}
	widths := columnWidths(grid)
	total := func(limit int) (sum int) {
		for _, w := range widths[:columns] {
			sum += min(w, limit) + 2
		}
		return sum - 2
	}
	limit := width
	for limit > minCellWidth && total(limit) > width {
		limit--
	}
	for columns > 1 && total(limit) > width {
		columns--
	}
	for i := range grid {
		grid[i] = grid[i][:columns]
		for j := range grid[i] {
			grid[i][j].text = layout.Cut(grid[i][j].text, limit)
		}
	}
	text := layOut(grid, "")
	if columns < len(t.columns) {
		text += fmt.Sprintf("\n(%s; the first %d of %d columns)", units.Of(t.rows, "rows"), columns, len(t.columns))
	} else if t.rows > fullRows || t.rows == 0 {
		text += fmt.Sprintf("\n(%s)", units.Of(t.rows, "rows"))
	}
	if t.note != "" {
		text += "\n" + t.note
	}
	return text
}

// text gives a plain record a line for each field.
func (r *record) text(width int) string {
	if r.kind != nil {
		return r.kind.text(r.source)
	}
	if line := r.String(); len(line) <= width {
		return line
	}
	var grid [][]cell
	for i, name := range r.names {
		grid = append(grid, []cell{{text: layout.Plain(name)}, {text: cellOf(r.get(i)).text}})
	}
	return layOut(grid, "")
}

// shortList is a list's text without the middle of a long one.
func shortList(list *starlark.List) string {
	if list.Len() <= fullItems {
		return list.String()
	}
	var parts []string
	for _, i := range excerpt(list.Len(), fullItems, edgeRows) {
		if i < 0 {
			parts = append(parts, "…")
		} else {
			parts = append(parts, list.Index(i).String())
		}
	}
	return fmt.Sprintf("[%s] (%d items)", strings.Join(parts, ", "), list.Len())
}
