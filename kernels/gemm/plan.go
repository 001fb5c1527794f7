package gemm

import (
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

const (
	tileSize = 64 // the rows, and the columns, of C that a workgroup computes
	// maxDepth is the most steps of k in one launch. It keeps the shader's loops within
	// kernels.LoopBudget. A longer sum continues in the next launch.
	maxDepth = 1 << 14
	// scoreBytes bounds the part of C that the fused argmax holds at once.
	scoreBytes = 16 << 20
)

// A box gives the origin or the size of part of a product, along each of the product's four axes.
type box struct{ batch, m, k, n int }

func (p Product) whole() box { return box{p.Batch, p.M, p.K, p.N} }

// An operand is a strided batch of matrices in device memory.
type operand struct {
	kernels.Region
	strides
}

// span returns the number of elements from the first of a block to its last, including the gaps
// between its rows.
func (s strides) span(batch, rows, cols int) int { return s.at(batch-1, rows-1, cols-1) + 1 }

// A launcher queues products with one kernel, in blocks that fit the bindings.
type launcher struct {
	g      kernels.GPU
	kernel string
	size   int // the bytes of one element
	a, b   operand
}

func newLauncher(g kernels.GPU, kernel string, p Product, a, b kernels.Region) launcher {
	sa, sb, _ := p.strides()
	return launcher{g, kernel, reduce.ElementSize(p.F64), operand{a, sa}, operand{b, sb}}
}

// fit returns the size of the launches into which a product of size whole must be split, so that each
// operand fits in a binding. c gives the strides of the output. A binding includes the gaps between a
// block's rows, so fit shrinks an operand first by matrices, then by stored rows, and only then by
// columns.
func (l launcher) fit(whole box, c strides) box {
	const maxExtent = tileSize * kernels.MaxGroups
	limit := l.g.Caps().MaxBinding / l.size
	e := box{min(whole.batch, kernels.MaxGroups), min(whole.m, maxExtent), min(whole.k, maxDepth), min(whole.n, maxExtent)}
	shrink := func(s strides, outer, inner *int) {
		if s.span(e.batch, *outer, *inner) <= limit {
			return
		}
		if one := s.span(1, *outer, *inner); one <= limit {
			e.batch = 1 + (limit-one)/s.batch
			return
		}
		if s.batch > 0 {
			e.batch = 1
		}
		if s.col > s.row {
			outer, inner = inner, outer
		}
		*inner = min(*inner, limit)
		*outer = min(*outer, 1+(limit-*inner)/max(s.row, s.col))
		if *outer > tileSize {
			*outer -= *outer % tileSize // round down to whole tiles, which also keeps regions aligned
		}
	}
	shrink(l.a.strides, &e.m, &e.k)
	shrink(l.b.strides, &e.k, &e.n)
	shrink(c, &e.m, &e.n)
	return e.within(l.g.Caps().LaunchWork())
}

// within returns e with its sides halved until it has at most work multiply-adds. A long k is halved
// first, because that leaves as many tiles of C as before to keep the card busy.
func (e box) within(work int) box {
	half := func(n int) int { return kernels.CeilDiv(n, 2*tileSize) * tileSize }
	for float64(e.batch)*float64(e.m)*float64(e.k)*float64(e.n) > float64(work) {
		switch {
		case e.k > 1024:
			e.k = half(e.k)
		case e.batch > 1:
			e.batch = kernels.CeilDiv(e.batch, 2)
		case e.m >= e.n:
			e.m = half(e.m)
		default:
			e.n = half(e.n)
		}
	}
	return e
}

// inVectors reports whether both operands of a launch of size e can be read width elements at a time.
// Those lie along k if an operand's stride along k is 1, and otherwise in neighbouring rows of A or
// columns of B.
func (l launcher) inVectors(e box, width int) bool {
	aligned := func(batchStride, lines, lineStride, kStride int) bool {
		run, between := lines, kStride
		if kStride == 1 {
			run, between = e.k, lineStride
		}
		return (batchStride|run|between)%width == 0
	}
	return aligned(l.a.batch, e.m, l.a.row, l.a.col) && aligned(l.b.batch, e.n, l.b.col, l.b.row)
}

// programFor returns the program for a launch of size e, which loads vectors if both operands allow
// that. On CUDA, vectors would leave most threads of a narrow product with nothing to load.
func (l launcher) programFor(e box) kernels.Program {
	const vectorBytes = 16
	kernel := l.kernel
	switch cuda := l.g.Caps().CUDA; {
	case !cuda && l.inVectors(e, 4):
		kernel += vectorSuffix
	case cuda && kernel == "multiply" && (e.isNarrow() || !l.inVectors(e, vectorBytes/l.size)):
		kernel = "ragged"
	}
	return program(l.g.Caps(), kernel, l.size == 8)
}

// isNarrow reports whether neither side of the result fills a tile.
func (e box) isNarrow() bool { return max(e.m, e.n) < tileSize }

// launch queues one launch, for the part of the product that starts at corner and has the size e. The
// result goes to the start of c, and is added to what is there unless corner.k is 0. On CUDA, depth may
// be less than e.k. c then gets a batch of partial products for every depth steps of k.
func (l launcher) launch(corner, e box, depth int, c operand) {
	results := e.batch * kernels.CeilDiv(e.k, depth)
	scalars := kernels.Scalars(e.m, e.k, e.n, min(corner.k, 1), l.a.batch, l.a.row, l.a.col, l.b.batch, l.b.row, l.b.col, c.batch, c.row, e.batch, depth)
	if !l.g.Caps().CUDA {
		scalars = scalars[:len(scalars)-2]
	}
	l.g.Launch(l.programFor(e), [3]int{kernels.CeilDiv(e.n, tileSize), kernels.CeilDiv(e.m, tileSize), results}, scalars,
		l.a.Slice(l.size*l.a.at(corner.batch, corner.m, corner.k), l.size*l.a.span(e.batch, e.m, e.k)),
		l.b.Slice(l.size*l.b.at(corner.batch, corner.k, corner.n), l.size*l.b.span(e.batch, e.k, e.n)),
		c.Slice(0, l.size*c.span(results, e.m, e.n)),
		l.g.Guard())
}

// product queues the part of the product that starts at corner and has the size whole. The result goes
// to the start of c.
func (l launcher) product(corner, whole box, c operand) {
	if whole.batch == 0 || whole.m == 0 || whole.n == 0 {
		return
	}
	if whole.k == 0 {
		l.g.Zero(c.Region)
		return
	}
	step := l.fit(whole, c.strides)
	for b := 0; b < whole.batch; b += step.batch {
		for i := 0; i < whole.m; i += step.m {
			for j := 0; j < whole.n; j += step.n {
				for k := 0; k < whole.k; k += step.k {
					e := box{min(step.batch, whole.batch-b), min(step.m, whole.m-i), min(step.k, whole.k-k), min(step.n, whole.n-j)}
					part := c.Slice(l.size*c.at(b, i, j), l.size*c.span(e.batch, e.m, e.n))
					l.launch(box{corner.batch + b, corner.m + i, k, corner.n + j}, e, e.k, operand{part, c.strides})
				}
			}
		}
	}
}

func (l launcher) all(p Product, c kernels.Region) {
	_, _, sc := p.strides()
	l.product(box{}, p.whole(), operand{c, sc})
}

func planMultiply(g kernels.GPU, p Product) error {
	if err := reduce.NeedF64(g.Caps(), p.F64); err != nil {
		return err
	}
	l := newLauncher(g, "multiply", p, g.In(0), g.In(1))
	if depth := l.partDepth(p); depth < p.K {
		l.split(p, depth, g.Out(0))
	} else {
		l.all(p, g.Out(0))
	}
	return nil
}

// planArgmax computes the product one part at a time in a scratch tile, and merges each part's row
// maxima into the outputs.
func planArgmax(g kernels.GPU, p Product) error {
	if err := reduce.NeedF64(g.Caps(), p.F64); err != nil || p.Batch*p.M == 0 {
		return err
	}
	l := newLauncher(g, "multiply", p, g.In(0), g.In(1))
	room := min(scoreBytes, g.Caps().MaxBinding) / l.size
	cols := max(1, min(p.N, room/min(p.M, tileSize)))
	rows := min(p.M, room/cols)
	matrices := min(p.Batch, room/(rows*cols))
	if rows < p.M {
		rows, matrices = rows-rows%tileSize, 1
	}
	tile := g.Scratch(matrices * rows * cols * l.size)
	for b := 0; b < p.Batch; b += matrices {
		for i := 0; i < p.M; i += rows {
			for j := 0; j < max(1, p.N); j += cols {
				e := box{min(matrices, p.Batch-b), min(rows, p.M-i), p.K, min(cols, p.N-j)}
				l.product(box{batch: b, m: i, n: j}, e, operand{tile, stridesOf(e.m, e.n, false, false)})
				first, count := b*p.M+i, e.batch*e.m
				reduce.QueueArgmax(g, tile, reduce.Matrix{F64: p.F64, Rows: count, Cols: e.n}, j,
					g.Out(0).Slice(4*first, 4*count), g.Out(1).Slice(l.size*first, l.size*count))
			}
		}
	}
	return nil
}

// planBrayCurtis computes the overlaps, copies out their diagonal, which holds
// the row sums, and turns each overlap into a dissimilarity.
func planBrayCurtis(g kernels.GPU, p Product) error {
	if err := reduce.NeedF64(g.Caps(), p.F64); err != nil || p.M == 0 {
		return err
	}
	l := newLauncher(g, "overlap", p, g.In(0), g.In(0))
	rows := min(kernels.MaxGroups, g.Caps().MaxBinding/(p.M*l.size))
	if rows == 0 {
		return kernels.Unsupported("one row of %d distances is over the device's binding limit", p.M)
	}
	l.all(p, g.Out(0))
	sums := g.Scratch(p.M * l.size)
	for _, kernel := range []string{"diagonal", "dissimilarity"} {
		for i := 0; i < p.M; i += rows {
			n := min(rows, p.M-i)
			grid := [3]int{kernels.CeilDiv(p.M, 64), n, 1}
			if kernel == "diagonal" {
				grid = [3]int{kernels.CeilDiv(n, 64), 1, 1}
			}
			g.Launch(program(g.Caps(), kernel, p.F64), grid, kernels.Scalars(i, n, p.M), g.Out(0).Slice(i*p.M*l.size, n*p.M*l.size), sums)
		}
	}
	return nil
}

// planGather expands the used rows of B for as many columns as fit a binding,
// scores every row against them, and moves on to the next columns.
func planGather(g kernels.GPU, p Sparse) error {
	const (
		groupSize  = 64
		entrySize  = 8
		tableBytes = 64 << 20
	)
	c := g.Caps()
	entries, fill, used, picks, salts := g.In(0), g.In(1), g.In(2), g.In(3), g.In(4)
	// Two things limit the columns of a launch: an invocation adds Len values for each of its columns,
	// and an entry stores its column modulo 65536.
	cols := min(p.Cols, min(tableBytes, c.MaxBinding)/(4*p.Used), groupSize*max(1, MaxPicks/(p.Len+2)), 1<<15)
	rows := c.MaxBinding / (2 * p.Len)
	if cols == 0 || rows == 0 {
		return kernels.Unsupported("a row of %d picks is over the device's binding limit", p.Len)
	}
	// Each addition waits for a load, so it counts as eight multiply-adds.
	rows = min(rows, max(1, c.LaunchWork()/(8*p.Len*cols)))
	if rows > 64 {
		rows &^= 63 // a multiple of 64 rows keeps every region's start aligned
	}
	if cols > 64 && cols < p.Cols {
		cols &^= 63
	}
	table := g.Scratch(4 * p.Used * cols)
	for j := 0; j < p.Cols; j += cols {
		n := min(cols, p.Cols-j)
		g.Launch(program(c, "spread", false), kernels.Grid(kernels.CeilDiv(p.Used*n, groupSize)),
			kernels.Scalars(p.Used*n, p.Used, j, n), table, fill.Slice(4*j, 4*n), used)
		// Cutting at the ends of device buffers lets the entries be bound in place.
		end := entrySize * p.Starts[kernels.CeilDiv(j+n, BlockCols)]
		for at := entrySize * p.Starts[j/BlockCols] / c.Align * c.Align; at < end; {
			size := min(end-at, c.MaxBinding-at%c.MaxBinding)
			skip := max(0, p.Starts[j/BlockCols]-at/entrySize)
			g.Launch(program(c, "scatter", false), kernels.Grid(kernels.CeilDiv(size/entrySize, groupSize)),
				kernels.Scalars(size/entrySize, p.Used, j, n, skip), table, entries.Slice(at, size), used)
			at += size
		}
		for i := 0; i < p.Rows; i += rows {
			m := min(rows, p.Rows-i)
			g.Launch(program(c, "gather", false), kernels.Grid(m), kernels.Scalars(m, p.Len, p.Used, j, n),
				table, picks.Slice(2*i*p.Len, 2*m*p.Len), salts.Slice(4*i, 4*m),
				g.Out(0).Slice(4*i, 4*m), g.Out(1).Slice(4*i, 4*m), g.Guard())
		}
	}
	return nil
}
