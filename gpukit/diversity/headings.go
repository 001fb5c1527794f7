package diversity

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// What the names of rows and columns tell about them.
var (
	// nameHeading matches "#OTU ID" and "sample_name", but not a sample called "Sample1".
	nameHeading   = regexp.MustCompile(`(?i)^[# ]*(otu|asv|feature|sample|taxon|tax)?s?[ ._-]*(id|name|number|no)?s?[ .#]*$`)
	sampleHeading = regexp.MustCompile(`(?i)^samples?[ ._-]*(id|name)?s?$`)

	// textHeading matches the usual names of columns that describe a feature in words.
	textHeading = regexp.MustCompile(`(?i)^(taxonomy|taxon|(consensus[ .]?)?lineage|classification|sequence|confidence|` +
		`domain|kingdom|phylum|class|order|family|genus|species|additional_species|rank|comments?|description|notes?|remarks?)$`)
	// figureHeading matches those that describe it by a number.
	figureHeading = regexp.MustCompile(`(?i)^((ncbi[ ._]?)?tax(on|onomy)?[ ._-]?id|clade[ ._]?tax[ ._]?id|(seq(uence)?[ ._]?)?length|` +
		`(percent[ ._]?)?identity|pident|e[ ._-]?value|prevalence|percent(age)?|% ?(of total)?)$`)
	// supportHeading matches a classifier's figures, which go only with its lineage.
	supportHeading = regexp.MustCompile(`(?i)^(confidence|consensus|boot_.*)$`)
	// metadataName matches what is often recorded about a sample.
	metadataName = regexp.MustCompile(`(?i)^#?(ph|days?|weeks?|months?|year|time(point)?|age|bmi|weight|height|depth|elevation|temp(erature)?|` +
		`salinity|lat(itude)?|lon(g|gitude)?|rep(licate)?|batch|plate|run|block|plot|site|subject|sex|dose|group|treatment|condition)( ?[(\[].*)?$`)

	lineageName = regexp.MustCompile(`(?i)(^|\|)([dkpcofgst]|D_\d+)__|;`)
	featureID   = regexp.MustCompile(`^((?i:z?otu|asv|esv|sv|denovo|feature)[_ .-]?\d+|[0-9a-f]{32}|[ACGTN]{50,})($|[;:_ ])`)
	// remainderName matches the feature that holds whatever has no name.
	remainderName = regexp.MustCompile(`(?i)^(unassigned|unclassified|unknown|unmapped|others?)($|;)`)
)

func isFeature(name string) bool { return featureID.MatchString(name) || lineageName.MatchString(name) }

// featureShare estimates the share of names that are surely those of features.
func featureShare(names []string) float64 {
	names = slices.DeleteFunc(slices.Clone(names[:min(len(names), 1000)]), remainderName.MatchString)
	all := len(names)
	return float64(all-len(slices.DeleteFunc(names, isFeature))) / float64(max(1, all))
}

// columnNamed returns the first column that has one of the names, or -1. Names are
// in lower case and of letters alone, since headings are spelled in many ways.
func columnNamed(header []string, names ...string) int {
	return slices.IndexFunc(header, func(heading string) bool {
		const longest = 40
		return len(heading) <= longest && slices.Contains(names, strings.Map(lowerLetter, heading))
	})
}

func lowerLetter(c rune) rune {
	if !unicode.IsLetter(c) && !unicode.IsDigit(c) {
		return -1
	}
	return unicode.ToLower(c)
}
