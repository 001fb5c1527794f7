package array

import (
	"math/bits"
	"sort"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// SearchParams describes the inputs of Search: a vector of Length elements in the order of Sort, and Count values
// of the same type.
type SearchParams struct {
	Type          ir.Type
	Length, Count int
	// Right makes the elements that equal a value precede it.
	Right bool
}

// Search writes, for each value, the number of elements that precede it, as an Int64.
var Search = kernels.Define(kernels.Op[SearchParams]{
	Name:      "array.search",
	Reference: search,
	WebGPU:    planSearch,
	CUDA:      planSearch,
	Work:      SearchParams.comparisons,
	Crossover: crossover,
	StartUp:   1 << 30,
})

func (s SearchParams) comparisons() float64 { return float64(s.Count * bits.Len(uint(s.Length))) }

func search(h *kernels.Host, s SearchParams) error {
	const perTask = taskElements / 16
	out := kernels.As[int64](h.Out[0])
	return h.Parallel(kernels.CeilDiv(s.Count, perTask), func(_, task int) {
		for i := task * perTask; i < min(s.Count, (task+1)*perTask); i++ {
			value := sortKey(s.Type, s.Type.Load(h.In[1], i))
			out[i] = int64(sort.Search(s.Length, func(j int) bool {
				element := sortKey(s.Type, s.Type.Load(h.In[0], j))
				return element > value || element == value && !s.Right
			}))
		}
	})
}

// planSearch searches each piece of the vector that fits a binding, and adds up the results.
func planSearch(g kernels.GPU, s SearchParams) error {
	if s.Count == 0 {
		return nil
	} else if s.Length == 0 {
		g.Zero(g.Out(0))
		return nil
	}
	each := View{Strides: []int{1, 0}}
	views := []gpuView{{View{Strides: []int{0, 1}}, s.Type, g.In(0)}, {each, s.Type, g.In(1)}, {each, ir.Int64, g.Out(0)}}
	tooLarge := func(size []int) int { return dimensionOverLimit(size[:1], maxLaunchElements(g.Caps(), 16*indexedCost)) }
	eachTile(g.Caps(), []int{s.Count, s.Length}, views, tooLarge, func(t tile) {
		regions, firsts := t.bindAll(g.Caps(), views)
		launchGroups(g, "", searchKey{s.Type, s.Right}, kernels.CeilDiv(t.size[0], elementsPerThread*ir.GroupSize),
			append(firsts, t.size[0], t.size[1], t.start[1]), regions...)
	})
	return nil
}

type searchKey struct {
	element ir.Type
	right   bool
}

func (f searchKey) build() *ir.Program {
	b, precedes := newIndexBuilder(), ir.Less
	if f.right {
		precedes = ir.LessEqual
	}
	sorted, values, out := b.boundView(gathered, rawType(f.element)), b.boundView("values", rawType(f.element)), b.boundView("out", ir.Int64)
	count, length, pieceStart := b.argument(), b.argument(), b.argument()
	key := func(v boundView, i ir.Reg) ir.Reg { return b.sortKey(f.element, b.Load(v.buffer, b.add(v.first, i))) }

	// Each result lies from low to low+left. Every search takes the same steps, so a thread does several side by side.
	own, left := b.items(elementsPerThread), b.variable(length)
	sought := collect(len(own), func(j int) ir.Reg { return key(values, b.clamp(own[j], count)) })
	low := collect(len(own), func(int) ir.Reg { return b.number(0) })
	b.Loop(func() {
		b.While(b.less(b.number(0), left))
		half := b.shiftRight(left, 1)
		for j := range own {
			passed := b.Do(precedes, key(sorted, b.add(low[j], half)), sought[j])
			b.Assign(low[j], b.choose(passed, b.add(low[j], b.sub(left, half)), low[j]))
		}
		b.Assign(left, half)
	}, nil)
	for j, i := range own {
		b.when(b.less(i, count), func() {
			at, result := b.add(out.first, i), b.Convert(ir.Int64, low[j])
			b.when(b.less(b.number(0), pieceStart), func() { b.Assign(result, b.add(result, b.Load(out.buffer, at))) })
			b.Store(out.buffer, at, result)
		})
	}
	return b.Program()
}
