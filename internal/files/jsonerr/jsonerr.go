// Package jsonerr rewords the errors of encoding/json, so that they name a place
// in the file instead of a Go type.
package jsonerr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// Unmarshal is json.Unmarshal with errors that name the line, and the field if
// its value is of the wrong kind.
func Unmarshal(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	line := func(offset int64) int {
		return 1 + bytes.Count(data[:min(max(int(offset)-1, 0), len(data))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %s: got %s, want %s", line(wrong.Offset), cmp.Or(wrong.Field, "the file"), wrong.Value, kind(wrong.Type))
	}
	return err
}

func kind(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number from 0 up"
	case zero.CanFloat():
		return "a number"
	}
	return cmp.Or(map[reflect.Kind]string{reflect.Bool: "true or false", reflect.String: "a string", reflect.Slice: "an array"}[t.Kind()], "an object")
}
