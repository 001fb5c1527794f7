package array

import (
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// SegmentParams describes the inputs of SegmentSum: a matrix of Rows×Cols elements, and a
// vector with each row's segment number. There are Count segments.
type SegmentParams struct {
	Type, IndexType   ir.Type // Type is a float or a 64-bit integer, and IndexType is not Uint8
	Rows, Cols, Count int
}

// SegmentSum adds the rows of each segment, and writes Count×Cols elements. An index
// outside 0 to Count−1 is an error. No device adds floats atomically, so the result is
// the same in every run. The CPU sums floats in float64.
var SegmentSum = kernels.Define(kernels.Op[SegmentParams]{
	Name:     "array.segment_sum",
	Revision: 1,
	Reference: byType(segmentSum[float32, float64], segmentSum[float64, float64], segmentSum[uint64, uint64],
		func(s SegmentParams) ir.Type { return s.Type }),
	WebGPU:    planSegmentSum,
	CUDA:      planSegmentSum,
	Work:      func(s SegmentParams) float64 { return float64(s.Rows * s.Cols) },
	Crossover: crossover,
	StartUp:   1 << 30,
})

const outsideSegments = "index %v is out of range for %v segments"

// maxPartialSums limits the total number of elements in all chunks' partial sums.
const maxPartialSums = 1 << 22

// chunks returns how many chunks to split the matrix's rows into, each of which is summed separately.
// rows is the fewest rows that a chunk should have.
func (s SegmentParams) chunks(rows int) int {
	return max(1, min(s.Rows/max(rows, s.Count), maxPartialSums/(s.Count*s.Cols)))
}

func segmentSum[T, Wide summable](h *kernels.Host, s SegmentParams) error {
	indices, err := checkIndices(h, h.In[1], s.IndexType, 0, s.Count, outsideSegments)
	size := s.Count * s.Cols
	if err != nil || size == 0 {
		return err
	}
	x, chunks := kernels.As[T](h.In[0]), s.chunks(kernels.CeilDiv(2*taskElements, s.Cols))
	partial, rows := kernels.Scratch[Wide](h, chunks*size), kernels.CeilDiv(s.Rows, chunks)
	err = h.Parallel(chunks, func(_, chunk int) {
		sums, first := partial[chunk*size:][:size], min(s.Rows, chunk*rows)
		clear(sums)
		addRows(sums, x[first*s.Cols:], indices[first:min(s.Rows, first+rows)], s.Cols)
	})
	out := kernels.As[T](h.Out[0])
	for i := range out {
		var sum Wide
		for at := i; at < len(partial); at += size {
			sum += partial[at]
		}
		out[i] = T(sum)
	}
	return err
}

func addRows[T, Wide summable](sums []Wide, x []T, indices []int32, cols int) {
	if cols == 1 {
		for i, index := range indices {
			sums[index] += Wide(x[i])
		}
		return
	}
	for i, index := range indices {
		row := x[i*cols:][:cols]
		into := sums[int(index)*cols:][:len(row)]
		for j, v := range row {
			into[j] += Wide(v)
		}
	}
}
