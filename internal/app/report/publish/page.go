package publish

import (
	"fmt"
	"html"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"github.com/gpukit-go/gpukit/internal/app/report"
)

// markdown has no parsers for raw HTML, which therefore stays text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

var firstHeading = regexp.MustCompile(`^\s*# +(.+)`)

func (r *Report) page() (*report.Page, error) {
	title, parts := filepath.Base(r.Manifest.Source.Path), slices.Clone(r.parts)
	if len(parts) > 0 {
		if match := firstHeading.FindStringSubmatch(parts[0].markdown); match != nil {
			title, parts[0].markdown = match[1], parts[0].markdown[len(match[0]):]
		}
	}
	page := report.New(title)
	for _, err := range r.failures {
		page.Verdict(false, err.Error())
	}
	for _, p := range parts {
		switch {
		case p.markdown != "":
			var prose strings.Builder
			if err := markdown.Convert([]byte(p.markdown), &prose); err != nil {
				return nil, err
			}
			page.HTML(prose.String())
		case p.code != "":
			page.Code(p.code)
		case len(p.PNG) > 0:
			page.PNG(p.Text, p.PNG)
		case p.HTML != "" && p.foreign:
			page.HTML(`<iframe sandbox style="width:100%;height:320px;border:0;resize:vertical" srcdoc="` + html.EscapeString(p.HTML) + `"></iframe>`)
		case p.HTML != "":
			page.HTML(`<div style="overflow-x:auto;margin:12px 0">` + p.HTML + "</div>")
		case p.Text != "":
			page.Output(p.Text)
		}
	}
	page.Section("How this report was made")
	page.Table("", []string{"item", "value"}, r.provenance())
	return page, nil
}

func (r *Report) provenance() [][]string {
	m := &r.Manifest
	threads := "all"
	if m.Parameters.Threads > 0 {
		threads = fmt.Sprint(m.Parameters.Threads)
	}
	rows := [][]string{
		{"source", m.Source.Path},
		{"parameters", fmt.Sprintf("device %s, threads %s, seed %d", m.Parameters.Device, threads, m.Parameters.Seed)},
	}
	for _, in := range m.Inputs {
		rows = append(rows, []string{"input " + in.Path, "SHA-256 " + in.SHA256})
	}
	for _, d := range m.Devices {
		rows = append(rows, []string{"device " + d.Label(), strings.TrimSuffix(d.Adapter+"; "+d.Driver, "; ")})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Versions)) {
		rows = append(rows, []string{name, m.Versions[name]})
	}
	return append(rows, []string{"digest of the results", m.Digest})
}
