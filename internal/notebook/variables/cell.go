package variables

import (
	"errors"
	"fmt"
	"go/ast"
	"maps"
	"slices"

	"github.com/gpukit-go/gpukit/internal/notebook/carry"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// A cell is a program, and what it needs of the earlier cells.
type cell struct {
	*program
	number  int
	store   *store
	digests *digester

	plan         carry.Plan
	usedTypes    []string // the source of the type of each of plan.Used
	otherTypes   []string // the source of the other types that loading may need
	functions    []string // the declared functions that the loaded values hold
	typeImports  *imports
	declarations []*declaration
	shown        ast.Expr            // the last expression, or nil if nothing is to be shown
	stored       map[*ast.Ident]bool // the names in the statements that mean a stored variable, constant or type
	tags         []string            // for the build; see buildTags
	questions    []member            // for the compiler; until they are answered, the plan is not final
}

// planCell finds what the program needs from the store. It returns an error, in the form of the
// compiler's, if the program uses a variable that cannot be loaded.
func planCell(p *program, number int, s *store, b bridge) (*cell, error) {
	c := &cell{program: p, number: number, store: s, digests: newDigester(p, s), typeImports: newImports(b), stored: map[*ast.Ident]bool{}}
	var refusals []error
	refuse := func(id *ast.Ident, message string) {
		at := p.position(id.Pos())
		refusals = append(refusals, fmt.Errorf("./main.go:%d:%d: %s", at.Line, at.Column, message))
	}
	done := map[string]bool{}
	eachName(p.body, func(id *ast.Ident, r role) {
		e := s.entries[id.Name]
		if c.stored[id] = c.meansStored(id, r); done[id.Name] || !c.stored[id] {
			return
		}
		if e.declaration != nil {
			if name := c.hidingDeclaration(id.Name, map[string]bool{}); name != "" && r != asKey {
				refuse(id, fmt.Sprintf("%s was declared above %%%% in %v, and later again after %%%%. Run %%rm %[1]s to use the later one, or %%drop %[1]s to use the earlier", name, p.placeOf(p.global[name].Pos())))
			}
			done[id.Name] = c.needDeclaration(id.Name)
			if operand := c.redefinedOperand(id.Name); operand != "" && r != asKey {
				refuse(id, fmt.Sprintf("the constant %s from an earlier cell cannot be used: it was computed from %s, which has been redefined. Declare it again", id.Name, operand))
			}
			return
		}
		err := c.use(e.Record, id)
		if err != nil && r == asKey {
			c.stored[id] = false
			return
		}
		if done[id.Name] = true; err != nil {
			refuse(id, carry.Refusal(id.Name, err.Error()))
		}
	})
	if c.questions != nil {
		return c, nil
	}
	c.addSharing()
	c.shown = c.lastExpression()
	return c, errors.Join(refusals...)
}

// declares reports whether the program declares name at its top level.
func (c *cell) declares(name string) bool { return c.global[name] != nil }

// needDeclaration adds the stored declaration of name, and those that it uses. It reports whether the
// program then has a constant or type of that name.
func (c *cell) needDeclaration(name string) bool {
	d := c.store.entries[name].declaration
	if c.declares(name) || d == nil {
		return c.declares(name)
	}
	if !slices.Contains(c.declarations, d) {
		c.declarations = append(c.declarations, d)
		for _, used := range d.uses {
			c.needDeclaration(used)
		}
	}
	return true
}

// hasType reports whether the program has a type of that name, after adding its stored declaration.
func (c *cell) hasType(name string) bool {
	_, isType := c.global[name].(*ast.TypeSpec)
	return isType || !c.declares(name) && c.needDeclaration(name)
}

func (c *cell) use(r snapshot.Record, id *ast.Ident) error {
	if r.Problem != "" {
		return errors.New(r.Problem)
	}
	typ, err := c.typeImports.typeExpression(r.Type, c.hasType)
	if err != nil {
		return err
	}
	c.plan.Used = append(c.plan.Used, carry.Use{Record: r, Place: c.placeOf(id.Pos()).String()})
	c.usedTypes = append(c.usedTypes, typ)
	c.needContents(r)
	return nil
}

// needContents adds the types and functions that r's value holds, as far as the program has them.
// Loading reports any that it then lacks.
func (c *cell) needContents(r snapshot.Record) {
	for _, name := range r.Types {
		c.needType(name)
	}
	for name, digest := range c.store.entries[r.Name].functions {
		if digest == c.digests.ofFunction(name) && !slices.Contains(c.functions, name) {
			c.functions = append(c.functions, name)
		}
	}
}

func (c *cell) needType(name string) {
	if typ, err := c.typeImports.typeExpression(name, c.hasType); err == nil && !slices.Contains(c.otherTypes, typ) {
		c.otherTypes = append(c.otherTypes, typ)
	}
}

// addSharing adds the variables that share memory with those that the cell uses.
func (c *cell) addSharing() {
	files, used := map[string]bool{}, map[string]bool{}
	for _, use := range c.plan.Used {
		files[use.File], used[use.Name] = use.File != "", true
	}
	for _, name := range slices.Sorted(maps.Keys(c.store.entries)) {
		if r := c.store.entries[name].Record; files[r.File] && !used[name] {
			c.plan.Sharing = append(c.plan.Sharing, r)
			c.needType(r.Type)
			c.needContents(r)
		}
	}
}

// loaded returns the records of all variables that the cell loads.
func (c *cell) loaded() []snapshot.Record {
	records := slices.Clone(c.plan.Sharing)
	for _, use := range c.plan.Used {
		records = append(records, use.Record)
	}
	return records
}

// hasVariables reports whether the cell loads or declares a variable.
func (c *cell) hasVariables() bool {
	return len(c.plan.Used) > 0 || slices.ContainsFunc(c.body.List, func(s ast.Stmt) bool { return variablesIn(s) != nil })
}

// usesNamedTensors reports whether the program calls a Keep or Kept of gpukit, as far as names can tell.
func (c *cell) usesNamedTensors() bool {
	for n := range ast.Preorder(c.file) {
		if selector, ok := n.(*ast.SelectorExpr); ok && (selector.Sel.Name == "Keep" || selector.Sel.Name == "Kept") {
			return true
		}
	}
	return false
}
