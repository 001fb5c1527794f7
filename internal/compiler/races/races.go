// Package races proves that the threads of a group do not race: that no turn of a Threads loop changes an
// element that another turn of that loop uses. Package ranges does the same for different groups.
//
// It has three proofs, because each covers indices that the others miss. [Own] covers a[t] and a[t][j].
// A symbolic run of one group covers trees, butterflies and tiles. The third covers a buffer in which
// each thread of the launch has a long row or a stride of its own.
package races

import (
	"maps"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
)

// A Use stands for all the accesses of one Threads loop to one buffer or shared array.
type Use struct {
	Loop *ir.Instr
	ir.Memory
}

// eachAccess calls f with each instruction in a Threads loop of p that uses a buffer or a shared array.
func eachAccess(p *ir.Program, f func(Use, *ir.Instr)) {
	ir.Walk(p.Body, func(loop *ir.Instr) {
		if loop.Op != ir.Threads {
			return
		}
		ir.Walk(loop.Body, func(in *ir.Instr) {
			if m, kind := in.Memory(); kind != 0 && p.IsShared(m) {
				f(Use{loop, m}, in)
			}
		})
	})
}

// Suspects is a set of uses that may have a race.
type Suspects map[Use]bool

// In returns the buffers and arrays that are suspect in a Threads loop, in a fixed order.
func (s Suspects) In(loop *ir.Instr) (list []ir.Memory) {
	ir.Walk(loop.Body, func(in *ir.Instr) {
		if m, kind := in.Memory(); kind != 0 && s[Use{loop, m}] && !slices.Contains(list, m) {
			list = append(list, m)
		}
	})
	return list
}

// Find returns the uses of p in which a race cannot be ruled out without knowing the scalars.
func Find(p *ir.Program) Suspects {
	kinds := map[Use]ir.AccessKind{}
	eachAccess(p, func(use Use, in *ir.Instr) {
		_, kind := in.Memory()
		kinds[use] |= kind
	})
	suspects, own := Suspects{}, Own(p)
	for use, kind := range kinds {
		if kind == ir.Writes && use.Loop.Imm > 1 && !own[use] {
			suspects[use] = true
		}
	}
	return runSymbolically(p, nil, suspects, ir.Writes)
}

// InLaunch returns those of p's suspects that remain in a launch of count groups with the given scalars.
func (s Suspects) InLaunch(p *ir.Program, scalars []uint64, count int) Suspects {
	s = runSymbolically(p, scalars, s, ir.Writes)
	if threads := p.Threads(); len(s) > 0 && count <= math.MaxInt32/threads {
		facts := ranges.Analyse(byThread(p), scalars, 0, count*threads)
		maps.DeleteFunc(s, func(use Use, _ bool) bool { return !use.Array && facts.Apart(use.Number) })
	}
	return s
}

// Uncontended returns those of the buffers of which no two threads of a group use one element atomically in
// a loop that has an AtomicAdd to the buffer. scalars is nil if they are not known.
func Uncontended(p *ir.Program, scalars []uint64, buffers []int) []int {
	watched := containing(p, ir.AtomicAdd)
	maps.DeleteFunc(watched, func(use Use, _ bool) bool { return !slices.Contains(buffers, use.Number) })
	for use := range runSymbolically(p, scalars, watched, ir.Atomically) {
		buffers = slices.DeleteFunc(slices.Clone(buffers), func(buffer int) bool { return buffer == use.Number })
	}
	return buffers
}

// containing returns the uses that include the operation op.
func containing(p *ir.Program, op ir.Op) Suspects {
	found := Suspects{}
	eachAccess(p, func(use Use, in *ir.Instr) {
		if in.Op == op {
			found[use] = true
		}
	})
	return found
}

// byThread returns a program that has an invocation for each thread of p, and makes the accesses to
// buffers that p's Threads loops make. It is only for analysis.
func byThread(p *ir.Program) *ir.Program {
	b := ir.Extend(p)
	threads, inTurn := b.Int(ir.Int32, int64(p.Threads())), false
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		switch {
		case in.Op == ir.Index:
			b.Assign(in.Dst, b.Do(ir.Div, b.Index(), threads))
		case in.Op == ir.Threads:
			inTurn = true
			keepAsBranch(b, in, b.Do(ir.Rem, b.Index(), threads), keep)
			inTurn = false
		case in.Op.AccessesBuffer() && !inTurn:
			assignUnknown(b, in)
		default:
			keep(*in)
		}
	})
}

// keepAsBranch emits a Threads loop as the turn of one thread.
func keepAsBranch(b *ir.Builder, loop *ir.Instr, thread ir.Reg, keep func(ir.Instr)) {
	b.Assign(loop.Dst, thread)
	keep(ir.Instr{Op: ir.If, A: b.Do(ir.Less, loop.Dst, b.Int(ir.Int32, int64(loop.Imm))), Body: loop.Body})
}

// assignUnknown gives the instruction's result, if it has one, a value about which package ranges knows
// nothing.
func assignUnknown(b *ir.Builder, in *ir.Instr) {
	if in.Op.Assigns() {
		b.Assign(in.Dst, b.Get(b.Array(b.Type(in.Dst), 1), b.Int(ir.Int32, 0)))
	}
}

// WithoutNeedlessAtomics returns p with plain reads and writes in place of the atomic instructions on
// shared arrays whose elements are proved to have one user each.
func WithoutNeedlessAtomics(p *ir.Program) *ir.Program {
	if !p.Uses(ir.AtomicShared) {
		return p
	}
	contended, own := containing(p, ir.AtomicShared), Own(p)
	maps.DeleteFunc(contended, func(use Use, _ bool) bool { return own[use] })
	contended = runSymbolically(p, nil, contended, ir.Atomically)
	b := ir.Extend(p)
	var loop *ir.Instr
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		m, _ := in.Memory()
		switch {
		case in.Op == ir.Threads:
			loop = in
			keep(*in)
			loop = nil
		case in.Op == ir.AtomicShared && !contended[Use{loop, m}]:
			old := b.Get(m.Number, in.A)
			if in.Update != ir.Fetch {
				b.Set(m.Number, in.A, b.Updated(in.Update, old, in.B, in.C))
			}
			b.Assign(in.Dst, old)
		default:
			keep(*in)
		}
	})
}
