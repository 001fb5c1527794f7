package gofrontend

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

func (l *lowerer) block(list []ast.Stmt) {
	for _, s := range list {
		l.stmt(s, "")
	}
}

// stmt lowers a statement, which may be nil and may have a label.
func (l *lowerer) stmt(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	l.visit(s)
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.block(s.List)
	case *ast.LabeledStmt:
		l.stmt(s.Stmt, s.Label.Name)
	case *ast.DeclStmt:
		l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			l.call(call)
		} else {
			l.expr(s.X)
		}
	case *ast.AssignStmt:
		l.assignment(s)
	case *ast.IncDecStmt:
		place := l.expr(s.X)
		l.add(place, l.Int(l.typeOf(place.typ), map[token.Token]int64{token.INC: 1, token.DEC: -1}[s.Tok]))
	case *ast.IfStmt:
		defer l.nest()()
		l.stmt(s.Init, "")
		l.If(l.reg(s.Cond), func() { l.block(s.Body.List) }, func() { l.stmt(s.Else, "") })
	case *ast.ForStmt:
		l.forLoop(s, label)
	case *ast.RangeStmt:
		l.rangeLoop(s, label)
	case *ast.SwitchStmt:
		l.switchStmt(s, label)
	case *ast.BranchStmt:
		l.branch(s)
	case *ast.ReturnStmt:
		l.returnStmt(s)
	default:
		l.refuse("a kernel has no go, defer, select, channels or type switches; each index already runs on its own")
	}
}

func (l *lowerer) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return // the type checker has dealt with constants and types
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		values := l.values(spec.Values)
		for i, name := range spec.Names {
			variable := l.info.Defs[name]
			if len(values) == 0 {
				l.declare(variable, l.zero(l.concrete(variable.Type())))
			} else {
				l.declare(variable, values[i])
			}
		}
	}
}

func (l *lowerer) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assignAll(s.Lhs, func() []value { return l.values(s.Rhs) })
		return
	}
	// Turn an operator such as += into +. Package token lists both kinds in the same order.
	operator := s.Tok - token.ADD_ASSIGN + token.ADD
	place := l.expr(s.Lhs[0])
	switch {
	case operator == token.ADD:
		l.add(place, l.reg(s.Rhs[0]))
	case operator == token.SUB && (place.location == inBuffer || l.isShared(place)):
		l.add(place, l.Do(ir.Neg, l.reg(s.Rhs[0])))
	default:
		whole := &ast.BinaryExpr{X: s.Lhs[0], Op: operator, Y: s.Rhs[0]}
		if _, compound := whole.Y.(*ast.BinaryExpr); compound {
			whole.Y = &ast.ParenExpr{X: whole.Y}
		}
		l.assign(place, l.number(place.typ, l.binary(whole, operator, place.typ, l.load(place), s.Rhs[0])))
	}
}

// add lowers "place += x". An addition to a slice or to shared memory is atomic, because other threads may add
// to the same element. [Kernel.ForLaunch] removes the atomic where it proves that they do not. Integers of 8
// or 16 bits get a plain addition, because no device can add to them atomically.
func (l *lowerer) add(place value, x ir.Reg) {
	if place.location == inBuffer && !isShortInteger(place.typ) {
		l.AtomicAdd(place.container, place.offset, x)
		return
	}
	if l.isShared(place) && !isShortInteger(place.typ) {
		l.atomic(ir.FetchAdd, place, x, x)
		return
	}
	l.assign(place, l.number(place.typ, l.truncate(place.typ, l.Do(ir.Add, l.load(place), x))))
}

// assignAll lowers a parallel assignment in Go's order: first the targets on the left, then
// the values on the right, and then the assignments from left to right. A nil target is
// treated as the blank identifier.
func (l *lowerer) assignAll(left []ast.Expr, right func() []value) {
	stores := make([]func(value), len(left))
	for i, e := range left {
		id, _ := ast.Unparen(e).(*ast.Ident)
		switch {
		case e == nil || id != nil && id.Name == "_":
			stores[i] = func(value) {}
		case l.info.Defs[id] != nil:
			stores[i] = func(v value) { l.declare(l.info.Defs[id], v) }
		default:
			place := l.expr(e)
			stores[i] = func(v value) { l.assign(place, v) }
		}
	}
	for i, v := range right() {
		stores[i](v)
	}
}

func (l *lowerer) forLoop(s *ast.ForStmt, label string) {
	l.stmt(s.Init, "")
	l.goLoop(label, func() {
		if s.Cond != nil {
			l.while(s.Cond)
		}
		l.block(s.Body.List)
	}, func() { l.stmt(s.Post, "") })
}

