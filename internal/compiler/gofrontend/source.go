// Package gofrontend lowers a kernel written in Go to a program of package ir.
// docs/kernel-language.md describes the subset of Go that it accepts.
package gofrontend

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
)

// Limits on a kernel.
const (
	// MaxSource is the largest size of a source text, in bytes.
	MaxSource = 64 << 10
	// maxSyntaxDepth limits the depth of the syntax tree. Each term of a sum adds a level.
	maxSyntaxDepth = 200
	// maxNesting limits how deeply branches, loops and calls are nested.
	maxNesting = 32
	// maxSyntaxNodes limits the number of statements and expressions after inlining.
	maxSyntaxNodes = 20_000
)

// A Kernel is the result of lowering.
type Kernel struct {
	Name      string
	IndexType string     // the type of the function's first parameter, as Go spells it
	Arguments []Argument // the function's parameters after the index
	Params    []Param    // the numbers and slices of numbers that they consist of
	// Program is the unspecialised program, valid for any launch. [Kernel.ForLaunch] returns a faster
	// version for a particular launch.
	Program *ir.Program
	// Prints lists the calls of print and println. If there are any, the program's last buffer is their log.
	Prints []Print

	grids    memo.Cache[int, *Kernel]
	launches memo.Cache[string, *Variant]
	variants memo.Cache[variantKey, *Variant]
}

// A sourceUnit holds the parsed files that contain a kernel, and their type information.
type sourceUnit struct {
	files     *token.FileSet
	info      *types.Info
	pkg       *types.Package
	imported  map[string]*types.Package
	functions map[types.Object]*ast.FuncDecl
	syntax    []*ast.File
	// standalone is set if no other package can import this one.
	standalone bool
	// usesTables is set once lowering has read a package-level variable.
	usesTables bool
	// initialisers holds the declaration of each package-level variable that has an initial value.
	initialisers map[types.Object]*ast.ValueSpec
	// changed holds the variables that are assigned after their declaration, or whose address is taken.
	changed    map[types.Object]bool
	selections []*ast.SelectorExpr
	// typeErrors holds the type checker's errors. If the source is a file, only the errors in
	// code that the kernel uses are reported.
	typeErrors []types.Error
}

func newSourceUnit() *sourceUnit {
	return &sourceUnit{
		files: token.NewFileSet(),
		info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
			Instances: map[*ast.Ident]types.Instance{},
		},
		initialisers: map[types.Object]*ast.ValueSpec{},
		imported:     map[string]*types.Package{},
		functions:    map[types.Object]*ast.FuncDecl{},
		changed:      map[types.Object]bool{},
	}
}

// FromText lowers the first function of a source that is not a method. The package clause and the
// imports may be left out.
func FromText(source string) (*Kernel, error) {
	if len(source) > MaxSource {
		return nil, fmt.Errorf("the source has %d bytes, and the limit is %d", len(source), MaxSource)
	}
	u := newSourceUnit()
	file, err := u.parseText(source)
	if err != nil {
		return nil, err
	}
	if err := u.rejectCostlySyntax(file); err != nil {
		return nil, err
	}
	first := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { _, ok := d.(*ast.FuncDecl); return ok && !isMethod(d) })
	if first < 0 {
		return nil, errors.New("the source has no function; a kernel reads like func add(i int, y, x []float32) { y[i] += x[i] }")
	}
	kernel := file.Decls[first].(*ast.FuncDecl)
	addImports(file)
	u.standalone = true
	u.check(file)
	if len(u.typeErrors) > 0 {
		return nil, u.typeError(u.typeErrors[0])
	}
	return u.lower(kernel.Name.Name, u.declared(kernel))
}

func (u *sourceUnit) parseText(source string) (*ast.File, error) {
	source = strings.TrimPrefix(source, "\ufeff")
	if _, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly); err != nil {
		source = "package source;" + source // on the same line, so that lines keep their numbers
	}
	file, err := parser.ParseFile(u.files, "", source, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, fmt.Errorf("line %d: %s", list[0].Pos.Line, list[0].Msg)
	}
	return file, err
}

