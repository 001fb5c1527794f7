package cudac

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// macroText returns the text that stands for value in a #define.
func macroText(value any) (string, error) {
	text := fmt.Sprint(value)
	if _, isText := value.(string); isText && !strings.ContainsAny(text, "\r\n") {
		return text, nil
	}
	n, ok := datatype.NumberOf(value)
	switch {
	case !ok || strings.HasSuffix(text, "Inf") || text == "NaN":
		return "", fmt.Errorf("a macro takes a finite number or one line of text, not %T %v", value, value)
	case n.IsFloat && !strings.ContainsAny(text, ".e"):
		text += ".0"
	}
	if _, ok := value.(float32); ok {
		text += "f"
	}
	if text[0] == '-' {
		text = "(" + text + ")"
	}
	return text, nil
}

// isDeviceVariable reports whether d declares variables that a host program would fill with
// cudaMemcpyToSymbol.
func (d *declaration) isDeviceVariable() bool {
	return d.open == 0 && d.specifiers().has("__constant__", "__device__", "__managed__")
}

func (u *unit) hasDeviceVariable(name string) bool {
	return slices.ContainsFunc(u.named[name], (*declaration).isDeviceVariable)
}

// hasValue reports whether d, which declares variables, initialises the named one.
func (d *declaration) hasValue(name string) bool {
	for _, declarator := range d.withoutSemicolon().splitList(true) {
		for i := range declarator {
			next := i + 1
			for declarator.at(next) == "[" {
				next = declarator.closing(next) + 1
			}
			if declarator.at(i) == name && slices.Contains([]string{"=", "{", "("}, declarator.at(next)) {
				return true
			}
		}
	}
	return false
}

// otherUser returns the name of another kernel that uses the named variable, or "".
func (u *unit) otherUser(kernel *declaration, variable string) string {
	for _, other := range u.kernels() {
		if other.names[0] == kernel.names[0] {
			continue
		}
		words, seen := other.all.texts(), map[string]bool{}
		for i := 0; i < len(words) && !seen[variable]; i++ {
			if !seen[words[i]] {
				for _, d := range u.named[words[i]] {
					if !d.isDeviceVariable() {
						words = append(words, d.all.texts()...)
					}
				}
			}
			seen[words[i]] = true
		}
		if seen[variable] {
			return other.names[0]
		}
	}
	return ""
}

// initialise writes values into the declarations of the kernel's __constant__ and __device__ variables.
func (u *unit) initialise(kernel *declaration, values map[string]any) error {
	for _, d := range u.declarations {
		if !u.kept[d] || !d.isDeviceVariable() {
			continue
		}
		for _, name := range d.names {
			var err error
			switch value, isGiven := values[name]; {
			case isGiven:
				err = u.initialiseVariable(d, name, value)
			case u.mentioned[name] < 2 || d.hasValue(name) && d.specifiers().has("__constant__", "const", "constexpr"):
			case d.specifiers().has("__shared__"):
			case d.specifiers().has("__constant__"):
				err = fmt.Errorf("%s is __constant__ and has no value, so give one among the constants", name)
			case u.otherUser(kernel, name) != "":
				err = fmt.Errorf("the kernel %s uses %s too, but each kernel would have its own copy; pass a tensor instead, or make it const", u.otherUser(kernel, name), name)
			}
			if err != nil {
				return u.tokenOf(d).errorf("%w", err)
			}
		}
	}
	return nil
}

func (u *unit) initialiseVariable(d *declaration, name string, value any) error {
	list, err := u.variables(d.withoutSemicolon(), nil, false)
	i := slices.IndexFunc(list, func(v variable) bool { return v.name == name })
	switch {
	case err != nil:
		return fmt.Errorf("%s cannot be given a value: %w", name, err)
	case i < 0 || list[i].typ == nil || list[i].value != nil:
		return fmt.Errorf("%s already has a value in the source", name)
	}
	encoded, err := datatype.Encode(name, list[i].typ, value)
	if err == nil && len(encoded.Pointers) > 0 {
		err = fmt.Errorf("%s is a pointer, which can be passed only as a parameter", encoded.Pointers[0].Path)
	}
	if err != nil {
		return err
	}
	u.tokens[list[i].end.last].text += " = " + initialiser(list[i].typ, encoded.Bytes)
	// The value is set once, and not for each launch, so the compiler must refuse a kernel that changes it.
	if first := u.tokens[d.head[0].first]; !d.head.has("__constant__", "const") && !strings.HasPrefix(first.text, "const ") {
		first.text = "const " + first.text
	}
	return nil
}

// initialiser spells the value of type t with which data starts.
func initialiser(t *datatype.Type, data []byte) string {
	if t.Number != "" {
		return numberLiteral(t.Number, binary.LittleEndian.Uint64(slices.Concat(data[:t.Size], make([]byte, 8))))
	}
	var parts []string
	for _, f := range t.Fields {
		parts = append(parts, initialiser(f.Type, data[f.Offset:]))
	}
	for i := 0; t.Element != nil && (i < t.Count || t.Count == 0) && i*t.Element.Stride() < len(data); i++ {
		parts = append(parts, initialiser(t.Element, data[i*t.Element.Stride():]))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func numberLiteral(goType string, bits uint64) string {
	x := math.Float64frombits(bits)
	if goType == "float32" {
		x = float64(math.Float32frombits(uint32(bits)))
	}
	switch unused := 64 - 8*datatype.NumberType(goType).Size; {
	case strings.HasPrefix(goType, "int"):
		return strconv.FormatInt(int64(bits<<unused)>>unused, 10)
	case !datatype.IsFloat(goType):
		return strconv.FormatUint(bits, 10) + "u"
	case math.IsNaN(x):
		return "(0.0f / 0.0f)"
	case math.IsInf(x, 0):
		return fmt.Sprintf("(%.1ff / 0.0f)", math.Copysign(1, x))
	}
	return strconv.FormatFloat(x, 'x', -1, 64)
}
