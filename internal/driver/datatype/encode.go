package datatype

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxEncoded is the most bytes that Encode makes. Larger data belongs in a tensor.
const maxEncoded = 1 << 20

// A Value is a Go value laid out as a Type.
type Value struct {
	Bytes []byte
	// Pointers lists the pointers in the value, by offset. Their bytes are zero.
	Pointers []Pointer
}

// A Pointer is the place of a pointer in a Value, with the Go value that was given for it.
type Pointer struct {
	Path   string // such as "a.elements"
	Offset int
	Type   *Type
	Target any
}

// Encode lays v out as t. Errors call it name.
//
// A struct takes a map or a Go struct, or a list with an item for each member. An array takes a list,
// and is filled up with zeros. Either also takes a flat list of its numbers, without the padding.
func Encode(name string, t *Type, v any) (Value, error) {
	var e Value
	if err := e.grow(name, t.Size); err != nil {
		return e, err
	}
	err := e.put(name, t, 0, reflect.ValueOf(v))
	slices.SortFunc(e.Pointers, func(a, b Pointer) int { return a.Offset - b.Offset })
	return e, err
}

func (e *Value) grow(path string, size int) error {
	if size > maxEncoded {
		return fmt.Errorf("%s takes more than %d bytes; pass a tensor", path, maxEncoded)
	}
	e.Bytes = append(e.Bytes, make([]byte, max(0, size-len(e.Bytes)))...)
	return nil
}

func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

func (e *Value) put(path string, t *Type, at int, v reflect.Value) error {
	v = concrete(v)
	switch {
	case t.Pointer:
		p := Pointer{Path: path, Offset: at, Type: t}
		if v.IsValid() && !v.CanInterface() {
			return fmt.Errorf("%s: the Go field must be exported", path)
		} else if v.IsValid() {
			p.Target = v.Interface()
		}
		e.Pointers = append(e.Pointers, p)
		return nil
	case t.Number != "":
		return e.putNumber(path, t, at, v)
	case isList(v):
		return e.putList(path, t, at, v)
	case t.Fields != nil && (v.Kind() == reflect.Struct || v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String):
		return e.putMembers(path, t, at, v)
	case t.Fields != nil:
		return fmt.Errorf("%s is a struct of %s, but was given %s", path, memberNames(t), describe(v))
	}
	return fmt.Errorf("%s takes a list, but was given %s", path, describe(v))
}

func describe(v reflect.Value) string {
	if !v.IsValid() {
		return "nothing"
	}
	if _, ok := numberOf(v); ok {
		return "a number"
	}
	if isList(v) {
		return "a list"
	}
	return "a " + v.Type().String()
}

func memberNames(t *Type) string {
	var names []string
	for _, f := range t.Fields {
		names = append(names, f.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "no members")
}

func (e *Value) putNumber(path string, t *Type, at int, v reflect.Value) error {
	n, ok := numberOf(v)
	if !ok {
		return fmt.Errorf("%s takes a number, but was given %s", path, describe(v))
	}
	bits, err := n.As(t.Number)
	if err != nil {
		return fmt.Errorf("%s (%s): %w", path, t.Number, err)
	}
	copy(e.Bytes[at:at+t.Size], binary.LittleEndian.AppendUint64(nil, bits))
	return nil
}

// A member is an entry of a map or a field of a Go struct.
type member struct {
	name  string
	value reflect.Value
}

func membersOf(v reflect.Value) (members []member) {
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			members = append(members, member{key.String(), value})
		}
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
		return members
	}
	for i := range v.NumField() {
		if name := v.Type().Field(i).Name; name != "_" {
			members = append(members, member{name, v.Field(i)})
		}
	}
	return members
}

func (e *Value) putMembers(path string, t *Type, at int, v reflect.Value) error {
	given := map[string]bool{}
	for _, m := range membersOf(v) {
		f := t.Member(m.name)
		if f == nil {
			return fmt.Errorf("%s has no member %s; it has %s", path, m.name, memberNames(t))
		} else if given[f.Name] {
			return fmt.Errorf("%s.%s is given twice", path, f.Name)
		}
		given[f.Name] = true
		if err := e.put(path+"."+f.Name, f.Type, at+f.Offset, m.value); err != nil {
			return err
		}
	}
	for _, f := range t.Fields {
		if !given[f.Name] && !f.Unused {
			return fmt.Errorf("there is no value for %s.%s", path, f.Name)
		}
	}
	return nil
}

// putList fills a struct or an array from the items of a list, in order.
func (e *Value) putList(path string, t *Type, at int, list reflect.Value) error {
	used, err := e.take(path, t, at, list, 0, true)
	if err == nil && used < list.Len() {
		err = fmt.Errorf("%s takes %d values, but was given %d", path, used, list.Len())
	}
	return err
}

// take fills the parts of t from the items of list that start at next, and returns the first item that
// is left. A part that is itself a struct or an array takes one item, or an item for each of its numbers if
// the list holds nothing but numbers. mayEnd is set for the whole of the list, which may end after any
// element of an array.
func (e *Value) take(path string, t *Type, at int, list reflect.Value, next int, mayEnd bool) (_ int, err error) {
	onlyNumbers := !mayEnd || holdsOnlyNumbers(list)
	part := func(path string, t *Type, at int) error {
		if next == list.Len() {
			return fmt.Errorf("there is no value for %s", path)
		}
		if onlyNumbers && (t.Element != nil && !t.Pointer || len(t.Fields) > 0) {
			next, err = e.take(path, t, at, list, next, false)
			return err
		}
		next++
		return e.put(path, t, at, list.Index(next-1))
	}
	for _, f := range t.Fields {
		if next == list.Len() && f.Unused {
			continue
		}
		if err := part(path+"."+f.Name, f.Type, at+f.Offset); err != nil {
			return next, err
		}
	}
	for i := 0; t.Element != nil && (i < t.Count || t.Count == 0); i++ {
		if next == list.Len() && i > 0 && (t.Count == 0 || mayEnd && !t.Vector) {
			break
		}
		start := at + i*t.Element.Stride()
		if t.Count == 0 {
			if err := e.grow(path, start+t.Element.Stride()); err != nil {
				return next, err
			}
		}
		if err := part(fmt.Sprintf("%s[%d]", path, i), t.Element, start); err != nil {
			return next, err
		}
	}
	return next, nil
}

func holdsOnlyNumbers(list reflect.Value) bool {
	for _, item := range list.Seq2() {
		if _, ok := numberOf(concrete(item)); !ok {
			return false
		}
	}
	return true
}
