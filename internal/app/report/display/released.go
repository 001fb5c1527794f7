package display

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// releasedFields lists the fields that the library's structs had in the first release.
// Its manifests hold digests of such values as fmt prints them, so a digest leaves out
// any field that was added since.
var releasedFields = map[string]string{
	"amplicon.BimeraOptions": "Method MaxShift AllowOneOff OneOffDistance",
	"amplicon.Count":         "Sequence Reads",
	"amplicon.Denoised":      "Variants Map Transitions",
	"amplicon.Filter":        "Orient MaxLen TrimLeft TrimRight TruncQ TruncLen MinLen MaxN MinQ MaxEE RemovePhiX MinComplexity",
	"amplicon.Input":         "Reads Longest Dropped MeanQuality",
	"amplicon.Learned":       "Errors Transitions Rounds Bases Converged",
	"amplicon.MergeOptions":  "MinOverlap MaxMismatch TrimOverhang Concatenate",
	"amplicon.Merged":        "Counts Short Mismatched",
	"amplicon.Options":       "Match Mismatch Gap HomopolymerGap Band KmerCutoff UseKmers Gapless Greedy OmegaA OmegaP OmegaC MinAbundance MinHamming MinFold MaxClusters DetectSingletons Priors Pool PseudoPrevalence PseudoAbundance Model LearnBases MaxRounds CacheBytes",
	"amplicon.Table":         "Samples Sequences Counts",
	"amplicon.Uniques":       "Name Sequences Reads Qualities Map Input sums top seen",
	"amplicon.Variant":       "Sequence Reads N0 N1 Uniques BirthP BirthHamming Alignments",
	"amplicon.Work":          "Skipped Rejected Gapless Aligned Reused Busy Aligning",
	"compare.AlignOptions":   "Scoring Centres NoScreens Errors",
	"compare.Case":           "Size Label Got Want Error Wrong",
	"compare.Count":          "Name Value",
	"compare.Device":         "Info Status Problem Points Parity Explanation Crossover",
	"compare.Histogram":      "Title Unit Of Values Log Marks",
	"compare.Input":          "Name SHA256",
	"compare.Parity":         "Output Compared Identical Close Tied Wrong Passed MaxError MeanError MaxBound MeanBound Errors Worst",
	"diversity.Alpha":        "Sample Total Observed Shannon Simpson Pielou",
	"diversity.ReadOptions":  "Transpose",
	"diversity.Result":       "Alpha BrayCurtis",
	"diversity.Table":        "Samples Features Counts",
	"gpukit.Alignment":       "Centre Query",
	"gpukit.Centre":          "Index Sequence",
	"gpukit.Comparison":      "Lambda Hamming Outcome Counts Reused listed starts",
	"gpukit.Device":          "Info Usable Problem",
	"gpukit.Pair":            "Centre Query Scoring",
	"gpukit.Part":            "Name Time Share",
	"gpukit.Query":           "Sequence Quality Reads",
	"gpukit.Scoring":         "Match Mismatch Gap HomopolymerGap Band",
	"gpukit.Transitions":     "Counts Hamming",
	"gpukit.WeakPoint":       "Part Evidence Remedy",
	"gpukit.Winners":         "Index Value",
	"neat.Connection":        "From To Weight Gater",
	"neat.Node":              "Function Bias ID",
	"neat.SparseOptions":     "Inputs Hidden Outputs FanIn Functions Back Self Gated",
	"taxonomy.Assignment":    "Sequence Lineage Support Score Reversed",
	"taxonomy.Options":       "Seed TryRC",
	"taxonomy.Result":        "Ranks Assignments",
	"gpukit.Info":            "Device Adapter Driver Software Emulated F64 Threads",
	"gpukit.Phases":          "Prepare Allocate Upload Compile Bind Submit Compute ReadBack Transport",
}

// printedLimits matches the end of a gpukit.Info as %v or %+v prints it. The group
// holds the last released fields, and the rest was added since.
var printedLimits = regexp.MustCompile(`( (?:true|false) (?:true|false) (?:true|false) \d+| F64:(?:true|false) Threads:\d+)` +
	` (?:MaxBinding:)?\d+ (?:MaxGroupSize:)?\d+ (?:MaxGroupMemory:)?\d+ [^{}\n]*\}`)

// withoutLimits makes a printed gpukit.Info read as it did in the first release.
func withoutLimits(text string) string {
	if !strings.Contains(text, "}") {
		return text
	}
	return printedLimits.ReplaceAllString(text, "$1}")
}

func isReleased(t reflect.Type) bool {
	return strings.HasPrefix(t.PkgPath(), publicPackages) && releasedFields[t.String()] != ""
}

// addedSince reports whether the field at index, which may pass through embedded
// structs, is newer than its struct.
func addedSince(t reflect.Type, index []int) bool {
	for _, i := range index {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		field := t.Field(i)
		if isReleased(t) && !slices.Contains(strings.Fields(releasedFields[t.String()]), field.Name) {
			return true
		}
		t = field.Type
	}
	return false
}

// releasedText is fmt.Sprint without the fields that were added since.
func releasedText(value any) string {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer && !v.IsNil() && !printsItself(v) && isReleased(v.Type().Elem()) {
		return "&" + releasedValue(v.Elem())
	}
	if !v.IsValid() {
		return fmt.Sprint(value)
	}
	return releasedValue(v)
}

func releasedValue(v reflect.Value) string {
	var parts []string
	t := v.Type()
	switch {
	case printsItself(v):
	case isReleased(t):
		for field, inner := range v.Fields() {
			if !addedSince(t, field.Index) {
				parts = append(parts, releasedValue(inner))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	case t.Kind() == reflect.Slice && isReleased(t.Elem()):
		for i := range v.Len() {
			parts = append(parts, releasedValue(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return fmt.Sprint(v)
}

func printsItself(v reflect.Value) bool {
	return v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}
