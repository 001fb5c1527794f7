package gofrontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A function is a function declaration, a method or a function literal.
type function struct {
	name      string
	node      ast.Node
	signature *types.Signature // nil after a type error
	body      *ast.BlockStmt
	library   bool
	// receiver is the value on which a method has been selected.
	receiver      *value
	typeArguments []types.Type
}

func (u *sourceUnit) declared(d *ast.FuncDecl) *function {
	f := &function{name: d.Name.Name, node: d, body: d.Body}
	if object := u.info.Defs[d.Name]; object != nil {
		f.signature, _ = object.Type().(*types.Signature)
		f.library = object.Pkg() != u.pkg
	}
	return f
}

func (u *sourceUnit) literal(e *ast.FuncLit) *function {
	signature, _ := u.info.TypeOf(e).(*types.Signature)
	return &function{name: "the function literal", node: e, signature: signature, body: e.Body}
}

// An inlineFrame is the state of a function while its body is lowered.
type inlineFrame struct {
	*function
	// results holds the variables of the results. One that holds a slice or a pointer is made by the first
	// return statement, which decides what it refers to.
	results []value
	exit    *jumpTarget // where a return statement jumps to; nil in the kernel itself
}

func (l *lowerer) frame() *inlineFrame { return l.frames[len(l.frames)-1] }

// checkInlinable stops lowering if f has a type error, is recursive, or is variadic.
func (l *lowerer) checkInlinable(f *function) {
	l.checkTypes(f.node)
	if f.signature == nil || f.body == nil || f.signature.Variadic() {
		l.refuse("%s: a function in a kernel has a body, and a fixed number of parameters", f.name)
	}
	if slices.ContainsFunc(l.frames, func(active *inlineFrame) bool { return active.node == f.node }) {
		l.refuse("%s calls itself, which a GPU cannot do; use a loop", f.name)
	}
}

// checkTypes stops lowering if there is a type error in a declaration.
func (l *lowerer) checkTypes(declaration ast.Node) {
	for _, fault := range l.typeErrors {
		if fault.Pos >= declaration.Pos() && fault.Pos < declaration.End() {
			panic(loweringError{l.typeError(fault)})
		}
	}
	// The type checker reports no error for code that uses an invalid declaration from
	// elsewhere, so such uses are looked for here.
	for n := range ast.Preorder(declaration) {
		id, _ := n.(*ast.Ident)
		switch object := l.info.Uses[id].(type) {
		case *types.Const, *types.Var, *types.TypeName:
			if isInvalid(object.Type()) {
				l.at = id.Pos()
				l.refuse("%s depends on a package that a kernel cannot use; pass it as a parameter", id.Name)
			}
		}
	}
}

func isInvalid(t types.Type) bool { return t.Underlying() == types.Typ[types.Invalid] }

// values lowers a list of expressions, or one call that gives several results.
func (l *lowerer) values(list []ast.Expr) []value {
	if len(list) == 1 {
		call, ok := ast.Unparen(list[0]).(*ast.CallExpr)
		if ok && is[*types.Tuple](l.exprType(call)) {
			return l.call(call)
		}
	}
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = l.expr(e)
		if len(list) > 1 {
			values[i] = l.snapshot(values[i])
		}
	}
	return values
}

func (l *lowerer) call(e *ast.CallExpr) []value {
	switch known := l.info.Types[e.Fun]; {
	case known.IsType():
		return []value{l.convert(l.exprType(e), e.Args[0])}
	case known.IsBuiltin():
		return []value{l.builtin(e)}
	}
	callee := l.expr(e.Fun)
	if len(e.Args) > 0 {
		callee = l.snapshot(callee) // the arguments may change a method's receiver
	}
	return l.apply(callee.function, l.values(e.Args))
}

func (l *lowerer) apply(f *function, args []value) []value {
	if !f.library || f.body != nil {
		return l.inline(f, args)
	}
	if results, ok := l.atomicCall(f, args); ok {
		return results
	}
	if f.name == "Threads" {
		l.refuse("kernel.Threads is only for ranging over, as in for t := range kernel.Threads(256)")
	}
	t := f.signature.Results().At(0).Type()
	var operands []ir.Reg
	for _, arg := range args {
		operands = append(operands, l.load(arg))
	}
	if f.name == "inFloat32" {
		return []value{l.constant(t, constant.MakeBool(l.inFloat32))}
	}
	if operations[f.name] == ir.Bitcast {
		return []value{l.number(t, l.Bitcast(l.typeOf(t), operands[0]))}
	}
	return []value{l.number(t, l.Do(operations[f.name], operands...))}
}

