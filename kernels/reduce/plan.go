package reduce

import (
	_ "embed"

	"github.com/gpukit-go/gpukit/kernels"
)

var (
	//go:embed rows.wgsl
	rowsWGSL string
	//go:embed argmax.wgsl
	argmaxWGSL string
	//go:embed summary.wgsl
	summaryWGSL string
	//go:embed log64.wgsl
	log64WGSL string
)

// shaders holds each kernel's source for float32 and for float64.
var shaders = map[string][2]string{
	"argmax": {
		"const WORDS = 1u;\n" + rowsWGSL + argmaxWGSL,
		"const WORDS = 2u;\n" + rowsWGSL + argmaxWGSL,
	},
	"summarize": {
		"alias T = f32;\nalias T2 = vec2<f32>;\nfn ln(p: f32) -> f32 { return log(p); }\n" +
			OverflowWGSL(false) + rowsWGSL + summaryWGSL,
		"alias T = f64;\nalias T2 = vec2<f64>;\n" + OverflowWGSL(true) + log64WGSL + rowsWGSL + summaryWGSL,
	},
}

// cudaProgram returns the CUDA kernel that corresponds to a shader. cuda.go sets it in builds with
// CUDA.
var cudaProgram func(kernel string, f64 bool) kernels.Program

func program(c kernels.Caps, kernel string, f64 bool) kernels.Program {
	if c.CUDA {
		return cudaProgram(kernel, f64)
	}
	return kernels.Program{Source: shaders[kernel][ElementSize(f64)/8], Entry: kernel}
}

// NeedF64 returns an Unsupported error if f64 is set and the device has no float64 arithmetic.
func NeedF64(c kernels.Caps, f64 bool) error {
	if f64 && !c.F64 {
		return kernels.Unsupported("this adapter has no float64; use float32, or the device cpu or auto")
	}
	return nil
}

const (
	groupSize = 64 // invocations in a workgroup
	// A row of longRow columns or more is reduced in segments of segmentCols, each by its own workgroup,
	// and a second launch merges their results. That also keeps an invocation's loop well within
	// kernels.LoopBudget.
	longRow, segmentCols = 1 << 14, 1 << 12
)

// A block is the part of a matrix that one launch reduces: several whole rows, or a piece of one row.
type block struct {
	row, rows, col, cols int
	data                 kernels.Region
}

// eachBlock splits x into blocks, and calls f on them in row-major order. Each block fits in a
// binding, and so do its outputs of outSize bytes per row. A matrix without columns still gets blocks
// for its rows.
func eachBlock(g kernels.GPU, x kernels.Region, m Matrix, outSize int, f func(block)) {
	size, limit := ElementSize(m.F64), g.Caps().MaxBinding
	cols := max(1, min(m.Cols, limit/size))
	rows := 1
	if cols >= m.Cols {
		rows = limit / max(cols*size, outSize)
	}
	if rows > 64 {
		rows &^= 63 // a multiple of 64 rows keeps every region's start aligned
	}
	for i := 0; i < m.Rows; i += rows {
		for j := 0; j < max(1, m.Cols); j += cols {
			b := block{row: i, rows: min(rows, m.Rows-i), col: j, cols: min(cols, m.Cols-j)}
			if b.cols > 0 {
				b.data = x.Slice((i*m.Cols+j)*size, b.rows*b.cols*size)
			} else {
				b.data = g.Scratch(size) // an empty region cannot be bound
			}
			f(b)
		}
	}
}

// segments returns the number of segments in each row of b.
func (b block) segments() int {
	if b.cols < longRow {
		return 1
	}
	return kernels.CeilDiv(b.cols, segmentCols)
}

// The passes of a launch. The first two are those of the summarize kernel.
const (
	passTotals = 1 << iota
	passShares
	passMerge // the columns are the results of a row's segments
)

// launch queues p, a kernel built on rows.wgsl, to reduce each segment of b. Several short rows share one
// workgroup. A merge never divides its rows.
func (b block) launch(g kernels.GPU, p kernels.Program, firstCol, passes int, more ...kernels.Region) {
	lanes, segments := 1, 1
	for lanes < groupSize && lanes*4 < b.cols {
		lanes *= 2
	}
	if passes != passMerge {
		segments = b.segments()
	}
	g.Launch(p, kernels.Grid(kernels.CeilDiv(b.rows*segments, groupSize/lanes)),
		kernels.Scalars(b.rows, b.cols, lanes, segments, firstCol, passes),
		append([]kernels.Region{b.data, g.Guard()}, more...)...)
}

func planArgmax(g kernels.GPU, m Matrix) error {
	QueueArgmax(g, g.In(0), m, 0, g.Out(0), g.Out(1))
	return nil
}

// QueueArgmax queues the argmax of x, which holds the columns from firstCol onwards of a wider matrix.
// Unless firstCol is 0, index and value must hold the maxima of the earlier columns. Scores are
// compared as bits, so float64 works on every device.
func QueueArgmax(g kernels.GPU, x kernels.Region, m Matrix, firstCol int, index, value kernels.Region) {
	p, size := program(g.Caps(), "argmax", m.F64), ElementSize(m.F64)
	eachBlock(g, x, m, size, func(b block) {
		passes, columns := 0, b.data // only a merge reads the columns
		if n := b.segments(); n > 1 {
			maxima := g.Scratch(size * b.rows * n)
			passes, columns = passMerge, g.Scratch(4*b.rows*n)
			b.launch(g, p, 0, 0, columns, maxima, b.data)
			b.cols, b.data = n, maxima
		}
		b.launch(g, p, firstCol+b.col, passes, index.Slice(4*b.row, 4*b.rows), value.Slice(size*b.row, size*b.rows), columns)
	})
}

// planSummarize runs both passes in one launch, unless the rows are long. Each pass then writes a summary of
// each segment, and a merge adds those up.
func planSummarize(g kernels.GPU, m Matrix) error {
	if err := NeedF64(g.Caps(), m.F64); err != nil {
		return err
	}
	p, size := program(g.Caps(), "summarize", m.F64), SummaryWidth*ElementSize(m.F64)
	var pieces []block // the blocks of the current rows
	segments := 0      // in each of those rows
	eachBlock(g, g.In(0), m, size, func(b block) {
		out := g.Out(0).Slice(size*b.row, size*b.rows)
		if b.cols == m.Cols && b.segments() == 1 {
			b.launch(g, p, 0, passTotals|passShares, out, b.data) // only a separate second pass reads the totals
			return
		}
		if pieces, segments = append(pieces, b), segments+b.segments(); b.col+b.cols < m.Cols {
			return
		}
		partial, totals := block{rows: b.rows, cols: segments, data: g.Scratch(size * b.rows * segments)}, g.Scratch(out.Size)
		run := func(pass int, known, sums kernels.Region) {
			first := 0
			for _, piece := range pieces {
				n := piece.rows * piece.segments()
				piece.launch(g, p, 0, pass, partial.data.Slice(size*first, size*n), known)
				first += n
			}
			partial.launch(g, p, 0, passMerge, sums, partial.data)
		}
		run(passTotals, b.data, totals)
		run(passShares, totals, out)
		pieces, segments = nil, 0
	})
	return nil
}
