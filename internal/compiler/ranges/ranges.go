// Package ranges proves facts about the integers of one launch, from its scalars and its number of
// indices: the range of each register, the elements that the launch touches, and whether different
// indices touch different elements. It also uses those facts to make a program cheaper.
//
// The analysis is an abstract interpretation. It runs the program on intervals and affine forms
// instead of numbers.
package ranges

import (
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// Facts are what [Analyse] has proved about a launch.
type Facts struct {
	program   *ir.Program
	indices   Interval
	registers []Interval // for each register, every value that it ever holds
	// accessed describes, for each buffer, the element indices that the launch reads or writes. added
	// describes only the indices of AtomicAdd and Atomic. An entry is nil if there are no such indices.
	accessed, added []*accessSet
	// mayFail holds the Require instructions that are not proved to pass. If it is nil, none is proved.
	mayFail map[*ir.Instr]bool
}

// Analyse returns the facts about the invocations first to first+count−1 of p.
func Analyse(p *ir.Program, scalars []uint64, first, count int) *Facts {
	known := make([]Interval, len(p.Scalars))
	for i, t := range p.Scalars {
		known[i] = bitsOf(t, scalars[i])
	}
	return analyse(p, known, Interval{int64(first), int64(first + max(count, 1) - 1)})
}

// AnalyseAny returns the facts that hold for every launch of p.
func AnalyseAny(p *ir.Program) *Facts {
	known := make([]Interval, len(p.Scalars))
	for i, t := range p.Scalars {
		known[i] = limits(t)
	}
	return analyse(p, known, Interval{0, math.MaxInt32 - 1})
}

func analyse(p *ir.Program, scalars []Interval, indices Interval) *Facts {
	facts, unknown := &Facts{program: p, indices: indices}, accessSet{all: between(anyInt32)}
	for _, t := range p.Registers {
		facts.registers = append(facts.registers, limits(t))
	}
	facts.accessed = slices.Repeat([]*accessSet{&unknown}, len(p.Buffers))
	facts.added = facts.accessed

	read, readFirst := make([]bool, len(p.Registers)), make([]bool, len(p.Registers))
	ir.Walk(p.Body, func(in *ir.Instr) {
		for _, r := range in.Operands() {
			read[r] = true
		}
		if in.Op.Assigns() && read[in.Dst] {
			readFirst[in.Dst] = true
		}
	})
	// The analysis runs twice. The first round widens loop variables to the limits of their types. The
	// second widens them only to the ranges found in the first, which gives tighter ranges after the
	// loop.
	for range 2 {
		s := analysis{Program: p, scalars: scalars, readFirst: readFirst, ceilings: facts.registers, budget: 1 << 24}
		s.found = Facts{p, indices, make([]Interval, len(p.Registers)), make([]*accessSet, len(p.Buffers)), make([]*accessSet, len(p.Buffers)), map[*ir.Instr]bool{}}
		s.block(p.Body, make(state, len(p.Registers)))
		if s.budget < 0 {
			break
		}
		facts = &s.found
		if !p.Uses(ir.Loop) {
			break
		}
	}
	return facts
}

// Touched returns an interval that contains every element of a buffer that the launch accesses.
func (f *Facts) Touched(buffer int) Interval {
	if f.accessed[buffer] == nil {
		return Interval{0, -1}
	}
	return f.accessed[buffer].all.Interval
}

// Apart reports whether it is proved that no two indices access the same element of a buffer.
func (f *Facts) Apart(buffer int) bool { return f.distinct(f.accessed[buffer]) }

// A state holds what is known about each register at one point of the program. It is nil at a point
// that no invocation reaches.
type state []registerState

type registerState struct {
	value
	// from is the instruction that computed the value, or nil once one of that instruction's
	// operands has been assigned again.
	from *ir.Instr
}

// An analysis is one run of a program on abstract values.
type analysis struct {
	*ir.Program
	scalars   []Interval
	readFirst []bool     // for each register, whether the program text reads it before some assignment to it
	ceilings  []Interval // for each register, a range that is already proved
	found     Facts
	// broke and continued are the merged states at the innermost loop's Break and Continue
	// instructions.
	broke, continued state
	// budget is the amount of work that the analysis may still do. Each loop is analysed several
	// times, so without a limit deeply nested loops could take very long.
	budget int
}

// merge returns a state that covers both a and b, for a point where two paths join. It may change a.
func merge(a, b state) state {
	if a == nil {
		return slices.Clone(b)
	}
	for i := range b {
		if a[i] == b[i] {
			continue
		}
		a[i].value = a[i].join(b[i].value)
		if a[i].from != b[i].from {
			a[i].from = nil
		}
	}
	return a
}

func (s *analysis) block(body []ir.Instr, now state) state {
	for i := range body {
		in := &body[i]
		s.budget--
		if in.Op >= ir.If && in.Op != ir.Require {
			s.budget -= len(now)
		}
		if now == nil || s.budget < 0 {
			return nil
		}
		if in.Op.AccessesBuffer() {
			s.include(&s.found.accessed[in.Imm], in, now)
		}
		if in.Op == ir.AtomicAdd || in.Op == ir.Atomic {
			s.include(&s.found.added[in.Imm], in, now)
		}
		switch {
		case in.Op == ir.Threads: // no turn changes a register that another turn, or the group, reads
			s.block(in.Body, s.assign(in, slices.Clone(now)))
		case in.Op.Assigns():
			now = s.assign(in, now)
		case in.Op == ir.If:
			then := s.block(in.Body, s.assume(slices.Clone(now), in.A, true))
			now = merge(s.block(in.Else, s.assume(now, in.A, false)), then)
		case in.Op == ir.Loop:
			now = s.loop(in, now)
		case in.Op == ir.Require:
			if !s.proves(now, in.A) {
				s.found.mayFail[in] = true
			}
			now = s.assume(now, in.A, true)
		case in.Op == ir.Break:
			s.broke, now = merge(s.broke, now), nil
		case in.Op == ir.Continue:
			s.continued, now = merge(s.continued, now), nil
		case in.Op == ir.Return:
			now = nil
		}
	}
	return now
}

// loop widens the state at a loop's start until it holds for every iteration. The loop's own
// conditions then bound the values again inside the body.
func (s *analysis) loop(in *ir.Instr, start state) state {
	defer func(broke, continued state) { s.broke, s.continued = broke, continued }(s.broke, s.continued)
	for moved := true; moved; {
		s.broke, s.continued, moved = nil, nil, false
		s.budget -= len(start)
		end := s.block(in.Body, slices.Clone(start))
		for r, after := range s.block(in.Else, merge(end, s.continued)) {
			before := start[r]
			if after == before {
				continue
			}
			start[r].value = before.widen(after.value, s.ceilings[r])
			if after.from != before.from {
				start[r].from = nil
			}
			moved = moved || start[r] != before
		}
	}
	return s.broke
}

func (s *analysis) assign(in *ir.Instr, now state) state {
	var result value
	if s.Registers[in.Dst].IsInteger() {
		result = s.evaluate(in, now)
		result.Interval = result.Meet(s.ceilings[in.Dst])
		if result = result.tighten(s.found.indices); result.impossible() {
			return nil
		}
		s.found.registers[in.Dst] = s.found.registers[in.Dst].join(result.Interval)
	}
	now[in.Dst] = registerState{result, in}
	// Clear the field from in every register that was computed from the old value of in.Dst. Such a
	// register exists only if an earlier instruction reads in.Dst (readFirst), because the fields set
	// in a loop's previous iteration are cleared at the loop's start.
	if s.readFirst[in.Dst] {
		s.budget -= len(now) / 8
		for r := range now {
			if from := now[r].from; from != nil && slices.Contains(from.Operands(), in.Dst) {
				now[r].from = nil
			}
		}
	}
	return now
}

// evaluate returns the result of an instruction that assigns an integer.
func (s *analysis) evaluate(in *ir.Instr, now state) value {
	t, from := s.Registers[in.Dst], s.Registers[in.A]
	switch op := in.Op; {
	case op == ir.Const:
		return between(bitsOf(t, in.Imm))
	case op == ir.Scalar:
		return between(s.scalars[in.Imm])
	case op == ir.Index:
		form, _ := newAffine([]term{{1, 1}}, point(0), 0)
		return value{s.found.indices, form}
	case op == ir.Threads:
		return between(Interval{0, int64(in.Imm) - 1})
	case op == ir.Get && s.Arrays[in.Imm].Values != nil:
		table := s.Arrays[in.Imm].Values
		all := bitsOf(t, table[0])
		for _, bits := range table {
			all = all.join(bitsOf(t, bits))
		}
		s.budget -= len(table) / 64
		return between(all)
	case op == ir.Load && s.Buffers[in.Imm].Type == ir.Uint8:
		return between(Interval{0, math.MaxUint8})
	case op == ir.Select:
		return now[in.B].join(now[in.C].value)
	case op == ir.Convert && from == ir.Bool:
		return between(Interval{0, 1})
	case !op.IsALU() || !from.IsInteger():
		return between(limits(t))
	case op == ir.Move, op == ir.Convert, op == ir.Bitcast:
		v, _ := now[in.A].convert(t, from)
		return v
	}
	return compute(in.Op, t, now[in.A].value, now[in.B].value)
}

// proves reports whether the Bool register condition is true in the state now.
func (s *analysis) proves(now state, condition ir.Reg) bool {
	in := now[condition].from
	if in == nil {
		return false
	}
	t, a, b := s.Registers[in.A], now[in.A].Interval, now[in.B].Interval
	ordered := t.IsSigned() || t.IsInteger() && a.Lo >= 0 && b.Lo >= 0
	switch in.Op {
	case ir.Less:
		return ordered && a.Hi < b.Lo
	case ir.LessEqual:
		return ordered && a.Hi <= b.Lo
	case ir.NotEqual:
		return t.IsInteger() && a.Meet(b).Empty()
	}
	return false
}

// assume narrows the state now, given that the Bool register condition has the value holds. It returns
// the narrowed state, or nil if condition cannot have that value.
func (s *analysis) assume(now state, condition ir.Reg, holds bool) state {
	if now == nil || now[condition].from == nil {
		return now
	}
	in := now[condition].from
	switch {
	case in.Op == ir.Move:
		return s.assume(now, in.A, holds)
	case in.Op == ir.Not:
		return s.assume(now, in.A, !holds)
	case in.Op == ir.And && holds, in.Op == ir.Or && !holds:
		return s.assume(s.assume(now, in.A, holds), in.B, holds)
	case in.Op != ir.Less && in.Op != ir.LessEqual || !s.Registers[in.A].IsInteger():
		return now
	}
	// Rewrite the comparison in the form small + gap ≤ large.
	small, large, gap := in.A, in.B, int64(0)
	if !holds {
		small, large = large, small
	}
	if holds == (in.Op == ir.Less) {
		gap = 1
	}
	high := now[large].value
	below := value{atMost(high.Interval, gap), affine{terms: high.form.terms, offset: atMost(high.form.offset, gap)}}
	if !s.Registers[in.A].IsSigned() {
		if high.Lo < 0 {
			return now
		}
		below.Lo = 0
	}
	if now = s.restrict(now, small, below); now == nil {
		return nil
	}
	low := now[small].value
	return s.restrict(now, large, value{atLeast(low.Interval, gap), affine{terms: low.form.terms, offset: atLeast(low.form.offset, gap)}})
}

// atMost returns the integers that are at least gap below some integer of a.
func atMost(a Interval, gap int64) Interval {
	if a.Hi == math.MaxInt64 || a.Hi == math.MinInt64 {
		gap = 0
	}
	return Interval{math.MinInt64, a.Hi - gap}
}

// atLeast returns the integers that are at least gap above some integer of a.
func atLeast(a Interval, gap int64) Interval {
	if a.Lo == math.MaxInt64 || a.Lo == math.MinInt64 {
		gap = 0
	}
	return Interval{a.Lo + gap, math.MaxInt64}
}

// restrict intersects r's value with bounds. If r is a copy of another register, it restricts that
// register too.
func (s *analysis) restrict(now state, r ir.Reg, bounds value) state {
	v := now[r].value
	v.Interval = v.Meet(bounds.Interval)
	if v.form.terms == bounds.form.terms {
		v.form.offset = v.form.offset.Meet(bounds.form.offset)
	}
	if v.impossible() {
		return nil
	}
	if now[r].value = v.tighten(s.found.indices); now[r].impossible() {
		return nil
	}
	if in := now[r].from; in != nil && (in.Op == ir.Move || in.Op == ir.Convert) && s.Registers[in.A].IsInteger() {
		if _, same := now[in.A].convert(s.Registers[r], s.Registers[in.A]); same {
			return s.restrict(now, in.A, bounds)
		}
	}
	return now
}
