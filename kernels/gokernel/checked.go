package gokernel

import (
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
	"github.com/gpukit-go/gpukit/kernels"
)

// A GPU finds conflicts with a table that has a word for each suspect element. From the lowest bit up, the
// word holds the number of one user, which is an index or a thread, then the union of the kinds of access
// so far, and then a bit that says that there were several users. All three flags together are a conflict.
// A thread's word has the number of the current Threads loop above the flags, so that the words of earlier
// loops need no clearing.
//
// Words are changed only by an atomic maximum. That may drop the flags of the smaller word, but whoever
// made the change has seen both, and enters their union next. The flags are ordered so that the maximum
// of two words either covers both or shows a conflict to one of their writers.

const (
	// indexBits and threadBits are the sizes of a user's number.
	indexBits, threadBits = 29, 10
	flagBits              = 3
	severalUsers          = 4
	conflictFlags         = severalUsers | int64(ir.Writes)
	maxCheckedLoops       = 1<<(32-flagBits-threadBits) - 1
)

type checkedKey struct {
	code    ir.Code
	caps    kernels.Caps
	indices bufferSet
	threads string // the suspects of each Threads loop
}

var renderedChecked memo.Cache[checkedKey, *gpu.Kernel]

// A tablePart is the part of the table for one buffer, and for either indices or threads. The table for a
// shared array is another shared array.
type tablePart struct {
	buffer  int
	threads bool
}

