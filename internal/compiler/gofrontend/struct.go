package gofrontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// The IR has no structs. Lowering splits a struct into its fields, and an array or a slice of structs
// into an array or a slice for each field. Neighbouring indices then read neighbouring addresses, and
// package ranges can prove that reading one field does not conflict with writing another. The parts that
// cannot be split further are a value's leaves.

// A splitField is one of the parts into which a type is split.
type splitField struct {
	name string
	typ  types.Type
}

// splitFields returns the parts of a struct, or of an array or a slice of structs: []struct{x, y int}, for
// example, has two parts of type []int. It reports false for any other type.
func splitFields(t types.Type) ([]splitField, bool) {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		fields := make([]splitField, t.NumFields())
		for i := range fields {
			fields[i] = splitField{t.Field(i).Name(), t.Field(i).Type()}
			if fields[i].name == "_" { // padding holds nothing
				fields[i].typ = types.NewStruct(nil, nil)
			}
		}
		return fields, true
	case *types.Array:
		return wrapFields(t.Elem(), func(field types.Type) types.Type { return types.NewArray(field, t.Len()) })
	case *types.Slice:
		return wrapFields(t.Elem(), func(field types.Type) types.Type { return types.NewSlice(field) })
	}
	return nil, false
}

func wrapFields(element types.Type, wrap func(types.Type) types.Type) ([]splitField, bool) {
	if isSlice(element) {
		return nil, false
	}
	fields, ok := splitFields(element)
	for i := range fields {
		fields[i].typ = wrap(fields[i].typ)
	}
	return fields, ok
}

// fromFields returns the value of type t whose parts f makes. It reports false if t is not split.
func (l *lowerer) fromFields(t types.Type, f func(splitField) value) (value, bool) {
	fields, ok := splitFields(t)
	if !ok {
		return value{}, false
	}
	l.spend(len(fields))
	v := value{typ: t, fields: make([]value, len(fields))}
	for i, field := range fields {
		v.fields[i] = f(field)
	}
	return v, true
}

// withFields returns the value of type t whose parts are those of v, each replaced by f.
func (v value) withFields(t types.Type, f func(value) value) value {
	fields := make([]value, len(v.fields))
	for i, field := range v.fields {
		fields[i] = f(field)
	}
	return value{typ: t, fields: fields}
}

// mapLeaves returns v with each leaf replaced by f.
func (l *lowerer) mapLeaves(v value, f func(value) value) value {
	if v.fields == nil {
		return f(v)
	}
	l.fieldsVisited += len(v.fields)
	l.spend(0)
	return v.withFields(v.typ, func(field value) value { return l.mapLeaves(field, f) })
}

// leaves is an iterator over v's leaves.
func (v value) leaves(yield func(value) bool) {
	if v.fields == nil {
		yield(v)
	}
	for _, field := range v.fields {
		for leaf := range field.leaves {
			if !yield(leaf) {
				return
			}
		}
	}
}

// selector lowers x.name, where name is a field or a method. It may belong to an embedded field.
func (l *lowerer) selector(e *ast.SelectorExpr) value {
	t := l.exprType(e.X)
	if l.info.Uses[e.Sel] == nil {
		l.refuse(foreignType)
	}
	// The name is looked up again because x's type may be a type parameter, which is known only now.
	object, path, _ := types.LookupFieldOrMethod(t, true, l.info.Uses[e.Sel].Pkg(), e.Sel.Name)
	method, isMethod := object.(*types.Func)
	if isMethod && l.info.Types[e.X].IsType() {
		return l.methodExpression(e, method, len(path) > 1)
	}
	if isMethod {
		path = path[:len(path)-1]
	}
	v := l.expr(e.X)
	for _, i := range path {
		v = l.throughPointer(v).fields[i]
	}
	if !isMethod {
		return v
	}
	f := l.method(method)
	if v = l.throughPointer(v); isPointer(method.Signature().Recv().Type()) {
		v = pointerTo(v)
	}
	f.receiver = &v
	return value{typ: method.Type(), function: f}
}

