package gokernel

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
	"github.com/gpukit-go/gpukit/kernels"
)

// Two indices conflict if one changes an element that the other uses, unless both only add to it.
// Where a conflict cannot be ruled out, the CPU runs the indices in order, and a GPU checks every
// access. The result is therefore that of the plain Go loop, or an error.

// A bufferSet has one bit for each buffer.
type bufferSet uint64

func (s bufferSet) has(buffer uint64) bool { return s>>buffer&1 != 0 }

type launchKey struct {
	code     ir.Code
	count    int
	integers string // the values of the integer scalars; the conflict analysis depends on no other scalars
}

var provedLaunches memo.Cache[launchKey, bufferSet]

func (r *decodedKernel) launchKey(p Params) launchKey {
	var integers []byte
	for i, t := range r.Scalars {
		if !t.IsFloat() {
			integers = binary.AppendUvarint(integers, p.Scalars[i])
		}
	}
	return launchKey{p.Code, p.Count, string(integers)}
}

// mayConflict returns the buffers in which the analysis cannot rule out a conflict between the
// launch's indices.
func (r *decodedKernel) mayConflict(p Params) bufferSet {
	suspects, _ := provedLaunches.Get(r.launchKey(p), func() (suspects bufferSet, _ error) {
		if p.Count < 2 {
			return 0, nil
		}
		facts := ranges.Analyse(r.Program, p.Scalars, 0, p.Count)
		ir.Walk(r.Body, func(in *ir.Instr) {
			if (in.Op == ir.Load || in.Op == ir.Store) && r.written[in.Imm] && !facts.Apart(int(in.Imm)) {
				suspects |= 1 << in.Imm
			}
		})
		return suspects, nil
	})
	return suspects
}

// A GPU finds conflicts with a table of owners, and two passes. The first pass is a rehearsal on
// copies of the outputs, in which each index enters itself as the owner of every element that it
// changes. If several do, one of them remains. The second pass is the real launch. It only reads
// the table, and fails if an index uses an element that another owns. A launch that passes has no
// conflict, whatever the rehearsal did, because every element then has at most one user or is not
// changed.
//
// The table has one word for each element, which holds the owner's index plus one, or zero. A buffer
// that the kernel also adds to has a second word, which is set if an index loads or stores the
// element. Any index may add to an element whose second word is clear.

type ownersKey struct {
	code     ir.Code
	caps     kernels.Caps
	suspects bufferSet
	rehearse bool
}

var renderedWithOwners memo.Cache[ownersKey, *gpu.Kernel]

func (r *decodedKernel) ownerWords(buffer int) int {
	if r.added[buffer] {
		return 2
	}
	return 1
}

// planChecked launches a kernel whose indices may conflict in the buffers in suspects.
func (r *decodedKernel) planChecked(g kernels.GPU, p Params, suspects bufferSet) error {
	caps, regions := g.Caps(), inBufferOrder(r, g.In, g.Out)
	scalars, words, name := slices.Clone(p.Scalars), 0, ""
	for i, b := range r.Buffers {
		if suspects.has(uint64(i)) {
			scalars, name = append(scalars, uint64(words)), b.Name
			words += regions[i].Size / b.Type.Size() * r.ownerWords(i)
		}
	}
	tooLarge := func(region kernels.Region) bool { return region.Size > caps.MaxBinding }
	if 4*words > caps.MaxBinding || slices.ContainsFunc(regions, tooLarge) {
		return kernels.Unsupported("%s: two indices might use the same element of %s, and this GPU can check that only for slices that each fit "+
			"in one binding; compute each position from the index alone, or use the device cpu or auto", p.Name, name)
	}
	var passes [2]*gpu.Kernel
	for i := range passes {
		var err error
		passes[i], err = renderedWithOwners.Get(ownersKey{p.Code, caps, suspects, i == 0}, func() (*gpu.Kernel, error) {
			return gpu.Render(r.withOwners(suspects, i == 0), caps)
		})
		if err != nil {
			return err
		}
	}
	owners, copies := g.Scratch(4*words), slices.Clone(regions)
	g.Zero(owners)
	for i, written := range r.written {
		if written {
			copies[i] = g.Scratch(regions[i].Size)
			g.Copy(copies[i], regions[i])
		}
	}
	launchAll(g, passes[0], p, scalars, append(copies, owners))
	launchAll(g, passes[1], p, scalars, append(regions, owners))
	return nil
}

// An ownersRewriter adds the table of owners to a program.
type ownersRewriter struct {
	ir.Program
	out   []ir.Instr // the block that is being written
	line  int
	table uint64 // the buffer number of the table of owners
}

func (w *ownersRewriter) emit(in ir.Instr) {
	in.Line = w.line
	w.out = append(w.out, in)
}

