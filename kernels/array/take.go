package array

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// TakeParams describes the inputs of Take, which picks Count elements from each line of the
// first input, at the indices in the second input.
type TakeParams struct {
	Lines
	Count     int
	IndexType ir.Type // any integer type but Uint8
}

// Take writes Outer×Count×Inner elements. A negative index counts from the end of the line,
// and an index out of range is an error. Length must not be 0.
var Take = kernels.Define(kernels.Op[TakeParams]{
	Name:      "array.take",
	Reference: take,
	WebGPU:    planTake,
	CUDA:      planTake,
	Work:      func(s TakeParams) float64 { return float64(s.Outer * s.Count * s.Inner) },
	Crossover: crossover,
	StartUp:   1 << 30,
})

// checkIndices converts data, which holds integers of type t, to int32s. It returns an
// error if an index is outside [low, n). message is the error's format, with verbs for the index and
// n.
func checkIndices(h *kernels.Host, data []byte, t ir.Type, low, n int, message string) ([]int32, error) {
	indices := kernels.As[int32](data)
	if t.IsInteger64() {
		indices = kernels.Scratch[int32](h, len(data)/8)
	}
	switch t {
	case ir.Int32:
		return indices, checkRange(nil, indices, int32(low), int32(n), message)
	case ir.Uint32:
		return indices, checkRange(nil, kernels.As[uint32](data), 0, uint32(n), message)
	case ir.Int64:
		return indices, checkRange(indices, kernels.As[int64](data), int64(low), int64(n), message)
	}
	return indices, checkRange(indices, kernels.As[uint64](data), 0, uint64(n), message)
}

// checkRange checks the indices for checkIndices, and copies them to narrowed unless that is nil.
func checkRange[T int32 | uint32 | int64 | uint64](narrowed []int32, indices []T, low, n T, message string) error {
	for i, index := range indices {
		if index < low || index >= n {
			return fmt.Errorf(message, index, n)
		}
		if narrowed != nil {
			narrowed[i] = int32(index)
		}
	}
	return nil
}

const outsideAxis = "index %v is out of range for an axis of length %v"

func take(h *kernels.Host, s TakeParams) error {
	indices, err := checkIndices(h, h.In[1], s.IndexType, -s.Length, s.Length, outsideAxis)
	row := s.Inner * s.Type.Size()
	if err != nil || s.Outer*s.Count*row == 0 {
		return err
	}
	rows, perTask := s.Outer*s.Count, kernels.CeilDiv(taskElements, s.Inner)
	return h.Parallel(kernels.CeilDiv(rows, perTask), func(_, task int) {
		for i, end := task*perTask, min(rows, (task+1)*perTask); i < end; {
			picked := indices[i%s.Count : min(s.Count, i%s.Count+end-i)]
			dst, line := h.Out[0][i*row:], h.In[0][i/s.Count*s.Length*row:][:s.Length*row]
			switch row {
			case 4:
				pick(kernels.As[uint32](dst), kernels.As[uint32](line), picked, 1)
			case 8:
				pick(kernels.As[[2]uint32](dst), kernels.As[[2]uint32](line), picked, 1)
			default:
				pick(dst, line, picked, row)
			}
			i += len(picked)
		}
	})
}

// pick copies the rows with the given indices from line to dst. A row has width elements.
func pick[T any](dst, line []T, indices []int32, width int) {
	for i, index := range indices {
		at := int(index) * width
		if at < 0 {
			at += len(line)
		}
		if width == 1 {
			dst[i] = line[at]
		} else {
			copy(dst[i*width:], line[at:at+width])
		}
	}
}
