package gofrontend

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// Go has no constant arrays or structs, so a kernel may read a package-level variable of such a type if
// nothing changes it. Such a variable is called a table here. Its initialiser is lowered to a program of
// its own, which the interpreter runs once.

// maxTableIterations limits the loop iterations of a table's initialiser.
const maxTableIterations = 1 << 20

// A table is a package-level variable that the kernel reads.
type table struct {
	variable *types.Var
	usedAt   token.Pos
	// shape is the variable's value in the initialiser's program, with its arrays moved to the kernel's
	// program. registers gives the value that each register of the former ended with.
	shape     value
	registers map[ir.Reg]uint64
}

// tableValue returns the value of a package-level variable.
func (l *lowerer) tableValue(variable *types.Var) value {
	at := slices.IndexFunc(l.tables, func(t *table) bool { return t.variable == variable })
	if at < 0 {
		at, l.tables = len(l.tables), append(l.tables, l.evaluateTable(variable))
	}
	t := l.tables[at]
	l.usesTables = true
	constant := func(held ir.Type, r ir.Reg) ir.Reg {
		if r == noReg {
			return noReg
		}
		dst := l.Register(held)
		l.Emit(ir.Instr{Op: ir.Const, Dst: dst, Imm: t.registers[r]})
		return dst
	}
	return l.mapLeaves(t.shape, func(leaf value) value {
		leaf.table, leaf.unshared = variable.Name(), false
		if leaf.location == inRegister {
			leaf.reg = constant(l.typeOf(leaf.typ), leaf.reg)
			return leaf
		}
		if leaf.offset = constant(ir.Int32, leaf.offset); isSlice(leaf.typ) {
			leaf.reg = constant(ir.Int32, leaf.reg)
		}
		return leaf
	})
}

func (l *lowerer) evaluateTable(variable *types.Var) *table {
	spec := l.initialisers[variable]
	switch {
	case spec == nil || is[*types.Basic](variable.Type()):
		l.refuse("%s is a variable from outside the kernel; pass it as a parameter, or make it a constant", variable.Name())
	case variable.Exported() && !l.standalone:
		l.refuse("%s is exported, so another package could change it; give it a lower-case name, or pass it as a parameter", variable.Name())
	}
	defer l.nest()()
	init := l.newLowerer()
	init.at, init.nesting, init.maxArrayLen = spec.Pos(), l.nesting, ir.MaxSharedLen
	init.frames = []*inlineFrame{{function: &function{node: spec}}}
	init.checkTypes(spec)
	v := init.snapshot(init.values(spec.Values)[slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == variable.Name() })])
	init.checkTablesAreConstant()

	var results []ir.Reg
	firstResults := map[int]int{} // for each array, the position in results of its first element
	for leaf := range v.leaves {
		if leaf.target != nil || leaf.function != nil {
			l.refuse("%s holds a pointer or a function; a package-level variable in a kernel holds only numbers", variable.Name())
		}
		if !leaf.inMemory() {
			results = append(results, leaf.reg)
		}
		if leaf.location != inArray {
			continue
		}
		if leaf.offset != noReg {
			results = append(results, leaf.offset)
		}
		firstResults[leaf.container] = len(results)
		for i := range init.Program().Arrays[leaf.container].Len {
			results = append(results, init.Get(leaf.container, init.integer(i)))
		}
	}
	program := init.Program(results...)
	m := interpreter.New(context.Background(), program)
	m.MaxIterations = maxTableIterations
	if err := m.Run(0); err != nil {
		l.refuse("%s cannot be computed: %v; pass it as a parameter", variable.Name(), err)
	}
	t, bits := &table{variable: variable, usedAt: l.at, registers: map[ir.Reg]uint64{}}, make([]uint64, len(results))
	for i, r := range results {
		bits[i], t.registers[r] = m.Result(i), m.Result(i)
	}
	t.shape = l.mapLeaves(v, func(leaf value) value {
		if leaf.location == inArray {
			array := program.Arrays[leaf.container]
			leaf.container = l.Table(array.Type, bits[firstResults[leaf.container]:][:array.Len])
		}
		return leaf
	})
	return t
}

// checkTablesAreConstant stops lowering if the package may change a table that has been used. The code
// that has been lowered needs no check, because assign refuses to change a table.
func (l *lowerer) checkTablesAreConstant() {
	for _, t := range l.tables {
		for _, file := range l.syntax {
			ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok && l.mayReferTo(id, stack[len(stack)-1], t.variable) && !l.isOnlyRead(id, stack) {
					l.at = t.usedAt
					l.refuse("%s may be changed at %s, so it is not a constant table; pass it as a parameter", id.Name, l.placeOf(id.Pos()))
				}
				return !l.inlined[n]
			})
		}
	}
}

// mayPassOutReference reports whether a function can give its caller a slice or a pointer: as a result,
// through a parameter, or by calling code that the caller chose.
func mayPassOutReference(f *types.Signature) bool {
	receives := func(v *types.Var) bool {
		if isSlice(v.Type()) || isPointer(v.Type()) {
			return holdsReference(elementOf(v.Type()))
		}
		return holdsReference(v.Type())
	}
	return f.TypeParams() != nil || f.RecvTypeParams() != nil || f.Recv() != nil && receives(f.Recv()) ||
		slices.ContainsFunc(slices.Collect(f.Params().Variables()), receives) ||
		slices.ContainsFunc(slices.Collect(f.Results().Variables()), func(v *types.Var) bool { return holdsReference(v.Type()) })
}

// mayReferTo reports whether id refers to the variable, or has its name and was left unresolved by a type
// error.
func (u *sourceUnit) mayReferTo(id *ast.Ident, parent ast.Node, variable *types.Var) bool {
	if id.Name != variable.Name() {
		return false
	}
	if object := u.info.Uses[id]; object != nil {
		return object == variable
	}
	_, declares := u.info.Defs[id]
	selector, inSelector := parent.(*ast.SelectorExpr)
	keyed, inKeyed := parent.(*ast.KeyValueExpr)
	return !declares && (!inSelector || selector.Sel != id) && (!inKeyed || keyed.Key != id)
}

// isOnlyRead reports whether the use of e, which lies inside the nodes of stack, can neither change it nor
// let other code change it.
func (u *sourceUnit) isOnlyRead(e ast.Expr, stack []ast.Node) bool {
	outer := stack[:len(stack)-1]
	isCopied := func(e ast.Expr) bool { return u.info.TypeOf(e) != nil && !holdsReference(u.info.TypeOf(e)) }
	switch parent := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return u.isOnlyRead(parent, outer)
	case *ast.IndexExpr:
		return parent.X != e || u.isOnlyRead(parent, outer)
	case *ast.SliceExpr:
		return parent.X != e
	case *ast.SelectorExpr:
		if method, ok := u.info.Uses[parent.Sel].(*types.Func); ok {
			return !isPointer(method.Signature().Recv().Type()) && isCopied(e)
		}
		return u.info.Uses[parent.Sel] != nil && u.isOnlyRead(parent, outer)
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	case *ast.IncDecStmt:
		return false
	case *ast.AssignStmt:
		return !slices.Contains(parent.Lhs, e) && isCopied(e)
	case *ast.RangeStmt:
		return parent.X == e && (parent.Value == nil || isCopied(parent.Value))
	case *ast.CallExpr:
		if types.ExprString(parent.Fun) == "len" {
			return true
		}
	}
	return isCopied(e)
}
