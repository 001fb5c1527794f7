package array

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// NonzeroParams describes the input of Nonzero: Length bools, of which Count are true.
type NonzeroParams struct{ Length, Count int } // Length is below 2³²

// Nonzero writes the positions of the true elements in ascending order, as Int64.
var Nonzero = kernels.Define(kernels.Op[NonzeroParams]{
	Name:      "array.nonzero",
	Reference: nonzero,
	WebGPU:    planNonzero,
	CUDA:      planNonzero,
	Work:      func(p NonzeroParams) float64 { return float64(p.Length) },
	Crossover: crossover,
	StartUp:   1 << 30,
})

func nonzero(h *kernels.Host, p NonzeroParams) error {
	out, n := kernels.As[int64](h.Out[0]), 0
	// Every position is stored, and the next one overwrites it unless it is true. That needs no branch.
	for i := 0; i < p.Length && n < p.Count; i++ {
		out[n] = int64(i)
		n += int(h.In[0][i] & 1)
	}
	return nil
}

// planNonzero counts the true elements up to each position, which gives that position's place in the result.
func planNonzero(g kernels.GPU, p NonzeroParams) error {
	if p.Count == 0 {
		return nil
	}
	counts := g.Scratch(4 * p.Length)
	queueScan(g, CumsumParams{Lines: Lines{Type: ir.Uint32, Outer: 1, Length: p.Length, Inner: 1}}, ir.Uint8, g.In(0), counts)
	each := View{Strides: []int{1, 0}}
	views := []gpuView{{each, ir.Uint8, g.In(0)}, {each, ir.Uint32, counts}, {View{Strides: []int{0, 1}}, ir.Int64, g.Out(0)}}
	eachPiece(g, "", nonzeroKey{}, p.Length, p.Count, views)
	return nil
}

// eachPiece launches a program that goes through n inputs and writes to places among the given number. It does so for
// each pair of a piece of the inputs and a piece of the places that fit a binding.
func eachPiece(g kernels.GPU, name string, key programKey, n, places int, views []gpuView) {
	tooLarge := func(size []int) int { return dimensionOverLimit(size[:1], maxLaunchElements(g.Caps(), indexedCost)) }
	eachTile(g.Caps(), []int{n, places}, views, tooLarge, func(t tile) {
		regions, firsts := t.bindAll(g.Caps(), views)
		launchGroups(g, name, key, kernels.CeilDiv(t.size[0], elementsPerThread*ir.GroupSize),
			append(firsts, t.start[0], t.size[0], t.start[1], t.size[1], places), regions...)
	})
}

// pieces holds the scalars that eachPiece passes after those of the views.
type pieces struct{ firstInput, inputs, firstPlace, places, allPlaces ir.Reg }

func (b indexBuilder) pieces() pieces {
	return pieces{b.argument(), b.argument(), b.argument(), b.argument(), b.argument()}
}

type nonzeroKey struct{}

func (nonzeroKey) build() *ir.Program {
	b := newIndexBuilder()
	mask, counts, out := b.boundView("mask", ir.Uint8), b.boundView("counts", ir.Uint32), b.boundView("out", ir.Int64)
	p, own := b.pieces(), b.items(elementsPerThread)
	for j, place := range collect(len(own), func(j int) ir.Reg {
		load := func(v boundView) ir.Reg { return b.Load(v.buffer, b.add(v.first, b.clamp(own[j], p.inputs))) }
		return b.choose(b.isZero(load(mask)), p.places, b.sub(load(counts), b.plus(p.firstPlace, 1)))
	}) {
		b.when(b.and(b.less(own[j], p.inputs), b.less(place, p.places)), func() {
			b.Store(out.buffer, b.add(out.first, place), b.Convert(ir.Int64, b.add(p.firstInput, own[j])))
		})
	}
	return b.Program()
}

// LastPickParams describes the input of LastPick: Count indices of type Int32 into an axis of Length elements.
type LastPickParams struct{ Count, Length int } // both are below 2³¹

// LastPick writes, for each element of the axis, the position of the last index that picks it as in Take, or −1 if
// none does. The output is Int32. An assignment to picked elements is a Take with those positions.
var LastPick = kernels.Define(kernels.Op[LastPickParams]{
	Name:      "array.last_pick",
	Reference: lastPick,
	WebGPU:    planLastPick,
	CUDA:      planLastPick,
	Work:      func(p LastPickParams) float64 { return float64(p.Count + p.Length) },
	Crossover: crossover,
	StartUp:   1 << 30,
})

func lastPick(h *kernels.Host, p LastPickParams) error {
	indices, err := checkIndices(h, h.In[0], ir.Int32, -p.Length, p.Length, outsideAxis)
	if err != nil {
		return err
	}
	out := kernels.As[int32](h.Out[0])
	for i := range out {
		out[i] = -1
	}
	for i, index := range indices {
		if index < 0 {
			index += int32(p.Length)
		}
		out[index] = int32(i)
	}
	return nil
}

func planLastPick(g kernels.GPU, p LastPickParams) error {
	shape, none := []int{p.Length}, Operand{Source: FromNumber, Type: ir.Int32, Bits: ir.Int32.Bits(-1)}
	queue(g, Expression{Code: copyCode(ir.Int32), Shape: shape, Operands: []Operand{none}, Out: Dense(shape), OutType: ir.Int32}, nil, g.Out(0))
	if p.Count*p.Length > 0 {
		views := []gpuView{{View{Strides: []int{1, 0}}, ir.Int32, g.In(0)}, {View{Strides: []int{0, 1}}, ir.Int32, g.Out(0)}}
		eachPiece(g, "assignment", lastPickKey{}, p.Count, p.Length, views)
	}
	return nil
}

type lastPickKey struct{}

func (lastPickKey) build() *ir.Program {
	b := newIndexBuilder()
	indices, out := b.boundView("index", ir.Int32), b.boundView(gathered, ir.Int32)
	p, own := b.pieces(), b.items(elementsPerThread)
	for j, given := range collect(len(own), func(j int) ir.Reg {
		return b.Load(indices.buffer, b.add(indices.first, b.clamp(own[j], p.inputs)))
	}) {
		place, inRange := b.fromEitherEnd(given, p.allPlaces)
		b.Require(inRange, fmt.Sprintf(outsideAxis, "{0}", "{1}"), given, p.allPlaces)
		place, position := b.sub(place, p.firstPlace), b.Convert(ir.Int32, b.add(p.firstInput, own[j]))
		b.when(b.and(b.less(own[j], p.inputs), b.less(place, p.places)), func() {
			b.Atomic(ir.FetchMax, out.buffer, b.add(out.first, place), position, position)
		})
	}
	return b.Program()
}
