package gofrontend

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// A Folder holds Go files of one package, either on disk or embedded in the program.
type Folder struct {
	Files fs.FS
	// Path comes before the files' names in errors.
	Path string
	// Context selects the files by their build tags.
	Context build.Context
}

// An Origin says which files of a Folder a kernel comes from.
type Origin struct {
	Package string
	File    string // the file that declares the kernel
	// Patterns match the files that decide what the kernel does.
	Patterns []string
}

// FromFolder lowers the function with the given name.
func FromFolder(folder Folder, name string) (*Kernel, Origin, error) {
	u := newSourceUnit()
	files, syntaxError := u.parseFolder(folder, func(string) bool { return true })
	declaresKernel := func(d ast.Decl) bool {
		f, ok := d.(*ast.FuncDecl)
		return ok && f.Recv == nil && f.Name.Name == name
	}
	at := slices.IndexFunc(files, func(f *ast.File) bool {
		return !strings.HasSuffix(u.pathOf(f), "_test.go") && slices.ContainsFunc(f.Decls, declaresKernel)
	})
	switch {
	case syntaxError != nil:
		return nil, Origin{}, syntaxError
	case at < 0:
		return nil, Origin{}, fmt.Errorf("no file of the package, apart from its tests, declares the function %s", name)
	}
	home := files[at]
	function := home.Decls[slices.IndexFunc(home.Decls, declaresKernel)].(*ast.FuncDecl)
	used, err := u.checkUsed(files, home, function)
	if err != nil {
		return nil, Origin{}, err
	}
	k, err := u.lower(name, u.declared(function))
	origin := Origin{Package: home.Name.Name, File: filepath.Base(u.pathOf(home))}
	for _, path := range used {
		origin.Patterns = append(origin.Patterns, filepath.Base(path))
	}
	// Any file, even one that is added later, could change a table. With other build tags, other files
	// may take the place of these.
	if u.usesTables || slices.ContainsFunc(origin.Patterns, folder.isConditional) {
		origin.Patterns = []string{"*.go"}
	}
	return k, origin, err
}

// parseFolder parses the Go files that the build uses and that wanted accepts. It skips any that cannot
// be parsed, and returns the error of one such file that is not a test.
func (u *sourceUnit) parseFolder(folder Folder, wanted func(name string) bool) (files []*ast.File, syntaxError error) {
	names, _ := fs.Glob(folder.Files, "*.go") // only a bad pattern is an error
	for _, name := range names {
		if !wanted(name) || !folder.isBuilt(name) {
			continue
		}
		var file *ast.File
		text, err := fs.ReadFile(folder.Files, name)
		if err == nil {
			file, err = parser.ParseFile(u.files, filepath.Join(folder.Path, name), text, parser.SkipObjectResolution)
		}
		if err == nil {
			files = append(files, file)
		} else if !strings.HasSuffix(name, "_test.go") {
			syntaxError = err
		}
	}
	return files, syntaxError
}

func (f Folder) isBuilt(name string) bool {
	f.Context.OpenFile = func(string) (io.ReadCloser, error) { return f.Files.Open(name) }
	built, _ := f.Context.MatchFile(".", name)
	return built
}

// isConditional reports whether some builds leave a file out.
func (f Folder) isConditional(name string) bool {
	text, _ := fs.ReadFile(f.Files, name)
	f.Context.GOOS, f.Context.GOARCH = "none", "none"
	return bytes.Contains(text, []byte("//go:build")) || !f.isBuilt(name)
}

func (u *sourceUnit) pathOf(file *ast.File) string { return u.files.File(file.FileStart).Name() }

// checkUsed type-checks the declaration start, which lies in the file home, and what it uses from the
// files of its package. It returns the paths of the files that hold those declarations.
func (u *sourceUnit) checkUsed(files []*ast.File, home *ast.File, start ast.Decl) (paths []string, _ error) {
	inTest := strings.HasSuffix(u.pathOf(home), "_test.go")
	files = append(slices.DeleteFunc(files, func(f *ast.File) bool {
		return f == home || f.Name.Name != home.Name.Name || !inTest && strings.HasSuffix(u.pathOf(f), "_test.go")
	}), home)
	ambiguous := keepUsed(files, start)
	for _, f := range files {
		if slices.ContainsFunc(f.Decls, isDeclaration) {
			paths = append(paths, u.pathOf(f))
		}
	}
	u.standalone = home.Name.Name == "main" || inTest
	u.check(files...)
	for id, object := range u.info.Uses {
		declaration := u.functions[object]
		if ambiguous[id.Name] && object.Parent() == u.pkg.Scope() || declaration != nil && isMethod(declaration) && ambiguous[uniqueNames(declaration)[0]] {
			return nil, fmt.Errorf("several files beside %s declare %s, and any of them may have been built; declare it in the kernel's own file", u.pathOf(home), id.Name)
		}
	}
	return paths, nil
}
