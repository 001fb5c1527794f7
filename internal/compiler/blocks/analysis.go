package blocks

import (
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A uniformity says how a register's value differs between the lanes of a block.
type uniformity uint8

const (
	uniform uniformity = iota // the same in all lanes
	linear                    // an integer that rises by one from lane to lane
	// varying is any other value. Only a varying register must be computed in every lane.
	varying
)

// A node is an instruction together with the results of the analysis.
type node struct {
	ir.Instr
	source  *ir.Instr
	reads   []ir.Reg // the operands, or the registers that a Threads loop captures
	from    ir.Type  // the type that an ALU operation computes in
	parent  *region
	regions [2]*region // Body and Else
	at, end int        // the positions, in program order, of the node and of its last nested instruction

	// masked is set if the assignment must leave the inactive lanes of Dst unchanged, because those
	// lanes may read Dst later.
	masked bool
	// divergentBreak is set for a Loop in which some active lanes may take a Break while others do
	// not. divergentContinue is the same for a Continue.
	divergentBreak, divergentContinue bool
}

// A region is a list of instructions: the program's body, or the Body or Else of an If or a
// Loop.
type region struct {
	nodes []*node
	owner *node // the If or Loop, or nil for the program's body
	depth int
	end   int
}

func (b *region) outer() *region { return b.owner.parent }

// A registerInfo holds what the analysis knows about one register.
type registerInfo struct {
	uniformity    uniformity
	reads, writes int
	firstUse      *node
	// scope is the innermost region that contains all uses of the register.
	scope *region
	// lastUse is the position of the last use. liveUntil is the position up to which the
	// value must be kept, which is later if a loop reads the register again.
	lastUse, liveUntil int
	// readBeforeWrite is set if the register may be read before it is assigned, and so must
	// be zeroed for each block.
	readBeforeWrite bool
	// launchConstant is set if the register has one value for the whole launch.
	launchConstant bool
	// needsLanes is set if a uniform or linear register is also read as a vector, and so
	// must be broadcast to its lanes.
	needsLanes bool
}

type analysis struct {
	*ir.Program
	root       *region
	all        []*node
	registers  []registerInfo
	originalOf map[ir.Reg]ir.Reg
	// given holds the uniformities that the caller has proved, which the analysis takes on trust.
	given map[ir.Reg]uniformity
	// forC is set for package c, in which a register may be linear even if it has 64 bits or several
	// assignments.
	forC bool
	// group is the outline, if the program is the code that runs once for a group. Every register is then
	// uniform, and the analysis does not enter the Threads loops.
	group *Outline
}

func analyse(p *ir.Program) *analysis {
	return (&analysis{Program: p, originalOf: redundantCasts(p)}).run()
}

func (a *analysis) run() *analysis {
	p := a.Program
	a.registers = make([]registerInfo, len(p.Registers))
	a.root = a.build(p.Body, nil)
	a.findUses()
	for a.group == nil && (a.propagate() || a.demoteMixed()) {
	}
	return a
}

// build makes the nodes of a region, and numbers them in program order.
func (a *analysis) build(body []ir.Instr, owner *node) *region {
	b := &region{owner: owner}
	if owner != nil {
		b.depth = owner.parent.depth + 1
	}
	for i := range body {
		n := &node{Instr: body[i], source: &body[i], parent: b}
		if n.Op.IsALU() {
			n.from = a.OperandType(&n.Instr)
		}
		if _, dropped := a.originalOf[n.Dst]; dropped && n.Op.Assigns() {
			continue
		}
		for _, operand := range []*ir.Reg{&n.A, &n.B}[:min(2, n.Op.Arity())] {
			if original, ok := a.originalOf[*operand]; ok {
				*operand = original
			}
		}
		n.at, n.reads = len(a.all), n.Operands()
		a.all, b.nodes = append(a.all, n), append(b.nodes, n)
		if n.Op == ir.Threads && a.group != nil {
			n.reads = a.group.Loops[n.source].Captured
		} else if n.Op == ir.If || n.Op == ir.Loop || n.Op == ir.Threads {
			n.regions[0] = a.build(n.Body, n)
			n.regions[1] = a.build(n.Else, n)
		}
		n.end = len(a.all) - 1
	}
	b.end = len(a.all) - 1
	return b
}

func isInteger32(t ir.Type) bool { return t == ir.Int32 || t == ir.Uint32 }

// keepsBits reports whether n's result has the same bits as its operand.
func (a *analysis) keepsBits(n *node) bool {
	return n.Op == ir.Move || n.Op == ir.Bitcast || n.Op == ir.Convert && n.from.IsInteger() && a.Registers[n.Dst].IsInteger() && n.from.Size() == a.Registers[n.Dst].Size()
}

// redundantCasts finds the conversions between Int32 and Uint32 whose results are used only
// by Less, as in a bounds check. It maps each result to the original register, which has the
// same bits and which the comparison can read instead.
func redundantCasts(p *ir.Program) map[ir.Reg]ir.Reg {
	writes, needed := make([]int, len(p.Registers)), make([]bool, len(p.Registers))
	ir.Walk(p.Body, func(in *ir.Instr) {
		if in.Op.Assigns() {
			writes[in.Dst]++
		}
		for _, r := range in.Operands() {
			needed[r] = needed[r] || in.Op != ir.Less
		}
	})
	originals := map[ir.Reg]ir.Reg{}
	ir.Walk(p.Body, func(in *ir.Instr) {
		if in.Op == ir.Convert && isInteger32(p.Registers[in.A]) && isInteger32(p.Registers[in.Dst]) && writes[in.Dst] == 1 && writes[in.A] == 1 && !needed[in.Dst] {
			originals[in.Dst] = in.A
		}
	})
	return originals
}

func (n *node) touched() []ir.Reg {
	if n.Op.Assigns() {
		return append(slices.Clip(n.reads), n.Dst)
	}
	return n.reads
}

func (a *analysis) findUses() {
	for _, n := range a.all {
		for i, id := range n.touched() {
			r, isRead := &a.registers[id], i < len(n.reads)
			if r.firstUse == nil {
				r.firstUse, r.scope, r.readBeforeWrite = n, n.parent, isRead
			}
			if isRead {
				r.reads++
			} else {
				r.writes++
			}
			r.scope, r.lastUse = enclosing(r.scope, n.parent), n.at
		}
	}
	for i := range a.registers {
		if r := &a.registers[i]; r.firstUse != nil && (r.readBeforeWrite || r.scope != r.firstUse.parent) {
			r.readBeforeWrite, r.scope = true, a.root
		}
	}
	for _, n := range a.all {
		for _, id := range n.touched() {
			r := &a.registers[id]
			r.liveUntil = max(r.liveUntil, n.at)
			for b := n.parent; b != r.scope; b = b.outer() {
				if b.owner.Op == ir.Loop {
					r.liveUntil = max(r.liveUntil, b.owner.end)
				}
			}
		}
		if n.Op.IsALU() || n.Op == ir.Const || n.Op == ir.Scalar {
			r := &a.registers[n.Dst]
			r.launchConstant = r.writes == 1 && !r.readBeforeWrite && !slices.ContainsFunc(n.Operands(), func(id ir.Reg) bool { return !a.registers[id].launchConstant })
		}
	}
}

// enclosing returns the innermost region that contains both x and y.
func enclosing(x, y *region) *region {
	for x != y {
		if x.depth < y.depth {
			x, y = y, x
		}
		x = x.outer()
	}
	return x
}

func (a *analysis) uniformityOf(r ir.Reg) uniformity { return a.registers[r].uniformity }

// propagate makes one pass of the uniformity analysis, and reports whether anything changed. The
// caller repeats the pass until nothing changes.
func (a *analysis) propagate() (changed bool) {
	raise := func(flag *bool, to bool) {
		changed = changed || to && !*flag
		*flag = *flag || to
	}
	for _, n := range a.all {
		switch {
		case n.Op == ir.Break || n.Op == ir.Continue:
			divergent, b := false, n.parent
			for ; b.owner.Op == ir.If; b = b.outer() {
				divergent = divergent || a.uniformityOf(b.owner.A) != uniform
			}
			loop := b.owner
			if n.Op == ir.Break {
				raise(&loop.divergentBreak, divergent || loop.divergentContinue)
			} else {
				raise(&loop.divergentContinue, divergent)
			}
		case n.Op.Assigns():
			raise(&n.masked, a.needsMask(n))
			if r, v := &a.registers[n.Dst], a.resultUniformity(n); v > r.uniformity {
				r.uniformity, changed = v, true
			}
		}
	}
	return changed
}

// demoteMixed makes each register varying that one assignment makes linear and another uniform. It
// reports whether there was such a register.
func (a *analysis) demoteMixed() (changed bool) {
	for _, n := range a.all {
		if n.Op.Assigns() && a.uniformityOf(n.Dst) == linear && a.resultUniformity(n) == uniform {
			a.registers[n.Dst].uniformity, changed = varying, true
		}
	}
	return changed
}

// needsMask reports whether a lane that is inactive at n may read n.Dst later. Lanes that have left by
// a Return do not count.
func (a *analysis) needsMask(n *node) bool {
	r := &a.registers[n.Dst]
	skipped := false // some lanes skip n, and also every later use of Dst in this iteration
	for b := n.parent; b != r.scope; b = b.outer() {
		switch owner := b.owner; {
		case owner.Op == ir.If && a.uniformityOf(owner.A) != uniform:
			// Only uses after this region matter. Lanes that skip an Else have already run
			// the Body, which comes earlier.
			if r.lastUse > b.end {
				return true
			}
			skipped = true
		case owner.Op == ir.Loop:
			if skipped || owner.divergentContinue && b == owner.regions[0] || owner.divergentBreak && r.lastUse > owner.end {
				return true
			}
			skipped = owner.divergentBreak
		}
	}
	return false
}

// resultUniformity returns the uniformity of the value that n assigns.
func (a *analysis) resultUniformity(n *node) uniformity {
	if v, ok := a.given[n.Dst]; ok {
		return v
	}
	widest := uniform
	for _, r := range n.Operands() {
		widest = max(widest, a.uniformityOf(r))
	}
	r := &a.registers[n.Dst]
	rises, to := n.Op == ir.Index, a.Registers[n.Dst]
	if widest == linear && (isInteger32(to) || a.forC && to.IsInteger64()) {
		narrows := n.Op == ir.Convert && n.from.IsInteger64()
		rises = a.keepsBits(n) || narrows || n.Op == ir.Sub && a.uniformityOf(n.B) == uniform ||
			n.Op == ir.Add && min(a.uniformityOf(n.A), a.uniformityOf(n.B)) == uniform
	}
	switch {
	case n.masked || n.Op == ir.Get || n.Op == ir.Atomic:
		return varying
	case rises && (r.writes == 1 || a.forC) && !r.readBeforeWrite:
		return linear
	case rises || widest != uniform:
		return varying
	}
	return uniform
}
