package variables

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
)

// A declaration declares constants or types among a cell's statements. GoNB remembers only those above
// the %% line, so these are kept as source, for the later cells that need them.
type declaration struct {
	text    string
	names   []declaredName
	uses    []string          // the other names that the text refers to
	imports map[string]string // the paths of the packages that it refers to, by name
	// operands holds, for each constant that is declared, the names in its expression.
	operands map[string][]string
}

type declaredName struct {
	name   string
	offset int // in the text
}

func (p *program) newDeclaration(d *ast.GenDecl) *declaration {
	kept := &declaration{text: string(p.textOf(d)), imports: map[string]string{}, operands: operandsIn(d)}
	for _, id := range namesIn(d) {
		kept.names = append(kept.names, declaredName{id.Name, int(id.Pos() - d.Pos())})
	}
	eachName(d, func(id *ast.Ident, r role) {
		if p.isPackage(id, r) {
			kept.imports[id.Name] = p.imports[id.Name]
		} else {
			kept.uses = append(kept.uses, id.Name)
		}
	})
	return kept
}

// source returns the declaration, with the blank name in place of each one that is not current.
func (d *declaration) source(current func(name string) bool) string {
	text := d.text
	for _, n := range slices.Backward(d.names) {
		if !current(n.name) {
			text = text[:n.offset] + "_" + text[n.offset+len(n.name):]
		}
	}
	return text
}

// operandsIn returns the names in the expression of each constant that d declares, or nil if d declares types.
func operandsIn(d *ast.GenDecl) map[string][]string {
	if d.Tok != token.CONST {
		return nil
	}
	operands := map[string][]string{}
	var values []ast.Expr // a line without values repeats those above it
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		if spec.Values != nil {
			values = spec.Values
		}
		for i, name := range spec.Names[:min(len(spec.Names), len(values))] {
			eachName(values[i], func(id *ast.Ident, _ role) { operands[name.Name] = append(operands[name.Name], id.Name) })
		}
	}
	return operands
}

// digestConstants returns a digest of the definition of each of the names that is a constant.
func (c *cell) digestConstants(names []string) map[string]string {
	digests := map[string]string{}
	for _, name := range names {
		if spec, ok := c.global[name].(*ast.ValueSpec); ok {
			digests[name] = c.digests.of(spec).digest()
		} else if e := c.store.entries[name]; e.declaration != nil && e.declaration.operands != nil {
			digests[name] = e.origin.digest()
		}
	}
	return digests
}

// redefinedOperand returns a constant that the stored constant of that name was computed from, and that has
// since been redefined, or "". The stored source would then give another value than it first did.
func (c *cell) redefinedOperand(name string) string {
	then := c.store.entries[name].constants
	operands := slices.Sorted(maps.Keys(then))
	now := c.digestConstants(operands)
	for _, operand := range operands {
		if now[operand] != then[operand] || operand == name {
			return operand
		}
		if redefined := c.redefinedOperand(operand); redefined != "" {
			return redefined
		}
	}
	return ""
}
