package golang

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/types"
	"path"
	"strings"

	"github.com/gpukit-go/gpukit/kernels/program"
)

// library declares what kernels may use of other packages.
//
//go:embed library/*.txt
var library embed.FS

// libraryPaths are those packages by name.
var libraryPaths = map[string]string{
	"math": "math", "bits": "math/bits", "atomic": "sync/atomic", "kernel": "github.com/gpukit-go/gpukit/gpukit/kernel",
}

// operations are the library's functions that are one operation of the program.
var operations = map[string]program.Op{
	"Abs": program.Abs, "Ceil": program.Ceil, "Cos": program.Cos, "Exp": program.Exp, "Floor": program.Floor,
	"IsNaN": program.IsNaN, "Log": program.Log, "Log1p": program.Log1p, "Max": program.Max, "Min": program.Min,
	"Mod": program.Rem, "Pow": program.Pow, "Sin": program.Sin, "Sqrt": program.Sqrt, "Tanh": program.Tanh, "Trunc": program.Trunc,
	"Float32bits": program.Bitcast, "Float32frombits": program.Bitcast,
	"AddInt32": program.AtomicAdd, "AddUint32": program.AtomicAdd, "Add": program.AtomicAdd,
}

// Import gives the type checker a package of the library. Any other is empty, so
// that only its use in a kernel is an error.
func (u *unit) Import(importPath string) (*types.Package, error) {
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
	file, err := parser.ParseFile(u.files, importPath, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	// The only complaint is that a generic function has no body.
	_ = types.NewChecker(&types.Config{Error: func(error) {}}, u.files, pkg, u.info).Files([]*ast.File{file})
	pkg.MarkComplete()
	u.index(file)
	return pkg, nil
}

// offered lists the functions of an imported package.
func offered(pkg *types.Package) []string {
	var names []string
	for _, name := range pkg.Scope().Names() {
		if _, ok := pkg.Scope().Lookup(name).(*types.Func); ok {
			names = append(names, name)
		}
	}
	return names
}
