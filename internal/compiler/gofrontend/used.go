package gofrontend

import (
	"go/ast"
	"go/token"
	"slices"
)

// keepUsed removes the declarations that start does not refer to by name, directly or indirectly. It also
// keeps the code that may change a variable that start uses. The last of files must hold start. Separate
// programs in one folder may declare the same name, and then the last file's declaration wins. ambiguous
// marks the duplicated names that the last file does not declare.
func keepUsed(files []*ast.File, start ast.Decl) (ambiguous map[string]bool) {
	byName, ambiguous := map[string]ast.Decl{}, map[string]bool{}
	for i, file := range files {
		for _, d := range file.Decls {
			for _, name := range uniqueNames(d) {
				byName[name], ambiguous[name] = d, byName[name] != nil && i < len(files)-1
			}
		}
	}
	var winners []ast.Decl
	for _, file := range files {
		for _, d := range file.Decls {
			if names := uniqueNames(d); len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return byName[name] == d }) {
				winners = append(winners, d)
			}
		}
	}
	used := usedDeclarations(winners, byName, start)
	for _, file := range files {
		file.Decls = slices.DeleteFunc(file.Decls, func(d ast.Decl) bool { return isDeclaration(d) && !used[d] })
	}
	return ambiguous
}

// usedDeclarations returns start and the declarations that it refers to, directly or indirectly, judging by
// names alone. If those include variables, it adds what is needed to tell whether the variables change: the
// declarations that mention them, and all the methods of the types in use.
func usedDeclarations(all []ast.Decl, byName map[string]ast.Decl, start ast.Decl) map[ast.Decl]bool {
	used, mentioned, variables := map[ast.Decl]bool{}, map[string]bool{}, map[string]bool{}
	var use func(d ast.Decl)
	use = func(d ast.Decl) {
		if used[d] {
			return
		}
		used[d] = true
		for name := range namesIn(d) {
			mentioned[name] = true
			if inner := byName[name]; inner != nil {
				if g, ok := inner.(*ast.GenDecl); ok && g.Tok == token.VAR {
					variables[name] = true
				}
				use(inner)
			}
		}
	}
	use(start)
	for before := 0; before < len(used); {
		before = len(used)
		for _, d := range all {
			if isMethod(d) && mentioned[receiverName(d)] && mentioned[d.(*ast.FuncDecl).Name.Name] {
				use(d)
			}
		}
	}
	if len(variables) == 0 {
		return used
	}
	for _, d := range all {
		used[d] = used[d] || isMethod(d) && mentioned[receiverName(d)]
		for name := range namesIn(d) {
			used[d] = used[d] || variables[name]
		}
	}
	return used
}

// uniqueNames returns the names that d declares and that a package may declare only once. A method's name
// comes after its type's.
func uniqueNames(d ast.Decl) []string {
	if isMethod(d) {
		return []string{receiverName(d) + "." + d.(*ast.FuncDecl).Name.Name}
	}
	return slices.DeleteFunc(declaredNames(d), func(name string) bool { return name == "_" || name == "init" })
}

// namesIn returns an iterator over the identifiers in n.
func namesIn(n ast.Node) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for n := range ast.Preorder(n) {
			if id, ok := n.(*ast.Ident); ok && !yield(id.Name) {
				return
			}
		}
	}
}

// receiverName returns the name of the type that the method d belongs to.
func receiverName(d ast.Decl) string {
	for _, receiver := range d.(*ast.FuncDecl).Recv.List {
		for name := range namesIn(receiver.Type) {
			return name
		}
	}
	return ""
}

func isMethod(d ast.Decl) bool {
	f, ok := d.(*ast.FuncDecl)
	return ok && f.Recv != nil
}

// isDeclaration reports whether d declares something other than an import.
func isDeclaration(d ast.Decl) bool { return isMethod(d) || declaredNames(d) != nil }
