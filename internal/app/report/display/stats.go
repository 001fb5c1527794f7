package display

import (
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
)

// statsOutput shows the lines of Stats.String as a table. The digest covers the
// work that was asked for: how the pool and the queue served it can depend on
// the timing of goroutines.
func statsOutput(s gpukit.Stats) Output {
	var page strings.Builder
	page.WriteString(`<table style="margin-left:0">` + "\n")
	for line := range strings.Lines(s.String()) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		fmt.Fprintf(&page, `<tr><th style="text-align:left">%s</th><td style="text-align:left">%s</td></tr>`+"\n", name, strings.TrimSpace(value))
	}
	page.WriteString("</table>")
	digest := digestText(fmt.Sprint(s.Operations, s.PipelinesCompiled, s.BytesUploaded, s.BytesRead, s.Fallbacks))
	return Output{Text: s.String(), HTML: page.String(), Facts: Facts{Kind: "stats", Digest: digest}}
}
