package ir

import (
	"errors"
	"fmt"
	"slices"
)

// The limits on a program.
const (
	// MaxArrayLen is the largest number of elements in an Array.
	MaxArrayLen = 1 << 12
	// MaxSharedLen is the largest number of elements in an Array that is shared or a constant table.
	MaxSharedLen = 1 << 16
	// MaxThreads is the most turns of a Threads loop.
	MaxThreads = 1024
	// MaxScalarWords is the most 32-bit words of scalars in a launch. A 64-bit scalar takes two.
	MaxScalarWords = 60
	// MaxBuffers is the most buffers that every GPU binds for one launch.
	MaxBuffers = 7
	// MaxVectorBytes is the size of the largest LoadVector or StoreVector.
	MaxVectorBytes = 16
	// GroupSize is the number of invocations in a GPU's workgroup, for a program without Threads.
	GroupSize = 256
)

// Check returns an error for the first mistake in p's types or structure. Every back end can
// run a program that passes.
func (p *Program) Check() error {
	for _, t := range slices.Concat(p.Registers, p.Scalars) {
		if !anyType.has(t) {
			return errors.New("a register or a scalar has no valid type")
		}
	}
	for _, b := range p.Buffers {
		if b.Type == Bool || b.Type > Uint64 {
			return fmt.Errorf("buffer %s has no valid type", b.Name)
		}
	}
	for _, a := range p.Arrays {
		limit := MaxArrayLen
		if a.Shared || a.Values != nil {
			limit = MaxSharedLen
		}
		if !anyType.has(a.Type) || a.Len < 1 || a.Len > limit || a.Values != nil && len(a.Values) != a.Len {
			return fmt.Errorf("an array needs a valid type and 1 to %d elements", limit)
		}
	}
	if !p.has(p.Results...) {
		return errors.New("a result is not a register")
	}
	return p.checkBlock(p.Body, false, true)
}

func (p *Program) has(registers ...Reg) bool {
	return !slices.ContainsFunc(registers, func(r Reg) bool { return r < 0 || int(r) >= len(p.Registers) })
}

func (p *Program) checkBlock(body []Instr, mayBreak, mayReturn bool) error {
	for i := range body {
		in := &body[i]
		var err error
		switch {
		case in.Op >= opCount:
			err = fmt.Errorf("there is no operation %d", in.Op)
		case (in.Op.Assigns() || in.Op.Arity() > 0) && (!p.has(in.Dst, in.A, in.B, in.C) || !p.wellTyped(in)):
			err = fmt.Errorf("line %d: %v has the wrong operands", in.Line, in.Op)
		case (in.Op == Break || in.Op == Continue) && !mayBreak, in.Op == Return && !mayReturn:
			err = fmt.Errorf("line %d: %v is out of place", in.Line, in.Op)
		case in.Op == Clear && (in.Imm >= uint64(len(p.Arrays)) || p.Arrays[in.Imm].Values != nil):
			err = fmt.Errorf("line %d: clear has no array", in.Line)
		case in.Op == Threads && (&Program{Body: in.Body}).Uses(Threads):
			err = fmt.Errorf("line %d: threads are nested", in.Line)
		case in.Op == Threads:
			err = p.checkBlock(in.Body, false, false)
		case in.Op == If:
			err = errors.Join(p.checkBlock(in.Body, mayBreak, mayReturn), p.checkBlock(in.Else, mayBreak, mayReturn))
		case in.Op == Loop:
			err = errors.Join(p.checkBlock(in.Body, true, mayReturn), p.checkBlock(in.Else, false, false))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) wellTyped(in *Instr) bool {
	dst, a, b, c := p.Registers[in.Dst], p.Registers[in.A], p.Registers[in.B], p.Registers[in.C]
	within := func(n int) bool { return in.Imm < uint64(n) }
	switch in.Op {
	case Convert, Bitcast:
		return in.Op.Accepts(a) && in.Op.Accepts(dst) && (in.Op == Convert || a.Size() == dst.Size())
	case Shl, Shr:
		return integers.has(a) && integers.has(b) && b.Size() == a.Size() && dst == a
	case Select:
		return a == Bool && b == dst && c == dst
	case Const:
		return dst.Size() == 8 || in.Imm < 1<<32 && (dst != Bool || in.Imm < 2)
	case Scalar:
		return within(len(p.Scalars)) && dst == p.Scalars[in.Imm]
	case Index:
		return dst == Int32
	case Load:
		return within(len(p.Buffers)) && indices.has(a) && dst == p.Buffers[in.Imm].Type.RegisterType()
	case Store:
		return within(len(p.Buffers)) && indices.has(a) && b == p.Buffers[in.Imm].Type.RegisterType()
	case AtomicAdd:
		return within(len(p.Buffers)) && indices.has(a) && b == p.Buffers[in.Imm].Type
	case Get:
		return within(len(p.Arrays)) && indices.has(a) && dst == p.Arrays[in.Imm].Type
	case Set:
		return within(len(p.Arrays)) && indices.has(a) && b == p.Arrays[in.Imm].Type && p.Arrays[in.Imm].Values == nil
	case Atomic:
		return within(len(p.Buffers)) && indices.has(a) && dst == p.Buffers[in.Imm].Type && b == dst && c == dst && in.Update.Accepts(dst)
	case AtomicShared:
		return within(len(p.Arrays)) && p.Arrays[in.Imm].Shared && indices.has(a) && dst == p.Arrays[in.Imm].Type &&
			b == dst && c == dst && in.Update.Accepts(dst)
	case Threads:
		return dst == Int32 && in.Imm >= 1 && in.Imm <= MaxThreads
	case Group:
		return dst == Uint32
	case LoadVector, StoreVector:
		if !within(len(p.Buffers)) || !indices.has(a) || in.C <= in.B {
			return false
		}
		t, vector := p.Buffers[in.Imm].Type, p.Registers[in.B:in.C+1]
		return len(vector)&(len(vector)-1) == 0 && len(vector)*t.Size() <= MaxVectorBytes &&
			!slices.ContainsFunc(vector, func(r Type) bool { return r != t.RegisterType() })
	case If:
		return a == Bool
	case Require:
		return within(len(p.Messages)) && a == Bool && integers.has(b) && integers.has(c)
	}
	result := a
	if in.Op.IsComparison() {
		result = Bool
	}
	return in.Op.Accepts(a) && dst == result && (in.Op.Arity() < 2 || b == a) && (in.Op.Arity() < 3 || c == a)
}
