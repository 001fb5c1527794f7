package reduce

import (
	"math"

	"github.com/gpukit-go/gpukit/kernels"
)

// Argmax finds the largest element of each row. Its outputs are the element's column (int32) and its
// value. Ties, including -0 with +0, go to the lowest column. As in NumPy, a NaN counts as the
// largest value. An empty row gives -1 and NaN.
var Argmax = kernels.Define(kernels.Op[Matrix]{
	Name:      "reduce.argmax",
	Revision:  1,
	Reference: byType(argmaxWith(ArgmaxGo[float32]), argmaxWith(ArgmaxGo[float64])),
	CPU:       byType(argmaxWith(ArgmaxFast[float32]), argmaxWith(ArgmaxFast[float64])),
	WebGPU:    planArgmax,
	Programs: func(c kernels.Caps) []kernels.Program {
		return []kernels.Program{program(c, "argmax", false), program(c, "argmax", true)}
	},
	Work:      Matrix.work,
	Crossover: 1 << 28, // high, because an upload usually takes longer than one pass on the CPU
	StartUp:   1 << 33,
})

// ArgmaxGo returns the index of the largest element of x, by the rules of Argmax.
func ArgmaxGo[T Float](x []T) int {
	best := -1
	for i, v := range x {
		if best < 0 || Beats(v, x[best]) {
			best = i
		}
	}
	return best
}

// Beats reports whether a counts as larger than b. A NaN is larger than every number.
func Beats[T Float](a, b T) bool { return b == b && (a > b || a != a) }

// Winner returns the outputs of Argmax for a row whose largest element is at index i: i and row[i],
// or -1 and NaN if i is negative.
func Winner[T Float](row []T, i int) (int32, T) {
	if i < 0 {
		return -1, T(math.NaN())
	}
	return int32(i), row[i]
}

func argmaxWith[T Float](find func([]T) int) func(*kernels.Host, Matrix) error {
	return func(h *kernels.Host, m Matrix) error {
		index, value := kernels.As[int32](h.Out[0]), kernels.As[T](h.Out[1])
		return eachRow(h, m, func(i int, row []T) { index[i], value[i] = Winner(row, find(row)) })
	}
}
