package cudac

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// numberTypes maps C's types to Go's. A key is the C type's words in alphabetical order, without "signed".
var numberTypes = map[string]string{
	"float": "float32", "double": "float64", "bool": "bool",
	"half": "float16", "__half": "float16", "nv_bfloat16": "float16", "__nv_bfloat16": "float16",
	"char": "int8", "char unsigned": "uint8",
	"short": "int16", "int short": "int16", "short unsigned": "uint16", "int short unsigned": "uint16",
	"": "int32", "int": "int32", "unsigned": "uint32", "int unsigned": "uint32",
	"long": "int64", "int long": "int64", "long long": "int64", "int long long": "int64", "longlong": "int64", "ptrdiff_t": "int64", "clock_t": "int64",
	"long unsigned": "uint64", "int long unsigned": "uint64", "long long unsigned": "uint64", "int long long unsigned": "uint64", "size_t": "uint64",
}

var (
	numberWords = []string{"float", "double", "bool", "char", "short", "int", "long", "signed", "unsigned"}
	// qualifiers have no bearing on a type's layout.
	qualifiers = slices.Concat(deviceMarkers, structWords, []string{
		"const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "static", "extern", "inline", "constexpr", "mutable",
		"register", "typedef", "typename", "enum",
	})
	vectorType = regexp.MustCompile(`^(u?)(char|short|int|long|longlong|float|double)([1-4])$`)
	synonyms   = map[string]string{"dim3": "uint3", "cuComplex": "float2", "cuFloatComplex": "float2", "cuDoubleComplex": "double2"}
)

// maxVisits limits the types and constants that are visited for one kernel, since a faulty one may
// be recursive.
const maxVisits = 5000

// A scope binds the parameters of a template, or a struct's own typedefs.
type scope map[string]binding

type binding struct {
	text  lexemes
	scope scope // in which text is read
}

// A variable is a parameter, a member of a struct, or the name in a typedef.
type variable struct {
	name    string
	typ     *datatype.Type
	isConst bool
	value   lexemes // its initialiser
	end     lexeme  // the last lexeme of its declarator
}

