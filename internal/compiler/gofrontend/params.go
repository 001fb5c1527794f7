package gofrontend

import (
	"go/types"
	"slices"
	"strconv"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// An Argument is a parameter of the kernel's function, as Go declares it.
type Argument struct {
	Name, Type string
	// Element is the type of a slice's elements, and is empty for any other parameter.
	Element   string
	OfStructs bool
}

func (a Argument) String() string { return a.Name + " " + a.Type }

// A Param is a number, a bool or a slice of them that a launch passes to the program. An Argument that is
// a struct or an array has a Param for each number and slice in it. A slice of structs has a Param for
// each field, called a column, which holds that field of every element.
type Param struct {
	Name  string          // for example "bodies.position.x"
	Kind  types.BasicKind // the Go type of the numbers
	Type  ir.Type         // the type of the scalar or of the buffer
	Slice bool

	// Argument is the position in Kernel.Arguments. Path leads from that argument to the number or the
	// slice.
	Argument int
	Path     []Step
	// Field leads from an element of a slice of structs to the column's field.
	Field []string
	// Width is how many numbers each element of a slice has in the buffer. It is 1 unless they form an array.
	Width int
	// Interleaved is set if Field passes through an array of structs, so that other fields lie between those
	// numbers in Go's memory.
	Interleaved bool

	// Scalar is the program's scalar that holds the number, or the slice's length. The columns of a slice
	// share one. Buffer is the program's buffer, or NoBuffer.
	Scalar, Buffer int
}

// A Step selects a field of a struct, or an element of an array of length Len.
type Step struct {
	Field      string
	Index, Len int
}

// String returns the field's name or the element's index.
func (s Step) String() string {
	if s.Len > 0 {
		return strconv.Itoa(s.Index)
	}
	return s.Field
}

// NoBuffer is the Buffer of a number, and of a column that the kernel does not use.
const NoBuffer = -1

// String returns the parameter as Go would declare it.
func (p Param) String() string {
	if p.Slice {
		return p.Name + " []" + types.Typ[p.Kind].Name()
	}
	return p.Name + " " + types.Typ[p.Kind].Name()
}

// parameters declares the kernel's index, buffers and scalars, and describes them in k.
func (l *lowerer) parameters(k *Kernel, signature *types.Signature) {
	all := signature.Params()
	if all.Len() == 0 || !isInteger(all.At(0).Type()) || isShortInteger(all.At(0).Type()) {
		l.refuse("a kernel's first parameter is its index, as in func add(i int, y, x []float32); its helpers come after it")
	}
	if signature.Results().Len() > 0 {
		l.refuse("a kernel returns nothing; store its result in a slice, as in y[i] = ... (the first function of a source is the kernel)")
	}
	if signature.TypeParams() != nil {
		l.refuse("a kernel has no type parameters, though its helpers may; call this function from a kernel that names the types")
	}
	l.log.index = l.Index()
	l.declare(all.At(0), l.number(all.At(0).Type(), l.Convert(l.typeOf(all.At(0).Type()), l.log.index)))
	k.IndexType = typeName(all.At(0).Type())
	for i := 1; i < all.Len(); i++ {
		v := all.At(i)
		l.at = v.Pos()
		l.declare(v, l.parameter(k, Param{Name: v.Name(), Argument: len(k.Arguments)}, v.Type()))
		argument := Argument{Name: v.Name(), Type: typeName(v.Type())}
		if isSlice(v.Type()) {
			_, argument.OfStructs = splitFields(v.Type())
			argument.Element = typeName(elementOf(v.Type()))
		}
		k.Arguments = append(k.Arguments, argument)
	}
}

// parameter declares the part of an argument that p's Name and Path identify, and returns its value.
func (l *lowerer) parameter(k *Kernel, p Param, t types.Type) value {
	p.Scalar, p.Buffer = len(l.Program().Scalars), NoBuffer
	inner := func(name string, step Step, t types.Type) value {
		part := p
		part.Name, part.Path = p.Name+name, append(slices.Clip(p.Path), step)
		return l.parameter(k, part, t)
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		v := l.columns(k, p, t, l.Scalar(ir.Int32))
		l.length(v) // refuses a slice of empty structs
		return v
	case *types.Struct:
		v, _ := l.fromFields(t, func(field splitField) value { return inner("."+field.name, Step{Field: field.name}, field.typ) })
		return v
	case *types.Array:
		array := l.zero(t)
		for i := range int(u.Len()) {
			l.spend(1)
			l.assign(l.element(array, l.integer(i)), inner("["+strconv.Itoa(i)+"]", Step{Index: i, Len: int(u.Len())}, u.Elem()))
		}
		return array
	case *types.Pointer:
		l.refuse("%s is a pointer; pass the value, or a slice if the kernel changes it", p.Name)
	}
	p.Kind, p.Type = kindOf(t), l.typeOf(t)
	k.Params = append(k.Params, p)
	return l.number(t, l.Scalar(p.Type))
}

// columns declares the buffers of a slice of type t, and returns the slice.
func (l *lowerer) columns(k *Kernel, p Param, t types.Type, length ir.Reg) value {
	element := elementOf(t)
	if v, ok := l.fromFields(t, func(field splitField) value {
		column := p
		column.Name, column.Field = p.Name+"."+field.name, append(slices.Clip(p.Field), field.name)
		column.Interleaved = p.Interleaved || isArray(element)
		return l.columns(k, column, field.typ, length)
	}); ok {
		return v
	}
	p.Slice, p.Kind = true, numberKind(element)
	if _, ok := numberTypes[p.Kind]; isInvalid(element) {
		l.refuse("%s: %s", p.Name, foreignType)
	} else if !ok {
		l.refuse("%s is %s; a slice holds numbers, bools, and fixed arrays and structs of them, and a matrix lies in one row by row", p.Name, typeName(t))
	}
	if p.Type, p.Width = l.flatten(element); p.Kind == types.Uint8 || p.Kind == types.Bool {
		p.Type = ir.Uint8
	}
	p.Buffer = l.Buffer(p.Name, p.Type)
	k.Params = append(k.Params, p)
	return value{typ: t, location: inBuffer, container: p.Buffer, offset: noReg, reg: length}
}

// dropUnusedColumns removes the buffers of the fields that the kernel neither reads nor writes, so that
// a launch need not upload or bind them.
func (k *Kernel) dropUnusedColumns() {
	program := k.Program
	unused := make([]bool, len(program.Buffers))
	for _, p := range k.Params {
		if p.Field != nil {
			unused[p.Buffer] = true
		}
	}
	ir.Walk(program.Body, func(in *ir.Instr) {
		if in.Op.AccessesBuffer() {
			unused[in.Imm] = false
		}
	})
	all, numbers := program.Buffers, make([]int, len(unused))
	program.Buffers = nil
	for i, b := range all {
		if numbers[i] = NoBuffer; !unused[i] {
			numbers[i], program.Buffers = len(program.Buffers), append(program.Buffers, b)
		}
	}
	ir.Walk(program.Body, func(in *ir.Instr) {
		if in.Op.AccessesBuffer() {
			in.Imm = uint64(numbers[in.Imm])
		}
	})
	for i, p := range k.Params {
		if p.Slice {
			k.Params[i].Buffer = numbers[p.Buffer]
		}
	}
}

// checkParameterSize stops lowering if a launch could not pass all of p's parameters.
func (l *lowerer) checkParameterSize(p *ir.Program) {
	words := len(p.Buffers) // a launch may pass an offset for each buffer
	for _, t := range p.Scalars {
		words += t.Size() / 4
	}
	if words > ir.MaxScalarWords {
		l.refuse("the parameters take %d words, and the limit is %d; a slice, an int or a float64 counts two, and a smaller number or a field of a slice's structs one. "+
			"Pass a large struct or array as a slice of one element", words, ir.MaxScalarWords)
	}
}
