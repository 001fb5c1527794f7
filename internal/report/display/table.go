package display

import (
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gpukit-go/gpukit/internal/files/inputlog"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// Limits on how much of a table is shown. Its digest still covers every cell. A report, whose reader
// can sort and search, shows far more than a notebook's cell or a text does.
const (
	maxRows, maxColumns              = 50, 20
	maxReportCells, maxReportColumns = 200_000, 500
	maxWord                          = 60 // the most characters shown of a text that has no space to wrap at
)

// inReport reports whether `gpukit report` is running this script or cell.
func inReport() bool { return os.Getenv(inputlog.Env) != "" }

// htmlLimits returns the most rows and columns that HTML shows of a table with the given number of columns.
func htmlLimits(columns int) (mostRows, mostColumns int) {
	if !inReport() {
		return maxRows, maxColumns
	}
	return maxReportCells / min(max(columns, 1), maxReportColumns), maxReportColumns
}

// A Table is rows of values under a header.
type Table struct {
	Title  string
	Header []string
	Rows   [][]any
}

func textTable(title string, header []string, rows [][]string) Table {
	t := Table{Title: title, Header: header, Rows: make([][]any, len(rows))}
	for i, row := range rows {
		for _, text := range row {
			t.Rows[i] = append(t.Rows[i], text)
		}
	}
	return t
}

// previewSize is how many rows and columns of a matrix or a tensor are shown.
const previewSize = 8

// matrixTable returns a matrix's first rows and columns, labelled with their
// indices.
func matrixTable(title string, rows, columns int, at func(i, j int) any) Table {
	t := Table{Title: title, Header: []string{""}}
	for j := range min(columns, previewSize) {
		t.Header = append(t.Header, strconv.Itoa(j))
	}
	for i := range min(rows, previewSize) {
		row := []any{i}
		for j := range min(columns, previewSize) {
			row = append(row, at(i, j))
		}
		t.Rows = append(t.Rows, row)
	}
	if columns > previewSize {
		t.Header = append(t.Header, "…")
	}
	if rows > previewSize {
		t.Rows = append(t.Rows, []any{"…"})
	}
	return t
}

func matrixOutput(m matrix) Output {
	rows, columns := m.Dims()
	title := fmt.Sprintf("%d × %d matrix", rows, columns)
	return matrixTable(title, rows, columns, func(i, j int) any { return m.At(i, j) }).render(Facts{Kind: "matrix", Title: title})
}

// structTable converts a slice of structs to a table with a column for each exported field. It
// returns false for any other value.
func structTable(value any) (Table, bool) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice {
		return Table{}, false
	}
	element := v.Type().Elem()
	if element.Kind() == reflect.Pointer {
		element = element.Elem()
	}
	if element.Kind() != reflect.Struct {
		return Table{}, false
	}
	t := Table{Rows: make([][]any, v.Len())}
	for _, field := range reflect.VisibleFields(element) {
		if !field.IsExported() || field.Anonymous {
			continue
		}
		t.Header = append(t.Header, field.Name)
		for i := range t.Rows {
			var cell any = ""
			if row := reflect.Indirect(v.Index(i)); row.IsValid() {
				if f, err := row.FieldByIndexErr(field.Index); err == nil {
					cell = f.Interface()
				}
			}
			t.Rows[i] = append(t.Rows[i], cell)
		}
	}
	return t, len(t.Header) > 0
}

func (t Table) output() Output { return t.render(Facts{Kind: "table", Title: t.Title}) }

// printable returns the value to print for a cell. Bytes of printable ASCII, such
// as a sequence, become a string. A pointer is dereferenced if it would print as
// an address, which differs in each run.
func printable(value any) any {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && !v.IsNil() && v.NumMethod() == v.Elem().NumMethod() && v.Elem().Kind() != reflect.Struct {
		value = v.Elem().Interface()
	}
	if b, ok := value.([]byte); ok && !strings.ContainsFunc(string(b), func(r rune) bool { return r < ' ' || r > '~' }) {
		return string(b)
	}
	return value
}

func formatCell(value any) string {
	var text string
	switch v := printable(value).(type) {
	case float32, float64:
		text = fmt.Sprintf("%.6g", v)
	case time.Duration:
		unit := time.Duration(1)
		for v.Abs()/unit >= 1000 {
			unit *= 10
		}
		text = v.Round(unit).String()
	default:
		text = strings.ToValidUTF8(fmt.Sprint(v), "\uFFFD")
	}
	if utf8.RuneCountInString(text) > maxWord && !strings.Contains(text, " ") {
		text = string([]rune(text)[:maxWord-1]) + "…"
	}
	return text
}

// render returns the output that shows t's first rows and columns.
func (t Table) render(facts Facts) Output { return t.renderPart(len(t.Rows), facts) }

// renderPart is like render, but t holds only the first rows of a longer table. rows is the number of
// rows in the whole table.
func (t Table) renderPart(rows int, facts Facts) Output {
	columns := len(t.Header)
	for _, row := range t.Rows {
		columns = max(columns, len(row))
	}
	part := func(mostRows, mostColumns int) layout.Table {
		shown := layout.Table{Title: t.Title, Header: formatRow(t.Header, mostColumns)}
		for _, row := range t.Rows[:min(len(t.Rows), mostRows)] {
			shown.Rows = append(shown.Rows, formatRow(row, mostColumns))
		}
		if rows > len(shown.Rows) || columns > mostColumns {
			shown.Note = fmt.Sprintf("%d of %d rows and %d of %d columns", len(shown.Rows), rows, min(columns, mostColumns), columns)
		}
		return shown
	}
	page := part(htmlLimits(columns))
	markup := page.HTML()
	if page.Note != "" && inReport() {
		markup = `<p class="notes">This table is too large for a page. Only its first ` + page.Note + " are shown, sorted and searched.</p>\n" + markup
	}
	return Output{Text: part(maxRows, maxColumns).Text(), HTML: markup, Facts: facts}
}

// formatRow formats the first cells of a row. An empty row gives nil.
func formatRow[T any](row []T, mostColumns int) []string {
	var cells []string
	for _, value := range row[:min(len(row), mostColumns)] {
		cells = append(cells, formatCell(value))
	}
	return cells
}
