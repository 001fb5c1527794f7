package repl

import (
	"errors"
	"strings"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/report/display"
)

// showValues displays text, which was formatted from values. When a report is being made, it also
// passes the data in values to Config.Display, for the report's digest (a hash of the results). The
// text is unfit for hashing: it omits a tensor's elements, and includes durations, which differ
// between runs.
func (c *call) showValues(text, separator string, values ...starlark.Value) error {
	if c.Display == nil {
		return c.showText(text)
	}
	data, excerpts := []any{separator}, make([]string, len(values))
	allLiteral := true
	for i, v := range values {
		r := digestReader{call: c}
		data = append(data, r.read(v))
		if r.err != nil {
			return r.err
		}
		switch _, timed := v.(startime.Duration); {
		case timed:
			excerpts[i] = display.TimePlaceholder
		case r.textIsInexact:
			excerpts[i] = "(" + v.Type() + ")"
		default:
			excerpts[i] = plainString(v)
		}
		allLiteral = allLiteral && !r.textIsInexact
	}
	excerpt := strings.Join(excerpts, separator)
	if allLiteral && text == excerpt { // the text holds all the data, so the digest can hash the text
		return c.showText(text)
	}
	return c.Display(display.Formatted{Shown: text, Data: data, Excerpt: excerpt})
}

func (c *call) showTable(t *table) error {
	if c.Display == nil {
		return c.showText(t.text(c.width()))
	}
	r := digestReader{call: c}
	data := r.read(t)
	if r.err != nil {
		return r.err
	}
	return c.Display(display.Formatted{Shown: t, Data: data})
}

// A digestReader extracts from a Starlark value the Go values that a report's digest hashes.
type digestReader struct {
	call *call
	// open holds the lists, dicts and sets that are being read. It stops the recursion when a
	// container contains itself.
	open map[starlark.Value]bool
	// textIsInexact is set if the value's text cannot stand for its data, because the text
	// includes a timing or omits some of the data.
	textIsInexact bool
	err           error
}

func (r *digestReader) read(v starlark.Value) any {
	switch v := v.(type) {
	case startime.Duration:
		r.textIsInexact = true
		return time.Duration(v)
	case *tensor:
		r.textIsInexact = true
		home, err := v.on(r.call.ctx, v.home())
		if err != nil && !errors.Is(err, gpukit.ErrReleased) {
			r.err = err
		}
		return []any{v.shape, home}
	case *table:
		r.textIsInexact = true
		cells := make([]any, 0, v.rows*len(v.columns))
		for i := range v.rows {
			for j := range v.columns {
				cells = append(cells, r.read(v.cell(i, j)))
			}
		}
		return []any{v.columns, cells}
	case *record:
		return r.record(v)
	case *starlark.List, *starlark.Dict, *pythonSet:
		if r.open[v] {
			return nil
		}
		if r.open == nil {
			r.open = map[starlark.Value]bool{}
		}
		r.open[v] = true
		defer delete(r.open, v)
		return r.items(v.(starlark.Iterable))
	case starlark.Tuple:
		return r.items(v)
	}
	return v.String()
}

func (r *digestReader) items(v starlark.Iterable) any {
	items := []any{v.Type()}
	if d, ok := v.(*starlark.Dict); ok {
		for key, value := range d.Entries() {
			items = append(items, r.read(key), r.read(value))
		}
		return items
	}
	for item := range starlark.Elements(v) {
		items = append(items, r.read(item))
	}
	return items
}

func (r *digestReader) record(v *record) any {
	data := []any{v.names}
	if v.kind != nil {
		r.textIsInexact = true
		data = append(data, v.kind.text(v.source))
	}
	switch source := v.source.(type) {
	case *network:
		return source.Network
	case *compare.Result, *compare.Tuning, gpukit.Profile, gpukit.Part, gpukit.WeakPoint, gpukit.Stats, chart.Figure:
		r.textIsInexact = true
		return source // the report's digest leaves out the fields that derive from timings
	}
	for i := range v.names {
		data = append(data, r.read(v.get(i)))
	}
	return data
}
