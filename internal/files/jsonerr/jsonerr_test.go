package jsonerr

import (
	"fmt"
	"testing"
)

func TestErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 1}`:            "<nil>",
		"":                         "line 1: unexpected end of JSON input",
		"{\n\"format\": 1,\n}":     "line 3: invalid character '}' looking for beginning of object key string",
		"{\"a\": \"b\n\"}":         `line 1: invalid character '\n' in string literal`,
		"{\n\"format\": 1.0\n}":    "line 2: format: got number 1.0, want a whole number",
		`{"inner": {"seed": "1"}}`: "line 1: inner.seed: got string, want a whole number from 0 up",
		"[]":                       "line 1: the file: got array, want an object",
	} {
		var v struct {
			Format int `json:"format"`
			Inner  struct {
				Seed uint64 `json:"seed"`
			} `json:"inner"`
		}
		if got := fmt.Sprint(Unmarshal([]byte(text), &v)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
