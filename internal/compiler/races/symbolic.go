package races

import (
	"maps"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A symbolic run follows one group whose number and data are not known. It runs every turn of each
// Threads loop with the thread's real number, takes both sides of a branch whose condition is not known,
// and notes which elements each thread may use.

// stepBudget limits the instructions that a symbolic run follows, to some tens of milliseconds.
const stepBudget = 1 << 23

// A loop is followed one iteration at a time for at most maxUnrolled iterations, of which at most
// maxUncertain may have been the last.
const maxUnrolled, maxUncertain = 4096, 32

type symbolicRun struct {
	*ir.Program
	symbolTable
	scalars []uint64 // nil if they are not known
	// watched holds the uses in question. One is suspect, and is entered in found, if several threads use
	// an element and the union of their accesses includes forbidden.
	watched, found Suspects
	forbidden      ir.AccessKind
	steps          int

	loop      *ir.Instr // the Threads loop that is running, or nil
	thread    int
	accesses  map[ir.Memory]*accessLog // of this run of the loop
	summaries map[*ir.Instr]*summary
}

// runSymbolically returns the uses among watched in which several threads may use one element in all the
// ways in forbidden.
func runSymbolically(p *ir.Program, scalars []uint64, watched Suspects, forbidden ir.AccessKind) Suspects {
	if len(watched) == 0 {
		return nil
	}
	s := symbolicRun{
		Program: p, symbolTable: symbolTable{formulas: map[formula]symbol{}}, scalars: scalars,
		watched: watched, found: Suspects{}, forbidden: forbidden, summaries: map[*ir.Instr]*summary{},
	}
	s.block(p.Body, make([]value, len(p.Registers)))
	return s.found
}

// A summary describes an If, a Loop or a Threads with the instructions nested in it.
type summary struct {
	assigned []ir.Reg
	inBody   int   // how many of assigned, from the first on, are assigned in its Body
	watched  []Use // the watched uses that it may add to
}

func (s *symbolicRun) summarise(outer *ir.Instr) *summary {
	if known := s.summaries[outer]; known != nil {
		return known
	}
	sum := new(summary)
	loop := s.loop
	note := func(in *ir.Instr) {
		if in.Op == ir.Threads {
			loop = in
		}
		if in.Op.Assigns() {
			sum.assigned = append(sum.assigned, in.Dst)
		}
		if m, kind := in.Memory(); kind != 0 && s.watched[Use{loop, m}] && !slices.Contains(sum.watched, Use{loop, m}) {
			sum.watched = append(sum.watched, Use{loop, m})
		}
	}
	note(outer)
	ir.Walk(outer.Body, note)
	sum.inBody = len(sum.assigned)
	ir.Walk(outer.Else, note)
	s.summaries[outer] = sum
	return sum
}

// anyValue returns a value about which nothing is known. Outside the Threads loops it is a new symbol,
// because all threads will see the same number.
func (s *symbolicRun) anyValue() value {
	if s.loop == nil {
		return s.fresh()
	}
	return unknownValue
}

func (s *symbolicRun) forget(registers []value, assigned []ir.Reg) {
	s.steps += len(assigned) / 4
	for _, r := range assigned {
		registers[r] = s.anyValue()
	}
}

// An ending is a set of the ways in which a block may end. It is empty if the block always returns or fails.
type ending uint8

const (
	fallsThrough ending = 1 << iota
	breaks
	continues
)

// block follows body, and updates registers. Afterwards they hold for the paths that fall through.
func (s *symbolicRun) block(body []ir.Instr, registers []value) (end ending) {
	for i := range body {
		in := &body[i]
		s.steps++
		if m, kind := in.Memory(); kind != 0 && s.accesses[m] != nil && (s.forbidden == ir.Writes || kind == s.forbidden) {
			s.accesses[m].add(s.thread, registers[in.A], kind)
		}
		switch {
		case in.Op == ir.Break:
			return end | breaks
		case in.Op == ir.Continue:
			return end | continues
		case in.Op == ir.Return, in.Op == ir.Require && registers[in.A] == value{}:
			return end
		case in.Op == ir.If:
			branches := s.branch(in, registers)
			if end |= branches &^ fallsThrough; branches&fallsThrough == 0 {
				return end
			}
		case in.Op == ir.Loop:
			s.repeat(in, registers)
		case in.Op == ir.Threads:
			s.threads(in, registers)
		case in.Op.Assigns():
			if registers[in.Dst] = s.evaluate(in, registers); registers[in.Dst].symbol == unknown {
				registers[in.Dst] = s.anyValue()
			}
		}
	}
	return end | fallsThrough
}

func (s *symbolicRun) evaluate(in *ir.Instr, registers []value) value {
	switch {
	case in.Op == ir.Const:
		return value{bits: in.Imm}
	case in.Op == ir.Scalar && s.scalars != nil && s.Scalars[in.Imm].IsInteger():
		return value{bits: s.scalars[in.Imm]}
	case in.Op == ir.Scalar, in.Op == ir.Index:
		return value{symbol: s.of(formula{op: in.Op, factor: uint32(in.Imm)})}
	case !in.Op.IsALU():
		return unknownValue
	}
	var operands [3]value
	for i, r := range in.Operands() {
		operands[i] = registers[r]
	}
	return s.compute(s.Program, in, operands[0], operands[1], operands[2])
}

func (s *symbolicRun) branch(in *ir.Instr, registers []value) ending {
	if condition := registers[in.A]; condition.symbol == noSymbol && condition.bits != 0 {
		return s.block(in.Body, registers)
	} else if condition.symbol == noSymbol {
		return s.block(in.Else, registers)
	}
	assigned := s.summarise(in).assigned
	s.steps += len(assigned) / 4
	current := func() []value {
		values := make([]value, len(assigned))
		for i, r := range assigned {
			values[i] = registers[r]
		}
		return values
	}
	before := current()
	first := s.block(in.Body, registers)
	afterFirst := current()
	for i, r := range assigned {
		registers[r] = before[i]
	}
	second := s.block(in.Else, registers)
	for i, r := range assigned {
		if registers[r] != afterFirst[i] {
			registers[r] = s.anyValue()
		}
	}
	return first | second
}

// repeat follows a Loop. In a thread it is followed iteration by iteration if possible. Outside the
// Threads loops that costs far more, so it is done only if a single arbitrary iteration raises a suspicion.
func (s *symbolicRun) repeat(in *ir.Instr, registers []value) {
	sum := s.summarise(in)
	switch {
	case len(sum.watched) == 0:
		s.forget(registers, sum.assigned)
	case s.loop != nil:
		s.unroll(in, registers)
	default:
		before, start := maps.Clone(s.found), slices.Clone(registers)
		s.anyIteration(in, registers)
		if len(s.found) > len(before) && s.steps < stepBudget {
			s.found = before
			copy(registers, start)
			s.unroll(in, registers)
		}
	}
}

// unroll follows a Loop one iteration at a time, until it has surely ended.
func (s *symbolicRun) unroll(in *ir.Instr, registers []value) {
	sum, uncertain := s.summarise(in), 0
	for n := 0; n < maxUnrolled && uncertain < maxUncertain && s.steps < stepBudget; n++ {
		end := s.block(in.Body, registers)
		switch {
		case end == 0, end == breaks:
			s.forget(registers, sum.assigned)
			return
		case end&breaks != 0:
			uncertain++
		}
		if end&continues != 0 {
			s.forget(registers, sum.assigned[:sum.inBody])
		}
		s.block(in.Else, registers)
	}
	s.anyIteration(in, registers)
}

// anyIteration follows one iteration of a Loop that stands for all of them.
func (s *symbolicRun) anyIteration(in *ir.Instr, registers []value) {
	sum := s.summarise(in)
	for _, body := range [][]ir.Instr{in.Body, in.Else} {
		s.forget(registers, sum.assigned)
		s.block(body, registers)
	}
	s.forget(registers, sum.assigned)
}

func (s *symbolicRun) threads(in *ir.Instr, registers []value) {
	open := slices.DeleteFunc(slices.Clone(s.summarise(in).watched), func(use Use) bool { return s.found[use] })
	if len(open) == 0 {
		return
	}
	s.loop, s.accesses = in, map[ir.Memory]*accessLog{}
	for _, use := range open {
		s.accesses[use.Memory] = &accessLog{elements: map[uint32]users{}}
	}
	for s.thread = 0; s.thread < int(in.Imm); s.thread++ {
		registers[in.Dst] = value{bits: uint64(s.thread)}
		s.block(in.Body, registers)
	}
	for m, log := range s.accesses {
		if log.shares(s.forbidden) {
			s.found[Use{in, m}] = true
		}
	}
	s.loop, s.accesses = nil, nil
}

// users summarises the accesses to an element.
type users struct {
	first   int
	several bool
	kinds   ir.AccessKind
}

func (u users) with(thread int, kind ir.AccessKind) users {
	if u.kinds == 0 {
		return users{thread, false, kind}
	}
	return users{u.first, u.several || thread != u.first, u.kinds | kind}
}

// An accessLog holds the accesses to one buffer or array in one run of a Threads loop.
type accessLog struct {
	all users
	// elements is keyed by the bits of the index. It is valid only if every index has the same symbol,
	// which is when mixed is false.
	elements map[uint32]users
	symbol   symbol
	mixed    bool
}

func (l *accessLog) add(thread int, index value, kind ir.AccessKind) {
	l.mixed = l.mixed || index.symbol == unknown || l.all.kinds != 0 && index.symbol != l.symbol
	l.all, l.symbol = l.all.with(thread, kind), index.symbol
	if !l.mixed {
		l.elements[uint32(index.bits)] = l.elements[uint32(index.bits)].with(thread, kind)
	}
}

// shares reports whether several threads may use one element, in all the ways in kinds.
func (l *accessLog) shares(kinds ir.AccessKind) bool {
	shared := func(u users) bool { return u.several && u.kinds&kinds == kinds }
	if l.mixed {
		return shared(l.all)
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(l.elements)), shared)
}
