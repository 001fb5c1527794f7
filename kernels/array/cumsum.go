package array

import (
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// Lines describes a row-major tensor of Outer×Length×Inner elements. A line is the Length
// elements along the middle dimension.
type Lines struct {
	Type                 ir.Type
	Outer, Length, Inner int
}

func (l Lines) count() int { return l.Outer * l.Length * l.Inner }

// CumsumParams describes the input of Cumsum. The element type is a float or a 64-bit integer.
type CumsumParams struct {
	Lines
	Multiply bool // the results are products instead of sums
}

func (l CumsumParams) reduction() Reduction {
	if l.Multiply {
		return Product
	}
	return Sum
}

// Cumsum writes the cumulative sums or products of each line. The CPU sums floats in float64, and a GPU
// sums them in blocks.
var Cumsum = kernels.Define(kernels.Op[CumsumParams]{
	Name:     "array.cumsum",
	Revision: 2,
	Reference: byType(cumsum[float32, float64], cumsum[float64, float64], cumsum[uint64, uint64],
		func(l CumsumParams) ir.Type { return l.Type }),
	WebGPU:    planCumsum,
	CUDA:      planCumsum,
	Work:      func(l CumsumParams) float64 { return float64(l.count()) },
	Crossover: crossover,
	StartUp:   1 << 30,
})

type summable interface{ float32 | float64 | uint64 }

// byType returns a host function that dispatches on the element type. Int64 and Uint64 share
// one function, because their additions give the same bits.
func byType[P any](single, double, integer func(*kernels.Host, P) error, typeOf func(P) ir.Type) func(*kernels.Host, P) error {
	return func(h *kernels.Host, p P) error {
		switch typeOf(p) {
		case ir.Float32:
			return single(h, p)
		case ir.Float64:
			return double(h, p)
		}
		return integer(h, p)
	}
}

func cumsum[T, Wide summable](h *kernels.Host, l CumsumParams) error {
	if l.count() == 0 {
		return nil
	}
	const width = 256 // the number of neighbouring lines that are summed together
	x, y := kernels.As[T](h.In[0]), kernels.As[T](h.Out[0])
	strips := kernels.CeilDiv(l.Inner, width)
	count, perTask := l.Outer*strips, kernels.CeilDiv(taskElements, l.Length*min(l.Inner, width))
	return h.Parallel(kernels.CeilDiv(count, perTask), func(_, task int) {
		var totals [width]Wide
		for i := task * perTask; i < min(count, (task+1)*perTask); i++ {
			column := i % strips * width
			first, sums := i/strips*l.Length*l.Inner+column, totals[:min(width, l.Inner-column)]
			if l.Multiply {
				runningProducts(y[first:], x[first:], l.Length, l.Inner, len(sums))
				continue
			} else if l.Inner == 1 {
				runningSum[T, Wide](y[first:], x[first:][:l.Length])
				continue
			}
			clear(sums)
			for at := first; at < first+l.Length*l.Inner; at += l.Inner {
				for j := range sums {
					sums[j] += Wide(x[at+j])
					y[at+j] = T(sums[j])
				}
			}
		}
	})
}

// runningProducts writes the cumulative products down the first width columns of a matrix, whose rows are stride apart.
func runningProducts[T summable](y, x []T, rows, stride, width int) {
	copy(y[:width], x)
	for at := stride; at < rows*stride; at += stride {
		for j := at; j < at+width; j++ {
			y[j] = y[j-stride] * x[j]
		}
	}
}

func runningSum[T, Wide summable](y, x []T) {
	var sum Wide
	// A wider sum has digits to spare, so it may take four elements in one addition. That shortens the
	// chain of additions that wait for each other. Any other sum keeps NumPy's order.
	for ; unsafe.Sizeof(sum) > unsafe.Sizeof(x[0]) && len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d := Wide(x[0]), Wide(x[1]), Wide(x[2]), Wide(x[3])
		middle := sum + (a + b)
		y[0], y[1], y[2] = T(sum+a), T(middle), T(middle+c)
		sum += (a + b) + (c + d)
		y[3] = T(sum)
	}
	for i, v := range x {
		sum += Wide(v)
		y[i] = T(sum)
	}
}
