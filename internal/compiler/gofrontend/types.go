package gofrontend

import (
	"go/types"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// numberTypes gives the IR type of the register for each of Go's types. An integer of 8 or 16 bits is
// held in a 32-bit register, which has the same value.
var numberTypes = map[types.BasicKind]ir.Type{
	types.Bool: ir.Bool, types.Float32: ir.Float32, types.Float64: ir.Float64,
	types.Int: ir.Int64, types.Int8: ir.Int32, types.Int16: ir.Int32, types.Int32: ir.Int32, types.Int64: ir.Int64,
	types.Uint: ir.Uint64, types.Uint8: ir.Uint32, types.Uint16: ir.Uint32, types.Uint32: ir.Uint32, types.Uint64: ir.Uint64,
}

// shortIntegers gives the number of bits of each integer type that is narrower than its register.
var shortIntegers = map[types.BasicKind]int{types.Int8: 8, types.Uint8: 8, types.Int16: 16, types.Uint16: 16}

func kindOf(t types.Type) types.BasicKind {
	if basic, ok := types.Default(t).Underlying().(*types.Basic); ok {
		return basic.Kind()
	}
	return types.Invalid
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func isArray(t types.Type) bool   { return is[*types.Array](t) }
func isSlice(t types.Type) bool   { return is[*types.Slice](t) }
func isPointer(t types.Type) bool { return is[*types.Pointer](t) }

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

func isShortInteger(t types.Type) bool { return shortIntegers[kindOf(t)] != 0 }

// elementOf returns the type of the elements of an array or a slice, or the type that a pointer points to.
func elementOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// holdsReference reports whether a copy of a value of type t can share memory with the original.
func holdsReference(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return holdsReference(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if holdsReference(field.Type()) {
				return true
			}
		}
		return false
	}
	return true
}

// typeName returns a type as the kernel's source spells it.
func typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if libraryPaths[p.Name()] == p.Path() {
			return p.Name()
		}
		return ""
	})
}

const foreignType = "this uses a type from a package that a kernel cannot use; declare a type of your own"

// typeOf returns the IR type of a register that holds a value of the Go type t.
func (l *lowerer) typeOf(t types.Type) ir.Type {
	held, ok := numberTypes[kindOf(t)]
	switch {
	case !ok && kindOf(t) >= types.Complex64 && kindOf(t) <= types.Complex128:
		l.refuse("a kernel has no complex numbers; keep the two parts in a struct of two floats")
	case isInvalid(t):
		l.refuse(foreignType)
	case !ok:
		l.refuse("%s cannot be used here: %s", typeName(t), onlyNumbers)
	case held == ir.Float64 && l.inFloat32:
		return ir.Float32
	}
	return held
}

// flatten returns the element type and the total element count of a possibly nested array of numbers. A
// number counts as one element.
func (l *lowerer) flatten(t types.Type) (ir.Type, int) {
	array, ok := t.Underlying().(*types.Array)
	if !ok {
		return l.typeOf(t), 1
	}
	element, n := l.flatten(array.Elem())
	if array.Len() < 1 || array.Len() > int64(ir.MaxSharedLen/n) {
		l.refuse("an array has 1 to %d numbers, and a package-level table up to %d; pass a slice for more", ir.MaxArrayLen, ir.MaxSharedLen)
	}
	return element, n * int(array.Len())
}

// numberKind returns the kind of the numbers in a possibly nested array, or of t itself if it is a number.
func numberKind(t types.Type) types.BasicKind {
	for isArray(t) {
		t = elementOf(t)
	}
	return kindOf(t)
}
