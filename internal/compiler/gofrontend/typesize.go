package gofrontend

import (
	"fmt"
	"go/ast"
	"go/types"
)

// maxTypeSize limits the number of names in a type, once the types that it uses are written out. A few
// lines can declare a type of billions of fields, all of which the type checker would visit.
const maxTypeSize = 10_000

func tooManyParts(name string) string {
	return fmt.Sprintf("with the types that it uses written out, %s has over %d parts", name, maxTypeSize)
}

// isTooLarge reports whether a type that has been checked has over maxTypeSize parts.
func isTooLarge(t types.Type) bool {
	parts := 0
	var visit func(t types.Type)
	visit = func(t types.Type) {
		if parts++; parts > maxTypeSize {
			return
		}
		if named, ok := types.Unalias(t).(*types.Named); ok {
			for argument := range named.TypeArgs().Types() {
				visit(argument)
			}
		}
		switch t := t.Underlying().(type) {
		case *types.Struct:
			for field := range t.Fields() {
				visit(field.Type())
			}
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		}
	}
	visit(t)
	return parts > maxTypeSize
}

// A typeSizes estimates the sizes of a file's types from their syntax.
type typeSizes struct {
	specs map[string][]*ast.TypeSpec // types in different scopes may have the same name
	known map[string]int
}

func newTypeSizes(file *ast.File) typeSizes {
	s := typeSizes{map[string][]*ast.TypeSpec{}, map[string]int{}}
	for n := range ast.Preorder(file) {
		if spec, ok := n.(*ast.TypeSpec); ok {
			s.specs[spec.Name.Name] = append(s.specs[spec.Name.Name], spec)
		}
	}
	return s
}

// isType reports whether n is a struct type, or an instance of one of the file's generic types.
func (s typeSizes) isType(n ast.Node) bool {
	generic, _ := splitInstance(n)
	_, isStruct := n.(*ast.StructType)
	return isStruct || s.specs[generic] != nil
}

// splitInstance returns the parts of name[arguments], and an empty name for any other syntax.
func splitInstance(n ast.Node) (name string, arguments []ast.Expr) {
	var generic ast.Expr
	switch n := n.(type) {
	case *ast.IndexExpr:
		generic, arguments = n.X, []ast.Expr{n.Index}
	case *ast.IndexListExpr:
		generic, arguments = n.X, n.Indices
	}
	if id, ok := ast.Unparen(generic).(*ast.Ident); ok {
		return id.Name, arguments
	}
	return "", nil
}

// of returns the size of the type with the given name, or a number above maxTypeSize if it is larger.
func (s typeSizes) of(name string) int {
	if _, ok := s.known[name]; !ok {
		s.known[name] = 1 // in case the type refers to itself
		size := 1
		for _, spec := range s.specs[name] {
			size += s.ofSyntax(spec.Type)
		}
		s.known[name] = min(size, maxTypeSize+1)
	}
	return s.known[name]
}

func (s typeSizes) ofSyntax(root ast.Node) (size int) {
	instance := func(generic ast.Expr, arguments ...ast.Expr) (sum int) {
		for _, argument := range arguments {
			sum += s.ofSyntax(argument)
		}
		return min(sum, maxTypeSize) * s.ofSyntax(generic)
	}
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			size += s.of(n.Name)
		case *ast.Field:
			size += max(1, len(n.Names)) * s.ofSyntax(n.Type)
		case *ast.IndexExpr:
			size += instance(n.X, n.Index)
		case *ast.IndexListExpr:
			size += instance(n.X, n.Indices...)
		default:
			return true
		}
		return false
	})
	return min(size, maxTypeSize+1)
}
