package array

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// tunedElements is the size from which an evaluation gets a program that suits the layout of its operands.
	// Below it a launch takes longer than the work, and one plain program serves every layout.
	tunedElements = 1 << 14
	// unrolledCost is the greatest cost of an expression whose program handles several elements at once. A
	// costlier one does not wait for memory, and its copies would take long to compile.
	unrolledCost = 256
)

func planEvaluate(g kernels.GPU, e Expression) error {
	if _, err := e.program(func(i int) int { return g.In(i).Size }, g.Out(0).Size); err != nil {
		return err
	}
	if Count(e.keptShape())*e.OutType.Size() == g.Out(0).Size {
		g.OnlyWrites(0)
	}
	inputs, _ := g.Arity()
	in := make([]kernels.Region, inputs)
	for i := range in {
		in[i] = g.In(i)
	}
	queue(g, e, in, g.Out(0))
	return nil
}

// A gpuEvaluation is one evaluation of an expression on a GPU, which may take several
// launches.
type gpuEvaluation struct {
	g kernels.GPU
	Expression
	key     evaluateKey // of the plain program
	tuned   bool        // see tunedElements
	cheap   bool        // see unrolledCost
	in      []kernels.Region
	out     gpuView
	indices gpuView // where ArgMin and ArgMax write their result; out is then scratch memory for the minima or maxima
}

// queue queues the launches that evaluate e on the given tensors.
func queue(g kernels.GPU, e Expression, in []kernels.Region, out kernels.Region) {
	if Count(e.keptShape()) == 0 {
		return
	}
	p, _ := e.Code.Program()
	t := p.Registers[p.Results[0]]
	if Count(e.reducedShape()) == 0 {
		empty := newAccumulator(e.Reduction, t)
		filled := Expression{Code: copyCode(e.OutType), Shape: e.keptShape(), Out: e.Out, OutType: e.OutType}
		filled.Operands = []Operand{{Source: FromNumber, Type: e.OutType, Bits: empty.result(0)}}
		queue(g, filled, nil, out)
		return
	}
	tuned := Count(e.Shape) >= tunedElements
	if e, in = split(g, e, in); tuned {
		e, in = copyScattered(g, e, in)
	}
	l := gpuEvaluation{g: g, Expression: e, tuned: tuned, cheap: cost(p) <= unrolledCost, in: in, out: gpuView{e.Out, e.OutType, out}}
	if e.Reduction.findsIndex() {
		indices := View{Strides: append(make([]int, len(e.keptShape())), Dense(e.reducedShape()).Strides...)}
		l.Operands = append(slices.Clip(e.Operands), Operand{Source: FromPosition, Type: ir.Int32, View: indices})
		l.indices = l.out
		l.out.kind, l.out.region = t, g.Scratch(e.Out.end(e.keptShape())*t.Size())
	}
	if tuned {
		l.Expression = l.reordered()
	}
	l.prepare()
	views := []gpuView{l.out}
	if e.Reduction.findsIndex() {
		views = append(views, l.indices)
	}
	for _, o := range l.Operands {
		if o.Source == FromTensor {
			views = append(views, gpuView{o.View, o.Type, in[o.Tensor]})
		}
	}
	// The partial results of a tile, one for every leastTerms elements, must fit a binding too.
	limit := maxLaunchElements(g.Caps(), cost(p))
	if e.Reduction != NoReduction {
		limit = min(limit, g.Caps().MaxBinding/16*leastTerms)
	}
	kept := len(l.keptShape())
	eachTile(g.Caps(), l.Shape, views, func(size []int) int {
		if d := excessDimension(size[:kept], l.key.kept); d >= 0 {
			return d
		}
		if d := excessDimension(size[kept:], l.key.reduced); d >= 0 {
			return kept + d
		}
		return dimensionOverLimit(size, limit)
	}, l.run)
}

// prepare computes the key of the plain program, and simplifies the expression. That key counts the
// dimensions before simplification, so that a change of sizes never needs another program.
func (l *gpuEvaluation) prepare() {
	f := evaluateKey{code: l.Code, out: l.out.kind, reduction: l.Reduction, width: 1, vectors: 1}
	free, views := ir.MaxScalarWords, 1
	for i, o := range l.Operands {
		f.operands[i].source, f.operands[i].kind = o.Source, o.Type
		if o.Source == FromNumber {
			free -= o.Words()
		} else {
			views++
		}
	}
	f.kept = max(1, len(l.keptShape()))
	if l.Reduction != NoReduction {
		f.reduced = max(1, l.ReducedDims)
		free -= reductionWords
	} else {
		free-- // for the number of elements
	}
	// Each dimension needs one scalar word for its size, and one for its stride in each view.
	for room := (free - views) / (views + 1); f.kept+f.reduced > room; {
		if f.kept > f.reduced {
			f.kept--
		} else {
			f.reduced--
		}
	}
	l.key, l.Expression = f, l.simplified()
	l.out.View, l.indices.View = l.Out, l.Out
}

// excessDimension returns -1 if at most room dimensions of size are longer than 1. Otherwise it
// returns the shortest such dimension, which the caller should cut.
func excessDimension(size []int, room int) int {
	shortest := -1
	for d, n := range size {
		if n > 1 {
			room--
			if shortest < 0 || n < size[shortest] {
				shortest = d
			}
		}
	}
	if room >= 0 {
		return -1
	}
	return shortest
}

