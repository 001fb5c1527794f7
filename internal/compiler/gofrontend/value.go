package gofrontend

import (
	"go/constant"
	"go/types"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// noReg means "no register". As a value's offset it stands for zero, which saves an addition.
const noReg ir.Reg = -1

// A location says where numbers are stored.
type location uint8

const (
	inRegister location = iota
	inBuffer
	inArray
)

// A value is the result of lowering an expression. Its type says which fields are used:
//
//	a number or a bool  in reg, or at offset in the buffer or array container
//	an array            the numbers from offset in container
//	a slice             reg elements, whose numbers start at offset in container
//	a struct            fields; so is an array or a slice of structs (see splitFields)
//	a pointer           target
//	a function          function
//
// Offsets and lengths are Int32s, because no slice is longer than that type allows.
type value struct {
	typ       types.Type
	location  location
	reg       ir.Reg
	container int
	offset    ir.Reg
	fields    []value
	target    *value
	function  *function
	// unshared is set for an array that nothing else refers to, and that therefore needs no
	// copy.
	unshared bool
	// table is the name of the package-level variable that the value is a part of, if there is one.
	table string
}

func (l *lowerer) number(t types.Type, r ir.Reg) value { return value{typ: t, reg: r} }

func (l *lowerer) integer(n int) ir.Reg { return l.Const(ir.Int32, float64(n)) }

func (l *lowerer) constant(t types.Type, c constant.Value) value {
	held := l.typeOf(t)
	var x float64
	switch {
	case held == ir.Bool && constant.BoolVal(c):
		x = 1
	case held == ir.Bool:
	case held.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		return l.number(t, l.Int(held, n))
	case held.IsInteger():
		n, _ := constant.Uint64Val(constant.ToInt(c))
		return l.number(t, l.Int(held, int64(n)))
	case held == ir.Float32:
		single, _ := constant.Float32Val(constant.ToFloat(c))
		x = float64(single)
	default:
		x, _ = constant.Float64Val(constant.ToFloat(c))
	}
	return l.number(t, l.Const(held, x))
}

// addOffset returns offset + by.
func (l *lowerer) addOffset(offset, by ir.Reg) ir.Reg {
	if offset == noReg {
		return by
	}
	return l.Do(ir.Add, offset, by)
}

// load returns a register that holds the number v. If v lies in a buffer or an array, load
// emits the read.
func (l *lowerer) load(v value) ir.Reg {
	held := l.typeOf(v.typ)
	switch v.location {
	case inBuffer:
		return l.Convert(held, l.Load(v.container, v.offset)) // a bool is stored as a byte
	case inArray:
		return l.Get(v.container, v.offset)
	}
	return v.reg
}

// snapshotReg returns a register that keeps r's current value even if r is assigned later.
func (l *lowerer) snapshotReg(r ir.Reg) ir.Reg {
	if l.mutable[r] {
		return l.Do(ir.Move, r)
	}
	return r
}

// snapshot returns v's current value, copied if a later assignment could change it.
func (l *lowerer) snapshot(v value) value {
	return l.mapLeaves(v, func(v value) value {
		switch {
		case v.function != nil && v.function.receiver != nil:
			bound := *v.function
			bound.receiver = new(l.snapshot(*bound.receiver))
			v.function = &bound
			return v
		case v.function != nil, v.unshared:
			return v
		case v.target != nil:
			return pointerTo(l.dereference(v))
		case isArray(v.typ) && v.table == "":
			return l.copyOfArray(v)
		case isArray(v.typ):
			v.offset = l.snapshotReg(v.offset)
			return v
		case isSlice(v.typ):
			v.reg, v.offset = l.snapshotReg(v.reg), l.snapshotReg(v.offset)
			return v
		}
		return l.number(v.typ, l.snapshotReg(l.load(v)))
	})
}

func (l *lowerer) copyOfArray(v value) value {
	clone := l.newArray(v.typ)
	l.assign(clone, v)
	return clone
}

// changeable returns a copy of r that may be assigned again.
func (l *lowerer) changeable(r ir.Reg) ir.Reg {
	r = l.Do(ir.Move, r)
	l.mutable[r] = true
	return r
}

// newVariable returns an assignable variable whose initial value is v.
func (l *lowerer) newVariable(v value) value {
	return l.mapLeaves(v, func(v value) value {
		switch {
		case v.function != nil:
			l.refuse("a variable that holds a function cannot be assigned again, and no helper can return a function; declare it with :=")
		case v.target != nil:
			v = l.newPointerVariable(v)
		case isArray(v.typ) && !v.unshared:
			v = l.copyOfArray(v)
		case isSlice(v.typ):
			v.reg, v.offset = l.changeable(v.reg), l.changeable(l.start(v))
		case !isArray(v.typ):
			v = l.number(v.typ, l.changeable(l.load(v)))
		}
		v.unshared = false
		return v
	})
}

// start returns a register that holds v's offset.
func (l *lowerer) start(v value) ir.Reg {
	if v.offset == noReg {
		return l.integer(0)
	}
	return v.offset
}

// declare binds a variable to its initial value. A variable that is never assigned again
// shares the value's register where it can.
func (l *lowerer) declare(variable types.Object, v value) {
	l.refuseInterface(l.concrete(variable.Type()))
	if l.changed[variable] {
		v = l.newVariable(v)
	} else {
		v = l.snapshot(v)
	}
	l.variables[variable] = l.mapLeaves(v, func(v value) value {
		v.unshared = false
		return v
	})
}

func (l *lowerer) refuseInterface(t types.Type) {
	if types.IsInterface(t) {
		l.refuse("a kernel has no interface values; give the helper a type parameter, with %s as its constraint", typeName(t))
	}
}

// newArray returns an array of numbers whose contents are unspecified.
func (l *lowerer) newArray(t types.Type) value {
	element, n := l.flatten(t)
	if array, ok := l.newSharedArray(element, n); ok {
		return value{typ: t, location: inArray, container: array, offset: noReg, unshared: true}
	}
	if n > l.maxArrayLen {
		l.refuse("an array has 1 to %d numbers; pass a slice for more", l.maxArrayLen)
	}
	l.elements += n
	if l.elements > 2*l.maxArrayLen {
		l.refuse("the kernel's arrays and their copies hold over %d numbers; pass a slice instead", 2*l.maxArrayLen)
	}
	return value{typ: t, location: inArray, container: l.Array(element, n), offset: noReg, unshared: true}
}

// unrolled is the length up to which the code for each number of an array is written out.
const unrolled = 16

// eachNumber calls f to emit code for each number of an array of type t. f gets a function that selects
// that number from any such array. eachNumber unrolls short arrays, and emits a loop for long ones.
func (l *lowerer) eachNumber(t types.Type, f func(of func(array value) value)) {
	visit := func(at ir.Reg) {
		f(func(v value) value {
			v.typ, v.offset, v.unshared = types.Typ[numberKind(t)], l.addOffset(v.offset, at), false
			return v
		})
	}
	_, n := l.flatten(t)
	if n > unrolled {
		l.For(l.integer(0), l.integer(n), l.integer(1), visit)
		return
	}
	l.syntaxNodes += n
	for i := range n {
		visit(l.integer(i))
	}
}

func (l *lowerer) zero(t types.Type) value {
	if v, ok := l.fromFields(t, func(field splitField) value { return l.zero(field.typ) }); ok {
		return v
	}
	switch {
	case isSlice(t):
		l.refuse("a slice in a kernel cannot be nil; cut it from a parameter or a fixed array, as in row := x[a:b]")
	case isPointer(t):
		l.refuse("a pointer in a kernel cannot be nil; give it an address where it is declared, as in p := &x")
	case !isArray(t):
		return l.number(t, l.Const(l.typeOf(t), 0))
	}
	array := l.newArray(t)
	switch element, n := l.flatten(t); {
	case l.loops == 0: // the array still has its initial zeros
	case n > unrolled:
		l.Emit(ir.Instr{Op: ir.Clear, Imm: uint64(array.container)})
	default:
		zero := l.Const(element, 0)
		l.eachNumber(t, func(of func(value) value) { l.Set(array.container, of(array).offset, zero) })
	}
	return array
}

// assign stores v in a variable, a field or an element.
func (l *lowerer) assign(place, v value) {
	switch {
	case place.fields != nil:
		for i, field := range place.fields {
			l.assign(field, v.fields[i])
		}
	case place.target != nil:
		l.assignPointer(place, v)
	case isSlice(place.typ) && l.mutable[place.reg]:
		if !sameContainer(place, v) {
			l.refuse("a slice variable stays within one parameter or array; %s", choiceAdvice)
		}
		l.Assign(place.reg, v.reg)
		l.Assign(place.offset, l.start(v))
	case place.table != "":
		l.refuse("%s is declared outside the kernel, which can only read it; pass it as a parameter", place.table)
	case isArray(place.typ):
		l.eachNumber(place.typ, func(of func(value) value) { l.assign(of(place), of(v)) })
	case place.location == inBuffer && kindOf(place.typ) == types.Bool:
		l.Store(place.container, place.offset, l.Convert(ir.Uint32, l.load(v)))
	case place.location == inBuffer:
		l.Store(place.container, place.offset, l.load(v))
	case place.location == inArray:
		l.Set(place.container, place.offset, l.load(v))
	default:
		l.Assign(place.reg, l.load(v))
	}
}

func sameContainer(a, b value) bool { return a.location == b.location && a.container == b.container }

// element returns the location of element i of an array or a slice. It emits no bounds
// check.
func (l *lowerer) element(of value, i ir.Reg) value {
	t := elementOf(of.typ)
	if of.fields != nil {
		return of.withFields(t, func(field value) value { return l.element(field, i) })
	}
	if _, n := l.flatten(t); n > 1 {
		i = l.Do(ir.Mul, i, l.integer(n))
	}
	return value{typ: t, location: of.location, container: of.container, offset: l.addOffset(of.offset, i), table: of.table}
}

func (l *lowerer) length(of value) ir.Reg {
	if array, ok := of.typ.Underlying().(*types.Array); ok {
		return l.integer(int(array.Len()))
	}
	if isSlice(of.typ) {
		for leaf := range of.leaves {
			return leaf.reg
		}
	}
	l.refuse("%s cannot be used here: %s", typeName(of.typ), onlyNumbers)
	return noReg
}

// cut returns the slice of an array or a slice that has the given length and starts at the element low,
// which may be noReg. It emits no bounds check.
func (l *lowerer) cut(of value, low, length ir.Reg) value {
	t := types.NewSlice(elementOf(of.typ))
	if of.fields != nil {
		return of.withFields(t, func(field value) value { return l.cut(field, low, length) })
	}
	if low != noReg {
		of.offset = l.element(of, low).offset
	}
	of.typ, of.reg, of.unshared = t, length, false
	return of
}
