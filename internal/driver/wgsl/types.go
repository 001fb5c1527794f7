package wgsl

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
	"github.com/gpukit-go/gpukit/kernels"
)

// A Number is one scalar of a declared variable.
type Number struct {
	// Path is the scalar's full name, as in "p.size[1]". Member is the innermost struct member on that
	// path.
	Path, Member string
	Type         string // "f32", "f64", "i32" or "u32"
	Offset       int    // in bytes
	// Later is set if the scalar lies in an array, in any element but the first.
	Later bool
	// Read is set if the code mentions the scalar. Recast is set if the code passes it to bitcast, and
	// so may treat it as another type.
	Read, Recast bool
}

// Words returns how many 32-bit words n takes.
func (n Number) Words() int {
	if n.Type == "f64" {
		return 2
	}
	return 1
}

const (
	// maxNumbers limits the scalars listed for one variable. It exceeds the number of parameters that
	// a launch can have.
	maxNumbers = 256
	// maxVisits limits the types and constants visited while laying out one variable, and maxDepth the
	// aliases followed to infer a type. Both may be recursive in a faulty source.
	maxVisits, maxDepth = 1000, 8
)

// GoTypes maps WGSL's scalar types to Go's.
var GoTypes = map[string]string{"f32": "float32", "f64": "float64", "i32": "int32", "u32": "uint32", "bool": "bool"}

var (
	member     = regexp.MustCompile(`^((?:@\w+\([^()]*\))*)([\pL\pN_]+):(.+)$`)
	spacing    = regexp.MustCompile(`@(size|align)(\([^()]*\))`)
	vectorType = regexp.MustCompile(`^(?:vec|mat([234])x)([234])(?:([fiu])|<(\w+)>)$`)
)

// evaluate computes an integer expression, which may use the source's constants.
func (s *Shader) evaluate(tokens []token) (int, bool) {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.text
	}
	value, ok := datatype.Evaluate(texts, func(name string) (int64, bool) {
		d := s.named[name]
		if s.visits++; d == nil || d.keyword.text != "const" || s.visits > maxVisits {
			return 0, false
		}
		value, ok := s.evaluate(d.value)
		return int64(value), ok
	})
	return int(value), ok && value >= 0 && value < 1<<31
}

// layout returns the memory layout of a type by WGSL's rules, or nil. name must contain no spaces.
func (s *Shader) layout(name string) *datatype.Type {
	head, rest, _ := strings.Cut(name, "<")
	arguments := splitList(strings.TrimSuffix(rest, ">"))
	vector, declared := vectorType.FindStringSubmatch(name), s.named[name]
	switch s.visits++; {
	case s.visits > maxVisits:
	case GoTypes[name] != "":
		return datatype.NumberType(GoTypes[name])
	case declared != nil && declared.keyword.text == "alias":
		return s.layout(join(declared.value))
	case declared != nil && declared.keyword.text == "struct":
		return s.structLayout(strings.Trim(join(declared.rest), "{}"))
	case vector != nil:
		return s.vectorLayout(vector)
	case head == "atomic" && len(arguments) == 1:
		return s.layout(arguments[0])
	case head == "array" && len(arguments) > 0:
		element, count, ok := s.layout(arguments[0]), 0, true
		if len(arguments) > 1 {
			count, ok = s.evaluate(tokenize(arguments[1]))
		}
		if element != nil && ok {
			return datatype.ArrayOf(element, count)
		}
	}
	return nil
}

// vectorLayout returns the layout of a vector or a column-major matrix. match holds the submatches of
// vectorType in the type's name.
func (s *Shader) vectorLayout(match []string) *datatype.Type {
	columns, rows, name := match[1], int(match[2][0]-'0'), match[4]
	if name == "" {
		name = match[3] + "32"
	}
	element := s.layout(name)
	if element == nil {
		return nil
	}
	t := datatype.ArrayOf(element, rows)
	t.Align, t.Vector = t.Align*kernels.RoundUp(rows, 2), true
	if columns != "" {
		t = datatype.ArrayOf(t, int(columns[0]-'0'))
		t.Vector = true
	}
	return t
}

func (s *Shader) structLayout(body string) *datatype.Type {
	t, end := datatype.StructOf(), 0
	for _, text := range splitList(body) {
		m := member.FindStringSubmatch(text)
		if m == nil {
			return nil
		}
		part := s.layout(m[3])
		if part == nil {
			return nil
		}
		place := map[string]int{"size": part.Size, "align": part.Align}
		for _, attribute := range spacing.FindAllStringSubmatch(m[1], -1) {
			n, ok := s.evaluate(tokenize(attribute[2]))
			if !ok || n == 0 || attribute[1] == "size" && n < part.Size {
				return nil
			}
			place[attribute[1]] = n
		}
		end = t.Add(datatype.Field{Name: m[2], Type: part}, end, place["size"], place["align"])
	}
	if end == 0 {
		return nil
	}
	return t
}

// withAlignments returns the text of the struct d, with an @align on each member whose type has one
// inside it. Our wgpu would otherwise place that member as if it had none.
func (s *Shader) withAlignments(d *declaration) string {
	var out strings.Builder
	s.visits = 0
	t, done, isAligned := s.layout(d.name), d.tokens[0].at, false
	for i, token := range d.rest {
		isAligned = isAligned || token.text == "align" && textAt(d.rest, i-1) == "@"
		if t == nil || textAt(d.rest, i+1) != ":" {
			continue
		}
		if f := t.Member(token.text); f != nil && !isAligned && f.Type.Align > naturalAlignment(f.Type) {
			fmt.Fprintf(&out, "%s@align(%d) ", s.source[done:token.at], f.Type.Align)
			done = token.at
		}
		isAligned = false
	}
	return out.String() + s.source[done:d.tokens[len(d.tokens)-1].end()]
}

// naturalAlignment returns the alignment that t would have without any @align.
func naturalAlignment(t *datatype.Type) (align int) {
	switch {
	case t.Vector || t.Number != "":
		return t.Align
	case t.Element != nil:
		return naturalAlignment(t.Element)
	}
	for _, f := range t.Fields {
		align = max(align, naturalAlignment(f.Type))
	}
	return align
}

// appendNumbers appends the scalars of t, up to maxNumbers in all. at describes the place of t.
func appendNumbers(numbers []Number, t *datatype.Type, at Number) []Number {
	switch {
	case t == nil || len(numbers) == maxNumbers:
	case t.Number != "":
		at.Type = t.Number[:1] + t.Number[len(t.Number)-2:]
		return append(numbers, at)
	case t.Element != nil:
		for i := 0; i < max(1, t.Count) && len(numbers) < maxNumbers; i++ {
			numbers = appendNumbers(numbers, t.Element, Number{
				Path: fmt.Sprintf("%s[%d]", at.Path, i), Member: at.Member, Offset: at.Offset + i*t.Element.Stride(), Later: at.Later || i > 0 && !t.Vector,
			})
		}
	default:
		for _, f := range t.Fields {
			numbers = appendNumbers(numbers, f.Type, Number{Path: at.Path + "." + f.Name, Member: f.Name, Offset: at.Offset + f.Offset, Later: at.Later})
		}
	}
	return numbers
}

// splitList cuts text at the commas that lie outside angle brackets.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '<' && !strings.HasPrefix(text[i:], "<<") && !strings.HasSuffix(text[:i], "<"):
			depth++
		case c == '>':
			depth--
		case c == ',' && depth == 0:
			if i > start {
				items = append(items, text[start:i])
			}
			start = i + 1
		}
	}
	return items
}
