package variables

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/cellsource"
)

// describeLoaders adds the code that tells package cellsource what the cell's functions are made of, so that
// Keep can compare a loader with an earlier one. The literal in s.Keep(ctx, "w", func() … { … x … }) becomes:
//
//	_loaders.Function("57", func() … { … x … }, &x)
//
// It returns the description of each function and type.
func (c *cell) describeLoaders(edits *editor) map[string]cellsource.Code {
	described, globals := map[string]cellsource.Code{}, map[string]bool{}
	var describe func(key string, n ast.Node)
	var wrap func(*ast.FuncLit)
	describe = func(key string, n ast.Node) {
		reached := c.digests.of(n)
		described[key] = cellsource.Code{
			Digest: reached.digest(), Globals: slices.Sorted(maps.Keys(reached.globals)), Packages: slices.Sorted(maps.Keys(reached.packages)),
		}
		for name := range reached.globals {
			globals[name] = true
			eachLiteralIn(c.global[name], wrap)
		}
	}
	wrap = func(literal *ast.FuncLit) {
		key := fmt.Sprint(literal.Pos())
		captured, isGeneric := c.capturedBy(literal)
		if _, done := described[key]; done || isGeneric {
			return
		}
		describe(key, literal)
		pointers := ""
		for _, id := range captured {
			pointers += ", &" + id.Name
			if !c.stored[id] {
				eachLiteralIn(declarationOf(id), wrap)
			}
		}
		edits.insert(literal.Pos(), fmt.Sprintf("_loaders.Function(%q, ", key))
		edits.insert(literal.End(), pointers+")")
	}
	for n := range ast.Preorder(c.file) {
		if literal, ok := n.(*ast.FuncLit); ok && literal.Type.Params.NumFields() == 0 && literal.Type.Results.NumFields() == 2 {
			wrap(literal)
		}
	}

	var calls []string
	for _, name := range slices.Sorted(maps.Keys(c.global)) {
		switch n := c.global[name].(type) {
		case *ast.TypeSpec:
			describe(name, n)
		case *ast.FuncDecl:
			if n.Type.TypeParams == nil && name != "init" && name != "_" && c.isUsedAsValue(name) {
				describe(name, n)
				calls = append(calls, fmt.Sprintf("_loaders.Function(%q, %[1]s)", name))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(globals)) {
		calls = append(calls, fmt.Sprintf("_loaders.Global(%q, &%[1]s)", name))
	}
	edits.insert(c.main.Pos(), "var _ = _loaders.Global; func init() { "+strings.Join(calls, "; ")+" }; ")
	return described
}

func (c *cell) isUsedAsValue(function string) (used bool) {
	eachName(c.file, func(id *ast.Ident, r role) { used = used || id.Name == function && r != asCallee })
	return used || slices.Contains(c.functions, function)
}

// capturedBy returns the first use of each variable that the literal takes from the function around it.
// isGeneric is set if it also takes a type parameter.
func (c *cell) capturedBy(literal *ast.FuncLit) (captured []*ast.Ident, isGeneric bool) {
	eachName(literal, func(id *ast.Ident, _ role) {
		declared := declarationOf(id)
		isOuter := declared != nil && declared != c.global[id.Name] && (id.Obj.Pos() < literal.Pos() || id.Obj.Pos() >= literal.End())
		_, isParameter := declared.(*ast.Field)
		isGeneric = isGeneric || isOuter && isParameter && id.Obj.Kind == ast.Typ
		isVariable := isOuter && id.Obj.Kind == ast.Var || c.stored[id] && c.store.entries[id.Name].declaration == nil
		if isVariable && !slices.ContainsFunc(captured, func(other *ast.Ident) bool { return other.Name == id.Name }) {
			captured = append(captured, id)
		}
	})
	return captured, isGeneric
}

// eachLiteralIn calls visit with each function literal that a declaration gives to a variable.
func eachLiteralIn(declaration ast.Node, visit func(*ast.FuncLit)) {
	var values []ast.Expr
	switch d := declaration.(type) {
	case *ast.AssignStmt:
		values = d.Rhs
	case *ast.ValueSpec:
		values = d.Values
	}
	for _, value := range values {
		if literal, ok := value.(*ast.FuncLit); ok {
			visit(literal)
		}
	}
}
