package gofrontend

import "go/ast"

// maxTypeSize limits the number of names in a type, once the types that it uses are written out. A few
// lines can declare a type of billions of fields, all of which the type checker would visit.
const maxTypeSize = 10_000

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
