package display

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// publicPackages is the prefix of the import paths of gpukit's public packages.
const publicPackages = "github.com/gpukit-go/gpukit/gpukit"

// resultOutput shows any value that is not drawn as a picture, and computes the digest of its
// data.
func resultOutput(ctx context.Context, value any) (Output, error) {
	output, err := typedOutput(ctx, value)
	if err != nil {
		return Output{}, err
	}
	if output.Facts.Kind == "" {
		output.Facts.Kind = "text"
		if output.HTML != "" {
			output.Facts.Kind = "table"
		}
	}
	data := value
	if t, ok := value.(tabular); ok { // a tabular may compute its cells on demand
		header, rows := t.Table()
		data = []any{value, header, rows}
	}
	h := newHasher(ctx)
	// Dereference data, so that a value and a pointer to it get the same digest.
	output.Facts.Digest = h.separately(func() { h.value(reflect.Indirect(reflect.ValueOf(data))) })
	if output.Facts.Kind == "text" && !h.printVaries && reflect.TypeOf(value).Kind() != reflect.Pointer {
		output.Facts.Excerpt = excerpt(output.Text)
	}
	return output, h.err
}

// typedOutput shows each of gpukit's own types in the layout made for it.
func typedOutput(ctx context.Context, value any) (output Output, err error) {
	if text, ok := describeHandle(value); ok {
		return Output{Text: text}, nil
	}
	if output, known := resultTable(asPointer(value)); known {
		return output, nil
	}
	switch v := asPointer(value).(type) {
	case *gpukit.Winners:
		output, err = winnersOutput(ctx, v)
	case *gpukit.Alignment:
		output = alignmentsOutput([]gpukit.Alignment{*v})
	case *[]gpukit.Alignment:
		output = alignmentsOutput(*v)
	case *gpukit.Comparison:
		output = centreOutput(v)
	case *gpukit.Transitions:
		output = byQuality("Bases counted", v.Counts)
	case *[][]float64:
		output = rowsOutput(*v)
	default:
		output = genericOutput(value, plainOutput(value))
	}
	return output, err
}

// asPointer returns value if it is a pointer, and otherwise a pointer to a copy. One case of a
// type switch then handles both T and *T.
func asPointer(value any) any {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer {
		return value
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.Interface()
}

// describeHandle returns a short description of a value whose data is on a device. It returns
// false for any other value.
func describeHandle(value any) (string, bool) {
	switch v := value.(type) {
	case *gpukit.Session:
		return "a session on " + v.Info().Label(), true
	case *gpukit.Queries:
		return fmt.Sprintf("%d queries on the device", v.Len()), true
	case *gpukit.ErrorRates:
		return "error rates on the device", true
	}
	return "", false
}

// genericOutput shows one of gpukit's structs as a list of its fields. It returns its argument
// plain, unchanged, for any other value, and for a struct that has a String method or is already
// shown as a table.
func genericOutput(value any, plain Output) Output {
	v := reflect.Indirect(reflect.ValueOf(value))
	if printsItself(reflect.ValueOf(value)) || plain.HTML != "" || v.Kind() != reflect.Struct || !strings.HasPrefix(v.Type().PkgPath(), publicPackages) {
		return plain
	}
	record := layout.Table{Title: v.Type().String(), Fields: true, Rows: fieldRows("", v)}
	if len(record.Rows) == 0 {
		return Output{Text: "a " + record.Title}
	}
	return Output{Text: record.Text(), HTML: record.HTML()}
}

func printsItself(v reflect.Value) bool {
	return v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}

// fieldRows returns a row with the name and the value of each exported field, including the
// fields of nested structs.
func fieldRows(prefix string, v reflect.Value) (rows [][]string) {
	for field, inner := range v.Fields() {
		if !field.IsExported() || inner.Kind() == reflect.Func {
			continue
		}
		switch {
		case inner.Kind() == reflect.Struct && field.Anonymous:
			rows = append(rows, fieldRows(prefix, inner)...)
		case inner.Kind() == reflect.Struct && !printsItself(inner):
			rows = append(rows, fieldRows(prefix+field.Name+".", inner)...)
		default:
			rows = append(rows, []string{prefix + field.Name, fieldText(inner)})
		}
	}
	return rows
}

// fieldText formats a field. A list is cut to its first elements, and a list of structs,
// slices or pointers is reduced to its length.
func fieldText(v reflect.Value) string {
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		return formatCell(v.Interface())
	}
	switch v.Type().Elem().Kind() {
	case reflect.Struct, reflect.Slice, reflect.Pointer:
		return fmt.Sprintf("%d of %v", v.Len(), v.Type().Elem())
	}
	var first []string
	for i := range min(v.Len(), previewSize) {
		first = append(first, formatCell(v.Index(i).Interface()))
	}
	if v.Len() > previewSize {
		first = append(first, fmt.Sprintf("… (%d in all)", v.Len()))
	}
	return strings.Join(first, ", ")
}

// listing shows a table of n rows. It calls row only for the rows that are shown.
func listing(title string, header []string, n int, row func(i int) []any) Output {
	t := Table{Title: title, Header: header}
	mostRows, _ := htmlLimits(len(header))
	for i := range min(n, mostRows) {
		t.Rows = append(t.Rows, row(i))
	}
	return t.renderPart(n, Facts{})
}

// element returns list[i], or an empty cell if the list is too short. That can happen in a
// struct that a user filled in.
func element[T any](list []T, i int) any {
	if i >= len(list) {
		return ""
	}
	return list[i]
}

// cells returns a table row: the cells in first, followed by values.
func cells[T any](values []T, first ...any) []any {
	for _, value := range values {
		first = append(first, value)
	}
	return first
}

// joined stacks outputs into one output, from top to bottom.
func joined(outputs ...Output) Output {
	var texts, pages []string
	for _, o := range outputs {
		texts, pages = append(texts, o.Text), append(pages, o.HTML)
	}
	return Output{Text: strings.Join(texts, "\n\n"), HTML: strings.Join(pages, "\n")}
}
