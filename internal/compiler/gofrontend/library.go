package gofrontend

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/philox"
)

// library holds Go source for the parts of math, math/bits, cmp, sync/atomic and gpukit/kernel
// that a kernel may use.
//
//go:embed library/*.txt
var library embed.FS

// libraryPaths maps the name of each library package to its import path.
var libraryPaths = map[string]string{
	"math": "math", "bits": "math/bits", "atomic": "sync/atomic", "cmp": "cmp", "kernel": "github.com/gpukit-go/gpukit/gpukit/kernel",
}

// operations maps each library function that is a single IR operation to that operation.
var operations = map[string]ir.Op{
	"Abs": ir.Abs, "Ceil": ir.Ceil, "Cos": ir.Cos, "Exp": ir.Exp, "Floor": ir.Floor,
	"IsNaN": ir.IsNaN, "Log": ir.Log, "Log1p": ir.Log1p, "pow2": ir.Pow2,
	"Mod": ir.Rem, "pow": ir.Pow, "Sin": ir.Sin, "Sqrt": ir.Sqrt, "Tanh": ir.Tanh, "Trunc": ir.Trunc,
	"FMA": ir.FMA, "mulHigh32": ir.MulHigh, "mulHigh64": ir.MulHigh,
	"Float32bits": ir.Bitcast, "Float32frombits": ir.Bitcast,
}

// Import implements types.Importer. Any package outside the library is imported as an empty
// package. A file may therefore import anything, and an error arises only if a kernel uses
// such a package.
func (u *sourceUnit) Import(importPath string) (*types.Package, error) {
	if known := u.imported[importPath]; known != nil {
		return known, nil
	}
	name := path.Base(strings.TrimSuffix(importPath, "/v2"))
	pkg := types.NewPackage(importPath, name)
	u.imported[importPath] = pkg
	if libraryPaths[name] != importPath {
		pkg.MarkComplete()
		return pkg, nil
	}
	text, err := library.ReadFile("library/" + name + ".txt")
	if err != nil {
		return nil, err
	}
	texts := []string{string(text)}
	if name == "kernel" {
		texts = append(texts, philox.Source)
	}
	var files []*ast.File
	for _, text := range texts {
		file, err := parser.ParseFile(u.files, importPath, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		file.Name.Name, files = name, append(files, file)
	}
	// The checker's only errors, which are ignored, are that generic functions such as kernel.Add have no
	// body.
	_ = types.NewChecker(&types.Config{Importer: u, Error: func(error) {}}, u.files, pkg, u.info).Files(files)
	pkg.MarkComplete()
	for _, file := range files {
		u.index(file)
	}
	return pkg, nil
}

// functionNames lists the exported functions of an imported package.
func functionNames(pkg *types.Package) []string {
	var names []string
	for _, name := range pkg.Scope().Names() {
		if _, ok := pkg.Scope().Lookup(name).(*types.Func); ok && token.IsExported(name) {
			names = append(names, name)
		}
	}
	return names
}
