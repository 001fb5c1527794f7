// Package report writes one HTML page that needs no network and no other file.
// Everything but the argument of [Page.HTML] is shown as text.
package report

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/version"
)

//go:embed page.css
var styleSheet string

// A Page collects blocks in order. The first error is kept for Write.
type Page struct {
	title    string
	sections []string
	body     strings.Builder
	noted    []string
	gallery  bool // the last block is a gallery whose <div> is still open
	err      error
}

// New starts a page.
func New(title string) *Page { return &Page{title: title} }

// HTML adds markup as it is. It must not come from a user's data.
func (p *Page) HTML(markup string) {
	if p.gallery {
		p.body.WriteString("</div>\n")
		p.gallery = false
	}
	p.body.WriteString(markup + "\n")
}

// Section adds a heading. A page with three or more lists them at its top.
func (p *Page) Section(title string) {
	p.sections = append(p.sections, title)
	p.HTML(fmt.Sprintf(`<h2 id="section-%d">%s</h2>`, len(p.sections), layout.Escape(title)))
}

// Text adds a paragraph.
func (p *Page) Text(text string) { p.HTML("<p>" + layout.Escape(text) + "</p>") }

// Verdict adds a sentence that stands out as a pass or a failure.
func (p *Page) Verdict(passed bool, text string) {
	class := "verdict failed"
	if passed {
		class = "verdict passed"
	}
	p.HTML(`<p class="` + class + `">` + layout.Escape(text) + "</p>")
}

// List adds bullet points, if there are any.
func (p *Page) List(items ...string) { p.list("points", items) }

// Notes adds caveats and warnings in a box. It skips those that the page already
// shows.
func (p *Page) Notes(items ...string) {
	items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(p.noted, item) })
	p.noted = append(p.noted, items...)
	p.list("notes", items)
}

func (p *Page) list(class string, items []string) {
	if len(items) == 0 {
		return
	}
	markup := `<ul class="` + class + `">`
	for _, item := range items {
		markup += "<li>" + layout.Escape(item) + "</li>"
	}
	p.HTML(markup + "</ul>")
}

// Code adds source text.
func (p *Page) Code(text string) {
	p.HTML(`<pre class="code">` + "\n" + layout.Escape(text) + "</pre>")
}

// Output adds what a program printed.
func (p *Page) Output(text string) { p.HTML("<pre>\n" + layout.Escape(text) + "</pre>") }

// Table adds a table, with columns of quantities aligned right. The title may be empty.
func (p *Page) Table(title string, columns []string, rows [][]string) {
	if title != "" {
		p.HTML("<h4>" + layout.Escape(title) + "</h4>")
	}
	p.HTML(`<div class="table">` + layout.Table{Header: columns, Rows: rows}.HTML() + "</div>")
}

// PNG adds an image with its description. Consecutive images share a row in a wide
// window.
func (p *Page) PNG(description string, data []byte) {
	if !p.gallery {
		p.HTML(`<div class="gallery">`)
		p.gallery = true
	}
	fmt.Fprintf(&p.body, "<img alt=\"%s\" src=\"data:image/png;base64,%s\">\n", layout.Escape(description), base64.StdEncoding.EncodeToString(data))
}

// Figure adds a chart, and returns the PNG that it drew.
func (p *Page) Figure(f chart.Figure) []byte {
	data, err := f.PNG()
	if err == nil {
		p.PNG(f.Title, data)
	} else if p.err == nil {
		p.err = err
	}
	return data
}

// Write writes the page. Its Content-Security-Policy blocks scripts and network
// requests, even those in markup given to [Page.HTML].
func (p *Page) Write(w io.Writer) error {
	if p.err != nil {
		return p.err
	}
	var contents, closing string
	if len(p.sections) >= 3 {
		for i, title := range p.sections {
			contents += fmt.Sprintf(`<a href="#section-%d">%s</a> `, i+1, layout.Escape(title))
		}
		contents = "<nav>" + contents + "</nav>\n"
	}
	if p.gallery {
		closing = "</div>\n"
	}
	_, err := fmt.Fprintf(w, `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s</title>
<style>
%[2]s</style>
</head>
<body>
<h1>%[1]s</h1>
%[3]s%[4]s%[5]s<footer>Made with gpukit %[6]s</footer>
</body>
</html>
`, layout.Escape(p.title), styleSheet, contents, p.body.String(), closing, layout.Escape(version.String()))
	return err
}

// Save writes the page to a file, whole or not at all.
func (p *Page) Save(path string) error { return atomicfile.Write(path, p.Write) }
