package variables

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/cellsource"
)

// Most of a cell's time goes into loading and linking the packages that it imports, and package nb imports
// nearly the whole library in order to show any value. These build tags leave out what a cell cannot need.
const (
	noResults = "gpukit_no_results" // comparisons, profiles, studies and networks, with their charts and the explorer
	noCharts  = "gpukit_no_charts"  // needs noResults
	noArrays  = "gpukit_no_arrays"  // copying a tensor on its device
)

// TagSets holds the build tags of the common kinds of cell, for compiling the library in advance.
var TagSets = []string{noResults + "," + noCharts, noResults, ""}

var (
	// basicPackage matches the packages that, like the standard ones, need none of the three parts.
	basicPackage = regexp.MustCompile(`^(github\.com/janpfeifer/gonb/.*|gonum\.org/v1/gonum/.*|` +
		regexp.QuoteMeta(libraryModule) + `/gpukit(/nb|/matrix)?)$`)
	chartPackage = regexp.MustCompile(`^(gonum\.org/v1/plot(/.*)?|` + regexp.QuoteMeta(libraryModule) + `/gpukit/chart)$`)
	arrayPackage = regexp.MustCompile(`^` + regexp.QuoteMeta(libraryModule) + `/gpukit/array(/.*)?$`)

	// writesTensor matches the calls of package gpukit that write to a tensor which they are given.
	writesTensor = regexp.MustCompile(`\.(Write|Run|Launch|Into)\b`)
	// leftOut matches the compiler's error for a name that a tag may have left out, such as nb.Explore.
	leftOut = regexp.MustCompile(`undefined: \w+\.\w`)
)

// buildTags returns the tags for the parts of the library that the cell cannot need. Any package that is not
// listed above may return any of the library's values, so a cell that imports one gets the whole library.
func (c *cell) buildTags() []string {
	paths := slices.AppendSeq(slices.Collect(maps.Values(c.imports)), maps.Values(c.typeImports.paths))
	source := string(c.text) + strings.Join(c.usedTypes, " ") + strings.Join(c.otherTypes, " ")
	for _, d := range c.declarations {
		paths, source = slices.AppendSeq(paths, maps.Values(d.imports)), source+d.text
	}
	needs := map[string]bool{noArrays: writesTensor.MatchString(source)}
	for _, path := range paths {
		switch {
		case chartPackage.MatchString(path):
			needs[noCharts] = true
		case arrayPackage.MatchString(path):
			needs[noArrays] = true
		case !basicPackage.MatchString(path) && !cellsource.IsStandard(path):
			return nil
		}
	}
	if strings.Contains(source, "Profile") { // the one value of package gpukit that has a chart
		return nil
	}
	return slices.DeleteFunc([]string{noResults, noCharts, noArrays}, func(tag string) bool { return needs[tag] })
}

func (c *cell) tagFlags() []string {
	if c.tags == nil {
		return nil
	}
	return []string{"-tags=" + strings.Join(c.tags, ",")}
}
