package gofrontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
)

// A call of func both[T any](x T) pair[T, T] doubles the written-out size of a type that the source never
// spells. Thirty such calls in a row keep the type checker busy for minutes, and it cannot be interrupted.
// This file therefore bounds, from the syntax alone, the factor by which inference may enlarge a type. That
// factor is called growth. Names are not resolved, so a name has the largest growth of its declarations.

const (
	maxDoublings = 10
	maxGrowth    = 1 << maxDoublings
)

// growthFactors maps a name to its growth. A missing name has the growth 1.
type growthFactors map[string]int

func (f growthFactors) of(name string) int { return max(1, f[name]) }

func (f growthFactors) raise(name string, growth int) { f[name] = max(f[name], growth) }

// timesGrowth returns a·b, or a number just above maxGrowth if that is less.
func timesGrowth(a, b int) int { return min(a*b, maxGrowth+1) }

type growthAnalysis struct {
	specs        map[string][]*ast.TypeSpec
	initialisers map[string]*ast.ValueSpec // of the package-level variables that have not been visited
	// types has the growth from a generic type's argument to one of its fields or elements, and functions
	// that from an argument to a result.
	types, functions, globals growthFactors
	runaway                   ast.Node
}

// firstRunawayType returns a place at which the growth may exceed maxGrowth, or nil.
func firstRunawayType(file *ast.File) ast.Node {
	g := growthAnalysis{
		specs: newTypeSizes(file).specs, initialisers: map[string]*ast.ValueSpec{},
		types: growthFactors{}, functions: growthFactors{}, globals: growthFactors{},
	}
	for n := range ast.Preorder(file) {
		if spec, ok := n.(*ast.TypeSpec); ok {
			g.check(spec, g.ofType(spec.Name.Name))
		}
	}
	for _, d := range file.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			g.functions.raise(d.Name.Name, g.check(d, g.ofFunction(d)))
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					for _, name := range spec.Names {
						g.initialisers[name.Name] = spec
					}
				}
			}
		}
	}
	for _, d := range file.Decls {
		g.ofCode(d, growthFactors{})
	}
	return g.runaway
}

// check returns growth, after recording n if it is the first place with too much.
func (g *growthAnalysis) check(n ast.Node, growth int) int {
	if growth > maxGrowth && g.runaway == nil {
		g.runaway = n
	}
	return growth
}

// typeParameters returns the names in a list of type parameters, which may be nil, and the growth through
// constraints such as B ~struct{ x, y A }, from which one is inferred from another.
func (g *growthAnalysis) typeParameters(list *ast.FieldList) (names map[string]bool, growth int) {
	names, growth = map[string]bool{}, 1
	if list == nil {
		return names, growth
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			names[name.Name] = true
		}
	}
	for _, field := range list.List {
		growth = timesGrowth(growth, max(1, g.mentions(field.Type, names)))
	}
	return names, growth
}

// mentions returns how often the type parameters occur in the syntax of a type.
func (g *growthAnalysis) mentions(root ast.Node, parameters map[string]bool) (count int) {
	ast.Inspect(root, func(n ast.Node) bool {
		if generic, arguments := splitInstance(n); generic != "" {
			for _, argument := range arguments {
				if inside := g.mentions(argument, parameters); inside > 0 {
					count += timesGrowth(inside, g.ofType(generic))
				}
			}
			return false
		}
		switch n := n.(type) {
		case *ast.Ident:
			if parameters[n.Name] {
				count++
			}
		case *ast.Field:
			count += max(1, len(n.Names)) * g.mentions(n.Type, parameters)
			return false
		}
		return true
	})
	return min(count, maxGrowth+1)
}

// ofWidest returns the growth of the field in which the type parameters occur most often.
func (g *growthAnalysis) ofWidest(fields *ast.FieldList, parameters map[string]bool) int {
	growth := 1
	for _, field := range fields.List {
		growth = max(growth, g.mentions(field.Type, parameters))
	}
	return growth
}