// rejectCostlySyntax runs before type checking. It rejects the constructs with which a short
// text could keep the type checker busy for a long time: deep nesting, strings that can be
// joined, and huge types.
func (u *sourceUnit) rejectCostlySyntax(file *ast.File) (err error) {
	sizes := newTypeSizes(file)
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		var fault string
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.MapType, *ast.ChanType:
			fault = onlyNumbers
		case *ast.BasicLit:
			if n.Kind == token.STRING && !isMessageOrTag(stack[len(stack)-1]) {
				fault = "a kernel has no strings; pass text as a []uint8, and report through a slice"
			}
		case *ast.TypeSpec:
			if sizes.of(n.Name.Name) > maxTypeSize {
				fault = tooManyParts(n.Name.Name)
			}
		case *ast.StructType, *ast.IndexExpr, *ast.IndexListExpr:
			if sizes.isType(n) && sizes.ofSyntax(n) > maxTypeSize {
				fault = tooManyParts("this type")
			}
		}
		if len(stack) > maxSyntaxDepth {
			fault = fmt.Sprintf("the code is nested over %d deep; put parts of it in variables", maxSyntaxDepth)
		}
		if fault != "" && err == nil {
			err = u.errorAt(n.Pos(), "%s", fault)
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	if at := firstRunawayType(file); at != nil {
		return u.errorAt(at.Pos(), "this may nest generic types until they have doubled in size over %d times; "+
			"use plain structs, or declare a variable with its type on the way", maxDoublings)
	}
	return nil
}

// isMessageOrTag reports whether a string whose parent is the given node is a field's tag, or an argument
// of a built-in function that prints it.
func isMessageOrTag(parent ast.Node) bool {
	if call, ok := parent.(*ast.CallExpr); ok {
		return slices.Contains([]string{"panic", "print", "println"}, types.ExprString(call.Fun))
	}
	_, ok := parent.(*ast.Field)
	return ok
}

// addImports adds an import for each library package that the file uses without importing
// it, unless the file declares that name itself.
func addImports(file *ast.File) {
	wanted := map[string]bool{}
	for n := range ast.Preorder(file) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			name := types.ExprString(selector.X)
			wanted[name] = libraryPaths[name] != ""
		}
	}
	for _, d := range file.Decls {
		for _, name := range declaredNames(d) {
			wanted[name] = false
		}
	}
	imports := &ast.GenDecl{Tok: token.IMPORT}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		quoted := strconv.Quote(libraryPaths[name])
		if wanted[name] && !slices.ContainsFunc(file.Imports, func(s *ast.ImportSpec) bool { return s.Path.Value == quoted }) {
			imports.Specs = append(imports.Specs, &ast.ImportSpec{Path: &ast.BasicLit{Kind: token.STRING, Value: quoted}})
		}
	}
	file.Decls = append([]ast.Decl{imports}, file.Decls...)
}

func declaredNames(d ast.Decl) []string {
	var names []string
	switch d := d.(type) {
	case *ast.FuncDecl:
		if d.Recv == nil {
			names = append(names, d.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, id := range spec.Names {
					names = append(names, id.Name)
				}
			}
		}
	}
	return names
}

// check type-checks the files, and collects the errors in u.typeErrors.
func (u *sourceUnit) check(files ...*ast.File) {
	config := types.Config{Importer: u, DisableUnusedImportCheck: true, Error: func(err error) {
		// An unused variable does no harm in a kernel, so that error is ignored.
		if fault, ok := errors.AsType[types.Error](err); ok && (!fault.Soft || !strings.Contains(fault.Msg, "not used")) {
			u.typeErrors = append(u.typeErrors, fault)
		}
	}}
	u.pkg, _ = config.Check("source", u.files, files, u.info)
	u.syntax = files
	for _, file := range files {
		u.index(file)
	}
}

