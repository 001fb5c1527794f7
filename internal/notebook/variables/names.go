package variables

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file decides whether a name in a cell means what an earlier cell's statement declared. As later in one Go
// function, that hides a package, a builtin function and an earlier cell's declaration above %%. Where the
// variable could not be meant, the hidden name is, so that a cell such as `rand := rand.New(source)` can run again.

var builtinFunctions = strings.Fields("append cap clear close complex copy delete imag len make max min new panic print println real recover")

// meansStored reports whether id, which stands in the cell's statements, means the stored name.
func (c *cell) meansStored(id *ast.Ident, r role) bool {
	e, global := c.store.entries[id.Name], c.global[id.Name]
	if e.Name == "" || id.Obj != nil && declarationOf(id) != global || global != nil && !c.isHidden(id.Name) {
		return false
	}
	isType := e.declaration != nil && e.declaration.operands == nil
	switch {
	case r == asCallee && (global != nil || slices.Contains(builtinFunctions, id.Name)):
		return e.IsFunction || isType
	case r == asLiteralType && global != nil:
		return isType
	case c.isPackage(id, r):
		return e.declaration == nil && c.hasMember(e.Type, c.selected[id])
	}
	return true
}

// isHidden reports whether a statement has declared name since it was declared above %%.
func (c *cell) isHidden(name string) bool {
	return c.declares(name) && c.store.entries[name].Name != "" && c.placeOf(c.global[name].Pos()).Cell != c.number
}

// hidingDeclaration returns a stored constant or type that hides a declaration above %%, if name is one or uses one.
// Stored declarations are compiled beside those above %%, so the two cannot have the same name.
func (c *cell) hidingDeclaration(name string, seen map[string]bool) string {
	d := c.store.entries[name].declaration
	if d == nil || seen[name] {
		return ""
	} else if seen[name] = true; c.isHidden(name) {
		return name
	}
	for _, used := range d.uses {
		if hiding := c.hidingDeclaration(used, seen); hiding != "" {
			return hiding
		}
	}
	return ""
}

// A member is a name that may be a field or a method of a type, which is given as by snapshot.TypeName.
type member struct{ typ, name string }

// hasMember reports whether a variable of the type has that field or method. Only the compiler knows that, so
// a new question is added to c.questions, and the cell is planned again when they have been answered.
func (c *cell) hasMember(typ, name string) bool {
	if typ != "error" && !strings.Contains(typ, ".") && !strings.Contains(typ, "{") || strings.HasPrefix(typ, "[") || strings.HasPrefix(typ, "map[") {
		return false
	}
	m := member{typ, name}
	has, answered := c.store.members[m]
	if answered {
		return has
	}
	if _, err := c.typeImports.clone().typeExpression(typ, c.hasType); err != nil {
		return true // the cell then fails, and says why
	}
	if !slices.Contains(c.questions, m) {
		c.questions = append(c.questions, m)
	}
	return false
}

// probe returns declarations that make the compiler answer c.questions by its errors. The last always fails,
// which stops the build and shows that the others were checked.
func (c *cell) probe(imports *imports) (lines []string) {
	for i, m := range c.questions {
		typ, _ := imports.typeExpression(m.typ, c.hasType) // hasMember has checked it
		lines = append(lines, fmt.Sprintf("//line question:%d\nfunc _(v %s) { _ = v.%s }", i+1, typ, m.name))
	}
	return append(lines, "var _ = "+endOfProbe)
}

const endOfProbe = "_endOfProbe"

var missingMember = regexp.MustCompile(`(?m)^\S*question:(\d+): v\.\S+ undefined`)

// takeAnswers stores what the compiler's output says of c.questions, and reports whether it got as far as them.
func (c *cell) takeAnswers(output string) bool {
	if !strings.Contains(output, "undefined: "+endOfProbe) {
		return false
	}
	for _, m := range c.questions {
		c.store.members[m] = true
	}
	for _, match := range missingMember.FindAllStringSubmatch(output, -1) {
		if line, _ := strconv.Atoi(match[1]); line >= 1 && line <= len(c.questions) {
			c.store.members[c.questions[line-1]] = false
		}
	}
	return true
}

// packagePrefix makes the second name of a package that a loaded variable hides.
const packagePrefix = "_package_"

// unhidePackages lets the statements reach the packages that loaded variables hide, by their second names.
func (c *cell) unhidePackages(edits *editor, imports *imports) {
	hidden, usedAbove := map[string]bool{}, map[string]bool{}
	for _, use := range c.plan.Used {
		hidden[use.Name] = true
	}
	eachName(c.file, func(id *ast.Ident, r role) {
		switch {
		case !hidden[id.Name] || !c.isPackage(id, r) || c.stored[id]:
		case id.Pos() < c.body.Lbrace || id.Pos() > c.body.Rbrace:
			usedAbove[id.Name] = true
		default:
			imports.add(packagePrefix+id.Name, c.imports[id.Name])
			edits.replace(id.Pos(), id.End(), packagePrefix+id.Name)
		}
	})
	for _, spec := range c.file.Imports {
		if name, _ := importOf(spec); hidden[name] && !usedAbove[name] {
			edits.replace(spec.Pos(), spec.Path.Pos(), "_ ")
		}
	}
}
