package repl

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A kind says how the shell presents values of one Go type.
type kind struct {
	name   string
	doc    string
	fields []string
	get    []func(source any) any
	text   func(source any) string
	public bool // Config.Display gets the Go value and not its text
}

var kinds = map[reflect.Type]*kind{}

// A field is an attribute of a T.
type field[T any] struct {
	name string
	get  func(T) any
}

// describe makes the results of type T records of the named kind, shown by text.
// Methods are defined apart, as "name.method".
func describe[T any](name, doc string, text func(T) string, fields ...field[T]) *kind {
	k := &kind{name: name, doc: doc, text: func(source any) string { return text(source.(T)) }}
	for _, f := range fields {
		k.fields = append(k.fields, f.name)
		k.get = append(k.get, func(source any) any { return f.get(source.(T)) })
	}
	kinds[reflect.TypeFor[T]()] = k
	return k
}

// exported returns a field for each exported field of T, a struct or a pointer to one.
func exported[T any]() []field[T] {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	names, indexes := fieldsOf(t)
	fields := make([]field[T], len(names))
	for i, name := range names {
		fields[i] = field[T]{name, func(x T) any { return reflect.Indirect(reflect.ValueOf(x)).FieldByIndex(indexes[i]).Interface() }}
	}
	return fields
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)

// fieldsOf lists a struct's exported fields, named in snake case.
func fieldsOf(t reflect.Type) (names []string, indexes [][]int) {
	for _, f := range reflect.VisibleFields(t) {
		if f.IsExported() && !f.Anonymous && f.Type.Kind() != reflect.Func {
			name := strings.ToLower(wordStart.ReplaceAllString(f.Name, "${1}${3}_${2}${4}"))
			if name == "lambda" { // a keyword
				name = "lambda_"
			}
			names, indexes = append(names, name), append(indexes, f.Index)
		}
	}
	return names, indexes
}

// A record is a value with attributes: a Go value of a described kind, a plain
// struct, or a row of a table.
type record struct {
	unhashable
	kind   *kind // nil for the last two
	source any
	names  []string
	get    func(i int) starlark.Value
}

func (k *kind) record(source any) *record {
	values := make([]starlark.Value, len(k.fields))
	return &record{kind: k, source: source, names: k.fields, get: func(i int) starlark.Value {
		if values[i] == nil { // so that r.list[i] in a loop converts the list once
			values[i] = toStarlark(k.get[i](source))
			values[i].Freeze()
		}
		return values[i]
	}}
}

func structRecord(v reflect.Value) *record {
	names, indexes := fieldsOf(v.Type())
	return &record{source: v.Interface(), names: names, get: func(i int) starlark.Value {
		return toStarlark(v.FieldByIndex(indexes[i]).Interface())
	}}
}

func (r *record) Type() string {
	if r.kind == nil {
		return "record"
	}
	return r.kind.name
}

func (r *record) String() string {
	if r.kind != nil {
		summary, _, _ := strings.Cut(r.kind.text(r.source), "\n")
		return fmt.Sprintf("<%s: %s>", r.kind.name, summary)
	}
	parts := make([]string, len(r.names))
	for i, name := range r.names {
		parts[i] = name + "=" + r.get(i).String()
	}
	return "record(" + strings.Join(parts, ", ") + ")"
}

func (r *record) AttrNames() []string { return slices.Concat(r.names, methodNames(r.Type())) }

func (r *record) Attr(name string) (starlark.Value, error) {
	if i := slices.Index(r.names, name); i >= 0 {
		return r.get(i), nil
	}
	return method(r, name), nil
}

// Get makes row["any name"] work.
func (r *record) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, _ := starlark.AsString(key)
	if i := slices.Index(r.names, name); i >= 0 {
		return r.get(i), true, nil
	}
	return nil, false, nil
}

// CompareSameType compares plain records by their fields, and others by identity.
func (r *record) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("%s %s %[1]s is not defined", r.Type(), op)
	}
	o := other.(*record)
	same := r == o || r.kind == nil && o.kind == nil && slices.Equal(r.names, o.names)
	for i := 0; same && r != o && i < len(r.names); i++ {
		var err error
		if same, err = starlark.EqualDepth(r.get(i), o.get(i), depth-1); err != nil {
			return false, err
		}
	}
	return same == (op == syntax.EQL), nil
}
