// Package python parses the subset of Python that the shell runs, and gives a Starlark syntax tree
// whose positions are those of the source.
//
// What Starlark lacks, or reads differently, becomes a use of a hook: a predeclared value, such as
// Subscripted, that the program which runs the tree must supply. The rest of Python is refused by name.
package python

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// These hooks are indexed, as in hook[x], which costs Starlark far less than a call. Their names are
// not identifiers, so they cannot clash with a user's.
const (
	Subscripted = "<subscripted>" // x[key] is Subscripted[x][key]
	Updated     = "<updated>"     // "x[key] *= y" is "Updated[x][key] *= y", and so with -=, &=, |= and ^=
	Iterated    = "<iterated>"    // a loop over x runs over Iterated[x]
	Receiver    = "<receiver>"    // x.name is Receiver[x].name
	Percent     = "<percent>"     // x % y is Percent[x] % y
	Divisor     = "<divisor>"     // x // y is x // Divisor[y]
	Summand     = "<summand>"     // a comparison x that is used in arithmetic is Summand[x]
	Inverted    = "<inverted>"    // ~x, for a comparison x, is ~Inverted[x]
	Slice       = "<slice>"       // a:b in a subscript is Slice[a][b]
)

// These hooks are called.
const (
	SteppedSlice = "<stepped slice>" // (start, stop, step)
	Join         = "<join>"          // (strings): the parts of an f-string as one
	Format       = "<format>"        // (value, format, conversion): a field of an f-string
	List         = "<list>"          // (iterable)
	Tuple        = "<tuple>"         // (iterable)
	Set          = "<set>"           // (iterable)
	Dict         = "<dict>"          // (pairs)
	Merge        = "<merge>"         // (*dicts): one dict with the entries of all
	Generator    = "<generator>"     // (iterable, f): yields the elements of the list f(item), for each item
	Unpack       = "<unpack>"        // (iterable, before, after): the values for targets around a starred one
	DeleteItem   = "<delete item>"   // (x, key)
	Raise        = "<raise>"         // (exception, *arguments): stops with an error
	Import       = "<import>"        // (module, name, variable): the module's member, the module if name is "", or all if "*"
)

// These hooks are plain values.
const (
	Ellipsis = "<ellipsis>"
	Deleted  = "<deleted>" // "del x" assigns it to x
	Globals  = "<globals>" // its attributes are the global variables
)

// Operators lists the operators for which "x op y" is OperatorHook(op)[x][y]. & | ^ and - take this
// form only where an operand may be a bool or a set, and the last five only where a variable is updated.
var Operators = strings.Fields("< <= > >= == != in is @ ** @= **= & | ^ - &= |= ^= -= *=")

// OperatorHook returns the name of the hook for one of Operators.
func OperatorHook(op string) string { return operatorPrefix + op + ">" }

const operatorPrefix = "<operator "

// Operation reports whether e applies one of Operators, and returns its parts.
func Operation(e syntax.Expr) (op string, x, y syntax.Expr, ok bool) {
	if outer, ok := e.(*syntax.IndexExpr); ok {
		if inner, ok := outer.X.(*syntax.IndexExpr); ok {
			if hook, ok := inner.X.(*syntax.Ident); ok && strings.HasPrefix(hook.Name, operatorPrefix) {
				return strings.TrimSuffix(strings.TrimSuffix(hook.Name[len(operatorPrefix):], localMark), ">"), inner.Y, outer.Y, true
			}
		}
	}
	return "", nil, nil, false
}

// Operand returns e without its parentheses, and without the hooks Percent, Divisor, Summand and Inverted,
// which leave an array as it is.
func Operand(e syntax.Expr) syntax.Expr {
	if wrapped, ok := unparen(e).(*syntax.IndexExpr); ok {
		if slices.Contains([]string{Percent, Divisor, Summand, Inverted}, hookOf(wrapped.X)) {
			return Operand(wrapped.Y)
		}
	}
	return unparen(e)
}

// A File is a parsed program. It assigns each global variable x as Globals.x, and reads it as a
// predeclared name. Several files can therefore share their variables, as the inputs of a shell do.
type File struct {
	*syntax.File
	Assigned   map[string]bool // the global variables that it assigns
	ImportsAll bool            // it has "from module import *"
	// Slices holds the start, stop and step of each slice whose bounds are constant, under the name of a
	// hook that stands for that slice. A bound that is left out is nil.
	Slices map[string][3]*int64
	// Sources holds the source of each def and lambda, and of the first argument of each call of a name.
	Sources map[syntax.Node]Source
}

// A Source is a piece of a program as it was written.
type Source struct {
	Text  string
	names []string
}

// Names returns the variables that the text mentions, local ones included, in sorted order.
func (s Source) Names() []string { return slices.Compact(slices.Sorted(slices.Values(s.names))) }

// Options are the Starlark options that a parsed file needs.
var Options = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// Parse parses source, which starts at the given line of the named file. An error is a syntax.Error.
func Parse(name string, line int, source string) (file *File, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case syntax.Error:
			file, err = nil, r
		default:
			panic(r)
		}
	}()
	file = &File{File: &syntax.File{Path: name, Options: Options},
		Assigned: map[string]bool{}, Slices: map[string][3]*int64{}, Sources: map[syntax.Node]Source{}}
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	p := &parser{file: file, source: source, tokens: tokenize(source, syntax.MakePosition(&name, int32(line), 1)),
		spreads: map[syntax.Expr][]syntax.Expr{}, boolVariables: map[string]bool{}}
	for p.peek().kind != endOfFile {
		file.Stmts = append(file.Stmts, p.statement()...)
	}
	return file, nil
}
