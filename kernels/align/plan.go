package align

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
)

// A gpuPlanner launches the operations with one back end's programs. The files in wgsl/ give each
// program's arguments. Every program has 64 threads in a workgroup.
//
// Jobs run in chunks that fit the device's limits. A chunk's sequences are first gathered into rows
// of equal length, so later kernels need not know how many buffers the resident tensors span.
type gpuPlanner struct {
	gather, screen, wide, trace, substitute, multiplyRates, condense kernels.Program
	// narrow[k] fills bands of up to (k+1)·NarrowWidth diagonals.
	narrow [2]kernels.Program
	// loopBudget bounds the loop iterations of one invocation.
	loopBudget int
}

const (
	groupSize = 64
	maxChunk  = 1 << 15
	// maxMoveBytes limits the recorded moves of a chunk, unless the chunk is a single job or the
	// device can bind a larger buffer.
	maxMoveBytes = 256 << 20

	jobWords    = int(unsafe.Sizeof(Job{}) / 4)
	pairWords   = int(unsafe.Sizeof(Pair{}) / 4)
	resultWords = int(unsafe.Sizeof(Result{}) / 4)

	// These are the indices, within a Job or a Pair, of the words that hold offsets.
	jobAt, jobAux             = 0, 2
	pairCentreAt, pairQueryAt = 0, 2
)

