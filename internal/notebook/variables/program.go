package variables

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"strconv"

	"github.com/gpukit-go/gpukit/internal/cellsource"
)

// A program is GoNB's main.go: the declarations of all cells, and the running cell's main.
//
// Names are resolved by the parser alone, because a type checker would first need every imported package
// to be compiled. The parser cannot tell a struct's field from a variable in the key of a composite
// literal, which planCell allows for.
type program struct {
	path     string
	text     []byte
	lines    *token.File
	file     *ast.File
	places   []cellsource.Place
	imports  map[string]string // paths by name
	global   map[string]ast.Node
	selected map[*ast.Ident]string // the name after the dot, for each name before one
	main     *ast.FuncDecl
	// body holds the cell's statements: those of main, without the flag.Parse() that GoNB puts first.
	body *ast.BlockStmt
}

// assumedName finds the name that goimports assumes for a package, such as yaml for example.com/go-yaml/v3.
// It writes any other name in the import.
var assumedName = regexp.MustCompile(`(?:^|/)(?:go-)?(\w+)[^/]*(?:/v\d+)?$`)

func parseProgram(file string, places []cellsource.Place) (*program, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	p := &program{path: file, text: text, places: places, imports: map[string]string{}, global: map[string]ast.Node{}}
	if p.file, err = parser.ParseFile(files, file, text, 0); err != nil {
		return nil, err
	}
	p.lines = files.File(p.file.Pos())
	for _, spec := range p.file.Imports {
		name, imported := importOf(spec)
		p.imports[name] = imported
	}
	p.selected = map[*ast.Ident]string{}
	for n := range ast.Preorder(p.file) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok {
				p.selected[id] = selector.Sel.Name
			}
		}
	}
	for _, decl := range p.file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil && d.Name.Name == "main" {
				p.main = d
			} else if d.Recv == nil {
				p.global[d.Name.Name] = d
			}
		case *ast.GenDecl:
			for _, id := range namesIn(d) {
				p.global[id.Name] = declarationOf(id)
			}
		}
	}
	if p.main == nil || p.main.Body == nil {
		return nil, errors.New("the function main has no body")
	}
	p.body = new(*p.main.Body)
	if list := p.body.List; len(list) > 0 && string(p.textOf(list[0])) == "flag.Parse()" {
		p.body.Lbrace, p.body.List = list[0].End()-1, list[1:]
	}
	return p, nil
}

func importOf(spec *ast.ImportSpec) (name, imported string) {
	imported, _ = strconv.Unquote(spec.Path.Value)
	if spec.Name != nil {
		return spec.Name.Name, imported
	}
	if match := assumedName.FindStringSubmatch(imported); match != nil {
		name = match[1]
	}
	return name, imported
}

// declarationOf returns the node that declares id, or nil if the file does not declare it.
func declarationOf(id *ast.Ident) ast.Node {
	if id.Obj == nil {
		return nil
	}
	node, _ := id.Obj.Decl.(ast.Node)
	return node
}

// namesIn returns the names that d declares, other than the blank one.
func namesIn(d *ast.GenDecl) (names []*ast.Ident) {
	for _, spec := range d.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			names = appendNamed(names, s.Name)
		case *ast.ValueSpec:
			for _, id := range s.Names {
				names = appendNamed(names, id)
			}
		}
	}
	return names
}

func appendNamed(names []*ast.Ident, e ast.Expr) []*ast.Ident {
	if id, ok := e.(*ast.Ident); ok && id.Name != "_" {
		return append(names, id)
	}
	return names
}

// variablesIn returns the variables that a statement declares.
func variablesIn(statement ast.Stmt) (names []*ast.Ident) {
	switch s := statement.(type) {
	case *ast.LabeledStmt:
		return variablesIn(s.Stmt)
	case *ast.AssignStmt:
		for i := 0; s.Tok == token.DEFINE && i < len(s.Lhs); i++ {
			names = appendNamed(names, s.Lhs[i])
		}
	case *ast.DeclStmt:
		if d := s.Decl.(*ast.GenDecl); d.Tok == token.VAR {
			return namesIn(d)
		}
	}
	return names
}

func (p *program) offset(pos token.Pos) int { return p.lines.Offset(pos) }

func (p *program) position(pos token.Pos) token.Position { return p.lines.PositionFor(pos, false) }

func (p *program) textOf(n ast.Node) []byte { return p.text[p.offset(n.Pos()):p.offset(n.End())] }

func (p *program) placeOf(pos token.Pos) cellsource.Place {
	if line := p.position(pos).Line; line <= len(p.places) {
		return p.places[line-1]
	}
	return cellsource.Place{}
}

// A role says how a name is used.
type role int

const (
	asValue     role = iota
	asQualifier      // before a dot
	asCallee
	asLiteralType
	asKey // of a composite literal, where it may be a field's name
)

// eachName calls visit with each identifier in n that may refer to a declaration.
func eachName(n ast.Node, visit func(*ast.Ident, role)) {
	roles, skipped := map[ast.Expr]role{}, map[*ast.Ident]bool{}
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			roles[n.X], skipped[n.Sel] = asQualifier, true
		case *ast.CallExpr:
			roles[n.Fun] = asCallee
		case *ast.Field:
			for _, id := range n.Names {
				skipped[id] = true
			}
		case *ast.FuncDecl:
			skipped[n.Name] = true
		case *ast.BranchStmt:
			skipped[n.Label] = true
		case *ast.CompositeLit:
			roles[n.Type] = asLiteralType
			for _, element := range n.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok {
					if key, ok := pair.Key.(*ast.Ident); ok {
						roles[key], skipped[key] = asKey, isStruct(n.Type)
					}
				}
			}
		case *ast.Ident:
			if !skipped[n] && n.Name != "_" {
				visit(n, roles[n])
			}
		}
		return true
	})
}

// isStruct reports whether the file shows that typ is a struct.
func isStruct(typ ast.Expr) bool {
	if id, ok := typ.(*ast.Ident); ok {
		if spec, ok := declarationOf(id).(*ast.TypeSpec); ok {
			typ = spec.Type
		}
	}
	_, ok := typ.(*ast.StructType)
	return ok
}

// isPackage reports whether id means an imported package, if no stored variable hides it.
func (p *program) isPackage(id *ast.Ident, r role) bool {
	return r == asQualifier && id.Obj == nil && p.imports[id.Name] != ""
}

// calleeOf returns the function that e calls, as its package's path and its name. The path is "" for a
// method and for a function that has no qualifier. The name is "" if e is not such a call.
func (p *program) calleeOf(e ast.Expr) (importPath, name string) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		switch f := call.Fun.(type) {
		case *ast.Ident:
			return "", f.Name
		case *ast.SelectorExpr:
			if id, ok := f.X.(*ast.Ident); ok && id.Obj == nil {
				importPath = p.imports[id.Name]
			}
			return importPath, f.Sel.Name
		}
	}
	return "", ""
}
