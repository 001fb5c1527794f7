package gofrontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A groupState is what the lowerer knows about a kernel's Threads loops.
type groupState struct {
	turn *turn // the loop whose body is being lowered, or nil
	// private holds the arrays that are declared in the loops.
	private map[int]bool
	// cells maps each register of a variable that is declared outside the loops, and changed in one, to the
	// shared array of one element that takes its place.
	cells map[ir.Reg]int
	// size, if it is not nil, is a register that will hold the number of threads in a group.
	size *ir.Reg
	// elements counts the numbers in the arrays that may be shared.
	elements int
}

// A turn describes the body of a Threads loop. The registers and arrays from the given numbers on are
// declared in it.
type turn struct {
	thread, firstRegister ir.Reg
	firstArray, frames    int
	// inner is the nested Threads loop that may come next, or nil.
	inner *innerLoop
}

// threadsCall returns the argument of kernel.Threads if s ranges over that function, and otherwise nil.
func (l *lowerer) threadsCall(s ast.Stmt) ast.Expr {
	loop, ok := s.(*ast.RangeStmt)
	if !ok {
		return nil
	}
	call, ok := ast.Unparen(loop.X).(*ast.CallExpr)
	if !ok {
		return nil
	}
	if pkg, name := l.libraryFunction(call); pkg != "kernel" || name != "Threads" {
		return nil
	}
	return call.Args[0]
}

// threadsLoop lowers a loop over kernel.Threads. Loops that are nested directly become one.
func (l *lowerer) threadsLoop(s *ast.RangeStmt, label string) {
	if l.group.turn != nil {
		l.lowerInner(s)
		return
	}
	if l.innerThreads(s) == nil && l.info.Types[l.threadsCall(s)].Value == nil {
		l.variableThreads(s, label)
		return
	}
	threads := l.threadCount(s)
	l.emitThreads(threads, func(thread ir.Reg) { l.nestedTurn(s, label, thread) })
}

// threadCount returns the product of the constant counts of s and the Threads loops nested in it.
func (l *lowerer) threadCount(s *ast.RangeStmt) int {
	product := 1
	for ; s != nil; s = l.innerThreads(s) {
		l.visit(s)
		known := l.info.Types[l.threadsCall(s)].Value
		if known == nil {
			l.refuse(nestingAdvice)
		}
		n, _ := constant.Int64Val(constant.ToInt(known))
		if n < 1 || n > int64(ir.MaxThreads/product) {
			l.refuse("a group has 1 to %d threads; let each thread do several elements in a loop", ir.MaxThreads)
		}
		product *= int(n)
	}
	return product
}

// variableThreads lowers a Threads loop whose count is not a constant. It becomes a loop over all the
// group's threads, whose number finishGroups fills in.
func (l *lowerer) variableThreads(s *ast.RangeStmt, label string) {
	if l.group.size == nil {
		l.group.size = new(l.Register(ir.Int64))
	}
	n := l.snapshotReg(l.reg(l.threadsCall(s)))
	l.require(l.Do(ir.LessEqual, n, *l.group.size), s.X, "{0} threads are more than the group's {1}, which is the largest constant count", n, *l.group.size)
	l.emitThreads(0, func(thread ir.Reg) {
		l.If(l.Do(ir.Less, l.Convert(ir.Int64, thread), n), func() { l.nestedTurn(s, label, thread) }, nil)
	})
}

func (l *lowerer) emitThreads(threads int, body func(thread ir.Reg)) {
	defer l.nest()()
	p := l.Program()
	t := &turn{firstRegister: ir.Reg(len(p.Registers)), firstArray: len(p.Arrays), frames: len(l.frames)}
	l.loops++
	l.Threads(threads, func(thread ir.Reg) {
		t.thread, l.group.turn = thread, t
		instructions := l.Nested(func() { body(thread) })
		ir.Walk(instructions, func(in *ir.Instr) {
			if in.Op.Assigns() && in.Dst < t.firstRegister {
				l.cell(in.Dst)
			}
		})
		l.Each(instructions)
	})
	l.loops--
	l.group.turn = nil
	for array := t.firstArray; array < len(l.Program().Arrays); array++ {
		l.group.private[array] = true
	}
}

// leaveTurn lowers a break or a continue that reaches the body of a Threads loop, which end stands for.
func (l *lowerer) leaveTurn(s *ast.BranchStmt, op ir.Op, end *jumpTarget) {
	if op != ir.Continue || s.Label != nil && s.Label.Name != end.label {
		l.refuseLeavingTurn(s.Tok.String())
	}
	l.jump(end, ir.Break)
}

