package repl

import (
	"reflect"
	"strings"

	"go.starlark.net/starlark"
)

// optionStructs holds the struct types that stand for a run of parameters.
var optionStructs = map[reflect.Type]bool{}

// keywords returns a parameter for each field of a struct of options, with its
// value as the default: "band=16, match=5". A bound function then takes the struct
// in their place, so the shell's options and defaults are the Go API's.
func keywords(defaults any) string {
	v := reflect.ValueOf(defaults)
	optionStructs[v.Type()] = true
	params, indexes := fieldsOf(v.Type())
	for i, index := range indexes {
		value := toStarlark(v.FieldByIndex(index).Interface())
		if value.Type() == "list" {
			value = starlark.None
		}
		params[i] += "=" + value.String()
	}
	return strings.Join(params, ", ")
}

// eachKeyword calls set with every field of v if it is a struct of options, and
// otherwise with v.
func eachKeyword(v reflect.Value, set func(reflect.Value) error) error {
	if !optionStructs[v.Type()] {
		return set(v)
	}
	_, indexes := fieldsOf(v.Type())
	for _, index := range indexes {
		if err := set(v.FieldByIndex(index)); err != nil {
			return err
		}
	}
	return nil
}
