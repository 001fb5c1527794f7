package gofrontend

import (
	"go/ast"
	"go/types"
	"slices"
)

// A generic helper is lowered anew at each call, with its type parameters bound to that call's types.

// bindTypeParameters binds the type parameters of a function, or of a method's receiver.
func (l *lowerer) bindTypeParameters(f *function) {
	parameters := f.signature.TypeParams()
	if parameters == nil {
		parameters = f.signature.RecvTypeParams()
	}
	for i, t := range f.typeArguments {
		if isTooLarge(t) {
			l.refuse("%s", tooManyParts("a type argument of "+f.name))
		}
		l.typeArguments[parameters.At(i)] = t
	}
}

// exprType returns the type of an expression in the call that is being lowered.
func (l *lowerer) exprType(e ast.Expr) types.Type { return l.concrete(l.info.TypeOf(e)) }

// concrete returns t with each type parameter replaced by the type that it is bound to.
func (l *lowerer) concrete(t types.Type) types.Type {
	if len(l.typeArguments) == 0 {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return l.typeArguments[t]
	case *types.Array:
		return types.NewArray(l.concrete(t.Elem()), t.Len())
	case *types.Slice:
		return types.NewSlice(l.concrete(t.Elem()))
	case *types.Pointer:
		return types.NewPointer(l.concrete(t.Elem()))
	case *types.Struct:
		defer l.nest()()
		l.spend(t.NumFields())
		fields := slices.Collect(t.Fields())
		for i, f := range fields {
			fields[i] = types.NewField(f.Pos(), f.Pkg(), f.Name(), l.concrete(f.Type()), f.Embedded())
		}
		return types.NewStruct(fields, nil)
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			instance, _ := types.Instantiate(nil, t.Origin(), l.concreteList(t.TypeArgs()), false) // only validation can fail
			return instance
		}
		// A type that is declared inside a function has no methods, but may use that function's type parameters.
		if name := t.Obj(); name.Pkg() != nil && name.Parent() != name.Pkg().Scope() {
			defer l.nest()()
			return l.concrete(t.Underlying())
		}
	}
	return t
}

func (l *lowerer) concreteList(list *types.TypeList) (result []types.Type) {
	for t := range list.Types() {
		result = append(result, l.concrete(t))
	}
	return result
}