// while emits code that leaves the innermost loop unless condition holds. If condition is an && that
// needs a branch anyway, its two sides are tested separately, so that package ranges can see that both
// hold in the loop.
func (l *lowerer) while(condition ast.Expr) {
	if both, ok := ast.Unparen(condition).(*ast.BinaryExpr); ok && both.Op == token.LAND && !l.canSpeculate(both) {
		l.while(both.X)
		l.while(both.Y)
		return
	}
	l.While(l.reg(condition))
}

func (l *lowerer) rangeLoop(s *ast.RangeStmt, label string) {
	if l.threadsCall(s) != nil {
		l.threadsLoop(s, label)
		return
	}
	over := l.expr(s.X)
	keyType := types.Type(types.Typ[types.Int])
	var count ir.Reg
	if isInteger(over.typ) {
		keyType, count = over.typ, l.snapshotReg(l.load(over))
	} else if over.target != nil {
		over = l.dereference(over)
		count = l.length(over)
	} else {
		if s.Value != nil || isSlice(over.typ) {
			over = l.snapshot(over) // the loop does not see later assignments
		}
		count = l.length(over)
	}
	t := l.Type(count)
	key := l.newVariable(l.number(keyType, l.Const(t, 0))) // an Int32 if it counts elements
	l.goLoop(label, func() {
		l.While(l.Do(ir.Less, key.reg, count))
		// The body's variables can share the key's register without a copy, because they last for one
		// iteration and the key changes only between iterations.
		delete(l.mutable, key.reg)
		l.assignAll([]ast.Expr{s.Key, s.Value}, func() []value {
			visible := l.number(keyType, l.Convert(l.typeOf(keyType), key.reg))
			if s.Value == nil {
				return []value{visible}
			}
			return []value{visible, l.snapshot(l.element(over, key.reg))}
		})
		l.block(s.Body.List)
	}, func() { l.Assign(key.reg, l.Do(ir.Add, key.reg, l.Const(t, 1))) })
}

// switchStmt lowers a switch to a sequence of If instructions in a breakable block. Each If
// runs one clause and then breaks.
func (l *lowerer) switchStmt(s *ast.SwitchStmt, label string) {
	defer l.nest()()
	l.stmt(s.Init, "")
	var tag *value
	if s.Tag != nil {
		tag = new(l.snapshot(l.expr(s.Tag)))
	}
	l.breakableBlock(label, func(end *jumpTarget) {
		otherwise := len(s.Body.List)
		for i, clause := range s.Body.List {
			cases := clause.(*ast.CaseClause).List
			if cases == nil {
				otherwise = i
				continue
			}
			l.If(l.matches(tag, cases), func() {
				l.clauses(s.Body.List[i:])
				l.jump(end, ir.Break)
			}, nil)
		}
		l.clauses(s.Body.List[otherwise:])
	})
}

// matches returns a Bool register that is true if tag matches one of cases. As in Go, the
// cases after the first match have no side effects.
func (l *lowerer) matches(tag *value, cases []ast.Expr) ir.Reg {
	test := func(e ast.Expr) ir.Reg {
		if tag == nil {
			return l.reg(e)
		}
		return l.equal(*tag, l.expr(e))
	}
	found := l.Do(ir.Move, test(cases[0]))
	for _, e := range cases[1:] {
		if l.canSpeculate(e) {
			found = l.Do(ir.Or, found, test(e))
		} else {
			l.If(l.Do(ir.Not, found), func() { l.Assign(found, test(e)) }, nil)
		}
	}
	return found
}

// clauses lowers the body of the switch clause list[0], and of each later clause that
// fallthrough reaches.
func (l *lowerer) clauses(list []ast.Stmt) {
	for _, clause := range list {
		body := clause.(*ast.CaseClause).Body
		if len(body) > 0 {
			if last, ok := body[len(body)-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH {
				l.block(body[:len(body)-1])
				continue
			}
		}
		l.block(body)
		return
	}
}

func (l *lowerer) returnStmt(s *ast.ReturnStmt) {
	f := l.frame()
	if t := l.group.turn; t != nil && t.frames == len(l.frames) {
		l.refuseLeavingTurn("return")
	}
	if f.exit == nil {
		l.Emit(ir.Instr{Op: ir.Return})
		return
	}
	for i, v := range l.values(s.Results) {
		if f.results[i].typ == nil {
			f.results[i] = l.newVariable(v)
		} else {
			l.assign(f.results[i], v)
		}
	}
	l.jump(f.exit, ir.Break)
}