func (l *lowerer) refuseLeavingTurn(statement string) {
	l.refuse("this %s would stop the other threads, which run side by side with this one; use continue to end a thread's turn", statement)
}

// cell returns the shared array that takes the place of a register.
func (l *lowerer) cell(r ir.Reg) int {
	array, ok := l.group.cells[r]
	if !ok {
		array = l.Shared("", l.Type(r), 1)
		l.group.cells[r] = array
	}
	return array
}

// isShared reports whether other threads of the group can use place, which is not in a buffer.
func (l *lowerer) isShared(place value) bool {
	t := l.group.turn
	return t != nil && place.table == "" &&
		(place.location == inArray && place.container < t.firstArray || place.location == inRegister && place.reg < t.firstRegister)
}

// newSharedArray returns an array that is declared outside the Threads loops of a function that has some.
// Such arrays may be larger than others. ok is false anywhere else.
func (l *lowerer) newSharedArray(element ir.Type, n int) (array int, ok bool) {
	if l.group.turn != nil || n <= maxUnshared || !slices.ContainsFunc(l.frames, func(f *inlineFrame) bool { return l.hasThreads(f.node) }) {
		return 0, false
	}
	if l.group.elements += n; l.group.elements > ir.MaxSharedLen {
		l.refuse("the group's arrays and their copies hold over %d numbers; use smaller tiles", ir.MaxSharedLen)
	}
	return l.Shared("", element, n), true
}

func (l *lowerer) hasThreads(function ast.Node) bool {
	for n := range ast.Preorder(function) {
		if s, ok := n.(ast.Stmt); ok && l.threadsCall(s) != nil {
			return true
		}
	}
	return false
}

// maxUnshared is the length up to which a group's array is not shared if no thread changes it. Each thread
// of a GPU then computes a copy of its own.
const maxUnshared = 16

// finishGroups completes a program that may have Threads loops. It decides which arrays are shared, and
// replaces the variables that threads change by their cells.
func (l *lowerer) finishGroups(p *ir.Program) *ir.Program {
	if !p.Uses(ir.Threads) {
		return p
	}
	threads := p.Threads()
	if threads == 0 {
		l.refuse("one Threads loop must have a constant count, which is the size of the group; range over kernel.Threads(256), say, and let the threads that are not needed continue")
	}
	b := ir.Extend(p)
	if l.group.size != nil {
		b.Assign(*l.group.size, b.Int(ir.Int64, int64(threads)))
	}
	changed, inTurn := map[int]bool{}, false
	p = b.Transform(p, func(original *ir.Instr, keep func(ir.Instr)) {
		in := *original
		for _, operand := range []*ir.Reg{&in.A, &in.B, &in.C}[:in.Op.Arity()] {
			if array, ok := l.group.cells[*operand]; ok {
				*operand = b.Get(array, b.Int(ir.Int32, 0))
			}
		}
		if m, kind := in.Memory(); inTurn && m.Array && kind != ir.Reads {
			changed[m.Number] = true
		}
		switch array, isCell := l.group.cells[in.Dst]; {
		case in.Op == ir.Threads:
			if in.Imm == 0 {
				in.Imm = uint64(threads)
			}
			l.log.countPhase(b)
			inTurn = true
			keep(in)
			inTurn = false
			l.log.countPhase(b)
		case isCell && in.Op.Assigns():
			in.Dst = b.Register(b.Type(in.Dst))
			keep(in)
			b.Set(array, b.Int(ir.Int32, 0), in.Dst)
		default:
			keep(in)
		}
	})
	for i, a := range p.Arrays {
		p.Arrays[i].Shared = a.Shared || a.Values == nil && !l.group.private[i] && (changed[i] || a.Len > maxUnshared)
	}
	l.nameSharedArrays(p)
	return p
}

// nameSharedArrays names each shared array after the first variable that holds it.
func (l *lowerer) nameSharedArrays(p *ir.Program) {
	first := map[int]types.Object{}
	for variable, v := range l.variables {
		for leaf := range v.leaves {
			array, ok := leaf.container, leaf.location == inArray && isArray(leaf.typ)
			if leaf.location == inRegister && is[*types.Basic](leaf.typ) {
				array, ok = l.group.cells[leaf.reg]
			}
			if ok && (first[array] == nil || variable.Pos() < first[array].Pos()) {
				first[array] = variable
			}
		}
	}
	for i, a := range p.Arrays {
		switch {
		case a.Shared && first[i] != nil && first[i].Name() != "":
			p.Arrays[i].Name = first[i].Name()
		case a.Shared:
			p.Arrays[i].Name = "a shared variable"
		}
	}
}