// methodExpression lowers T.name, a function whose first parameter is the receiver.
func (l *lowerer) methodExpression(e *ast.SelectorExpr, method *types.Func, promoted bool) value {
	if promoted || isPointer(l.exprType(e.X)) != isPointer(method.Signature().Recv().Type()) {
		l.refuse("%s is not declared with that receiver; call the method on a value", types.ExprString(e))
	}
	return value{typ: l.exprType(e), function: l.method(method)}
}

func (l *lowerer) method(m *types.Func) *function {
	declaration := l.functions[m.Origin()]
	if declaration == nil {
		l.refuse("%s is a method of an interface, and a kernel has no interface values", m.Name())
	}
	f, receiver := l.declared(declaration), m.Signature().Recv().Type()
	if isPointer(receiver) {
		receiver = elementOf(receiver)
	}
	if named, ok := types.Unalias(receiver).(*types.Named); ok {
		f.typeArguments = slices.Collect(named.TypeArgs().Types())
	}
	return f
}

// composite lowers a literal of a struct, an array or a slice.
func (l *lowerer) composite(e *ast.CompositeLit) value {
	t := l.exprType(e)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return l.structLiteral(t, u, e.Elts)
	case *types.Slice:
		length := 0
		l.eachItem(e, func(i int, _ ast.Expr) { length = max(length, i+1) })
		array := l.zero(types.NewArray(u.Elem(), int64(length)))
		l.fillArray(array, e)
		return l.cut(array, noReg, l.integer(length))
	}
	array := l.zero(t)
	l.fillArray(array, e)
	return array
}

func (l *lowerer) structLiteral(t types.Type, s *types.Struct, items []ast.Expr) value {
	given := map[string]value{}
	for i, item := range items {
		field := s.Field(i)
		if keyed, ok := item.(*ast.KeyValueExpr); ok {
			field, item = l.info.Uses[keyed.Key.(*ast.Ident)].(*types.Var), keyed.Value
		}
		given[field.Name()] = l.snapshot(l.expr(item))
	}
	v, _ := l.fromFields(t, func(field splitField) value {
		l.refuseInterface(field.typ)
		if v, ok := given[field.name]; ok && field.name != "_" {
			return v
		}
		return l.zero(field.typ)
	})
	return v
}

// fillArray stores the items of a literal in an array of zeros.
func (l *lowerer) fillArray(array value, e *ast.CompositeLit) {
	l.eachItem(e, func(i int, item ast.Expr) {
		element := l.element(array, l.integer(i))
		if row, ok := item.(*ast.CompositeLit); ok && isArray(element.typ) {
			l.fillArray(element, row)
		} else {
			l.assign(element, l.expr(item))
		}
	})
}

// eachItem calls f with the index and the expression of each item of an array's or a slice's literal.
func (l *lowerer) eachItem(e *ast.CompositeLit, f func(i int, item ast.Expr)) {
	next := 0
	for _, item := range e.Elts {
		if keyed, ok := item.(*ast.KeyValueExpr); ok {
			key, _ := constant.Int64Val(constant.ToInt(l.info.Types[keyed.Key].Value))
			next, item = int(key), keyed.Value
		}
		f(next, item)
		next++
	}
}

// equal returns a Bool register that says whether two numbers, arrays or structs are equal.
func (l *lowerer) equal(x, y value) ir.Reg {
	if x.fields == nil && !isArray(x.typ) {
		return l.Do(ir.Equal, l.load(x), l.load(y))
	}
	all := l.Do(ir.Move, l.Const(ir.Bool, 1))
	compare := func(x, y value) { l.Assign(all, l.Do(ir.And, all, l.equal(x, y))) }
	if x.fields == nil {
		l.eachNumber(x.typ, func(of func(value) value) { compare(of(x), of(y)) })
	}
	for i, field := range x.fields {
		compare(field, y.fields[i])
	}
	return all
}
