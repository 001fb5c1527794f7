package python

import (
	"strings"

	"go.starlark.net/syntax"
)

// expression parses a conditional expression or a lambda, which bind the least tightly.
func (p *parser) expression() syntax.Expr {
	defer p.nest()()
	if p.is("lambda") {
		start := p.mark()
		f := &syntax.LambdaExpr{Lambda: p.next().pos, Params: p.parameters(":")}
		p.expect(":")
		f.Body = p.expression()
		p.record(f, start)
		return f
	}
	x := p.disjunction()
	if !p.is("if") {
		return x
	}
	return &syntax.CondExpr{True: x, If: p.next().pos, Cond: p.disjunction(), ElsePos: p.expect("else"), False: p.expression()}
}

func (p *parser) disjunction() syntax.Expr {
	x := p.conjunction()
	for p.is("or") {
		x = binary(x, syntax.OR, p.next().pos, p.conjunction())
	}
	return x
}

func (p *parser) conjunction() syntax.Expr {
	x := p.negation()
	for p.is("and") {
		x = binary(x, syntax.AND, p.next().pos, p.negation())
	}
	return x
}

func (p *parser) negation() syntax.Expr {
	if p.is("not") {
		defer p.nest()()
		return unary(syntax.NOT, p.next().pos, p.negation())
	}
	x := p.arithmetic(0)
	if p.atComparison() {
		return p.comparisons(x)
	}
	return x
}

var comparisons = setOf("< <= > >= == != in is")

func (p *parser) atComparison() bool {
	return p.peek().kind == symbol && comparisons[p.peek().text] || p.is("not") && p.secondIs("in")
}

// comparisons parses the chain of comparisons that follows x. "x < y < z" means "x < y and y < z",
// with y evaluated once.
func (p *parser) comparisons(x syntax.Expr) syntax.Expr {
	defer p.nest()()
	negated := p.accept("not")
	op := p.next()
	negated = negated || op.text == "is" && p.accept("not")
	compare := func(x, y syntax.Expr) syntax.Expr {
		if negated {
			return unary(syntax.NOT, op.pos, p.operation(x, op, y))
		}
		return p.operation(x, op, y)
	}
	y := p.arithmetic(0)
	if !p.atComparison() {
		return compare(x, y)
	}
	if name, ok := unparen(y).(*syntax.Ident); ok {
		return binary(compare(x, y), syntax.AND, op.pos, p.comparisons(ident(name.NamePos, name.Name)))
	}
	left, middle := p.hiddenVariable(op.pos), p.hiddenVariable(op.pos)
	both := binary(compare(left(), middle()), syntax.AND, op.pos, p.comparisons(middle()))
	return call(&syntax.LambdaExpr{Lambda: op.pos, Params: []syntax.Expr{left(), middle()}, Body: both}, op.pos, x, y)
}

// operation returns "x op y" for one of Operators.
func (p *parser) operation(x syntax.Expr, op token, y syntax.Expr) syntax.Expr {
	return index(p.through(OperatorHook(op.text), op.pos, x), op.pos, y)
}

// binaryOperators gives each operator's precedence, and Starlark's token for it if there is one.
var binaryOperators = map[string]struct {
	precedence int
	token      syntax.Token
}{
	"|": {1, syntax.PIPE}, "^": {2, syntax.CIRCUMFLEX}, "&": {3, syntax.AMP}, "<<": {4, syntax.LTLT}, ">>": {4, syntax.GTGT},
	"+": {5, syntax.PLUS}, "-": {5, syntax.MINUS},
	"*": {6, syntax.STAR}, "/": {6, syntax.SLASH}, "//": {6, syntax.SLASHSLASH}, "%": {6, syntax.PERCENT}, "@": {6, syntax.ILLEGAL},
}

// arithmetic parses operands that are joined by operators of a precedence above the given one.
func (p *parser) arithmetic(above int) syntax.Expr {
	x := p.factor()
	for binaryOperators[p.peek().text].precedence > above {
		op := p.next()
		own := binaryOperators[op.text]
		y := p.arithmetic(own.precedence)
		switch {
		case op.text == "@", strings.ContainsAny(op.text, "&|^") && (p.mayBeBool(x) || p.mayBeBool(y)):
			x = p.operation(x, op, y)
		case op.text == "%":
			x = binary(p.through(Percent, op.pos, x), own.token, op.pos, y)
		case op.text == "//":
			x = binary(p.summand(x, op.pos), own.token, op.pos, p.through(Divisor, op.pos, y))
		default:
			x = binary(p.summand(x, op.pos), own.token, op.pos, p.summand(y, op.pos))
		}
	}
	return x
}

// predicates are the functions and methods that usually give a bool.
var predicates = setOf("True False bool any all isinstance isnan isinf isfinite isclose allclose startswith endswith")

// mayBeBool reports whether e is written as a comparison or something else that gives a bool, or is a
// variable that has been assigned one. Arithmetic is faster on the other expressions, and refuses a bool.
func (p *parser) mayBeBool(e syntax.Expr) bool {
	switch e := Operand(e).(type) {
	case *syntax.Ident:
		return predicates[e.Name] || p.boolVariables[e.Name]
	case *syntax.DotExpr:
		return predicates[e.Name.Name]
	case *syntax.CallExpr:
		_, isChain := e.Fn.(*syntax.LambdaExpr)
		_, isNested := e.Fn.(*syntax.CallExpr)
		return isChain || !isNested && p.mayBeBool(e.Fn)
	case *syntax.UnaryExpr:
		return e.Op == syntax.NOT || e.Op == syntax.TILDE && p.mayBeBool(e.X)
	case *syntax.BinaryExpr:
		return (e.Op == syntax.AND || e.Op == syntax.OR) && p.mayBeBool(e.Y)
	}
	op, _, _, ok := Operation(Operand(e))
	return ok && (comparisons[op] || strings.Contains("&|^", op))
}

// noteValue records that a variable or a parameter is given value.
func (p *parser) noteValue(variable, value syntax.Expr) {
	if name, ok := variable.(*syntax.Ident); ok {
		p.boolVariables[name.Name] = p.boolVariables[name.Name] || p.mayBeBool(value)
	}
}

// summand prepares e for arithmetic, in which Starlark does not take a bool as a number.
func (p *parser) summand(e syntax.Expr, pos syntax.Position) syntax.Expr {
	if p.mayBeBool(e) {
		return p.through(Summand, pos, e)
	}
	return e
}

var signs = map[string]syntax.Token{"+": syntax.PLUS, "-": syntax.MINUS, "~": syntax.TILDE}

// factor parses signs and powers. A power binds more tightly than a sign on its left, and less
// tightly than one on its right.
func (p *parser) factor() syntax.Expr {
	defer p.nest()()
	if sign, ok := signs[p.peek().text]; ok {
		pos, x := p.next().pos, p.factor()
		if sign == syntax.TILDE && p.mayBeBool(x) {
			return unary(sign, pos, p.through(Inverted, pos, x))
		}
		return unary(sign, pos, p.summand(x, pos))
	}
	x := p.primary()
	if p.is("**") {
		return p.operation(x, p.next(), p.factor())
	}
	return x
}
