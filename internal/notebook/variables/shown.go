package variables

import (
	"bytes"
	"go/ast"
	"go/token"
	"regexp"

	"github.com/gpukit-go/gpukit/internal/cellsource"
)

const (
	libraryModule = cellsource.Library
	nbPackage     = libraryModule + "/gpukit/nb"
)

// calledForEffect matches the path and name of the functions whose results nobody wants to see, such as the
// number of bytes that fmt.Println wrote, and of common ones that have no result.
var calledForEffect = regexp.MustCompile(`^(` +
	`\S* (Print|Fprint)(f|ln)?|\S* Write(String|Byte|Rune|To)|io Copy\w*|time (Sleep|AfterFunc)|os Exit|(sort|slices) (Sort|Sort(Stable)?Func|Ints|Strings|Float64s|Slice|Reverse)|` +
	` (clear|close|copy|delete|panic|print|println|recover|Release)|` +
	regexp.QuoteMeta(nbPackage) + ` (Show\w*|Check|Explore\w*|Start)` +
	`)$`)

// lastExpression returns the expression that ends the cell, or nil if there is none or it is not to be
// shown. As in IPython, a semicolon after it hides it.
func (c *cell) lastExpression() ast.Expr {
	statements := c.body.List
	if len(statements) == 0 {
		return nil
	}
	last, ok := statements[len(statements)-1].(*ast.ExprStmt)
	if !ok || bytes.HasPrefix(bytes.TrimLeft(c.text[c.offset(last.End()):], " \t"), []byte(";")) {
		return nil
	}
	if receive, ok := last.X.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
		return nil
	}
	call, ok := last.X.(*ast.CallExpr)
	if !ok {
		return last.X
	}
	path, name := c.calleeOf(call)
	if calledForEffect.MatchString(path + " " + name) {
		return nil
	}
	if id, ok := call.Fun.(*ast.Ident); ok {
		if f, ok := declarationOf(id).(*ast.FuncDecl); ok && f.Type.Results == nil {
			return nil
		}
	}
	return call
}
