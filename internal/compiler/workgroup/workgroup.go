// Package workgroup prepares a program with Threads loops for a GPU, where every thread of a workgroup
// runs the whole program.
//
// In the program that it returns, a thread skips the Threads loops that have no turn for it, and runs its
// own turn of the others. Every thread also runs the code outside those loops, on its own copy of the
// registers and unshared arrays. That code has no effects, and computes the same values in all threads, so
// they all reach the same barriers.
package workgroup

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
)

// Lower returns p in the form that the package's comment describes, or p itself if it has no Threads loop.
// The Require instructions keep their order. zeroed says that the device zeroes shared memory itself.
func Lower(p *ir.Program, zeroed bool) *ir.Program {
	if p.Threads() == 0 {
		return p
	}
	p = withPrivateParts(p)
	p = withParallelClears(p, zeroed)
	return withBarriers(withLeader(p))
}

// SharedBytes returns the size of the shared arrays of a program that [Lower] has returned.
func SharedBytes(p *ir.Program) (bytes int) {
	for _, a := range p.Arrays {
		if a.Shared {
			bytes += (a.Len*a.Type.Size() + 15) &^ 15 // each array is aligned
		}
	}
	return bytes
}

// withPrivateParts replaces each shared array of which every thread uses only its own part by an unshared
// array of one part. A GPU's compiler can keep that in registers.
func withPrivateParts(p *ir.Program) *ir.Program {
	own := races.Own(p)
	const mustBeShared = -1
	parts := make([]int, len(p.Arrays)) // 0 until the array is used
	var visit func(body []ir.Instr, loop *ir.Instr)
	visit = func(body []ir.Instr, loop *ir.Instr) {
		for i := range body {
			in := &body[i]
			switch m, _ := in.Memory(); {
			case in.Op == ir.Threads:
				visit(in.Body, in)
			case !m.Array:
				visit(in.Body, loop)
				visit(in.Else, loop)
			case own[races.Use{Loop: loop, Memory: m}] && in.Op != ir.AtomicShared && (parts[m.Number] == 0 || parts[m.Number] == int(loop.Imm)):
				parts[m.Number] = int(loop.Imm)
			default:
				parts[m.Number] = mustBeShared
			}
		}
	}
	visit(p.Body, nil)

	b := ir.Extend(p)
	var thread ir.Reg
	private := b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		changed := *in
		if in.Op == ir.Threads {
			thread = in.Dst
		}
		if m, _ := in.Memory(); m.Array && parts[m.Number] > 0 {
			changed.A = indexInPart(b, b.Convert(ir.Int32, in.A), thread, int64(p.Arrays[m.Number].Len/parts[m.Number]))
		}
		keep(changed)
	})
	for i, n := range parts {
		if n > 0 {
			private.Arrays[i].Len, private.Arrays[i].Shared = p.Arrays[i].Len/n, false
		}
	}
	return private
}

// indexInPart returns index − thread·length, in the form that a compiler most easily reduces to a constant.
func indexInPart(b *ir.Builder, index, thread ir.Reg, length int64) ir.Reg {
	if length&(length-1) == 0 {
		return b.Do(ir.And, index, b.Int(ir.Int32, length-1))
	}
	return b.Do(ir.Sub, index, b.Do(ir.Mul, thread, b.Int(ir.Int32, length)))
}

// withParallelClears replaces each Clear by a loop, which for a shared array is divided among the threads.
// Unless zeroed is set, it also clears the shared arrays at the start.
func withParallelClears(p *ir.Program, zeroed bool) *ir.Program {
	b := ir.Extend(p)
	clearShared := func(array int) {
		a := p.Arrays[array]
		threads := min(a.Len, p.Threads())
		b.Threads(threads, func(t ir.Reg) {
			set := func(i ir.Reg) { b.Set(array, i, b.Const(a.Type, 0)) }
			if threads == a.Len {
				set(t)
			} else {
				b.For(t, b.Int(ir.Int32, int64(a.Len)), b.Int(ir.Int32, int64(threads)), set)
			}
		})
	}
	for i, a := range p.Arrays {
		if a.Shared && !zeroed {
			clearShared(i)
		}
	}
	inTurn := false
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		switch {
		case in.Op == ir.Threads:
			inTurn = true
			keep(*in)
			inTurn = false
		case in.Op == ir.Clear && p.Arrays[in.Imm].Shared && !inTurn:
			clearShared(int(in.Imm))
		default:
			keep(*in)
		}
	})
}

// withLeader gives the effects of the code outside the Threads loops to thread 0 alone, by putting them in
// loops of one turn. That thread passes the values that the others need through shared memory. It also
// makes the loads from buffers that the program changes, so that not even a race with another group can
// make the threads disagree.
func withLeader(p *ir.Program) *ir.Program {
	b, reads := ir.Extend(p), p.Reads(p.Body)
	written := make([]bool, len(p.Buffers))
	for i := range written {
		written[i], _ = p.Access(i)
	}
	needsLeader := func(in *ir.Instr) bool {
		m, kind := in.Memory()
		return kind != 0 && p.IsShared(m) && (kind != ir.Reads || !m.Array && written[m.Number])
	}
	needsAll := func(in *ir.Instr) bool {
		return in.Op == ir.Threads || in.Op == ir.Clear || in.Op == ir.Set && !p.Arrays[in.Imm].Shared
	}
	return b.Transform(p, func(in *ir.Instr, keep func(ir.Instr)) {
		whole := []ir.Instr{*in}
		switch {
		case in.Op == ir.Threads || !ir.Contains(whole, needsLeader):
			b.Each(whole)
			return
		case ir.Contains(whole, needsAll) || jumpsOut(whole, false):
			keep(*in)
			return
		}
		var results []ir.Reg
		inside := p.Reads(whole)
		ir.Walk(whole, func(in *ir.Instr) {
			if in.Op.Assigns() && reads[in.Dst] > inside[in.Dst] && !slices.Contains(results, in.Dst) {
				results = append(results, in.Dst)
			}
		})
		zero, cells := b.Int(ir.Int32, 0), make([]int, len(results))
		b.Threads(1, func(ir.Reg) {
			b.Each(whole)
			for i, r := range results {
				cells[i] = b.Shared("", b.Type(r), 1)
				b.Set(cells[i], zero, r)
			}
		})
		if ir.Contains(whole, func(in *ir.Instr) bool { return in.Op == ir.Require }) {
			b.Emit(ir.Instr{Op: ir.Barrier}) // the others must not go on as if the check had passed
		}
		for i, r := range results {
			b.Assign(r, b.Get(cells[i], zero))
		}
	})
}

// jumpsOut reports whether a Break, a Continue or a Return may leave body. inLoop says that body is that
// of a Loop, which the first two do not leave.
func jumpsOut(body []ir.Instr, inLoop bool) bool {
	return slices.ContainsFunc(body, func(in ir.Instr) bool {
		if in.Op == ir.Return || !inLoop && (in.Op == ir.Break || in.Op == ir.Continue) {
			return true
		}
		return jumpsOut(in.Body, inLoop || in.Op == ir.Loop) || jumpsOut(in.Else, inLoop || in.Op == ir.Loop)
	})
}