func (w *ownersRewriter) value(t ir.Type, in ir.Instr) ir.Reg {
	in.Dst = ir.Reg(len(w.Registers))
	w.Registers = append(w.Registers, t)
	w.emit(in)
	return in.Dst
}

func (w *ownersRewriter) constant(v int) ir.Reg {
	return w.value(ir.Int32, ir.Instr{Op: ir.Const, Imm: uint64(v)})
}

func (w *ownersRewriter) arithmetic(op ir.Op, a, b ir.Reg) ir.Reg {
	return w.value(ir.Int32, ir.Instr{Op: op, A: a, B: b})
}

func (w *ownersRewriter) logic(op ir.Op, a, b ir.Reg) ir.Reg {
	return w.value(ir.Bool, ir.Instr{Op: op, A: a, B: b})
}

// withOwners returns the program for the rehearsal, if rehearse is set, or for
// the real launch. The program has an extra buffer, the table of owners. For
// each buffer in suspects it also has an extra scalar, the offset of that
// buffer's words in the table.
func (r *decodedKernel) withOwners(suspects bufferSet, rehearse bool) *ir.Program {
	w := ownersRewriter{Program: *r.Program, table: uint64(len(r.Buffers))}
	w.Buffers = append(slices.Clip(w.Buffers), ir.Buffer{Name: "owners", Type: ir.Int32})
	w.Scalars, w.Registers, w.Messages = slices.Clip(w.Scalars), slices.Clip(w.Registers), slices.Clip(w.Messages)
	starts, messages := map[uint64]uint64{}, map[uint64]uint64{}
	for i, b := range r.Buffers {
		if buffer := uint64(i); suspects.has(buffer) {
			starts[buffer], messages[buffer] = uint64(len(w.Scalars)), uint64(len(w.Messages))
			w.Scalars = append(w.Scalars, ir.Int32)
			w.Messages = append(w.Messages, fmt.Sprintf("index {1} uses %s[{0}], which another index changes; a GPU runs indices in no fixed order, "+
				"so give each index elements of its own, or use the device cpu", b.Name))
		}
	}
	var block func(body []ir.Instr) []ir.Instr
	block = func(body []ir.Instr) []ir.Instr {
		outer := w.out
		defer func() { w.out = outer }()
		w.out = nil
		for _, in := range body {
			in.Body, in.Else = block(in.Body), block(in.Else)
			w.line = in.Line
			if touchesBuffer(in.Op) && suspects.has(in.Imm) {
				element := w.arithmetic(ir.Convert, in.A, in.A)
				start := w.value(ir.Int32, ir.Instr{Op: ir.Scalar, Imm: starts[in.Imm]})
				at := w.arithmetic(ir.Add, start, w.arithmetic(ir.Mul, element, w.constant(r.ownerWords(int(in.Imm)))))
				index := w.value(ir.Int32, ir.Instr{Op: ir.Index})
				self := w.arithmetic(ir.Add, index, w.constant(1))
				if rehearse {
					w.claim(in.Op, at, self, r.added[in.Imm])
				} else {
					w.emit(ir.Instr{Op: ir.Require, Imm: messages[in.Imm], A: w.allowed(in.Op, at, self, r.added[in.Imm]), B: element, C: index})
				}
			}
			w.emit(in)
		}
		return w.out
	}
	w.Body = block(r.Body)
	return &w.Program
}

// claim emits the rehearsal's stores that record an access in the table of owners. at is the position
// of the element's first word in the table, and self is the current index plus one.
func (w *ownersRewriter) claim(access ir.Op, at, self ir.Reg, twoWords bool) {
	if access != ir.Load {
		w.emit(ir.Instr{Op: ir.Store, Imm: w.table, A: at, B: self})
	}
	if access != ir.AtomicAdd && twoWords {
		one := w.constant(1)
		w.emit(ir.Instr{Op: ir.Store, Imm: w.table, A: w.arithmetic(ir.Add, at, one), B: one})
	}
}

// allowed returns a register that is true if the table allows an access.
func (w *ownersRewriter) allowed(access ir.Op, at, self ir.Reg, twoWords bool) ir.Reg {
	zero, owner := w.constant(0), w.value(ir.Int32, ir.Instr{Op: ir.Load, Imm: w.table, A: at})
	ok := w.logic(ir.Equal, owner, self)
	if access == ir.Load {
		ok = w.logic(ir.Or, ok, w.logic(ir.Equal, owner, zero))
	}
	if !twoWords {
		return ok
	}
	exclusive := w.value(ir.Int32, ir.Instr{Op: ir.Load, Imm: w.table, A: w.arithmetic(ir.Add, at, w.constant(1))})
	if access == ir.AtomicAdd {
		return w.logic(ir.Or, ok, w.logic(ir.Equal, exclusive, zero))
	}
	return w.logic(ir.And, ok, w.logic(ir.NotEqual, exclusive, zero))
}