// A gpuLaunch is the part of an evaluation that lies in one tile. Its expression has the dimensions of its
// program, and its views start at the tile's first element in the regions that it binds.
type gpuLaunch struct {
	Expression
	key     evaluateKey
	regions []kernels.Region // those of the tensor operands, the output, and the indices of ArgMin and ArgMax
	// indexOffset is Out.Offset in the region of those indices.
	indexOffset int
}

// bind returns the launch for tile t.
func (l *gpuEvaluation) bind(t tile) *gpuLaunch {
	c, launch := l.g.Caps(), &gpuLaunch{Expression: l.Expression, key: l.key}
	// dimensions returns the tile's dimensions from first up to end that are longer than 1, padded with −1.
	dimensions := func(first, end, room int) (used []int) {
		for d := first; d < end; d++ {
			if t.size[d] > 1 {
				used = append(used, d)
			}
		}
		if l.tuned {
			room = min(room, max(1, len(used)))
		}
		return append(slices.Repeat([]int{-1}, room-len(used)), used...)
	}
	kept, reduced := dimensions(0, len(l.keptShape()), l.key.kept), dimensions(len(l.keptShape()), len(l.Shape), l.key.reduced)
	launch.key.kept, launch.key.reduced, launch.ReducedDims = len(kept), len(reduced), len(reduced)
	all := append(kept, reduced...)
	bound := func(w gpuView) View {
		region, first := t.bind(c, w)
		launch.regions = append(launch.regions, region)
		return View{first, picked(w.Strides, all, 0)}
	}
	launch.Shape, launch.Operands = picked(t.size, all, 1), slices.Clone(l.Operands)
	for i := range launch.Operands {
		switch o := &launch.Operands[i]; o.Source {
		case FromPosition:
			o.View = View{t.offset(o.View), picked(o.Strides, all, 0)}
		case FromTensor:
			o.View = bound(gpuView{o.View, o.Type, l.in[o.Tensor]})
		}
	}
	launch.Out = bound(l.out)
	if l.Reduction.findsIndex() {
		launch.indexOffset = bound(l.indices).Offset
	}
	return launch
}

// queue queues the launch with the given number of invocations. more are the scalars that follow those of
// the dimensions, the operands and the output.
func (l *gpuLaunch) queue(g kernels.GPU, invocations int, more ...uint64) {
	scalars := append(make([]uint64, 0, ir.MaxScalarWords), words(l.Shape...)...)
	for _, o := range l.Operands {
		if o.Source == FromNumber {
			scalars = append(scalars, o.Bits)
		} else {
			scalars = append(append(scalars, uint64(uint32(o.Offset))), words(o.Strides...)...)
		}
	}
	scalars = append(append(scalars, uint64(l.Out.Offset)), words(l.Out.Strides[:l.key.kept]...)...)
	kernelFor(g.Caps(), l.key).Launch(g, "", 0, invocations, append(scalars, more...), l.regions...)
}

// run queues the launches that evaluate tile t.
func (l *gpuEvaluation) run(t tile) {
	if l.Reduction != NoReduction {
		l.reduce(t, l.finishOf(t))
		return
	}
	launch := l.bind(t)
	if l.tuned && launch.transposes() {
		launch.queue(l.g, launch.chooseBlock(l.g.Caps(), l.cheap)*ir.GroupSize)
		return
	}
	n := Count(launch.Shape)
	if !l.tuned || !l.cheap {
		launch.queue(l.g, n, uint64(n))
		return
	}
	launch.unroll(elementsPerThread, l.g.Caps().CUDA)
	launch.queue(l.g, kernels.CeilDiv(n, elementsPerThread*ir.GroupSize)*ir.GroupSize, uint64(n))
}

// unroll makes each thread handle the given number of elements at once. If asVectors is set and every
// tensor allows it, the thread loads them as vectors along the last dimension.
func (l *gpuLaunch) unroll(elements int, asVectors bool) {
	last, width := len(l.Shape)-1, 4
	views := []gpuView{{View: l.Out, kind: l.OutType}}
	walked := l.Shape // the dimensions that one thread's elements are counted through
	if l.Reduction != NoReduction {
		views, walked = nil, l.reducedShape()
	}
	for _, o := range l.Operands {
		if o.Source == FromTensor && o.Strides[last] != 0 {
			views = append(views, gpuView{View: o.View, kind: o.Type})
		}
	}
	for _, w := range views {
		width = min(width, ir.MaxVectorBytes/w.kind.Size())
	}
	unaligned := func(n int) bool { return n%width != 0 }
	unsuited := func(w gpuView) bool {
		return w.Strides[last] != 1 || unaligned(w.Offset) || slices.ContainsFunc(w.Strides[:last], unaligned)
	}
	if !asVectors || l.Shape[last] < width || len(walked) > 1 && unaligned(l.Shape[last]) || slices.ContainsFunc(views, unsuited) {
		width = 1
	}
	l.key.width, l.key.vectors = width, elements/width
	for i, o := range l.Operands {
		l.key.operands[i].repeats = width > 1 && o.Source == FromTensor && o.Strides[last] == 0
	}
}

// copyCode returns the identity program for type t.
func copyCode(t ir.Type) ir.Code {
	var b ir.Builder
	return b.Program(b.Scalar(t.RegisterType())).Code()
}
