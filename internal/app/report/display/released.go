package display

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
)

// releasedFields lists the fields that the library's structs had in the first release.
// Its manifests hold digests of such values, as table columns or as fmt prints them, so
// a digest leaves out any field that was added since.
var releasedFields = map[reflect.Type]string{
	reflect.TypeFor[amplicon.BimeraOptions](): "Method MaxShift AllowOneOff OneOffDistance",
	reflect.TypeFor[amplicon.Count]():         "Sequence Reads",
	reflect.TypeFor[amplicon.Denoised]():      "Variants Map Transitions",
	reflect.TypeFor[amplicon.Filter]():        "Orient MaxLen TrimLeft TrimRight TruncQ TruncLen MinLen MaxN MinQ MaxEE RemovePhiX MinComplexity",
	reflect.TypeFor[amplicon.Input]():         "Reads Longest Dropped MeanQuality",
	reflect.TypeFor[amplicon.Learned]():       "Errors Transitions Rounds Bases Converged",
	reflect.TypeFor[amplicon.MergeOptions]():  "MinOverlap MaxMismatch TrimOverhang Concatenate",
	reflect.TypeFor[amplicon.Merged]():        "Counts Short Mismatched",
	reflect.TypeFor[amplicon.Options]():       "Match Mismatch Gap HomopolymerGap Band KmerCutoff UseKmers Gapless Greedy OmegaA OmegaP OmegaC MinAbundance MinHamming MinFold MaxClusters DetectSingletons Priors Pool PseudoPrevalence PseudoAbundance Model LearnBases MaxRounds CacheBytes",
	reflect.TypeFor[amplicon.ReadOptions]():   "Filter ReverseFilter Phred64 MatchIDs",
	reflect.TypeFor[amplicon.Table]():         "Samples Sequences Counts",
	reflect.TypeFor[amplicon.Uniques]():       "Name Sequences Reads Qualities Map Input sums top seen",
	reflect.TypeFor[amplicon.Variant]():       "Sequence Reads N0 N1 Uniques BirthP BirthHamming Alignments",
	reflect.TypeFor[amplicon.Work]():          "Skipped Rejected Gapless Aligned Reused Busy Aligning",
	reflect.TypeFor[chart.Series]():           "Name Mark X Y Low High Color",
	reflect.TypeFor[compare.AlignOptions]():   "Scoring Centres NoScreens Errors",
	reflect.TypeFor[compare.Case]():           "Size Label Got Want Error Wrong",
	reflect.TypeFor[compare.Count]():          "Name Value",
	reflect.TypeFor[compare.Device]():         "Info Status Problem Points Parity Explanation Crossover",
	reflect.TypeFor[compare.Histogram]():      "Title Unit Of Values Log Marks",
	reflect.TypeFor[compare.Input]():          "Name SHA256",
	reflect.TypeFor[compare.Parity]():         "Output Compared Identical Close Tied Wrong Passed MaxError MeanError MaxBound MeanBound Errors Worst",
	reflect.TypeFor[compare.Point]():          "Size Median Low High Fastest Runs First Speedup Against Wrong Counts Cold Warm",
	reflect.TypeFor[diversity.Alpha]():        "Sample Total Observed Shannon Simpson Pielou",
	reflect.TypeFor[diversity.ReadOptions]():  "Transpose",
	reflect.TypeFor[diversity.Result]():       "Alpha BrayCurtis",
	reflect.TypeFor[diversity.Table]():        "Samples Features Counts",
	reflect.TypeFor[gpukit.Alignment]():       "Centre Query",
	reflect.TypeFor[gpukit.Centre]():          "Index Sequence",
	reflect.TypeFor[gpukit.Comparison]():      "Lambda Hamming Outcome Counts Reused listed starts",
	reflect.TypeFor[gpukit.Device]():          "Info Usable Problem",
	reflect.TypeFor[gpukit.Info]():            "Device Adapter Driver Software Emulated F64 Threads",
	reflect.TypeFor[gpukit.Kernel]():          "Source Entry Groups Params In Out",
	reflect.TypeFor[gpukit.Pair]():            "Centre Query Scoring",
	reflect.TypeFor[gpukit.Part]():            "Name Time Share",
	reflect.TypeFor[gpukit.Phases]():          "Prepare Allocate Upload Compile Bind Submit Compute ReadBack Transport",
	reflect.TypeFor[gpukit.Query]():           "Sequence Quality Reads",
	reflect.TypeFor[gpukit.Scoring]():         "Match Mismatch Gap HomopolymerGap Band",
	reflect.TypeFor[gpukit.Transitions]():     "Counts Hamming",
	reflect.TypeFor[gpukit.WeakPoint]():       "Part Evidence Remedy",
	reflect.TypeFor[gpukit.Winners]():         "Index Value",
	reflect.TypeFor[neat.Connection]():        "From To Weight Gater",
	reflect.TypeFor[neat.Node]():              "Function Bias ID",
	reflect.TypeFor[neat.SparseOptions]():     "Inputs Hidden Outputs FanIn Functions Back Self Gated",
	reflect.TypeFor[taxonomy.Assignment]():    "Sequence Lineage Support Score Reversed",
	reflect.TypeFor[taxonomy.Options]():       "Seed TryRC",
	reflect.TypeFor[taxonomy.Result]():        "Ranks Assignments",
}

// addedSince reports whether the field at index, which may pass through embedded
// structs, is newer than its struct.
func addedSince(t reflect.Type, index []int) bool {
	for _, i := range index {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		field := t.Field(i)
		released, listed := releasedFields[t]
		if listed && !slices.Contains(strings.Fields(released), field.Name) {
			return true
		}
		t = field.Type
	}
	return false
}
