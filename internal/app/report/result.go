package report

import (
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/report/display"
)

// Result adds a comparison or a profile, and returns its PNGs by figure name.
func (p *Page) Result(r *compare.Result) map[string][]byte {
	if r.About != "" {
		p.Text(r.About)
	}
	findings := r.Findings()
	if !r.Profiled {
		p.Verdict(r.Err() == nil, findings[0])
		findings = findings[1:]
	}
	p.List(findings...)
	p.Notes(r.Notes()...)
	images := map[string][]byte{}
	for _, f := range chart.Of(r) {
		images[f.Name] = p.Figure(f)
	}
	for _, t := range display.Tables(r) {
		p.Table(t.Title, t.Columns, t.Rows)
	}
	return images
}
