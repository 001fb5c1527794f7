package rounding

import (
	"math"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/array"
	"github.com/gpukit-go/gpukit/kernels/gemm"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// A runningSum holds a sum, and two statistics from which noise.rounded estimates how much the sum
// depends on the order of its terms.
type runningSum struct {
	total     float64
	magnitude float64 // Σ|term|
	partials  float64 // Σ|partial sum|
}

func (s *runningSum) add(term float64) {
	s.total += term
	s.magnitude += math.Abs(term)
	s.partials += math.Abs(s.total)
}

// longestChain is the most terms that a reduction is assumed to add one after another. Longer
// reductions are split into blocks on every device. A matrix product has no such limit.
const longestChain = 4096

// sumError is the largest error that is added to a sum, in standard deviations of the real error.
const sumError = 12

// rounded returns the bits of the sum s of count terms, with an error for the order of addition. At
// most chain terms are added one after another. whole says that all terms are whole numbers.
//
// Each addition errs by about 0.4·u·|partial sum|, where u is the unit roundoff, and the errors of a
// chain add up like a random walk. Another order has other partial sums, of up to Σ|term|/2, which
// the second part of the estimate allows for.
func (n *noise) rounded(t ir.Type, s runningSum, count, chain int, whole bool) uint64 {
	if s.magnitude == 0 || whole && s.magnitude*Unit(t) <= 1 { // every partial sum is exact
		return t.Bits(s.total)
	}
	walk := 0.4 * s.partials / float64(count) * math.Sqrt(float64(min(count, chain)))
	size := sumError * Unit(t) * math.Hypot(walk, s.magnitude/4)
	return n.shifted(t, s.total, size, mix(math.Float64bits(s.total))+math.Float64bits(s.partials))
}

func valueAt(t ir.Type, data []byte, i int) float64 { return t.Value(t.Load(data, i)) }

// allWhole reports whether every float in data is a whole number.
func allWhole(t ir.Type, data []byte) bool {
	for i := range len(data) / t.Size() {
		if x := valueAt(t, data, i); x != math.Trunc(x) {
			return false
		}
	}
	return true
}

// sumExpression runs an expression whose reduction is a sum or a mean of floats.
func (n *noise) sumExpression(h *kernels.Host, e array.Expression) error {
	t, kept := e.OutType, e.Shape[:len(e.Shape)-e.ReducedDims]
	terms := h.Scratch(array.Count(e.Shape) * t.Size())
	elementwise, intoTerms := e, *h
	elementwise.Reduction, elementwise.ReducedDims, elementwise.Out = array.NoReduction, 0, array.Dense(e.Shape)
	intoTerms.Out = [][]byte{terms}
	if err := array.Evaluate.With(elementwise).RunHost(&intoTerms, false); err != nil {
		return err
	}
	count, whole := array.Count(e.Shape[len(kept):]), allWhole(t, terms)
	for i := range array.Count(kept) {
		var s runningSum
		for j := range count {
			s.add(valueAt(t, terms, i*count+j))
		}
		result := n.rounded(t, s, count, longestChain, whole)
		if e.Reduction == array.Mean {
			result = n.eval(ir.Div, t, t, result, t.Bits(float64(count)), 0)
		}
		at := e.Out.Offset
		for d, rest := len(kept)-1, i; d >= 0; d, rest = d-1, rest/kept[d] {
			at += rest % kept[d] * e.Out.Strides[d]
		}
		t.Store(h.Out[0], at, result)
	}
	return nil
}

func (n *noise) cumsum(h *kernels.Host, l array.Lines) {
	whole := allWhole(l.Type, h.In[0])
	for line := range l.Outer * l.Inner {
		var s runningSum
		for k := range l.Length {
			at := (line/l.Inner*l.Length+k)*l.Inner + line%l.Inner
			s.add(valueAt(l.Type, h.In[0], at))
			l.Type.Store(h.Out[0], at, n.rounded(l.Type, s, k+1, longestChain, whole))
		}
	}
}

// products adds an error for the order of multiplication to each product in out. factors gives the number of factors
// of each. Every multiplication adds a relative error of about 0.4·u, whatever the order.
func (n *noise) products(t ir.Type, out []byte, factors func(i int) int) {
	for i := range len(out) / t.Size() {
		if x := valueAt(t, out, i); factors(i) > 1 && (x != math.Trunc(x) || math.Abs(x)*Unit(t) > 1) { // a small whole product is exact
			size := sumError * 0.4 * Unit(t) * math.Abs(x) * math.Sqrt(float64(factors(i)-1))
			t.Store(out, i, n.shifted(t, x, size, mix(math.Float64bits(x))))
		}
	}
}

func (n *noise) segmentSum(h *kernels.Host, p array.SegmentParams) {
	sums, counts := make([]runningSum, p.Count*p.Cols), make([]int, p.Count)
	for row := range p.Rows {
		segment := int(valueAt(p.IndexType, h.In[1], row))
		counts[segment]++
		for j := range p.Cols {
			sums[segment*p.Cols+j].add(valueAt(p.Type, h.In[0], row*p.Cols+j))
		}
	}
	whole := allWhole(p.Type, h.In[0])
	for i, s := range sums {
		p.Type.Store(h.Out[0], i, n.rounded(p.Type, s, counts[i/p.Cols], longestChain, whole))
	}
}

// eachProductRow computes the rows of a matrix product, and calls use with each row's number and
// values.
func (n *noise) eachProductRow(h *kernels.Host, p gemm.Product, use func(r int, row []float64)) error {
	t, eachTerm := floatType(p.F64), gemm.EachTerm[float32]
	if p.F64 {
		eachTerm = gemm.EachTerm[float64]
	}
	whole := allWhole(t, h.In[0]) && allWhole(t, h.In[1])
	terms, sums, row := make([]float64, p.N), make([]runningSum, p.N), make([]float64, p.N)
	return h.Parallel(p.Rows(), func(_, r int) { // the reference device has one thread, so the rows can share these buffers
		clear(sums)
		eachTerm(h, p, r, terms, func() {
			for j, term := range terms {
				sums[j].add(term)
			}
		})
		for j, s := range sums {
			row[j] = t.Value(n.rounded(t, s, p.K, p.K, whole))
		}
		use(r, row)
	})
}

func (n *noise) multiply(h *kernels.Host, p gemm.Product) error {
	t := floatType(p.F64)
	return n.eachProductRow(h, p, func(r int, row []float64) {
		for j, x := range row {
			t.Store(h.Out[0], r*p.N+j, t.Bits(x))
		}
	})
}

func (n *noise) multiplyArgmax(h *kernels.Host, p gemm.Product) error {
	t := floatType(p.F64)
	return n.eachProductRow(h, p, func(r int, row []float64) {
		column, value := reduce.Winner(row, reduce.ArgmaxGo(row))
		kernels.As[int32](h.Out[0])[r] = column
		t.Store(h.Out[1], r, t.Bits(value))
		n.decide(uint64(column))
	})
}
