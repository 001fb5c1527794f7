package python

import (
	"fmt"
	"strings"

	"go.starlark.net/syntax"
)

// A parser reads tokens by recursive descent.
type parser struct {
	file   *File
	source string
	tokens []token
	at     int // the index of the next token

	depth     int            // how deeply the parser has recursed
	function  *functionScope // the def being parsed, or nil at the top level
	loop      *loopScope     // the innermost loop of that function, or nil
	mentioned []string       // the variables so far, in order
	hidden    int            // the number of hidden variables so far
	// boolVariables holds the names that have been assigned a bool, in any function.
	boolVariables map[string]bool
	// spreads holds the items of each list or tuple with a starred one, in case it is the target of an assignment.
	spreads map[syntax.Expr][]syntax.Expr
}

const maxDepth = 400

// nest counts a level of recursion, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		failAt(p.peek().pos, "the code is nested too deeply")
	}
	return func() { p.depth-- }
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) next() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// is reports whether the next token is the given operator, bracket or keyword.
func (p *parser) is(text string) bool { return p.peek().kind == symbol && p.peek().text == text }

// secondIs is like is, for the token after the next.
func (p *parser) secondIs(text string) bool {
	return p.at+1 < len(p.tokens) && p.tokens[p.at+1].text == text
}

func (p *parser) accept(text string) bool { return p.is(text) && p.next().kind == symbol }

func (p *parser) expect(text string) syntax.Position {
	if !p.is(text) {
		p.unexpected("'" + text + "'")
	}
	return p.next().pos
}

func (p *parser) name() *syntax.Ident {
	if p.peek().kind != identifier {
		p.unexpected("a name")
	}
	t := p.next()
	return ident(t.pos, t.text)
}

// unsupported gives the name of each feature that is refused, and advice, by the token that starts it.
var unsupported = map[string][2]string{
	"class":    {"classes", "use functions, and a dict for the fields"},
	"try":      {"try", "an error always stops the program"},
	"with":     {"with", ""},
	"async":    {"async", ""},
	"await":    {"await", ""},
	"yield":    {"yield", "return a list"},
	"nonlocal": {"nonlocal", "keep the value in a list or a dict"},
	":=":       {":= operator", "assign in a statement of its own"},
}

func (p *parser) unexpected(want string) {
	t := p.peek()
	if feature, ok := unsupported[t.text]; ok {
		refuse(t.pos, feature[0], feature[1])
	}
	failAt(t.pos, "got %v, want %s", t, want)
}

func refuse(pos syntax.Position, feature, advice string) {
	failAt(pos, "%s", strings.TrimSuffix("the shell does not support Python's "+feature+"; "+advice, "; "))
}

// A mark is a place from which source text can be recorded.
type mark struct {
	token
	mentioned int
}

func (p *parser) mark() mark { return mark{p.peek(), len(p.mentioned)} }

// record notes the text from start to the last token read as the source of n.
func (p *parser) record(n syntax.Node, start mark) {
	last := p.at - 1
	for p.tokens[last].kind <= dedent {
		last--
	}
	text := p.source[start.offset : p.tokens[last].offset+len(p.tokens[last].text)]
	if _, isDef := n.(*syntax.DefStmt); isDef && start.pos.Col > 1 {
		text = strings.ReplaceAll(text, "\n"+p.source[strings.LastIndexByte(p.source[:start.offset], '\n')+1:start.offset], "\n")
	}
	p.file.Sources[n] = Source{text, p.mentioned[start.mentioned:]}
}

// localMark ends the name of a local variable that holds a hook.
const localMark = "'"

// hook returns a reference to a hook. A loop in a function reads it from a local variable, because
// Starlark looks a predeclared name up in a map at every use.
func (p *parser) hook(name string, pos syntax.Position) syntax.Expr {
	if p.function == nil || p.loop == nil {
		return ident(pos, name)
	}
	p.function.hooks[name] = true
	return ident(pos, name+localMark)
}

// through returns hook[x].
func (p *parser) through(hook string, pos syntax.Position, x syntax.Expr) syntax.Expr {
	return index(p.hook(hook, pos), pos, x)
}

// call returns hook(args...).
func (p *parser) call(hook string, pos syntax.Position, args ...syntax.Expr) syntax.Expr {
	return call(ident(pos, hook), pos, args...)
}

// hiddenVariable returns a function that makes references to a new variable, which no user can name.
func (p *parser) hiddenVariable(pos syntax.Position) func() syntax.Expr {
	p.hidden++
	name := fmt.Sprintf("<variable %d>", p.hidden)
	return func() syntax.Expr { return ident(pos, name) }
}

func ident(pos syntax.Position, name string) *syntax.Ident {
	return &syntax.Ident{NamePos: pos, Name: name}
}

func index(x syntax.Expr, pos syntax.Position, key syntax.Expr) syntax.Expr {
	return &syntax.IndexExpr{X: x, Lbrack: pos, Y: key, Rbrack: pos}
}

func call(f syntax.Expr, pos syntax.Position, args ...syntax.Expr) *syntax.CallExpr {
	return &syntax.CallExpr{Fn: f, Lparen: pos, Args: args, Rparen: pos}
}

func list(pos syntax.Position, items ...syntax.Expr) syntax.Expr {
	return &syntax.ListExpr{Lbrack: pos, List: items, Rbrack: pos}
}

func tuple(pos syntax.Position, items ...syntax.Expr) syntax.Expr {
	return &syntax.TupleExpr{Lparen: pos, List: items, Rparen: pos}
}

func unary(op syntax.Token, pos syntax.Position, x syntax.Expr) syntax.Expr {
	return &syntax.UnaryExpr{OpPos: pos, Op: op, X: x}
}

func binary(x syntax.Expr, op syntax.Token, pos syntax.Position, y syntax.Expr) syntax.Expr {
	return &syntax.BinaryExpr{X: x, OpPos: pos, Op: op, Y: y}
}

func assign(target syntax.Expr, pos syntax.Position, value syntax.Expr) syntax.Stmt {
	return &syntax.AssignStmt{OpPos: pos, Op: syntax.EQ, LHS: target, RHS: value}
}

func unparen(e syntax.Expr) syntax.Expr {
	if p, ok := e.(*syntax.ParenExpr); ok {
		return unparen(p.X)
	}
	return e
}