// variables reads a declaration such as "const float *a, b[3]". If opaque is set, structs are not laid
// out, because they are only pointed at.
func (u *unit) variables(l lexemes, in scope, opaque bool) (list []variable, err error) {
	if u.visits++; u.visits > maxVisits {
		return nil, errors.New("its type is too deeply nested")
	}
	typeName, rest, isConst, align := u.readSpecifiers(l, in)
	declarators := rest.splitList(true)
	if declarators == nil {
		declarators = []lexemes{nil}
	}
	for _, declarator := range declarators {
		var v variable
		if equals := declarator.index("=", "{"); equals >= 0 {
			declarator, v.value = declarator[:equals], declarator[equals:]
		}
		pointer := declarator.has("*") || opaque
		if v.typ, v.isConst, err = u.resolve(typeName, in, pointer); err != nil && !pointer {
			return nil, err
		}
		v.isConst = v.isConst || isConst
		if v.typ != nil && align > v.typ.Align {
			aligned := *v.typ
			aligned.Align, v.typ = align, &aligned
		}
		if err := u.readDeclarator(&v, declarator, in); err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	return list, nil
}

// readSpecifiers splits a declaration into its type and its declarators. The type may be the definition
// of a struct.
func (u *unit) readSpecifiers(l lexemes, in scope) (typeName, rest lexemes, isConst bool, align int) {
	i := 0
	for i < len(l) {
		text, next := l[i].text, i+1
		switch last := typeName.at(len(typeName) - 1); {
		case text == "enum" || slices.Contains(structWords, text):
			if brace := l.index("{"); brace > i && !l[i:brace].has("=", "*") {
				_, next = l.inside(brace)
				typeName = l[i:next:next]
			}
		case slices.Contains(qualifiers, text):
			isConst = isConst || text == "const" || text == "constexpr"
		case slices.Contains(attributes, text) && text != "decltype":
			_, next = l.inside(i + 1)
			align = max(align, u.alignment(l[i:next], in))
		case text == "<" && isWord(last):
			_, next = l.inside(i)
			typeName = append(typeName, l[i:next]...)
		case text == "::" || isWord(text) && (last == "" || last == "::") || slices.Contains(numberWords, text):
			typeName = append(typeName, l[i])
		default:
			return typeName, l[i:], isConst, align
		}
		i = next
	}
	return typeName, nil, isConst, align
}

// alignment returns the alignment that the attributes in l ask for, or 0.
func (u *unit) alignment(l lexemes, in scope) int {
	i := l.index("__align__", "alignas", "aligned")
	if i < 0 {
		return 0
	}
	operand, _ := l.inside(i + 1)
	n, _ := u.evaluate(operand, in)
	return n
}

// readDeclarator applies a declarator such as "*const p" or "m[3][3]" to the type of v.
func (u *unit) readDeclarator(v *variable, l lexemes, in scope) error {
	var lengths []int
	for i := 0; i < len(l); i++ {
		switch text := l[i].text; {
		case text == "*":
			v.typ, v.isConst = pointerTo(v.typ, v.isConst), false
		case slices.Contains(qualifiers, text):
			v.isConst = v.isConst || text == "const"
		case slices.Contains(attributes, text):
			i = l.closing(i + 1)
		case isWord(text):
			v.name = text
		case text == "[":
			length, _ := l.inside(i)
			n, ok := u.evaluate(length, in)
			if !ok && len(length) > 0 {
				return fmt.Errorf("the length %v cannot be worked out", length)
			}
			lengths, i = append(lengths, n), l.closing(i)
		default:
			return errors.New("references, functions and bit fields are not supported")
		}
		v.end = l[min(i, len(l)-1)]
	}
	for _, n := range slices.Backward(lengths) {
		if v.typ != nil {
			v.typ = datatype.ArrayOf(v.typ, n)
		}
	}
	return nil
}

func pointerTo(target *datatype.Type, isConst bool) *datatype.Type {
	return &datatype.Type{Size: 8, Align: 8, Pointer: true, Const: isConst, Element: target}
}

// evaluate computes a length or an alignment, which may use constants and the parameters of a template.
func (u *unit) evaluate(l lexemes, in scope) (int, bool) {
	value, ok := datatype.Evaluate(l.texts(), func(name string) (int64, bool) {
		b, isBound := in[name]
		for _, d := range u.named[name] {
			for _, item := range d.valueList() {
				if equals := item.index("="); !isBound && equals > 0 && item.at(equals-1) == name {
					b.text = item[equals+1:]
				}
			}
		}
		if u.visits++; u.visits > maxVisits {
			return 0, false
		}
		n, ok := u.evaluate(b.text, b.scope)
		return int64(n), ok
	})
	if !ok || value < 0 || value >= 1<<31 {
		return 0, false
	}
	return int(value), true
}

// valueList returns the declarators or the enumerators of d.
func (d *declaration) valueList() []lexemes {
	if d.body > 0 {
		inner, _ := d.head.inside(d.body)
		return inner.splitList(false)
	}
	return d.withoutSemicolon().splitList(true)
}

func (d *declaration) withoutSemicolon() lexemes { return d.head[:max(0, len(d.head)-1)] }

// resolve returns the type that name stands for. If opaque is set, a struct of the user's is nil.
func (u *unit) resolve(name lexemes, in scope, opaque bool) (t *datatype.Type, isConst bool, err error) {
	if name.has("{") {
		t, err = u.layOut(readDeclaration(name, 0), in, opaque)
		return t, false, err
	}
	var arguments lexemes
	last := name.at(len(name) - 1)
	if angle := name.index("<"); angle > 0 {
		var next int
		if arguments, next = name.inside(angle); next < len(name) {
			return nil, false, fmt.Errorf("the type %v depends on another template", name)
		}
		last = name.at(angle - 1)
	}
	if b, ok := in[last]; ok && len(name) == 1 {
		return u.aliased(b.text, "", b.scope, opaque)
	}
	for _, d := range u.named[last] {
		isAlias := d.head.at(0) == "using" && d.head.at(2) == "="
		isType := d.open == 0 && (isAlias || d.body > 0 || d.head.has("typedef"))
		isHidden := u.inPrelude(d) && !name.has("std") && !u.inPrelude(u.named[last][len(u.named[last])-1])
		if !isType || isHidden || d.isSpecialisation() {
			continue
		}
		inner, err := bindTemplate(last, d.template, arguments, in)
		switch {
		case err != nil:
			return nil, false, err
		case isAlias:
			return u.aliased(d.withoutSemicolon()[3:], "", inner, opaque)
		case d.body > 0 && d.head[:d.body].has(last):
			t, err = u.layOut(d, inner, opaque)
			return t, false, err
		case d.body > 0 || d.head.at(2) != last || d.head.at(3) != last: // not "typedef struct A A;"
			return u.aliased(d.withoutSemicolon(), last, inner, opaque)
		}
	}
	t, err = builtinType(name)
	return t, false, err
}

// aliased returns the type that the declaration l gives to name.
func (u *unit) aliased(l lexemes, name string, in scope, opaque bool) (*datatype.Type, bool, error) {
	list, err := u.variables(l, in, opaque)
	for _, v := range list {
		if v.name == name {
			return v.typ, v.isConst, nil
		}
	}
	if err == nil {
		err = fmt.Errorf("%q is not understood as a type", l)
	}
	return nil, false, err
}

func builtinType(name lexemes) (*datatype.Type, error) {
	words := slices.DeleteFunc(name.texts(), func(word string) bool { return slices.Contains([]string{"signed", "std", "cuda", "::"}, word) })
	slices.Sort(words)
	key := strings.Join(words, " ")
	if synonyms[key] != "" {
		key = synonyms[key]
	}
	if number := numberTypes[key]; number != "" && len(name) > 0 {
		return datatype.NumberType(number), nil
	}
	if slices.Contains([]string{"cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject", "CUsurfObject"}, key) {
		return nil, errors.New("textures and surfaces are not supported")
	}
	m := vectorType.FindStringSubmatch(key)
	if m == nil || datatype.NumberType(m[1]+numberTypes[m[2]]).Size == 0 {
		return nil, fmt.Errorf("the type %v is not declared in the source or in its headers", name)
	}
	element, n := datatype.NumberType(m[1]+numberTypes[m[2]]), int(m[3][0]-'0')
	t, end := datatype.StructOf(), 0
	if t.Vector = true; n != 3 {
		t.Align = min(16, n*element.Size)
	}
	for _, component := range "xyzw"[:n] {
		end = t.Add(datatype.Field{Name: string(component), Type: element}, end, element.Size, element.Align)
	}
	return t, nil
}

// bindTemplate binds the parameters of the named template to arguments, which are read in the scope
// outer, or to their defaults.
func bindTemplate(name string, parameters, arguments lexemes, outer scope) (scope, error) {
	bound, declared, given := scope{}, parameters.splitList(true), arguments.splitList(true)
	for i, p := range declared {
		equals := p.index("=")
		switch {
		case i < len(given) && equals < 0:
			bound[p.at(len(p)-1)] = binding{given[i], outer}
		case i < len(given):
			bound[p.at(equals-1)] = binding{given[i], outer}
		case equals >= 0:
			bound[p.at(equals-1)] = binding{p[equals+1:], bound}
		default:
			return nil, fmt.Errorf("%s is a template, and needs the arguments <%v>", name, parameters)
		}
	}
	if len(given) > len(declared) {
		return nil, fmt.Errorf("%s takes the template arguments <%v>, but was given <%v>", name, parameters, arguments)
	}
	return bound, nil
}

// layOut returns the layout of the struct or the enum that d defines.
func (u *unit) layOut(d *declaration, outer scope, opaque bool) (*datatype.Type, error) {
	before := d.head[:d.body]
	switch colon := before.index(":"); {
	case before.has("enum") && colon >= 0:
		t, _, err := u.resolve(before[colon+1:], outer, opaque)
		return t, err
	case before.has("enum"):
		return datatype.NumberType("int32"), nil
	case opaque:
		return nil, nil
	case before.has("union") || colon >= 0:
		return nil, errors.New("unions, and structs with a base class, are not supported")
	}
	t, end, in := datatype.StructOf(), 0, scope{}
	for name, b := range outer {
		in[name] = b
	}
	t.Align, u.private[t] = max(1, u.alignment(d.specifiers(), in)), d.private
	for _, m := range d.members {
		text := m.withoutSemicolon()
		switch {
		case text.at(0) == "using" && text.at(2) == "=":
			in[text.at(1)] = binding{text[3:], in}
		case text.at(0) == "typedef":
			in[text.at(len(text)-1)] = binding{text[:len(text)-1], in}
		case m.open == 0 && text.has("static") && text.has("="):
			in[text.at(text.index("=")-1)] = binding{text[text.index("=")+1:], in}
		case m.open > 0 || text.has("static", "friend", "using") || m.body > 0 && text.at(len(text)-1) == "}":
		default:
			members, err := u.variables(text, in, false)
			if err != nil {
				return nil, fmt.Errorf("in %q, %w", text, err)
			}
			for _, v := range members {
				if v.typ == nil {
					return nil, fmt.Errorf("the type of %q is unknown", text)
				}
				end = t.Add(datatype.Field{Name: v.name, Type: v.typ, Unused: u.mentioned[v.name] < 2 && isPadding(v.name)}, end, v.typ.Size, v.typ.Align)
			}
		}
	}
	t.Size = max(t.Size, t.Align) // An empty struct has a size too.
	return t, nil
}

func isPadding(name string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimLeft(name, "_")), "pad")
}
