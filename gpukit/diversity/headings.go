package diversity

import (
	"regexp"
	"slices"
	"strings"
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
	figureHeading = regexp.MustCompile(`(?i)^((ncbi[ ._]?)?tax(on|onomy)?[ ._-]?id|clade_taxid|(seq(uence)?[ ._]?)?length|` +
		`(percent[ ._]?)?identity|pident|e[ ._-]?value|prevalence|percent(age)?|% ?(of total)?)$`)
	// supportHeading matches a classifier's figures, which go only with its lineage.
	supportHeading = regexp.MustCompile(`(?i)^(confidence|consensus|boot_.*)$`)
	// metadataName matches what is often recorded about a sample.
	metadataName = regexp.MustCompile(`(?i)^#?(ph|days?|weeks?|months?|year|time(point)?|age|bmi|weight|height|depth|elevation|temp(erature)?|` +
		`salinity|lat(itude)?|lon(g|gitude)?|rep(licate)?|batch|plate|run|block|plot|site|subject|sex|dose|group|treatment|condition)( ?[(\[].*)?$`)

	lineageName = regexp.MustCompile(`(^|[;|] ?)([dkpcofgst]|D_\d+)__|;.*;`)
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

// startsWith reports whether a header starts with the given headings, in any case.
func startsWith(header []string, headings ...string) bool {
	return len(header) > len(headings) && slices.EqualFunc(header[:len(headings)], headings, strings.EqualFold)
}
