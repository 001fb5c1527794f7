package gofrontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// expr lowers an expression. For an element of a slice or an array it emits no load yet, so
// the result can also be the target of an assignment.
func (l *lowerer) expr(e ast.Expr) value {
	l.visit(e)
	if known := l.info.Types[e].Value; known != nil {
		return l.constant(l.exprType(e), known)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.expr(e.X)
	case *ast.Ident:
		return l.named(e)
	case *ast.SelectorExpr:
		if id, ok := e.X.(*ast.Ident); ok && isPackage(l.info.Uses[id]) {
			return l.named(e.Sel)
		}
		return l.selector(e)
	case *ast.FuncLit:
		return value{typ: l.exprType(e), function: l.literal(e)}
	case *ast.CompositeLit:
		return l.composite(e)
	case *ast.IndexExpr:
		return l.indexed(e)
	case *ast.IndexListExpr: // a generic function with its type arguments
		return l.expr(e.X)
	case *ast.SliceExpr:
		return l.slice(e)
	case *ast.StarExpr:
		return l.dereference(l.expr(e.X))
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.BinaryExpr:
		return l.number(l.exprType(e), l.binaryExpr(e))
	case *ast.CallExpr:
		return l.call(e)[0]
	}
	l.refuse("%s cannot be used: %s", types.ExprString(e), onlyNumbers)
	return value{}
}

func isPackage(object types.Object) bool {
	_, ok := object.(*types.PkgName)
	return ok
}

// reg lowers an expression that gives a number or a bool.
func (l *lowerer) reg(e ast.Expr) ir.Reg { return l.load(l.expr(e)) }

// checkedIndex lowers an index or a bound of any integer type, and returns it as an Int32. It emits a
// check that the index is not negative, and that "index op limit" holds. whole is the expression
// that the error quotes.
func (l *lowerer) checkedIndex(index ast.Expr, op ir.Op, limit ir.Reg, whole ast.Expr, problem string) ir.Reg {
	i := l.reg(index)
	unsigned := l.Type(i).Unsigned()
	l.require(l.Do(op, l.Convert(unsigned, i), l.Convert(unsigned, limit)), whole, problem, i, limit)
	return l.snapshotReg(l.Convert(ir.Int32, i))
}

func (l *lowerer) named(id *ast.Ident) value {
	object := l.info.Uses[id]
	if v, ok := l.variables[object]; ok {
		return v
	}
	if declaration := l.functions[object]; declaration != nil {
		f := l.declared(declaration)
		f.typeArguments = l.concreteList(l.info.Instances[id].TypeArgs)
		return value{typ: object.Type(), function: f}
	}
	if variable, ok := object.(*types.Var); ok {
		return l.tableValue(variable)
	}
	l.refuse("%s cannot be used: %s", id.Name, onlyNumbers)
	return value{}
}

func (l *lowerer) indexed(e *ast.IndexExpr) value {
	of := l.throughPointer(l.expr(e.X))
	if of.function != nil { // the index is a type argument
		return of
	}
	if isArray(l.info.TypeOf(e.X)) && l.info.Types[e.Index].Value != nil { // the type checker has checked this index
		return l.element(of, l.Convert(ir.Int32, l.reg(e.Index)))
	}
	return l.element(of, l.checkedIndex(e.Index, ir.Less, l.length(of), e, "index {0} is out of range for length {1}"))
}

func (l *lowerer) slice(e *ast.SliceExpr) value {
	v := l.throughPointer(l.expr(e.X))
	if e.Slice3 {
		l.refuse("a slice in a kernel has no capacity; cut it as x[a:b]")
	}
	if isSlice(v.typ) {
		v = l.snapshot(v)
	}
	low, length := noReg, l.length(v)
	if e.High != nil {
		length = l.checkedIndex(e.High, ir.LessEqual, length, e, "the end {0} is out of range for length {1}")
	}
	if e.Low != nil {
		low = l.checkedIndex(e.Low, ir.LessEqual, length, e, "the start {0} is out of range for the end {1}")
		length = l.Do(ir.Sub, length, low)
	}
	return l.cut(v, low, length)
}

func (l *lowerer) unary(e *ast.UnaryExpr) value {
	t := l.exprType(e)
	switch e.Op {
	case token.ADD:
		return l.number(t, l.reg(e.X))
	case token.SUB:
		return l.number(t, l.truncate(t, l.Do(ir.Neg, l.reg(e.X))))
	case token.NOT, token.XOR:
		return l.number(t, l.truncate(t, l.Do(ir.Not, l.reg(e.X))))
	case token.AND:
		if _, isLiteral := ast.Unparen(e.X).(*ast.CompositeLit); isLiteral {
			return pointerTo(l.newVariable(l.expr(e.X)))
		}
		return pointerTo(l.expr(e.X))
	}
	l.refuse("a kernel has no channels; each index already runs on its own")
	return value{}
}

// truncate wraps a result that was computed in a 32-bit register into the range of its type t.
func (l *lowerer) truncate(t types.Type, r ir.Reg) ir.Reg {
	size := shortIntegers[kindOf(t)]
	if size == 0 {
		return r
	}
	held := l.Type(r)
	mask := l.Int(held, 1<<size-1)
	if !held.IsSigned() {
		return l.Do(ir.And, r, mask)
	}
	half := l.Int(held, 1<<(size-1))
	return l.Do(ir.Sub, l.Do(ir.And, l.Do(ir.Add, r, half), mask), half)
}

