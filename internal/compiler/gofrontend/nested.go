package gofrontend

import (
	"go/ast"
	"go/types"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// Nested Threads loops become one loop, which has a thread for each turn of the innermost. Every such
// thread repeats the statements that come before the inner loop. That is the same as running them once if
// they have no effects, and the inner loop changes nothing that they use.

const nestingAdvice = "a Threads loop inside another must have a constant count, and be the other's last statement or end an if that is"

// An innerLoop is a Threads loop that ends the body of another.
type innerLoop struct {
	syntax *ast.RangeStmt
	lower  func()
}

// innerThreads returns the Threads loop that ends the body of s, or nil. It may lie in if statements that
// have no else.
func (l *lowerer) innerThreads(s *ast.RangeStmt) *ast.RangeStmt {
	for list := s.Body.List; len(list) > 0; {
		last := list[len(list)-1]
		if l.threadsCall(last) != nil {
			return last.(*ast.RangeStmt)
		}
		guard, ok := last.(*ast.IfStmt)
		if !ok || guard.Else != nil {
			break
		}
		list = guard.Body.List
	}
	return nil
}

// lowerInner lowers a Threads loop that is met within a turn.
func (l *lowerer) lowerInner(s *ast.RangeStmt) {
	inner := l.group.turn.inner
	if inner == nil || inner.syntax != s {
		l.refuse(nestingAdvice)
	}
	inner.lower()
}

// nestedTurn lowers the turn with the given number, of the threads that s and the loops nested in it have.
func (l *lowerer) nestedTurn(s *ast.RangeStmt, label string, number ir.Reg) {
	body := func(key ir.Reg) {
		l.assignAll([]ast.Expr{s.Key}, func() []value { return []value{l.number(types.Typ[types.Int], l.Convert(ir.Int64, key))} })
		l.breakableBlock(label, func(end *jumpTarget) {
			end.turn = true
			l.block(s.Body.List)
		})
	}
	inner := l.innerThreads(s)
	if inner == nil {
		body(number)
		return
	}
	threads := l.threadCount(inner)
	var inside []ir.Instr
	l.group.turn.inner = &innerLoop{inner, func() {
		inside = l.Nested(func() { l.nestedTurn(inner, "", l.Do(ir.Rem, number, l.integer(threads))) })
		l.Emit(ir.Instr{Op: innerPlaceholder})
	}}
	outside := l.Nested(func() { body(l.Do(ir.Div, number, l.integer(threads))) })
	if !l.canRepeat(outside, inside) {
		l.visit(inner)
		l.refuse("each thread of this loop repeats the code between it and the outer Threads loop, so that code may only " +
			"declare and test values, and may use nothing that this loop changes; move it into this loop, or into a loop of its own")
	}
	l.Each(replacePlaceholder(outside, inside))
}

// innerPlaceholder stands for an inner loop while the code around it is checked. Lowering has no other use
// for this operation.
const innerPlaceholder = ir.Barrier

func replacePlaceholder(body, inside []ir.Instr) (out []ir.Instr) {
	for _, in := range body {
		if in.Op == innerPlaceholder {
			out = append(out, inside...)
			continue
		}
		in.Body, in.Else = replacePlaceholder(in.Body, inside), replacePlaceholder(in.Else, inside)
		out = append(out, in)
	}
	return out
}

// canRepeat reports whether outside changes only the thread's own variables, and uses nothing that inside
// changes.
func (l *lowerer) canRepeat(outside, inside []ir.Instr) bool {
	assigned, written := map[ir.Reg]bool{}, map[ir.Memory]bool{}
	ir.Walk(inside, func(in *ir.Instr) {
		if in.Op.Assigns() {
			assigned[in.Dst] = true
		}
		if m, kind := in.Memory(); kind&ir.Atomically != 0 {
			written[m] = true
		}
	})
	t := l.group.turn
	return !ir.Contains(outside, func(in *ir.Instr) bool {
		for _, r := range in.Operands() {
			if cell, shared := l.group.cells[r]; assigned[r] || shared && written[ir.Memory{Array: true, Number: cell}] {
				return true
			}
		}
		m, kind := in.Memory()
		if in.Op == ir.Clear {
			m, kind = ir.Memory{Array: true, Number: int(in.Imm)}, ir.Writes
		}
		own := m.Array && m.Number >= t.firstArray
		return kind != 0 && (written[m] || kind != ir.Reads && !own) || in.Op.Assigns() && (in.Dst < t.firstRegister || assigned[in.Dst])
	})
}
