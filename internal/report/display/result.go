//go:build !gpukit_no_results

package display

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// Result shows a comparison's findings and notes, and its tables in collapsed
// sections. The styles are inline, and suit a light or a dark page.
func Result(r *compare.Result) Output {
	facts := Facts{Kind: "comparison", Title: r.Workload, Digest: resultDigest(r), ParityFailed: errors.Is(r.Err(), compare.ErrParity)}
	if r.Profiled {
		facts.Kind = "profile"
	}
	facts.Parameters = map[string]string{"seed": fmt.Sprint(r.Seed), "sizes": fmt.Sprint(r.Sizes)}
	for name, value := range r.Parameters {
		facts.Parameters[name] = fmt.Sprint(value)
	}
	for _, in := range r.Inputs {
		facts.Parameters["SHA-256 of "+in.Name] = in.SHA256
	}
	if err := r.Err(); err != nil {
		facts.Failure = err.Error()
	}
	title := strings.TrimSuffix(r.Workload+": "+r.About, ": ")
	return Output{Text: r.String(), HTML: findingsHTML(title, facts.Failure != "", r.Findings(), r.Notes(), Tables(r)), Facts: facts}
}

func findingsHTML(title string, failed bool, findings, notes []string, tables []compare.Table) string {
	colour := "#0072b2"
	if failed {
		colour = "#d55e00"
	}
	var page strings.Builder
	fmt.Fprintf(&page, `<div style="border-left:4px solid %s;padding-left:1em">`+"\n", colour)
	fmt.Fprintf(&page, "<p>%s</p>\n<ul>\n", layout.Escape(title))
	for _, finding := range findings {
		fmt.Fprintf(&page, "<li><b>%s</b></li>\n", layout.Escape(finding))
	}
	for _, note := range notes {
		fmt.Fprintf(&page, "<li><small>%s</small></li>\n", layout.Escape(note))
	}
	page.WriteString("</ul>\n")
	for _, t := range tables {
		table := layout.Table{Header: t.Columns, Rows: t.Rows}
		fmt.Fprintf(&page, "<details><summary>%s</summary>\n%s\n</details>\n", layout.Escape(t.Title), table.HTML())
	}
	return page.String() + "</div>"
}

// resultDigest hashes the parts of r that do not depend on timings: the workload, its parameters and
// inputs, the expected answer at the smallest size, and the verdict.
func resultDigest(r *compare.Result) string {
	return DigestBytes(fmt.Appendf(nil, "%q %v %v %d %q %s %t", r.Workload, r.Sizes, r.Parameters, r.Seed, r.Inputs, r.Expected, !errors.Is(r.Err(), compare.ErrParity)))
}

// Tables returns a result's tables, followed by a table of the set-up needed to
// repeat the measurement.
func Tables(r *compare.Result) []compare.Table {
	var rows [][]string
	add := func(item string, value any) { rows = append(rows, []string{item, fmt.Sprint(value)}) }
	for _, d := range r.Devices {
		if d.Status != compare.Unavailable {
			about := strings.TrimSuffix(d.Adapter+"; "+d.Driver, "; ")
			if d.Threads > 1 {
				about += fmt.Sprintf("; %d threads", d.Threads)
			}
			add(d.Label(), about)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
		add(name, r.Parameters[name])
	}
	add("seed", r.Seed)
	for _, in := range r.Inputs {
		add(in.Name, "SHA-256 "+in.SHA256)
	}
	add("versions", fmt.Sprintf("gpukit %s, %s, %s", r.Versions["gpukit"], r.Versions["go"], r.Versions["platform"]))
	return append(r.Tables(), compare.Table{Title: "Set-up", Columns: []string{"item", "value"}, Rows: rows})
}

func profileOutput(p gpukit.Profile) Output {
	t := Table{
		Title:  fmt.Sprintf("%s on %s: %s. Weak points, worst first", units.Duration(p.Wall), p.Device, p.Why()),
		Header: []string{"phase", "time", "share", "evidence", "remedy"},
	}
	for _, w := range p.WeakPoints {
		t.Rows = append(t.Rows, []any{w.Name, units.Duration(w.Time), units.Percent(w.Share), w.Evidence, w.Remedy})
	}
	out := t.render(Facts{Kind: "profile"})
	if header, rows := p.OperationTable(); rows != nil {
		operations := layout.Table{Header: header, Rows: rows}
		out.Text, out.HTML = out.Text+"\n\n"+operations.Text(), out.HTML+"\n"+operations.HTML()
	}
	return out
}
