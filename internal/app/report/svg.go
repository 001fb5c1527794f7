package report

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/chart"
)

// Vectors adds charts side by side as SVG, which takes a fraction of the time
// that [Page.Figure] spends on pixels.
func (p *Page) Vectors(figures ...chart.Figure) {
	var images strings.Builder
	for _, f := range figures {
		data, err := f.SVG()
		if err != nil && p.err == nil {
			p.err = err
		}
		fmt.Fprintf(&images, "<img alt=\"%s\" width=\"760\" src=\"data:image/svg+xml;base64,%s\">\n", escape(f.Title), base64.StdEncoding.EncodeToString(data))
	}
	p.HTML(`<div class="gallery">` + images.String() + "</div>")
}
