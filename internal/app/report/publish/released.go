package publish

import (
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/report/display"
)

// releasedDigest returns the digest that the first release gave to what a script shows,
// so that its manifests still hold. That release recorded a seed of 0 beside a user's
// own data, and called a script's expect "the Go function".
func releasedDigest(value any) string {
	reword := strings.NewReplacer("your expect function", "the Go function").Replace
	switch v := value.(type) {
	case string:
		return display.Text(reword(v)).Facts.Digest
	case *compare.Result:
		unseeded := *v
		unseeded.Seed = 0
		return display.Result(&unseeded).Facts.Digest
	case chart.Figure:
		if reword(v.Title) != v.Title {
			v.Title = reword(v.Title)
			output, _ := display.Figure(v) // it has been drawn already
			return output.Facts.Digest
		}
	}
	return ""
}
