//go:build !gpukit_no_results

package display

import (
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

// resultOutputs shows the results that have charts of their own.
func resultOutputs(value any) (outputs []Output, known bool, err error) {
	switch v := value.(type) {
	case *compare.Result:
		outputs, err = withFigures(Result(v), chart.Of(v)...)
	case *compare.Tuning:
		outputs, err = withFigures(tuningOutput(v), chart.Variants(v)...)
	case gpukit.Profile:
		outputs, err = withFigures(profileOutput(v), chart.Profile(v))
	default:
		return nil, false, nil
	}
	return outputs, true, err
}

// resultTable shows the other results of the packages above gpukit. pointer points to the value.
func resultTable(pointer any) (output Output, known bool) {
	switch v := pointer.(type) {
	case *compare.Table:
		return textTable(v.Title, v.Columns, v.Rows).output(), true
	case *amplicon.SparseTable:
		return asvOutput(v), true
	case *diversity.SparseTable:
		return countsOutput(v), true
	case *amplicon.Transitions:
		return byQuality("Bases counted", *v), true
	case *amplicon.Errors:
		return byQuality("Error rates", *v), true
	case *amplicon.Learned:
		return learnedOutput(v), true
	case *amplicon.Uniques:
		return uniquesOutput(v), true
	case *amplicon.Denoised:
		return denoisedOutput(v), true
	case *amplicon.Merged:
		return mergedOutput(v), true
	case *taxonomy.Result:
		return taxonomyOutput(v), true
	case *diversity.Result:
		return diversityOutput(v), true
	case *diversity.Ordination:
		return ordinationOutput(v), true
	case *diversity.Curve:
		return curvesOutput([]diversity.Curve{*v}), true
	case *[]diversity.Curve:
		return curvesOutput(*v), true
	case *taxonomy.Reference:
		return Output{Text: fmt.Sprintf("a reference of %d sequences", v.Len())}, true
	case *taxonomy.Classifier:
		return Output{Text: describeClassifier(v)}, true
	case *neat.Population:
		return Output{Text: fmt.Sprintf("a population of %d networks", len(v.Networks()))}, true
	}
	return Output{}, false
}

func describeClassifier(c *taxonomy.Classifier) string {
	return fmt.Sprintf("a classifier of %d classes, with the ranks %s", c.Classes(), strings.Join(c.Ranks(), ", "))
}

// resultContent is contentOf for the types of those packages.
func resultContent(pointer any) (content any, known bool) {
	switch p := pointer.(type) {
	case *compare.Point:
		return nil, true
	case *compare.Result:
		return resultDigest(p), true
	case *compare.Tuning:
		return tuningDigest(p), true
	case *neat.Network:
		return []any{p.Inputs(), p.OutputNodes(), p.Nodes(), p.Connections()}, true
	case *neat.Population:
		return p.Networks(), true
	case *taxonomy.Classifier:
		return describeClassifier(p), true
	}
	return nil, false
}
