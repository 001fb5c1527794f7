package display

import (
	"fmt"
	"html"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/gpukit-go/gpukit/kernels"
)

// A table shows this much of itself. Its digest covers everything.
const (
	maxRows    = 50
	maxColumns = 20
	maxWord    = 60 // characters of a text that has no space to wrap at
)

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

// corner is how many rows and columns of a matrix or tensor are shown.
const corner = 8

// matrixTable numbers the first rows and columns of a matrix.
func matrixTable(title string, rows, columns int, at func(i, j int) any) Table {
	t := Table{Title: title, Header: []string{""}}
	for j := range min(columns, corner) {
		t.Header = append(t.Header, strconv.Itoa(j))
	}
	for i := range min(rows, corner) {
		row := []any{i}
		for j := range min(columns, corner) {
			row = append(row, at(i, j))
		}
		t.Rows = append(t.Rows, row)
	}
	if columns > corner {
		t.Header = append(t.Header, "…")
	}
	if rows > corner {
		t.Rows = append(t.Rows, []any{"…"})
	}
	return t
}

func matrixOutput(m matrix) Output {
	rows, columns := m.Dims()
	d := newDigest()
	title := fmt.Sprintf("%d × %d matrix", rows, columns)
	d.text(title)
	row := make([]float64, columns)
	for i := range rows {
		for j := range row {
			row[j] = m.At(i, j)
		}
		_, _ = d.Write(kernels.Bytes(row))
	}
	return matrixTable(title, rows, columns, func(i, j int) any { return m.At(i, j) }).render(Facts{Kind: "matrix", Title: title, Digest: d.sum()})
}

// structTable gives a slice of structs a column per exported field.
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

func (t Table) output() Output {
	d := newDigest()
	d.text(t.Title)
	for _, name := range t.Header {
		d.text(name)
	}
	for _, row := range t.Rows {
		d.text("row")
		for _, value := range row {
			if _, timed := printable(value).(time.Duration); timed {
				value = maskedTime
			}
			d.text(fmt.Sprint(printable(value))) // floats in full
		}
	}
	return t.render(Facts{Kind: "table", Title: t.Title, Digest: d.sum()})
}

// printable turns bytes that are text, such as a sequence, into a string. It
// follows a pointer that would print as its address, which differs in each run.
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

var numeric = regexp.MustCompile(`^([-+]?[0-9.]+(e[-+]?\d+)?\s?\S{0,7}|NaN|[-+]Inf|…|)$`)

// render lays t out as HTML and as plain text.
func (t Table) render(facts Facts) Output {
	columns := len(t.Header)
	for _, row := range t.Rows {
		columns = max(columns, len(row))
	}
	shown := make([][]string, 1+min(len(t.Rows), maxRows))
	align := make([]string, min(columns, maxColumns))
	for j := range align {
		align[j] = "right"
	}
	for i := range shown {
		shown[i] = make([]string, len(align))
		for j := range align {
			if i == 0 && j < len(t.Header) {
				shown[i][j] = formatCell(t.Header[j])
			} else if i > 0 && j < len(t.Rows[i-1]) {
				if shown[i][j] = formatCell(t.Rows[i-1][j]); !numeric.MatchString(shown[i][j]) {
					align[j] = "left"
				}
			}
		}
	}
	if len(t.Header) == 0 {
		shown = shown[1:]
	}

	var page, plain strings.Builder
	if t.Title != "" {
		fmt.Fprintf(&page, "<p><b>%s</b></p>\n", html.EscapeString(t.Title))
		fmt.Fprintln(&plain, t.Title)
	}
	page.WriteString(`<table style="margin-left:0">` + "\n")
	grid := tabwriter.NewWriter(&plain, 0, 0, 2, ' ', 0)
	for i, row := range shown {
		tag := "td"
		if i == 0 && len(t.Header) > 0 {
			tag = "th"
		}
		page.WriteString("<tr>")
		for j, text := range row {
			fmt.Fprintf(&page, `<%s style="text-align:%s">%s</%[1]s>`, tag, align[j], html.EscapeString(text))
		}
		page.WriteString("</tr>\n")
		fmt.Fprintln(grid, strings.Join(row, "\t"))
	}
	_ = grid.Flush() // into memory
	page.WriteString("</table>")
	if len(t.Rows) > maxRows || columns > maxColumns {
		note := fmt.Sprintf("%d of %d rows and %d of %d columns", min(len(t.Rows), maxRows), len(t.Rows), len(align), columns)
		fmt.Fprintf(&page, "\n<p><small>%s</small></p>", note)
		fmt.Fprintln(&plain, note)
	}
	return Output{Text: strings.TrimRight(plain.String(), "\n"), HTML: page.String(), Facts: facts}
}
