package display

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

func winnersOutput(ctx context.Context, w *gpukit.Winners) (Output, error) {
	index, value, err := w.Read(ctx)
	if err != nil {
		return Output{}, err
	}
	title := fmt.Sprintf("The largest value of each of %d rows", len(index))
	return listing(title, []string{"row", "column", "value"}, len(index), func(i int) []any { return []any{i, index[i], value[i]} }), nil
}

// alignmentsOutput shows the first few alignments, wrapped at 80 columns, with a | between matching
// bases.
func alignmentsOutput(pairs []gpukit.Alignment) Output {
	const blockWidth = 80
	var blocks []string
	for n, pair := range pairs[:min(len(pairs), previewSize)] {
		columns := min(len(pair.Centre), len(pair.Query))
		marks, matches := []byte(strings.Repeat(" ", columns)), 0
		for i := range marks {
			if pair.Centre[i] == pair.Query[i] {
				marks[i] = '|'
				matches++
			}
		}
		blocks = append(blocks, fmt.Sprintf("Pair %d: %d of %d columns match", n+1, matches, columns))
		for from := 0; from < columns; from += blockWidth {
			to := min(from+blockWidth, columns)
			blocks = append(blocks, fmt.Sprintf("centre %s\n       %s\nquery  %s", pair.Centre[from:to], marks[from:to], pair.Query[from:to]))
		}
	}
	if len(pairs) > previewSize || len(pairs) == 0 {
		blocks = append(blocks, fmt.Sprintf("%d of %d pairs", min(len(pairs), previewSize), len(pairs)))
	}
	text := strings.Join(blocks, "\n\n")
	return Output{Text: text, HTML: "<pre>" + layout.Escape(text) + "</pre>"}
}

func centreOutput(c *gpukit.Comparison) Output {
	var counts []string
	for outcome, n := range c.Counts {
		counts = append(counts, fmt.Sprintf("%d %v", n, gpukit.Outcome(outcome)))
	}
	title := fmt.Sprintf("%d queries against a centre: %s", len(c.Outcome), strings.Join(counts, ", "))
	return listing(title, []string{"query", "outcome", "substitutions", "λ"}, len(c.Outcome), func(i int) []any {
		return []any{i, c.Outcome[i], element(c.Hamming, i), element(c.Lambda, i)}
	})
}

// rowsOutput shows rows of numbers, such as networks' outputs, as a matrix.
func rowsOutput(rows [][]float64) Output {
	columns := 0
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	title := strconv.Itoa(len(rows)) + " × " + strconv.Itoa(columns) + " values"
	return matrixTable(title, len(rows), columns, func(i, j int) any { return element(rows[i], j) }).render(Facts{})
}

// byQuality shows a matrix of base transitions with a row for each quality score, the highest
// first. Scores whose values are all zero are left out.
func byQuality[T int | int64 | float64](title string, matrix [16][]T) Output {
	const bases = "ACGT"
	header, qualities := []string{"quality"}, 0
	for i, row := range matrix {
		header = append(header, fmt.Sprintf("%c→%c", bases[i/4], bases[i%4]))
		qualities = max(qualities, len(row))
	}
	t := Table{Title: title, Header: header}
	for q := qualities - 1; q >= 0; q-- {
		row, used := []any{q}, false
		for _, values := range matrix {
			cell := element(values, q)
			if rate, ok := cell.(float64); ok {
				cell = fmt.Sprintf("%.3g", rate)
			}
			row, used = append(row, cell), used || q < len(values) && values[q] != 0
		}
		if used {
			t.Rows = append(t.Rows, row)
		}
	}
	return t.render(Facts{})
}