func (l *lowerer) inline(f *function, args []value) []value {
	l.checkInlinable(f)
	defer l.nest()()
	at, line := l.at, l.Line
	l.bindTypeParameters(f)
	l.declareArguments(f, args)
	callee := &inlineFrame{function: f, results: make([]value, f.signature.Results().Len())}
	l.inlined[f.node] = !mayPassOutReference(f.signature)
	for i := range callee.results {
		result := f.signature.Results().At(i)
		t := l.concrete(result.Type())
		l.refuseInterface(t)
		if holdsReference(t) && result.Name() == "" {
			continue
		}
		callee.results[i] = l.newVariable(l.zero(t))
		l.variables[result] = callee.results[i]
	}
	l.frames = append(l.frames, callee)
	l.breakableBlock("", func(exit *jumpTarget) {
		callee.exit, exit.function = exit, true
		l.block(f.body.List)
	})
	l.frames = l.frames[:len(l.frames)-1]
	l.at, l.Line = at, line
	var results []value
	for _, result := range callee.results {
		if result.typ == nil {
			l.refuse("%s never returns", f.name)
		}
		results = append(results, l.mapLeaves(result, func(leaf value) value {
			if leaf.unshared = isArray(leaf.typ); !leaf.unshared && leaf.target == nil {
				delete(l.mutable, leaf.reg)
			}
			return leaf
		}))
	}
	return results
}

// declareArguments binds the receiver and the parameters of a call that is being inlined.
func (l *lowerer) declareArguments(f *function, args []value) {
	parameters := slices.Collect(f.signature.Params().Variables())
	if f.signature.Recv() != nil {
		parameters = slices.Insert(parameters, 0, f.signature.Recv())
	}
	if f.receiver != nil {
		args = slices.Insert(args, 0, *f.receiver)
	}
	// An array needs no copy if the helper changes neither it nor any variable of its caller.
	_, reachesCaller := f.node.(*ast.FuncLit)
	reachesCaller = reachesCaller || slices.ContainsFunc(args, func(arg value) bool { return holdsReference(arg.typ) })
	for i, arg := range args {
		if !reachesCaller && !l.changed[parameters[i]] {
			arg = l.mapLeaves(arg, func(leaf value) value {
				if isArray(leaf.typ) {
					leaf.unshared, leaf.offset = true, l.snapshotReg(leaf.offset)
				}
				return leaf
			})
		}
		l.declare(parameters[i], arg)
	}
}

func (l *lowerer) builtin(e *ast.CallExpr) value {
	t := l.exprType(e)
	switch name := types.ExprString(ast.Unparen(e.Fun)); name {
	case "len":
		return l.number(t, l.Convert(ir.Int64, l.length(l.throughPointer(l.expr(e.Args[0])))))
	case "min", "max":
		op := map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name]
		args := l.values(e.Args)
		result := l.load(args[0])
		for _, arg := range args[1:] {
			result = l.Do(op, result, l.load(arg))
		}
		return l.number(t, result)
	case "new":
		if l.info.Types[e.Args[0]].IsType() {
			return pointerTo(l.newVariable(l.zero(elementOf(t))))
		}
		return pointerTo(l.newVariable(l.expr(e.Args[0])))
	case "panic":
		text := l.info.Types[e.Args[0]].Value
		if text == nil || text.Kind() != constant.String {
			l.refuse("panic in a kernel takes a string in quotes")
		}
		l.failUnless(l.Const(ir.Bool, 0), "panic: "+constant.StringVal(text), l.integer(0), l.integer(0))
	case "make", "append":
		l.refuse("a kernel cannot allocate with %s; use a fixed array such as [8]float32, or pass a slice", name)
	case "copy":
		args := l.values(e.Args)
		return l.number(t, l.Convert(ir.Int64, l.copySlice(args[0], args[1])))
	case "clear":
		l.clearSlice(l.expr(e.Args[0]))
	case "print", "println":
		l.print(e, name == "println")
	default:
		l.refuse("a kernel has no %s; of Go's own functions it has len, min, max, copy, clear, new, panic and println", name)
	}
	return value{}
}

