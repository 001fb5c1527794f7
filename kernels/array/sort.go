package array

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// SortParams describes the input of Sort, a matrix of Rows×Length elements.
type SortParams struct {
	Type         ir.Type
	Rows, Length int // Length is at most MaxSortLength
	// Indices makes the output the Int64 index of each sorted element in its row, instead of its value.
	Indices bool
}

// MaxSortLength is the most elements in a row to sort.
const MaxSortLength = 1 << 30

// Sort sorts each row in ascending order, with NaNs last. Equal elements keep their order, and −0 equals 0.
var Sort = kernels.Define(kernels.Op[SortParams]{
	Name:      "array.sort",
	Reference: func(h *kernels.Host, s SortParams) error { return sortRows(h, s, comparisonSort) },
	CPU:       func(h *kernels.Host, s SortParams) error { return sortRows(h, s, radixSort) },
	WebGPU:    planSort,
	CUDA:      planSort,
	Work:      SortParams.comparisons,
	Crossover: crossover,
	StartUp:   1 << 29,
})

func (s SortParams) comparisons() float64 {
	return float64(s.Rows * s.Length * bits.Len(uint(s.Length)))
}

// A sortEntry is an element's index in its row, and a key whose order is that of the elements.
type sortEntry struct {
	key   uint64
	index int
}

func sortKey(t ir.Type, element uint64) uint64 {
	top := uint64(1) << (8*t.Size() - 1)
	switch {
	case t.IsSigned():
		return element ^ top
	case !t.IsFloat():
		return element
	case math.IsNaN(t.Value(element)):
		return 2*top - 1
	case element > top:
		return 2*top - element
	}
	return element | top
}

// sortRows sorts each row with sort, which may use spare and returns the slice that holds its result.
func sortRows(h *kernels.Host, s SortParams, sort func(entries, spare []sortEntry) []sortEntry) error {
	if s.Rows*s.Length == 0 {
		return nil
	}
	perTask, memory := kernels.CeilDiv(taskElements, s.Length), make([][]sortEntry, max(1, h.Threads))
	return h.Parallel(kernels.CeilDiv(s.Rows, perTask), func(worker, task int) {
		if memory[worker] == nil {
			memory[worker] = kernels.Scratch[sortEntry](h, 2*s.Length)
		}
		entries, spare := memory[worker][:s.Length], memory[worker][s.Length:]
		for row := task * perTask; row < min(s.Rows, (task+1)*perTask); row++ {
			first := row * s.Length
			for i := range entries {
				entries[i] = sortEntry{sortKey(s.Type, s.Type.Load(h.In[0], first+i)), i}
			}
			for i, e := range sort(entries, spare) {
				if s.Indices {
					ir.Int64.Store(h.Out[0], first+i, uint64(e.index))
				} else {
					s.Type.Store(h.Out[0], first+i, s.Type.Load(h.In[0], first+e.index))
				}
			}
		}
	})
}

func comparisonSort(entries, _ []sortEntry) []sortEntry {
	slices.SortFunc(entries, func(a, b sortEntry) int { return cmp.Or(cmp.Compare(a.key, b.key), a.index-b.index) })
	return entries
}

// radixSort distributes the entries by the leading bits in which their keys differ, and sorts each
// bucket in the same way. It ends with an insertion sort, which finds the small buckets nearly in place.
func radixSort(entries, spare []sortEntry) []sortEntry {
	const small, maxDigitBits = 24, 11
	if len(entries) > small {
		low, high := entries[0].key, entries[0].key
		for _, e := range entries {
			low, high = min(low, e.key), max(high, e.key)
		}
		if low == high {
			return entries
		}
		digitBits := min(maxDigitBits, bits.Len(uint(len(entries)))-1)
		shift := max(0, bits.Len64(high-low)-digitBits)
		var counts [1<<maxDigitBits + 1]int32
		starts := counts[:(high-low)>>shift+2]
		for _, e := range entries {
			starts[(e.key-low)>>shift+1]++
		}
		for i := 1; i < len(starts); i++ {
			starts[i] += starts[i-1]
		}
		for _, e := range entries {
			at := &starts[(e.key-low)>>shift]
			spare[*at] = e
			*at++
		}
		copy(entries, spare)
		from := int32(0)
		for _, to := range starts[:len(starts)-1] {
			if to-from > small {
				radixSort(entries[from:to], spare[from:to])
			}
			from = to
		}
	}
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].key > e.key; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	return entries
}
