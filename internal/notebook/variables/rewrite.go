package variables

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// An editor collects changes to a program. They add no line.
type editor struct{ edits []edit }

type edit struct {
	from, to token.Pos
	code     string
}

func (e *editor) replace(from, to token.Pos, code string) {
	e.edits = append(e.edits, edit{from, to, code})
}

// insert adds code at pos, after any code that has already been added there.
func (e *editor) insert(pos token.Pos, code string) { e.replace(pos, pos, code) }

func (e *editor) apply(p *program) (text []byte) {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	copied := 0
	for _, change := range e.edits {
		// The line directive keeps the columns in the compiler's errors right.
		at := p.position(change.to)
		text = fmt.Appendf(append(text, p.text[copied:p.offset(change.from)]...), "%s/*line %s:%d:%d*/", change.code, p.path, at.Line, at.Column)
		copied = at.Offset
	}
	return append(text, p.text[copied:]...)
}

// rewrite returns main.go with the code that loads, saves and shows, or nil if the cell needs none. It also
// returns what the program is told of its source. For the statements `y := x + 1` and `y`, main becomes:
//
//	_cell := _carry.Begin(nil); x := *new(int); _cell.Load(&x); defer _cell.End(); {
//	y := x + 1; _cell.Declare("y", &y)
//	_nb.Show(_cell.Shown(y))
//	}
//
// The statements get a block of their own, so that they can declare a loaded name again.
func (c *cell) rewrite() ([]byte, cellsource.Description) {
	description := cellsource.Description{Path: c.path, Places: c.places}
	named := c.usesNamedTensors()
	if !c.hasVariables() && c.shown == nil && !named {
		return nil, description
	}
	imports, host := c.typeImports.clone(), "nil"
	imports.add("_carry", bridgeModule+"/carry")
	if named || slices.ContainsFunc(c.loaded(), func(r snapshot.Record) bool { return r.Context }) {
		imports.add("_library", bridgeModule+"/library")
		host = "_library.Host{}"
	}
	var edits editor
	edits.insert(c.body.Lbrace+1, "; _cell := _carry.Begin("+host+"); "+c.loadCode()+"defer _cell.End(); {")
	before, after := "_nb.Show(_cell.Shown(", "))"
	if _, isCall := c.shown.(*ast.CallExpr); isCall {
		before, after = "_nb.Show(", ")"
	}
	if c.shown != nil {
		imports.add("_nb", nbPackage)
		edits.insert(c.shown.Pos(), before)
	}
	c.unhidePackages(&edits, imports)
	if named {
		imports.add("_loaders", bridgeModule+"/loaders")
		description.Code = c.describeLoaders(&edits)
	}
	for _, statement := range c.body.List {
		for _, id := range variablesIn(statement) {
			edits.insert(statement.End(), fmt.Sprintf("; _cell.Declare(%q, &%s)", id.Name, id.Name))
		}
	}
	if c.shown != nil {
		edits.insert(c.shown.End(), after)
	}
	edits.insert(c.body.Rbrace, "}")
	edits.insert(c.file.Name.End(), "; "+strings.Join(imports.declarations(), "; "))
	return edits.apply(c.program), description
}

// loadCode returns the statements that declare and load the earlier variables.
func (c *cell) loadCode() string {
	if len(c.plan.Used) == 0 {
		return ""
	}
	var code strings.Builder
	for _, typ := range c.otherTypes {
		fmt.Fprintf(&code, "_cell.Types((*%s)(nil)); ", typ)
	}
	for _, name := range c.functions {
		fmt.Fprintf(&code, "_cell.Function(%q, %s); ", name, name)
	}
	// One statement declares them all, since a variable may have the name of another one's type.
	var names, zeros []string
	for i, use := range c.plan.Used {
		names, zeros = append(names, use.Name), append(zeros, "*new("+c.usedTypes[i]+")")
	}
	return code.String() + strings.Join(names, ", ") + " := " + strings.Join(zeros, ", ") + "; _cell.Load(&" + strings.Join(names, ", &") + "); "
}