// planChecked launches a kernel whose indices may conflict in the buffers in suspects, or whose threads may
// conflict.
func (r *decodedKernel) planChecked(g kernels.GPU, p Params, suspects bufferSet) error {
	caps, regions, threads := g.Caps(), inBufferOrder(r, g.In, g.Out), r.threadSuspects(p)
	key := checkedKey{code: p.Code, caps: caps, indices: suspects}
	var parts []tablePart
	for i := range r.Buffers {
		if suspects.has(uint64(i)) {
			parts = append(parts, tablePart{i, false})
		}
	}
	ir.Walk(r.Body, func(in *ir.Instr) {
		if in.Op != ir.Threads {
			return
		}
		key.threads += fmt.Sprint(threads.In(in))
		for _, m := range threads.In(in) {
			if part := (tablePart{m.Number, true}); !m.Array && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	})
	scalars, words := slices.Clone(p.Scalars), 0
	for _, part := range parts {
		scalars = append(scalars, uint64(words))
		words += regions[part.buffer].Size / r.Buffers[part.buffer].Type.Size()
	}
	tooLarge := func(region kernels.Region) bool { return region.Size > caps.MaxBinding }
	if 4*words > caps.MaxBinding || slices.ContainsFunc(regions, tooLarge) || p.Count > 1<<indexBits {
		return kernels.Unsupported("%s: two indices or threads might use the same element, and this GPU can check that only for slices that each fit "+
			"in one binding; compute each position from the index alone, or use the device cpu or auto", p.Name)
	}
	k, err := renderedChecked.Get(key, func() (*gpu.Kernel, error) { return gpu.Render(r.withChecks(parts, threads), caps) })
	if err != nil {
		return err
	}
	if parts != nil {
		table := g.Scratch(4 * words)
		g.Zero(table)
		regions = append(regions, table)
	}
	launchAll(g, k, p, scalars, regions)
	return nil
}

// withChecks returns the program with a check before each suspect access. If there are any parts, it has
// one more buffer, the table, and a scalar for each part, which is that part's offset.
func (r *decodedKernel) withChecks(parts []tablePart, threads races.Suspects) *ir.Program {
	b := checkBuilder{ir.Extend(r.Program)}
	table, starts, sharedTables := -1, map[tablePart]ir.Reg{}, map[int]int{}
	if parts != nil {
		table = b.Buffer("users", ir.Uint32)
	}
	for _, part := range parts {
		starts[part] = b.Scalar(ir.Uint32)
	}
	index, loops := b.Convert(ir.Uint32, b.Index()), b.word(0)
	one, several := r.userNames()
	var loop *ir.Instr
	return b.Transform(r.Program, func(in *ir.Instr, keep func(ir.Instr)) {
		if in.Op == ir.Threads {
			if threads.In(in) != nil {
				b.Assign(loops, b.Do(ir.Add, loops, b.word(1)))
				b.Require(b.Do(ir.LessEqual, loops, b.word(maxCheckedLoops)), fmt.Sprintf(
					"two threads might use the same element, and a GPU can check that for only %d Threads loops of a group; use several launches", maxCheckedLoops), loops, loops)
			}
			loop = in
			keep(*in)
			loop = nil
			return
		}
		m, kind := in.Memory()
		inTable := func(start ir.Reg) func(ir.Reg) ir.Reg {
			at := b.Do(ir.Add, start, b.Convert(ir.Uint32, in.A))
			return func(word ir.Reg) ir.Reg { return b.Atomic(ir.FetchMax, table, at, word, word) }
		}
		if start, ok := starts[tablePart{m.Number, false}]; ok && kind != 0 && !m.Array {
			b.Require(b.enter(inTable(start), index, indexBits, kind), fmt.Sprintf("%s {1} uses %s, which another %[1]s changes; a GPU runs %[3]s in no fixed order, "+
				"so give each %[1]s elements of its own, or use the device cpu", one, r.elementName(m, "{0}"), several), in.A, index)
		}
		if kind != 0 && threads[races.Use{Loop: loop, Memory: m}] {
			raise := func(word ir.Reg) ir.Reg { return b.AtomicShared(ir.FetchMax, sharedTables[m.Number], in.A, word, word) }
			if _, ok := sharedTables[m.Number]; m.Array && !ok {
				sharedTables[m.Number] = b.Shared("users", ir.Uint32, r.Arrays[m.Number].Len)
			} else if !m.Array {
				raise = inTable(starts[tablePart{m.Number, true}])
			}
			user := b.Do(ir.Or, b.Do(ir.Shl, loops, b.word(threadBits+flagBits)), b.Convert(ir.Uint32, loop.Dst))
			b.Require(b.enter(raise, user, threadBits, kind),
				fmt.Sprintf("thread {1} uses %s, which another thread of its group uses too; %s", r.elementName(m, "{0}"), r.threadAdvice(m)), in.A, loop.Dst)
		}
		keep(*in)
	})
}

// A checkBuilder emits the instructions that use the table.
type checkBuilder struct{ *ir.Builder }

func (b checkBuilder) word(v int64) ir.Reg { return b.Int(ir.Uint32, v) }

// enter records an access, and returns a register that is false if it shows a conflict. raise makes the
// atomic maximum on the element's word. user is the word without its flags, which lie at bit userBits.
func (b checkBuilder) enter(raise func(word ir.Reg) (old ir.Reg), user ir.Reg, userBits int64, kind ir.AccessKind) ir.Reg {
	flags := func(word ir.Reg) ir.Reg { return b.Do(ir.And, word, b.word(conflictFlags<<userBits)) }
	union := func(mine, old ir.Reg) ir.Reg {
		difference := b.Do(ir.Xor, mine, old)
		otherUser := b.Do(ir.NotEqual, b.Do(ir.And, difference, b.word(1<<userBits-1)), b.word(0))
		sameLoop := b.Do(ir.Equal, b.Do(ir.Shr, difference, b.word(userBits+flagBits)), b.word(0))
		both := b.Do(ir.Or, b.Do(ir.Or, mine, flags(old)), b.Do(ir.Select, otherUser, b.word(severalUsers<<userBits), b.word(0)))
		return b.Do(ir.Select, b.Do(ir.And, sameLoop, b.Do(ir.NotEqual, old, b.word(0))), both, mine)
	}
	mine := b.Do(ir.Or, user, b.word(int64(kind)<<userBits))
	old := raise(mine)
	all := union(mine, old)
	b.If(b.Do(ir.And, b.Do(ir.NotEqual, all, mine), b.Do(ir.NotEqual, flags(all), flags(old))), func() { b.Assign(all, union(all, raise(all))) }, nil)
	return b.Do(ir.NotEqual, flags(all), b.word(conflictFlags<<userBits))
}