// programs lists the programs of all the operations, which are warmed up together.
func (pl *gpuPlanner) programs(c kernels.Caps) []kernels.Program {
	return []kernels.Program{pl.gather, pl.screen, pl.narrow[0], pl.narrow[1], pl.wide, pl.trace, pl.substitute, countTransitions(c), pl.multiplyRates, pl.condense}
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func gridFor(n int) [3]int { return [3]int{kernels.CeilDiv(n, groupSize), 1, 1} }

// deviceRows is an array on the device with one row of stride words for each job.
type deviceRows struct {
	kernels.Region
	stride int
}

func scratchRows(g kernels.GPU, count, stride int) deviceRows {
	return deviceRows{g.Scratch(4 * count * stride), stride}
}

func (r deviceRows) part(first, count int) deviceRows {
	return deviceRows{r.Slice(4*first*r.stride, 4*count*r.stride), r.stride}
}

// chunkSize returns how many of count jobs fit in a chunk. words lists the size of one job in each
// region that the chunk binds.
func chunkSize(g kernels.GPU, count int, words ...int) int {
	n := min(maxChunk, g.Caps().MaxBinding/(4*slices.Max(words)))
	if n >= count {
		return count
	} else if n > groupSize {
		return n &^ (groupSize - 1) // so that chunks start aligned and bind in place
	}
	return n
}

// inChunks calls launch for each run of at most size jobs.
func inChunks(count, size int, launch func(first, count int)) error {
	for first := 0; first < count; first += size {
		launch(first, min(size, count-first))
	}
	return nil
}

// gatherRows copies one row for each job from src to dst. field is the index of the word, within a
// job, that holds the row's offset in src. Words of dst that would come from beyond the end of src
// are left unchanged.
func (pl *gpuPlanner) gatherRows(g kernels.GPU, dst deviceRows, src kernels.Region, jobs deviceRows, field int) {
	pl.gatherFrom(g, dst, src, jobs, field, 0)
}

// gatherFrom is like gatherRows, but it subtracts before, a number of words,
// from each row's offset in src.
func (pl *gpuPlanner) gatherFrom(g kernels.GPU, dst deviceRows, src kernels.Region, jobs deviceRows, field, before int) {
	grid := [3]int{kernels.CeilDiv(dst.stride, groupSize), jobs.Size / (4 * jobs.stride), 1}
	for at := 0; at < src.Size; at += g.Caps().MaxBinding {
		window := src.Slice(at, min(g.Caps().MaxBinding, src.Size-at))
		g.Launch(pl.gather, grid, kernels.Scalars(dst.stride, jobs.stride, field, at/4+before, window.Size/4), jobs.Region, window, dst.Region)
	}
}

// A gpuAligner holds the device memory, and makes the launches, that turn a chunk of gathered
// sequences into paths.
type gpuAligner struct {
	*gpuPlanner
	g     kernels.GPU
	shape Shape
	chunk int

	fill                kernels.Program
	rowWords, minColumn int
	state               kernels.Region
	// Each slab holds the moves of slabRows rows. It takes one launch to fill and one to trace
	// back.
	slabs    []kernels.Region
	slabRows int

	centres, queries deviceRows
	centreAt         int
}

// newAligner allocates an aligner. Its chunks are small enough that the caller can also bind a
// region of extraWords words per job.
func (pl *gpuPlanner) newAligner(g kernels.GPU, s Shape, queryWords, extraWords int) *gpuAligner {
	a := &gpuAligner{gpuPlanner: pl, g: g, shape: s}
	var stateWords, rowLoops int
	if class := (s.Width - 1) / NarrowWidth; class < len(pl.narrow) {
		// The kernel's loop over the band is unrolled, but a row is still charged to
		// the loop budget as if it were not, to keep launches short.
		stateWords = (class + 1) * NarrowWidth
		a.fill, a.rowWords, a.minColumn, rowLoops = pl.narrow[class], PackedWords(s.Width), math.MinInt32, stateWords*3/2
	} else {
		width := min(s.Width, s.M)
		a.fill, a.rowWords, a.minColumn, stateWords, rowLoops = pl.wide, PackedWords(width), 1, s.M+1, width+2
	}
	a.chunk = chunkSize(g, s.Count, queryWords, extraWords, Words(s.N), stateWords, a.rowWords, s.PathWords(), pairWords)
	a.chunk = min(a.chunk, max(1, max(maxMoveBytes, g.Caps().MaxBinding)/(4*s.N*a.rowWords)))
	rowBytes := 4 * a.rowWords * a.chunk
	// The 2 reserves two rows' worth of loop iterations for loading and saving the
	// state.
	a.slabRows = min(s.N, pl.loopBudget/rowLoops-2, g.Caps().MaxBinding/rowBytes)
	for row := 0; row < s.N; row += a.slabRows {
		a.slabs = append(a.slabs, g.Scratch(min(a.slabRows, s.N-row)*rowBytes))
	}
	a.state, a.queries = g.Scratch(4*stateWords*a.chunk), scratchRows(g, a.chunk, queryWords)
	return a
}

// align computes the paths of all pairs in a chunk or, if work is not nil, of the pairs that work
// lists.
func (a *gpuAligner) align(count int, pairs kernels.Region, work *kernels.Region, paths deviceRows) {
	list := pairs // without work, a placeholder that the kernel never reads
	if work != nil {
		list = *work
	}
	launch := func(p kernels.Program, slab int, regions ...kernels.Region) {
		args := kernels.Scalars(count, boolToInt(work != nil), slab*a.slabRows+1, (slab+1)*a.slabRows, a.rowWords, a.minColumn,
			a.centreAt, a.centres.stride, a.queries.stride, paths.stride)
		a.g.Launch(p, gridFor(count), args, append([]kernels.Region{a.g.Guard(), pairs, list, a.state, a.slabs[slab]}, regions...)...)
	}
	a.g.Zero(a.state)
	a.g.Zero(paths.Region)
	for slab := range a.slabs {
		launch(a.fill, slab, a.centres.Region, a.queries.Region)
	}
	for slab := range slices.Backward(a.slabs) {
		launch(a.trace, slab, paths.Region)
	}
}

// alignPairs gathers the centre and the query of each pair in a chunk, and aligns them.
func (a *gpuAligner) alignPairs(count int, pairs, paths deviceRows) {
	if a.centres.stride == 0 {
		a.centres = scratchRows(a.g, a.chunk, Words(a.shape.N))
	}
	a.gatherRows(a.g, a.centres, a.g.In(0), pairs, pairCentreAt)
	a.gatherRows(a.g, a.queries, a.g.In(0), pairs, pairQueryAt)
	a.align(count, pairs.Region, nil, paths)
}

// visit launches p, a program that walks the columns of each of count paths. first and second are the
// program's two outputs.
func (a *gpuAligner) visit(p kernels.Program, count int, pairs kernels.Region, paths, first deviceRows, second kernels.Region) {
	a.g.Launch(p, gridFor(count), kernels.Scalars(count, a.centreAt, a.centres.stride, a.queries.stride, paths.stride, first.stride),
		a.g.Guard(), pairs, a.centres.Region, a.queries.Region, paths.Region, first.Region, second)
}

func (pl *gpuPlanner) multiply(g kernels.GPU, count int, jobs, queries, subs, out deviceRows) {
	g.Launch(pl.multiplyRates, gridFor(count), kernels.Scalars(count, queries.stride, subs.stride, out.stride),
		g.Guard(), jobs.Region, queries.Region, subs.Region, g.In(3), out.Region)
}

func (pl *gpuPlanner) compare(g kernels.GPU, p CompareParams) error {
	recordWords := 1 // without the screens, no kernel reads the gathered records
	if p.Kmers {
		recordWords = RecordHead + 2*Words(p.M) + min(p.M/2, kmers) + 1
	}
	a := pl.newAligner(g, p.Shape, (1+boolToInt(p.Lambda))*Words(p.M), max(p.Stride, recordWords))
	records := scratchRows(g, a.chunk, recordWords)
	a.centres, a.centreAt = deviceRows{g.In(2), 0}, centreAt
	pairs, work := g.Scratch(4*pairWords*a.chunk), g.Scratch(4+4*a.chunk)
	paths := scratchRows(g, a.chunk, p.PathWords())
	var subs deviceRows
	if p.Stride == 0 {
		subs = scratchRows(g, a.chunk, PackedWords(p.M))
	}
	return inChunks(p.Count, a.chunk, func(first, count int) {
		jobs, results := deviceRows{g.In(1), jobWords}.part(first, count), deviceRows{g.Out(0), resultWords}.part(first, count)
		if p.Stride > 0 {
			subs = deviceRows{g.Out(1), p.Stride}.part(first, count)
		}
		pl.gatherRows(g, a.queries, g.In(0), jobs, jobAt)
		if p.Kmers {
			pl.gatherFrom(g, records, g.In(0), jobs, jobAt, RecordHead)
		}
		g.Zero(work.Slice(0, 4))
		s := p.Scoring
		g.Launch(pl.screen, gridFor(count),
			kernels.Scalars(count, records.stride, centreAt, p.N, boolToInt(p.Kmers), boolToInt(p.GaplessScreen),
				int(s.Band), int(s.Match), int(s.Mismatch), int(s.Gap), int(s.HomoGap)),
			g.Guard(), jobs.Region, g.In(2), records.Region, pairs, work, results.Region)
		a.align(count, pairs, &work, paths)
		g.Zero(subs.Region)
		a.visit(pl.substitute, count, pairs, paths, subs, results.Region)
		if p.Lambda {
			pl.multiply(g, count, jobs, a.queries, subs, results)
		}
	})
}

func (pl *gpuPlanner) lambda(g kernels.GPU, s Shape) error {
	chunk := chunkSize(g, s.Count, 2*Words(s.M), jobWords)
	queries, subs := scratchRows(g, chunk, 2*Words(s.M)), scratchRows(g, chunk, PackedWords(s.M))
	return inChunks(s.Count, chunk, func(first, count int) {
		jobs := deviceRows{g.In(1), jobWords}.part(first, count)
		pl.gatherRows(g, queries, g.In(0), jobs, jobAt)
		pl.gatherRows(g, subs, g.In(2), jobs, jobAux)
		pl.multiply(g, count, jobs, queries, subs, deviceRows{g.Out(0), 2}.part(first, count))
	})
}

func (pl *gpuPlanner) keep(g kernels.GPU, p KeepParams) error {
	out := deviceRows{g.Out(0), p.Stride}
	if p.Old > 0 {
		g.Copy(out.part(0, p.Old).Region, g.In(2))
	}
	return inChunks(p.New, chunkSize(g, p.New, p.Stride), func(first, count int) {
		pl.gatherRows(g, out.part(p.Old+first, count), g.In(0), deviceRows{g.In(1), 1}.part(first, count), 0)
	})
}

func (pl *gpuPlanner) transitions(g kernels.GPU, s Shape) error {
	a := pl.newAligner(g, s, 2*Words(s.M), 0)
	paths := scratchRows(g, a.chunk, s.PathWords())
	return inChunks(s.Count, a.chunk, func(first, count int) {
		pairs := deviceRows{g.In(1), pairWords}.part(first, count)
		a.alignPairs(count, pairs, paths)
		a.visit(countTransitions(g.Caps()), count, pairs.Region, paths, deviceRows{g.Out(0), 0}, deviceRows{g.Out(1), 1}.part(first, count).Region)
	})
}

func (pl *gpuPlanner) pairs(g kernels.GPU, s Shape) error {
	a := pl.newAligner(g, s, Words(s.M), 0)
	return inChunks(s.Count, a.chunk, func(first, count int) {
		a.alignPairs(count, deviceRows{g.In(1), pairWords}.part(first, count), deviceRows{g.Out(0), s.PathWords()}.part(first, count))
	})
}