// index records a file's functions, initialisers and selectors, and the variables that may be assigned
// after their declaration.
func (u *sourceUnit) index(file *ast.File) {
	for n := range ast.Preorder(file) {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.FuncDecl:
			u.functions[u.info.Defs[n.Name]] = n
		case *ast.ValueSpec:
			for _, name := range n.Names {
				if v, ok := u.info.Defs[name].(*types.Var); ok && v.Kind() == types.PackageVar && n.Values != nil {
					u.initialisers[v] = n
				}
			}
		case *ast.SelectorExpr:
			u.selections = append(u.selections, n)
			method, _ := u.info.Uses[n.Sel].(*types.Func)
			if method != nil && method.Signature().Recv() != nil && isPointer(method.Signature().Recv().Type()) {
				targets = []ast.Expr{u.holder(n.X)}
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				targets = []ast.Expr{n.X}
			}
		case *ast.SliceExpr:
			targets = []ast.Expr{u.holder(n.X)}
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{n.X}
		case *ast.RangeStmt:
			targets = []ast.Expr{n.Key, n.Value}
		}
		for _, target := range targets {
			if variable := u.root(target); variable != nil {
				u.changed[variable] = true
			}
		}
	}
}

// root returns the variable that an assignment to e changes. It returns nil if e declares a
// new variable, or is reached through a slice or a pointer.
func (u *sourceUnit) root(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return u.info.Uses[e]
	case *ast.IndexExpr:
		return u.root(u.holder(e.X))
	case *ast.SelectorExpr:
		return u.root(u.holder(e.X))
	}
	return nil
}

// holder returns e if it may hold its elements or fields itself, and nil if it only refers to them.
func (u *sourceUnit) holder(e ast.Expr) ast.Expr {
	if t := u.info.TypeOf(e); t == nil || isSlice(t) || isPointer(t) {
		return nil
	}
	return e
}

// lineOf returns the line that instructions record for pos. In a notebook that is a line of a cell.
func (u *sourceUnit) lineOf(pos token.Pos) int {
	at := u.files.Position(pos)
	if place, ok := cellsource.PlaceOf(at.Filename, at.Line); ok {
		return ir.CellLine(place)
	}
	return at.Line
}

// placeOf returns pos as a line if the source is text or a notebook's cell, and with the file's name too
// if it is a file.
func (u *sourceUnit) placeOf(pos token.Pos) string {
	at := u.files.Position(pos)
	if line := u.lineOf(pos); at.Filename == "" || line != at.Line {
		return ir.LineName(line)
	}
	return fmt.Sprintf("%s:%d", at.Filename, at.Line)
}

// errorAt returns an error whose message starts with pos.
func (u *sourceUnit) errorAt(pos token.Pos, format string, args ...any) error {
	return fmt.Errorf("%s: %s", u.placeOf(pos), fmt.Sprintf(format, args...))
}

const barrierAdvice = "the threads of a group wait for each other at the end of each Threads loop, so end the loop here and start another"

// substitutes says what to write in place of some packages and functions that the library lacks.
var substitutes = map[string]string{
	"rand":           "draw numbers from r := kernel.NewRandom(seed, i)",
	"fmt":            "println takes numbers, bools and strings in quotes",
	"kernel.Barrier": barrierAdvice, "kernel.Sync": barrierAdvice, "kernel.SyncThreads": barrierAdvice, "kernel.Wait": barrierAdvice,
}

// typeError formats a type error. If the kernel uses a name that the library lacks, the
// message lists what is available.
func (u *sourceUnit) typeError(fault types.Error) error {
	for _, s := range u.selections {
		id, ok := s.X.(*ast.Ident)
		if !ok || fault.Pos < s.Pos() || fault.Pos >= s.End() || u.info.Uses[s.Sel] != nil {
			continue
		}
		name, isPackage := u.info.Uses[id].(*types.PkgName)
		if advice := cmp.Or(substitutes[types.ExprString(s)], substitutes[id.Name]); advice != "" && (isPackage || u.info.Uses[id] == nil) {
			return u.errorAt(fault.Pos, "a kernel cannot use %s; %s", types.ExprString(s), advice)
		}
		if isPackage && len(functionNames(name.Imported())) > 0 {
			return u.errorAt(fault.Pos, "a kernel cannot use %s; that package offers it %s", types.ExprString(s), strings.Join(functionNames(name.Imported()), ", "))
		}
		if isPackage || u.info.Uses[id] == nil {
			return u.errorAt(fault.Pos, "a kernel cannot use %s, only cmp, math, math/bits, sync/atomic and gpukit/kernel; do that work outside, and pass the result in", types.ExprString(s))
		}
	}
	return u.errorAt(fault.Pos, "%s", fault.Msg)
}
