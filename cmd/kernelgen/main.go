// Command kernelgen prepares Go kernels for a program that runs without its source. Name the kernels in
// their package:
//
//	//go:generate go run github.com/gpukit-go/gpukit/cmd/kernelgen smooth
//
// For a kernel smooth, it writes the file smooth_kernel.go. That file embeds the kernel's source, and
// declares runSmooth, which launches the kernel and has its parameters' types. docs/kernel-programs.md has
// an example.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

func main() {
	dimensions := flag.Int("grid", 1, "the number of indices that each kernel starts with: 1, 2 or 3")
	tags := flag.String("tags", "", "build tags, separated by commas")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: kernelgen [-grid N] [-tags LIST] FUNCTION...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 || *dimensions < 1 || *dimensions > 3 {
		flag.Usage()
		os.Exit(2)
	}
	context := build.Default
	context.BuildTags = strings.Split(*tags, ",")
	for _, name := range flag.Args() {
		if err := generate(".", context, name, *dimensions); err != nil {
			fmt.Fprintln(os.Stderr, "kernelgen:", err)
			os.Exit(1)
		}
	}
}

// generate writes the launcher of the named kernel into the folder of its package.
func generate(folder string, context build.Context, name string, dimensions int) error {
	k, origin, err := gofrontend.FromFolder(gofrontend.Folder{Files: os.DirFS(folder), Path: folder, Context: context}, name)
	if err != nil {
		return err
	}
	if _, err := k.OverGrid(dimensions); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	source, err := os.ReadFile(filepath.Join(folder, origin.File))
	if err != nil {
		return err
	}
	// The go command ignores a file whose name starts with an underscore.
	path := filepath.Join(folder, strings.ToLower(strings.TrimLeft(name, "_"))+"_kernel.go")
	text, err := launcherSource(k, origin, source, declaredNames(folder, filepath.Base(path)), dimensions)
	if err != nil {
		return err
	}
	switch old, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !bytes.HasPrefix(old, []byte(header(name))):
		return fmt.Errorf("%s exists, and was not generated for %s; rename that file", path, name)
	}
	return atomicfile.WriteBytes(path, text)
}

// declaredNames returns the names that the Go files of a folder declare, apart from one file.
func declaredNames(folder, except string) nameSet {
	names := nameSet{}
	files, _ := fs.Glob(os.DirFS(folder), "*.go") // only a bad pattern is an error
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, name), nil, parser.SkipObjectResolution)
		if err != nil || name == except {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch d := node.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				names[d.Name.Name] = names[d.Name.Name] || d.Recv == nil
			case *ast.TypeSpec:
				names[d.Name.Name] = true
			case *ast.ValueSpec:
				for _, variable := range d.Names {
					names[variable.Name] = true
				}
			}
			return false
		})
	}
	return names
}
