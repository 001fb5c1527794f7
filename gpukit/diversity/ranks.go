package diversity

import (
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/sparse"
)

// keepDeepest leaves out the higher ranks of a table that lists every rank, as
// MetaPhlAn's does, since each holds the counts of the rows below it again.
//
// Under '|', a higher rank may hold more than those rows. Under ';' it must hold just
// as much, because QIIME lists the reads that are known only to a higher rank that way.
func (in reading) keepDeepest(t *SparseTable) {
	for _, separator := range []string{"|", ";"} {
		parents := t.higherRanks(separator)
		if parents == nil {
			continue
		}
		names := make([]string, len(parents))
		for k, i := range parents {
			names[k] = t.Features[i]
		}
		t.Features, t.rows = without(t.Features, parents), without(t.rows, parents)
		in.changed("the table lists several ranks, so only the deepest taxa are read, and not the %s", listed("row", names))
		return
	}
}

// higherRanks returns nil unless each row that others descend from includes their
// counts. Otherwise it lists those rows, and any for what is unclassified.
func (t *SparseTable) higherRanks(separator string) (parents []int) {
	if !slices.ContainsFunc(t.Features, func(name string) bool { return strings.Contains(name, separator) }) {
		return nil
	}
	rowOf := map[string]int{}
	for i, name := range t.Features {
		rowOf[name] = i
	}
	children := map[int][]sparse.Row[float64]{}
	for i, name := range t.Features {
		for end := strings.LastIndex(name, separator); end > 0; end = strings.LastIndex(name[:end], separator) {
			if parent, listed := rowOf[name[:end]]; listed {
				children[parent] = append(children[parent], t.rows[i])
				break
			}
		}
	}
	if len(children) == 0 {
		return nil
	}
	below := make([]float64, len(t.Samples))
	for i, name := range t.Features {
		if children[i] != nil && !includes(t.rows[i], children[i], below, separator == ";") {
			return nil
		}
		if children[i] != nil || remainderName.MatchString(name) && !strings.Contains(name, separator) && separator == "|" {
			parents = append(parents, i)
		}
	}
	return parents
}

// includes compares a row with the sum of others, for which it uses the room in below.
func includes(parent sparse.Row[float64], children []sparse.Row[float64], below []float64, exactly bool) bool {
	const relative, absolute = 0.02, 1e-4 // percentages are rounded
	clear(below)
	for _, child := range children {
		for sample, x := range child.All() {
			below[sample] += x
		}
	}
	for sample, sum := range below {
		excess := parent.At(sample) - sum
		if slack := relative*sum + absolute; excess < -slack || exactly && excess > slack {
			return false
		}
	}
	return true
}
