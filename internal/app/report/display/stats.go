package display

import (
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// statsOutput shows the lines of Stats.String as a table. The digest covers only
// the work that was requested. It leaves out the counts of the pool and the queue,
// which can depend on how goroutines were scheduled.
func statsOutput(s gpukit.Stats) Output {
	table := layout.Table{Fields: true}
	for line := range strings.Lines(s.String()) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		table.Rows = append(table.Rows, []string{name, strings.TrimSpace(value)})
	}
	digest := digestOf(fmt.Sprint(s.Operations, s.PipelinesCompiled, s.BytesUploaded, s.BytesRead, s.Fallbacks))
	return Output{Text: s.String(), HTML: table.HTML(), Facts: Facts{Kind: "stats", Digest: digest, Counters: true}}
}
