package wgsl

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// Our version of wgpu has no override declarations, so each one is rewritten as a const.

// overrideValues returns the value for each override that has one in values, where its key is its name
// or its @id.
func (s *Shader) overrideValues(values map[string]any) (map[*declaration]any, error) {
	known, names := map[string]*declaration{}, []string{}
	for _, d := range s.declarations {
		if d.keyword.text == "override" {
			known[d.name], names = d, append(names, d.name)
			if id, ok := s.evaluate(d.attributes["id"]); ok {
				known[strconv.Itoa(id)] = d
			}
		}
	}
	given := map[*declaration]any{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if known[name] == nil {
			return nil, fmt.Errorf("the source has no override %s; it has %s", name, listOrNone(names))
		}
		given[known[name]] = values[name]
	}
	return given, nil
}

func listOrNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// asConst returns the text of a const declaration that takes the place of the override d.
func (s *Shader) asConst(d *declaration, given map[*declaration]any) (string, error) {
	typ := s.scalarType(d)
	value, isGiven := given[d]
	switch {
	case !isGiven && len(d.value) == 0:
		return "", fmt.Errorf("the override %s has no default, so give its value among the constants", d.name)
	case typ == "":
		return "", fmt.Errorf("the type of the override %s cannot be worked out; declare it", d.name)
	case !isGiven:
		expression := s.source[d.value[0].at:d.value[len(d.value)-1].end()]
		return fmt.Sprintf("const %s: %s = %s;", d.name, typ, strings.Join(strings.Fields(expression), " ")), nil
	}
	n, ok := datatype.NumberOf(value)
	if !ok || GoTypes[typ] == "" {
		return "", fmt.Errorf("the override %s is %s, but was given %T %v", d.name, typ, value, value)
	}
	bits, err := n.As(GoTypes[typ])
	if err != nil {
		return "", fmt.Errorf("the override %s is %s: %w", d.name, typ, err)
	}
	var literal string
	switch x := math.Float64frombits(bits); typ {
	case "bool":
		literal = strconv.FormatBool(bits != 0)
	case "u32":
		literal = fmt.Sprintf("%du", bits)
	case "i32":
		literal = strconv.Itoa(int(int32(bits)))
	case "f32":
		x = float64(math.Float32frombits(uint32(bits)))
		fallthrough
	default:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return "", fmt.Errorf("the override %s must be a finite %s", d.name, typ)
		}
		literal = strconv.FormatFloat(x, 'e', -1, 64)
	}
	return fmt.Sprintf("const %s: %s = %s;", d.name, typ, literal), nil
}

// scalarType returns the type of an override, which downlevel has spelled out, without any alias.
func (s *Shader) scalarType(d *declaration) string {
	return (&downleveler{named: s.named}).typeOf(d.typ)
}
