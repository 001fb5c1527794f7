package array

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// planTake tiles both the result and the input's lines, since either may exceed a binding.
// Each launch copies only the elements whose indices fall in its part of the lines.
func planTake(g kernels.GPU, s TakeParams) error {
	if s.Outer*s.Count*s.Inner == 0 {
		return nil
	}
	key := takeKey{rawType(s.Type), s.IndexType}
	if pairs := s.Type.Size() == 4 && s.Inner%2 == 0; pairs {
		key.element, s.Inner = ir.Uint64, s.Inner/2
	}
	views := []gpuView{
		{View{Strides: []int{s.Length * s.Inner, 0, 1, s.Inner}}, key.element, g.In(0)},
		{View{Strides: []int{0, 1, 0, 0}}, s.IndexType, g.In(1)},
		{View{Strides: []int{s.Count * s.Inner, s.Inner, 1, 0}}, key.element, g.Out(0)},
	}
	tooLarge := func(size []int) int { return dimensionOverLimit(size[:3], maxLaunchElements(g.Caps(), indexedCost)) }
	eachTile(g.Caps(), []int{s.Outer, s.Count, s.Inner, s.Length}, views, tooLarge, func(t tile) {
		regions, firsts := t.bindAll(g.Caps(), views)
		n := Count(t.size[:3])
		launchGroups(g, "take", key, kernels.CeilDiv(n, elementsPerThread*ir.GroupSize),
			append(firsts, n, t.size[1], t.size[2], t.start[3], t.size[3], s.Length, s.Count, s.Inner), regions...)
	})
	return nil
}

type takeKey struct{ element, index ir.Type }

func (f takeKey) build() *ir.Program {
	b := newIndexBuilder()
	x, indices, out := b.boundView(gathered, f.element), b.boundView("index", f.index), b.boundView("out", f.element)
	n, picks, columns, partStart, partLength := b.argument(), b.argument(), b.argument(), b.argument(), b.argument()
	length, count, inner := b.argument(), b.argument(), b.argument()

	// All loads come before the first store or check, so that they are under way together.
	for _, finish := range collect(elementsPerThread, func(j int) func() {
		i := b.items(elementsPerThread)[j]
		at := b.unravel(b.clamp(i, n), []ir.Reg{n, picks, columns})
		offset := func(v boundView, length, row ir.Reg) ir.Reg {
			return b.add(b.add(v.first, at[2]), b.mul(b.add(b.mul(at[0], length), row), inner))
		}
		given := b.Load(indices.buffer, b.add(indices.first, at[1]))
		index, inRange := b.fromEitherEnd(given, length)
		within := b.sub(index, partStart)
		value := b.Load(x.buffer, offset(x, length, b.clamp(within, partLength)))
		return func() {
			b.Require(inRange, fmt.Sprintf(outsideAxis, "{0}", "{1}"), given, length)
			b.when(b.and(b.less(i, n), b.less(within, partLength)), func() { b.Store(out.buffer, offset(out, count, at[1]), value) })
		}
	}) {
		finish()
	}
	return b.Program()
}

// fromEitherEnd emits the position that an index names on an axis, where a negative index counts from the end, and
// whether the axis has that position.
func (b indexBuilder) fromEitherEnd(given, length ir.Reg) (position, inRange ir.Reg) {
	unsigned := b.Type(given).Unsigned()
	index, limit := b.Convert(unsigned, given), b.Convert(unsigned, length)
	index = b.choose(b.less(given, b.Const(b.Type(given), 0)), b.add(index, limit), index)
	return b.Convert(ir.Uint32, index), b.less(index, limit)
}