func (g *growthAnalysis) ofType(name string) int {
	if _, ok := g.types[name]; !ok {
		g.types[name] = maxGrowth + 1 // a generic type that refers to itself may grow at each selector
		growth := 1
		for _, spec := range g.specs[name] {
			parameters, _ := g.typeParameters(spec.TypeParams)
			if fields, ok := spec.Type.(*ast.StructType); ok && !spec.Assign.IsValid() {
				growth = max(growth, g.ofWidest(fields.Fields, parameters))
			} else {
				growth = max(growth, g.mentions(spec.Type, parameters))
			}
		}
		g.types[name] = growth
	}
	return g.types[name]
}

func (g *growthAnalysis) ofFunction(d *ast.FuncDecl) int {
	parameters, growth := g.typeParameters(d.Type.TypeParams)
	if d.Type.Results == nil {
		return growth
	}
	given := map[string]bool{} // a result that has the type of an argument is no larger
	for _, list := range []*ast.FieldList{d.Recv, d.Type.Params} {
		for i := 0; list != nil && i < len(list.List); i++ {
			given[types.ExprString(list.List[i].Type)] = true
		}
	}
	if d.Recv != nil {
		for n := range ast.Preorder(d.Recv) {
			_, arguments := splitInstance(n)
			for _, argument := range arguments {
				parameters[types.ExprString(argument)] = true
			}
		}
	}
	widest := 1
	for _, result := range d.Type.Results.List {
		if !given[types.ExprString(result.Type)] {
			widest = max(widest, g.mentions(result.Type, parameters))
		}
	}
	return timesGrowth(growth, widest)
}

func (g *growthAnalysis) ofGlobal(name string) int {
	if spec := g.initialisers[name]; spec != nil {
		for _, id := range spec.Names {
			delete(g.initialisers, id.Name)
		}
		declared := growthFactors{}
		g.ofCode(spec, declared)
		maps.Copy(g.globals, declared)
	}
	return g.globals.of(name)
}

// ofCode returns the growth of an expression's type. It enters the variables that root declares in locals.
func (g *growthAnalysis) ofCode(root ast.Node, locals growthFactors) int {
	ofAll := func(list ...ast.Expr) int {
		growth := 1
		for _, e := range list {
			growth = max(growth, g.ofCode(e, locals))
		}
		return growth
	}
	declare := func(name ast.Expr, growth int) {
		if id, ok := name.(*ast.Ident); ok {
			locals.raise(id.Name, growth)
		}
	}
	switch n := root.(type) {
	case *ast.Ident:
		return max(locals.of(n.Name), g.ofGlobal(n.Name))
	case *ast.SelectorExpr:
		return g.check(n, timesGrowth(ofAll(n.X), g.functions.of(n.Sel.Name)))
	case *ast.CallExpr:
		growth := max(ofAll(n.Fun), ofAll(n.Args...))
		for _, e := range append([]ast.Expr{n.Fun}, n.Args...) { // an argument may be a generic function too
			name, _ := splitInstance(ast.Unparen(e))
			if id, ok := ast.Unparen(e).(*ast.Ident); ok {
				name = id.Name
			}
			growth = timesGrowth(growth, g.functions.of(name))
		}
		return g.check(n, growth)
	case *ast.ValueSpec:
		if growth := ofAll(n.Values...); n.Type == nil {
			for _, name := range n.Names {
				declare(name, growth)
			}
		}
	case *ast.AssignStmt:
		if growth := ofAll(n.Rhs...); n.Tok == token.DEFINE {
			for _, name := range n.Lhs {
				declare(name, growth)
			}
		}
		ofAll(n.Lhs...)
	case *ast.RangeStmt:
		growth := ofAll(n.X)
		declare(n.Key, growth)
		declare(n.Value, growth)
		g.ofCode(n.Body, locals)
	default:
		growth := 1
		ast.Inspect(root, func(child ast.Node) bool {
			if child != nil && child != root {
				growth = max(growth, g.ofCode(child, locals))
			}
			return child == root
		})
		switch root.(type) {
		case *ast.BinaryExpr, *ast.CompositeLit, *ast.FuncLit: // their types are numbers, or are spelled
		default:
			return growth
		}
	}
	return 1
}
