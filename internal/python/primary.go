package python

import (
	"fmt"
	"slices"

	"go.starlark.net/syntax"
)

// primary parses an atom and the calls, subscripts and attributes that follow it.
func (p *parser) primary() syntax.Expr {
	x := p.atom()
	for {
		switch pos := p.peek().pos; {
		case p.accept("("):
			x = p.arguments(x, pos)
		case p.accept("["):
			x = p.subscript(x, pos)
		case p.accept("."):
			name := p.name()
			x = &syntax.DotExpr{X: p.through(Receiver, pos, x), Dot: pos, NamePos: name.NamePos, Name: name}
		default:
			return x
		}
	}
}

func (p *parser) atom() syntax.Expr {
	switch t := p.peek(); {
	case t.kind == identifier:
		p.mentioned = append(p.mentioned, t.text)
		return p.name()
	case t.kind == number:
		return numberLiteral(p.next())
	case t.kind == quoted:
		return p.adjacentStrings()
	case p.accept("..."):
		return p.hook(Ellipsis, t.pos)
	case p.accept("("):
		return p.parenthesised(t.pos)
	case p.accept("["):
		x := p.listDisplay(t.pos, nil, "]")
		p.expect("]")
		return x
	case p.accept("{"):
		x := p.braced(t.pos)
		p.expect("}")
		return x
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) parenthesised(pos syntax.Position) syntax.Expr {
	if p.accept(")") {
		return tuple(pos)
	}
	x := p.item()
	if p.is("for") {
		x = p.generator(pos, x)
	} else {
		x = p.moreItems(pos, x, p.item)
	}
	return &syntax.ParenExpr{Lparen: pos, X: x, Rparen: p.expect(")")}
}

// item parses an element of a tuple or a list, which may be starred.
func (p *parser) item() syntax.Expr {
	if p.is("*") {
		return unary(syntax.STAR, p.next().pos, p.arithmetic(0))
	}
	return p.expression()
}

// starred returns x if e is *x, and otherwise nil.
func starred(e syntax.Expr) syntax.Expr {
	if u, ok := e.(*syntax.UnaryExpr); ok && u.Op == syntax.STAR {
		return u.X
	}
	return nil
}

func isStarred(e syntax.Expr) bool { return starred(e) != nil }

func (p *parser) plain(e syntax.Expr) syntax.Expr {
	if isStarred(e) {
		failAt(syntax.Start(e), "a starred expression belongs in a list, a tuple or a call")
	}
	return e
}

var expressionStarts = setOf("( [ { + - ~ * ... not lambda :")

// commaSeparated parses the items that follow first, and reports whether it saw a comma.
func (p *parser) commaSeparated(first syntax.Expr, item func() syntax.Expr) (items []syntax.Expr, comma bool) {
	items = []syntax.Expr{first}
	for p.accept(",") {
		comma = true
		if t := p.peek(); t.kind <= dedent || t.kind == symbol && !expressionStarts[t.text] || p.is(":") && p.secondIs("\n") {
			break
		}
		items = append(items, item())
	}
	return items, comma
}

// moreItems returns the tuple that first starts, or first itself if no comma follows.
func (p *parser) moreItems(pos syntax.Position, first syntax.Expr, item func() syntax.Expr) syntax.Expr {
	items, comma := p.commaSeparated(first, item)
	if !comma {
		return p.plain(first)
	}
	if !slices.ContainsFunc(items, isStarred) {
		return tuple(pos, items...)
	}
	return p.spread(Tuple, pos, items)
}

// expressions parses an expression, or a tuple that needs no parentheses.
func (p *parser) expressions() syntax.Expr { return p.moreItems(p.peek().pos, p.item(), p.item) }

// spread returns a List or a Tuple of items, with the elements of each starred one in its place.
func (p *parser) spread(hook string, pos syntax.Position, items []syntax.Expr) syntax.Expr {
	joined := list(pos)
	for _, item := range items {
		part := list(pos, item)
		if isStarred(item) {
			part = p.call(List, pos, starred(item))
		}
		joined = binary(joined, syntax.PLUS, pos, part)
	}
	e := p.call(hook, pos, joined)
	p.spreads[e] = items
	return e
}

// listDisplay parses the inside of a list or of a list comprehension. first is its first item, if
// that has been read.
func (p *parser) listDisplay(pos syntax.Position, first syntax.Expr, closer string) syntax.Expr {
	if first == nil {
		if p.is(closer) {
			return list(pos)
		}
		first = p.item()
	}
	if p.is("for") {
		return p.comprehension(pos, first)
	}
	items, _ := p.commaSeparated(first, p.item)
	if slices.ContainsFunc(items, isStarred) {
		return p.spread(List, pos, items)
	}
	return list(pos, items...)
}

// braced parses the inside of a dict or a set, or of a comprehension of either.
func (p *parser) braced(pos syntax.Position) syntax.Expr {
	var parts, pairs []syntax.Expr
	dictOfPairs := func() syntax.Expr { return p.call(Dict, pos, list(pos, pairs...)) }
	for first := true; !p.is("}"); first = false {
		if p.accept("**") {
			parts, pairs = append(parts, dictOfPairs(), p.arithmetic(0)), nil
		} else {
			key := p.item()
			if first && !p.is(":") {
				return p.call(Set, pos, p.listDisplay(pos, key, "}"))
			}
			pair := tuple(p.expect(":"), p.plain(key), p.expression())
			if first && p.is("for") {
				return p.call(Dict, pos, p.comprehension(pos, pair))
			}
			pairs = append(pairs, pair)
		}
		if !p.accept(",") {
			break
		}
	}
	if parts == nil {
		return dictOfPairs()
	}
	return p.call(Merge, pos, append(parts, dictOfPairs())...)
}

func (p *parser) comprehension(pos syntax.Position, body syntax.Expr) *syntax.Comprehension {
	c := &syntax.Comprehension{Lbrack: pos, Body: p.plain(body), Rbrack: pos}
	for {
		switch at := p.peek().pos; {
		case p.accept("for"):
			c.Clauses = append(c.Clauses, &syntax.ForClause{For: at, Vars: p.target(p.loopVariables(), false), In: p.expect("in"),
				X: p.through(Iterated, at, p.disjunction())})
		case p.accept("if"):
			c.Clauses = append(c.Clauses, &syntax.IfClause{If: at, Cond: p.disjunction()})
		default:
			return c
		}
	}
}

// generator parses a generator expression. It becomes a function that gives the elements for one
// item of the outermost loop, so that items which are not needed are not computed.
func (p *parser) generator(pos syntax.Position, body syntax.Expr) syntax.Expr {
	c, item := p.comprehension(pos, body), p.hiddenVariable(pos)
	outermost := c.Clauses[0].(*syntax.ForClause)
	items := outermost.X
	outermost.X = tuple(pos, item())
	return p.call(Generator, pos, items, &syntax.LambdaExpr{Lambda: pos, Params: []syntax.Expr{item()}, Body: c})
}

// arguments parses a call of f, from after its opening parenthesis.
func (p *parser) arguments(f syntax.Expr, pos syntax.Position) syntax.Expr {
	var positional, named, dicts []syntax.Expr
	for !p.is(")") {
		switch start := p.mark(); {
		case p.accept("**"):
			dicts = append(dicts, p.expression())
		case start.kind == identifier && p.secondIs("="):
			named = append(named, binary(p.name(), syntax.EQ, p.next().pos, p.expression()))
		case p.accept("*"):
			positional = append(positional, unary(syntax.STAR, start.pos, p.expression()))
		case len(named)+len(dicts) > 0:
			failAt(start.pos, "a positional argument cannot follow a keyword argument")
		default:
			x := p.expression()
			if p.is("for") {
				x = p.generator(start.pos, x)
			}
			if _, isName := f.(*syntax.Ident); isName && len(positional) == 0 {
				p.record(x, start)
			}
			positional = append(positional, x)
		}
		if !p.accept(",") {
			break
		}
	}
	// Starlark takes one *x and one **x, after all other arguments.
	if star := slices.IndexFunc(positional, isStarred); star >= 0 {
		positional, named = positional[:star], append(named, unary(syntax.STAR, pos, p.spread(List, pos, positional[star:])))
	}
	if len(dicts) == 1 {
		named = append(named, unary(syntax.STARSTAR, pos, dicts[0]))
	} else if len(dicts) > 1 {
		named = append(named, unary(syntax.STARSTAR, pos, p.call(Merge, pos, dicts...)))
	}
	return &syntax.CallExpr{Fn: f, Lparen: pos, Args: slices.Concat(positional, named), Rparen: p.expect(")")}
}

// subscript parses the key of x[key], from after its opening bracket.
func (p *parser) subscript(x syntax.Expr, pos syntax.Position) syntax.Expr {
	key := p.moreItems(pos, p.axis(), p.axis)
	return &syntax.IndexExpr{X: p.through(Subscripted, pos, x), Lbrack: pos, Y: key, Rbrack: p.expect("]")}
}

// axis parses an index or a slice.
func (p *parser) axis() syntax.Expr {
	var bounds [3]syntax.Expr
	if !p.is(":") {
		if bounds[0] = p.item(); !p.is(":") || isStarred(bounds[0]) {
			return bounds[0]
		}
	}
	pos := p.peek().pos
	for i := 1; i < len(bounds) && p.accept(":"); i++ {
		if !p.is(":") && !p.is(",") && !p.is("]") {
			bounds[i] = p.expression()
		}
	}
	var constants [3]*int64
	name, allConstant, stepped := "<slice ", true, bounds[2] != nil
	for i, bound := range bounds {
		if bound == nil {
			bounds[i] = ident(pos, "None")
		} else if n, ok := constantInt(bound); ok {
			constants[i], name = &n, name+fmt.Sprint(n)
		} else {
			allConstant = false
		}
		name += "::>"[i : i+1]
	}
	switch {
	case allConstant:
		p.file.Slices[name] = constants
		return p.hook(name, pos)
	case stepped:
		return p.call(SteppedSlice, pos, bounds[:]...)
	}
	return index(p.through(Slice, pos, bounds[0]), pos, bounds[1])
}

func constantInt(e syntax.Expr) (n int64, ok bool) {
	switch e := unparen(e).(type) {
	case *syntax.UnaryExpr:
		n, ok = constantInt(e.X)
		return -n, ok && e.Op == syntax.MINUS
	case *syntax.Literal:
		n, ok = e.Value.(int64)
	}
	return n, ok
}
