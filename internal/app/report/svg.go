package report

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// Vectors adds a gallery of charts as SVG, which is much quicker to draw than the
// PNG of [Page.Figure].
func (p *Page) Vectors(figures ...chart.Figure) {
	var images strings.Builder
	for _, f := range figures {
		data, err := f.SVG()
		if err != nil && p.err == nil {
			p.err = err
		}
		fmt.Fprintf(&images, "<img alt=\"%s\" width=\"760\" src=\"data:image/svg+xml;base64,%s\">\n", layout.Escape(f.Title), base64.StdEncoding.EncodeToString(data))
	}
	p.HTML(`<div class="gallery">` + images.String() + "</div>")
}
