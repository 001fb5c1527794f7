package diversity

import (
	"math"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/sparse"
)

// A statistic is what a spreadsheet may hold beside the counts.
type statistic struct {
	name  string
	words []string // that head it
	of    func(counts []float64) float64
}

var statistics = []statistic{
	{"sum", []string{"total", "totals", "sum", "sums", "rowsum", "rowsums", "colsum", "colsums", "size"}, total},
	{"mean", []string{"mean", "means", "average", "avg", "rowmeans", "colmeans"}, mean},
	{"median", []string{"median"}, median},
	{"maximum", []string{"max", "maximum"}, slices.Max[[]float64]},
	{"minimum", []string{"min", "minimum"}, slices.Min[[]float64]},
	{"standard deviation", []string{"sd", "std", "stdev", "stddev"}, deviation},
}

func total(x []float64) float64 { return sparse.Row[float64]{Values: x}.Sum() }

func mean(x []float64) float64 { return total(x) / float64(len(x)) }

func median(x []float64) float64 {
	x = slices.Sorted(slices.Values(x))
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}

func deviation(x []float64) float64 {
	squares, m := 0.0, mean(x)
	for _, v := range x {
		squares += (v - m) * (v - m)
	}
	return math.Sqrt(squares / float64(len(x)-1))
}

// statisticNamed goes by a short name's first or last word, as in "Total reads" and "Grand total".
func statisticNamed(name string) *statistic {
	const longest = 24
	if len(name) > longest {
		return nil
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return strings.ContainsRune(" _.:#()-", c) })
	for i, s := range statistics {
		if len(words) > 0 && (slices.Contains(s.words, words[0]) || slices.Contains(s.words, words[len(words)-1])) {
			return &statistics[i]
		}
	}
	return nil
}

// agrees allows for the rounding of a spreadsheet's cells.
func (s *statistic) agrees(shown, exact float64) bool {
	tolerance := 1e-3 * exact
	for _, unit := range []float64{1, 0.1, 0.01} {
		if s.name != "sum" && math.Abs(math.Remainder(shown, unit)) < 1e-9 {
			tolerance = max(tolerance, unit/2+1e-9)
			break
		}
	}
	return math.Abs(shown-exact) <= tolerance
}

// findDerived returns the indexes of the rows, or columns, that are named as a
// statistic of the others and are that. crossing has the columns, or rows.
func (in reading) findDerived(kind string, names []string, crossing []sparse.Row[float64], crossingNames []string) []int {
	const mostNamed = 16 // more are a naming scheme, as in Max_1, Max_2
	var named []int
	for i, name := range names {
		if statisticNamed(name) != nil {
			named = append(named, i)
		}
	}
	if len(named) == 0 || len(named) > mostNamed {
		return in.findUnnamedSum(kind, names, crossing)
	}
	// A sample called Max is among the counts that the total beside it adds up.
	plain := slices.DeleteFunc(slices.Clone(named), func(i int) bool { return statisticNamed(names[i]).name != "sum" })
	var derived []int
	for _, i := range named {
		s := statisticNamed(names[i])
		isOf := func(leftOut []int) bool { return s.holds(i, leftOut, len(names), crossing, crossingNames) }
		if isOf(named) || s.name == "sum" && isOf(plain) {
			derived = append(derived, i)
			in.changed("left out the %s %q, which is the %s of the others", kind, names[i], s.name)
		} else if s.name == "sum" || s.name == "mean" {
			in.note("the %s %q is not the %s of the others, so it counts like them; if it should not, delete it", kind, names[i], s.name)
		}
	}
	return derived
}

// holds reports whether cell i of each line is the statistic of its cells that are not left out.
func (s *statistic) holds(i int, leftOut []int, width int, lines []sparse.Row[float64], names []string) bool {
	others := width - len(leftOut)
	if others < 1 || others < 2 && s.name != "sum" {
		return false
	}
	cells, checked := make([]float64, width), false
	for j, line := range lines {
		if statisticNamed(names[j]) != nil && len(lines) > 1 {
			continue // where two statistics cross, the cell may be either
		}
		if !s.agrees(line.At(i), s.of(without(line.Fill(cells), leftOut))) {
			return false
		}
		checked = true
	}
	return checked
}

// findUnnamedSum finds a first or last total of any name, in a table large enough
// that it cannot be one by chance.
func (in reading) findUnnamedSum(kind string, names []string, crossing []sparse.Row[float64]) []int {
	const leastSums = 3
	for _, i := range []int{len(names) - 1, 0} {
		sums := 0
		for _, line := range crossing {
			if x := line.At(i); math.Abs(line.Sum()-2*x) > 1e-9*x {
				sums = 0
				break
			}
			if len(line.Values) > 2 {
				sums++
			}
		}
		if sums >= leastSums && len(names) > leastSums && !isFeature(names[i]) {
			in.changed("left out the %s %q, which is the sum of the others", kind, names[i])
			return []int{i}
		}
	}
	return nil
}
