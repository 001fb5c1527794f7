package array

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/arithmetic"
)

func init() {
	Evaluate.Cost, Cumsum.Cost, Take.Cost, SegmentSum.Cost = countExpression, countCumsum, countTake, countSegmentSum
	Sort.Cost, Search.Cost, Nonzero.Cost, LastPick.Cost = countSort, countSearch, countBytes, countBytes
}

// countExpression returns the cost of e. It counts the program's arithmetic
// once for each element, and one more operation for each element that is
// reduced. A broadcast operand counts at its own size. Several views of one
// tensor, as in a stencil, together count as no more than that tensor.
func countExpression(e Expression, o kernels.Operands) (kernels.Cost, error) {
	p, err := e.Code.Program()
	if err != nil {
		return kernels.Cost{}, err
	}
	c := kernels.Cost{Bytes: float64(Count(e.keptShape()) * e.OutType.Size())}
	read := make([]int, len(o.In))
	for _, operand := range e.Operands {
		if operand.Source == FromTensor {
			read[operand.Tensor] += distinctElements(operand.View, e.Shape) * operand.Type.Size()
		}
	}
	for i, size := range read {
		c.Bytes += float64(min(size, o.In[i]))
	}
	elements := float64(Count(e.Shape))
	for i := range p.Body {
		arithmetic.AddInstruction(&c, p, &p.Body[i], elements)
	}
	if e.Reduction != NoReduction {
		arithmetic.Add(&c, p.Registers[p.Results[0]], elements)
	}
	c.Name = expressionName(p, e.Reduction)
	return c, nil
}

// distinctElements returns the number of tensor elements in a view, which repeats its elements along
// each dimension of stride 0.
func distinctElements(v View, shape []int) int {
	n := 1
	for d, size := range shape {
		if v.Strides[d] != 0 || size == 0 {
			n *= size
		}
	}
	return n
}

// expressionName describes an expression by its first few operations, as in "array(mul, add, sum)".
func expressionName(p *ir.Program, r Reduction) string {
	const shown = 3
	var names []string
	for _, in := range p.Body {
		if in.Op.IsALU() && in.Op != ir.Move && !slices.Contains(names, in.Op.String()) {
			names = append(names, in.Op.String())
		}
	}
	if len(names) > shown {
		names = append(names[:shown], "…")
	}
	if r != NoReduction {
		names = append(names, r.String())
	}
	if names == nil {
		return "array(copy)"
	}
	return fmt.Sprintf("array(%s)", strings.Join(names, ", "))
}

func countCumsum(l CumsumParams, o kernels.Operands) (kernels.Cost, error) {
	c := kernels.Cost{Bytes: o.Bytes()}
	arithmetic.Add(&c, l.Type, float64(l.Outer*l.Length*l.Inner))
	return c, nil
}

// countSort counts the comparisons of an ideal sort, which reads and writes each element once.
func countSort(s SortParams, o kernels.Operands) (kernels.Cost, error) {
	c := kernels.Cost{Bytes: o.Bytes()}
	arithmetic.Add(&c, s.Type.RegisterType(), s.comparisons())
	return c, nil
}

// countSearch counts the comparisons of a binary search for each value.
func countSearch(s SearchParams, o kernels.Operands) (kernels.Cost, error) {
	c := kernels.Cost{Bytes: float64(min(o.In[0], int(s.comparisons())*s.Type.Size()) + o.In[1] + o.Out[0])}
	arithmetic.Add(&c, s.Type.RegisterType(), s.comparisons())
	return c, nil
}

// countBytes returns the cost of an operation that only reads its inputs and writes its outputs.
func countBytes[P any](_ P, o kernels.Operands) (kernels.Cost, error) {
	return kernels.Cost{Bytes: o.Bytes()}, nil
}

// countTake returns the cost of Take: the bytes of the indices, of the result,
// and of each distinct input row that is picked.
func countTake(s TakeParams, o kernels.Operands) (kernels.Cost, error) {
	row := s.Inner * s.Type.Size()
	distinct, random, err := indexedRows(o, s.IndexType, s.Length, row)
	c := kernels.Cost{Bytes: float64(o.In[1] + o.Out[0] + s.Outer*distinct*row)}
	if random > 0 {
		c.RandomAccesses, c.RandomRange = float64(s.Outer)*random, float64(s.Length*row)
	}
	return c, err
}

func countSegmentSum(s SegmentParams, o kernels.Operands) (kernels.Cost, error) {
	_, random, err := indexedRows(o, s.IndexType, s.Count, s.Cols*s.Type.Size())
	c := kernels.Cost{Bytes: o.Bytes()}
	arithmetic.Add(&c, s.Type, float64(s.Rows*s.Cols))
	if random > 0 {
		c.RandomAccesses, c.RandomRange = random, float64(o.Out[0])
	}
	return c, err
}

// indexedRows reads the second input, which holds indices of type t into a table. The table has the
// given number of rows, of rowBytes bytes each. indexedRows returns the number of distinct rows
// indexed, and the number of random accesses. It skips an index that is out of range, which the
// operation itself reports.
func indexedRows(o kernels.Operands, t ir.Type, rows, rowBytes int) (distinct int, random float64, err error) {
	indices, err := o.Read(1)
	if err != nil {
		return 0, 0, err
	}
	var pattern kernels.AccessPattern
	seen := make([]bool, rows)
	for i := range len(indices) / t.Size() {
		index := int(t.Value(t.Load(indices, i)))
		if index < 0 {
			index += rows
		}
		if index < 0 || index >= rows {
			continue
		}
		pattern.Add(index * rowBytes)
		if !seen[index] {
			seen[index] = true
			distinct++
		}
	}
	return distinct, pattern.Random(), nil
}