func (l *lowerer) binaryExpr(e *ast.BinaryExpr) ir.Reg {
	if e.Op == token.LAND || e.Op == token.LOR {
		return l.logical(e)
	}
	x := l.expr(e.X)
	if isPointer(x.typ) {
		l.refuse("a kernel cannot compare pointers; compare indices instead")
	}
	if !isArray(x.typ) && !is[*types.Struct](x.typ) {
		return l.binary(e, e.Op, x.typ, l.load(x), e.Y)
	}
	equal := l.equal(x, l.expr(e.Y))
	if e.Op == token.NEQ {
		return l.Do(ir.Not, equal)
	}
	return equal
}

var operators = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
	token.LSS: ir.Less, token.LEQ: ir.LessEqual, token.GTR: ir.Less, token.GEQ: ir.LessEqual,
	token.EQL: ir.Equal, token.NEQ: ir.NotEqual, token.AND_NOT: ir.And,
}

// binary lowers the expression "x operator right", where x is already lowered and has type t.
// whole is the full expression, which a run-time error quotes.
func (l *lowerer) binary(whole ast.Expr, operator token.Token, t types.Type, x ir.Reg, right ast.Expr) ir.Reg {
	op, known := operators[operator], l.info.Types[right].Value
	held := l.Type(x)
	if divisor, ok := powerOfTwo(known); ok && held == held.Unsigned() {
		switch op {
		case ir.Div:
			return l.Do(ir.Shr, x, l.Int(held, int64(bits.TrailingZeros64(divisor))))
		case ir.Rem:
			return l.Do(ir.And, x, l.Int(held, int64(divisor-1)))
		}
	}
	if op == ir.Shl || op == ir.Shr {
		return l.truncate(t, l.Do(op, x, l.shiftCount(whole, right, held.Unsigned())))
	}
	y := l.reg(right)
	switch {
	case operator == token.GTR || operator == token.GEQ:
		x, y = y, x
	case operator == token.AND_NOT:
		y = l.Do(ir.Not, y)
	case known != nil:
	case (op == ir.Div || op == ir.Rem) && isInteger(t):
		l.require(l.Do(ir.NotEqual, y, l.Const(l.Type(y), 0)), whole, "integer division of {0} by zero", x, y)
	}
	if op.IsComparison() {
		return l.Do(op, x, y)
	}
	return l.truncate(t, l.Do(op, x, y))
}

// shiftCount lowers count, the right operand of the shift expression whole, and returns it in the
// unsigned type t.
func (l *lowerer) shiftCount(whole, count ast.Expr, t ir.Type) ir.Reg {
	if known := l.info.Types[count].Value; known != nil {
		n, _ := constant.Float64Val(constant.ToFloat(known))
		return l.Const(t, min(n, float64(8*t.Size())))
	}
	n := l.reg(count)
	if l.Type(n).IsSigned() {
		l.require(l.Do(ir.LessEqual, l.Int(l.Type(n), 0), n), whole, "a shift by {0}", n, n)
	}
	if l.Type(n).Size() > t.Size() { // a huge count must not wrap to a small one
		n = l.Do(ir.Min, l.Convert(ir.Uint64, n), l.Int(ir.Uint64, 32))
	}
	return l.Convert(t, n)
}

// powerOfTwo returns a constant's value, and reports whether it is a power of two. known may
// be nil.
func powerOfTwo(known constant.Value) (uint64, bool) {
	if known == nil || known.Kind() != constant.Int {
		return 0, false
	}
	n, exact := constant.Uint64Val(known)
	return n, exact && bits.OnesCount64(n) == 1
}

// logical lowers && and ||. It emits a branch only if the right side could fail or has a
// side effect.
func (l *lowerer) logical(e *ast.BinaryExpr) ir.Reg {
	x := l.reg(e.X)
	if l.canSpeculate(e.Y) {
		if e.Op == token.LAND {
			return l.Do(ir.And, x, l.reg(e.Y))
		}
		return l.Do(ir.Or, x, l.reg(e.Y))
	}
	defer l.nest()()
	result := l.Do(ir.Move, x)
	if e.Op == token.LOR {
		x = l.Do(ir.Not, x)
	}
	l.If(x, func() { l.Assign(result, l.reg(e.Y)) }, nil)
	return result
}

// canSpeculate reports whether e cannot fail and has no side effect, so that it may be
// evaluated even where Go would skip it.
func (l *lowerer) canSpeculate(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.IndexExpr, *ast.SliceExpr, *ast.StarExpr:
			return false
		case *ast.SelectorExpr:
			if t := l.info.TypeOf(n.X); t != nil && isPointer(t) { // it may read an element that another index changes
				return false
			}
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			known := l.info.Types[n.Fun]
			isPure := known.IsType() || known.IsBuiltin() && types.ExprString(ast.Unparen(n.Fun)) != "copy" || l.isMath(n)
			if !isPure {
				return false
			}
		case *ast.BinaryExpr:
			mayFail := n.Op == token.QUO || n.Op == token.REM || n.Op == token.SHL || n.Op == token.SHR
			if mayFail && isInteger(l.exprType(n.Y)) && l.info.Types[n.Y].Value == nil {
				return false
			}
		}
	}
	return true
}