func (l *lowerer) convert(to types.Type, from ast.Expr) value {
	if known := l.info.Types[from].Value; known != nil && is[*types.Basic](to) { // to is a type parameter's type
		return l.constant(to, known)
	}
	if l.refuseInterface(to); !is[*types.Basic](to) {
		v := l.expr(from)
		if isSlice(v.typ) != isSlice(to) {
			l.refuse("a kernel cannot convert a slice to an array; declare the array, and copy the slice to it")
		}
		v.typ = to
		return v
	}
	held := l.typeOf(to)
	if call, ok := ast.Unparen(from).(*ast.CallExpr); ok && held == ir.Float32 && !l.inFloat32 && l.isFloat32Math(call) {
		return l.number(to, l.lowerInFloat32(call))
	}
	x := l.reg(from)
	if l.Type(x).IsFloat() && isShortInteger(to) {
		x = l.Convert(ir.Int32, x) // so that a negative number wraps, as on a CPU
	}
	return l.number(to, l.truncate(to, l.Convert(held, x)))
}

// libraryFunction returns the package and the name of the library function that e calls, or
// two empty strings if e calls something else.
func (l *lowerer) libraryFunction(e *ast.CallExpr) (pkg, name string) {
	if selector, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok {
		if object := l.info.Uses[selector.Sel]; l.functions[object] != nil && object.Pkg() != l.pkg && l.functions[object].Recv == nil {
			return object.Pkg().Name(), object.Name()
		}
	}
	return "", ""
}

func (l *lowerer) isMath(e *ast.CallExpr) bool {
	pkg, _ := l.libraryFunction(e)
	return pkg == "math"
}

// exactFunctions are the functions of package math that do not round: if the arguments are exactly
// representable in float32, so is the result.
var exactFunctions = []string{"Abs", "Ceil", "Copysign", "Floor", "Inf", "Max", "Min", "Mod", "NaN", "Round", "Trunc"}

// isFloat32Math reports whether e is a single call to package math whose arguments are exactly
// representable in float32, as in math.Exp(float64(x)). Package math has no float32 functions, so Go
// programs write float32(math.Exp(float64(x))). A kernel computes that form in float32, because
// float64 is missing on some GPUs and slow on most. Nested calls such as math.Log1p(math.Exp(…)) stay
// in float64, because the inner result may need that type's range or digits.
func (l *lowerer) isFloat32Math(e *ast.CallExpr) bool {
	return kindOf(l.exprType(e)) == types.Float64 && l.isMath(e) &&
		!slices.ContainsFunc(e.Args, func(arg ast.Expr) bool { return !l.isExactInFloat32(arg) })
}

// isExactInFloat32 reports whether the value of e is always exactly representable in float32.
func (l *lowerer) isExactInFloat32(e ast.Expr) bool {
	if known := l.info.Types[e].Value; known != nil {
		_, exact := constant.Float32Val(constant.ToFloat(known))
		return exact
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || kindOf(l.exprType(e)) != types.Float64 {
		return false
	}
	if l.info.Types[call.Fun].IsType() {
		return kindOf(l.exprType(call.Args[0])) == types.Float32
	}
	_, name := l.libraryFunction(call)
	return slices.Contains(exactFunctions, name) && l.isFloat32Math(call)
}

// lowerInFloat32 lowers an expression for which isFloat32Math or isExactInFloat32 is true.
func (l *lowerer) lowerInFloat32(e ast.Expr) ir.Reg {
	l.visit(e)
	if known := l.info.Types[e]; known.Value != nil && isInteger(known.Type) {
		return l.reg(e)
	} else if known.Value != nil {
		return l.constant(types.Typ[types.Float32], known.Value).reg
	}
	call := ast.Unparen(e).(*ast.CallExpr)
	if !l.isMath(call) {
		return l.reg(call.Args[0])
	}
	var args []value
	for _, arg := range call.Args {
		args = append(args, l.number(l.exprType(arg), l.lowerInFloat32(arg)))
	}
	f := l.expr(call.Fun).function
	l.inFloat32 = true
	defer func() { l.inFloat32 = false }()
	return l.apply(f, args)[0].reg
}
