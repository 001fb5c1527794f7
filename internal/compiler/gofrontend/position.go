package gofrontend

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FromPosition lowers the function whose code starts on the given line of a file: either the declared
// function with that name, or a function literal. The function may use helpers and constants from
// anywhere in its package. FromPosition returns an error if the source may have changed since the
// build b.
func FromPosition(b Build, path string, line int, name string) (*Kernel, error) {
	u := newSourceUnit()
	file, err := parser.ParseFile(u.files, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("the source of %s cannot be read; a deployed program embeds it with go generate and kernelgen, or passes the kernel as text: %w", name, err)
	}
	if err := b.checkUnchanged(path); err != nil {
		return nil, err
	}
	outer, literals := u.find(file, line, name)
	switch {
	case outer == nil:
		return nil, fmt.Errorf("%s:%d does not hold the function %s; pass a plain function, and build the program again if the file has changed", path, line, name)
	case len(literals) > 1:
		return nil, fmt.Errorf("%s:%d holds several function literals; give the kernel lines of its own", path, line)
	}
	folder := Folder{os.DirFS(filepath.Dir(path)), filepath.Dir(path), b.Context}
	// A file that cannot be parsed was not part of the build, or has changed since.
	siblings, _ := u.parseFolder(folder, func(name string) bool {
		return name != filepath.Base(path) && (!strings.HasSuffix(name, "_test.go") || strings.HasSuffix(path, "_test.go"))
	})
	used, err := u.checkUsed(siblings, file, outer)
	if err != nil {
		return nil, err
	}
	for _, path := range used {
		if err := b.checkUnchanged(path); err != nil {
			return nil, err
		}
	}
	if len(literals) == 1 {
		return u.lower("kernel", u.literal(literals[0]))
	}
	return u.lower(name, u.declared(outer.(*ast.FuncDecl)))
}

// find returns the top-level declaration that contains line. If that declaration is not the
// function called name, the kernel must be a function literal, and find also returns the
// literals whose code may start on that line.
func (u *sourceUnit) find(file *ast.File, line int, name string) (ast.Decl, []*ast.FuncLit) {
	spans := func(n ast.Node) bool {
		return u.files.Position(n.Pos()).Line <= line && line <= u.files.Position(n.End()).Line
	}
	at := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { return spans(d) })
	if at < 0 {
		return nil, nil
	}
	outer := file.Decls[at]
	if f, ok := outer.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name == name {
		return outer, nil
	}
	// The runtime places the entry of a function that needs no stack frame at its first
	// statement instead of its func keyword, so line may be anywhere in the literal.
	var heads []*ast.FuncLit
	var innermost *ast.FuncLit
	for n := range ast.Preorder(outer) {
		if literal, ok := n.(*ast.FuncLit); ok && spans(literal) && looksLikeKernel(literal.Type) {
			innermost = literal
			if u.files.Position(literal.Pos()).Line == line {
				heads = append(heads, literal)
			}
		}
	}
	switch {
	case heads != nil:
		return outer, heads
	case innermost != nil:
		return outer, []*ast.FuncLit{innermost}
	}
	return nil, nil
}

func looksLikeKernel(t *ast.FuncType) bool {
	return t.Results == nil && len(t.Params.List) > 1 && strings.Contains(types.ExprString(t.Params.List[0].Type), "int")
}
