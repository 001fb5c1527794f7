package wgsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
	"github.com/gpukit-go/gpukit/kernels"
)

// A Shader is the part of a WGSL source that one compute entry point uses.
type Shader struct {
	Entry string
	// Source has values in place of the overrides, and lacks the declarations that the entry point does
	// not use. Everything else is on its original line.
	Source string
	// Variables lists the buffers that the entry point uses, and Unused names the source's other resources.
	Variables []Variable
	Unused    []string
	// OutOfOrder says why the variables cannot be bound in order (see [Storage]), or is nil.
	OutOfOrder error

	source       string // the whole source, after downlevel
	declarations []*declaration
	named        map[string]*declaration
	visits       int // of types and constants, while one variable is laid out
}

// A Variable is a uniform or a storage buffer.
type Variable struct {
	Name, TypeName    string
	Line, Binding     int
	Uniform, Writable bool
	// Type is nil if this package cannot lay the type out.
	Type *datatype.Type
	// Numbers lists the first scalars of Type in memory order. Of a runtime-sized array it lists only the
	// first element.
	Numbers []Number
	// AsBits is set if a buffer may hold a different type from the one it declares. That is so if the
	// code calls bitcast anywhere, or only copies the buffer's elements.
	AsBits bool

	head [2]int // the range of Source from the attributes to the name
}

// lineBreaks replaces the other characters that end a line in WGSL, and so a comment.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// Parse prepares source for a launch of its function entry. If entry is empty, that is main or else the
// only compute entry point. overrides holds the values of override declarations.
func Parse(source, entry string, overrides map[string]any) (*Shader, error) {
	source, refused := downlevel(blankComments(lineBreaks.Replace(strings.TrimPrefix(source, "\uFEFF"))))
	s := &Shader{source: source, named: map[string]*declaration{}}
	s.declarations = split(tokenize(s.source))
	for _, d := range s.declarations {
		s.named[d.name] = d
	}
	delete(s.named, "")
	if err := s.chooseEntry(entry); err != nil {
		return nil, err
	}
	given, err := s.overrideValues(overrides)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	used, done, line := s.usedDeclarations(given), 0, 1
	for _, d := range s.declarations {
		start, end := d.tokens[0].at, d.tokens[len(d.tokens)-1].end()
		out.WriteString(s.source[done:start])
		line += strings.Count(s.source[done:d.keyword.at], "\n")
		text := s.source[start:end]
		switch isResource := d.attributes["binding"] != nil; {
		case d.isMalformed:
		case d.keyword.text == "enable":
			err = fmt.Errorf("the extension %s is not supported", d.name)
		case !used[d]:
			if text = onlyLineBreaks(text); isResource {
				s.Unused = append(s.Unused, d.name)
			}
		case refused[d.name] != nil:
			return nil, refused[d.name]
		case d.keyword.text == "override":
			breaks := onlyLineBreaks(text)
			text, err = s.asConst(d, given)
			text += breaks
		case d.keyword.text == "struct":
			text = s.withAlignments(d)
		case isResource:
			err = s.addVariable(d, line, out.Len())
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		out.WriteString(text)
		line, done = line+strings.Count(s.source[d.keyword.at:end], "\n"), end
	}
	s.Source = out.String()
	_, s.OutOfOrder = Storage(s.Source)
	s.findUses()
	return s, nil
}

func onlyLineBreaks(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

func (s *Shader) chooseEntry(entry string) error {
	var entries []string
	wellFormed := true
	for _, d := range s.declarations {
		if _, ok := d.attributes["compute"]; ok {
			entries = append(entries, d.name)
		}
		wellFormed = wellFormed && !d.isMalformed
	}
	if entry == "" && len(entries) == 1 {
		entry = entries[0]
	}
	s.Entry = cmp.Or(entry, "main")
	if wellFormed && !slices.Contains(entries, s.Entry) { // Otherwise the compiler has a better message.
		return fmt.Errorf("there is no @compute entry point %s; the source has %s", s.Entry, listOrNone(entries))
	}
	return nil
}

// usedDeclarations returns the entry point, and everything that it refers to directly or indirectly.
func (s *Shader) usedDeclarations(given map[*declaration]any) map[*declaration]bool {
	byName, pending := map[string][]*declaration{}, []string{s.Entry}
	for _, d := range s.declarations {
		byName[d.name] = append(byName[d.name], d)
		if d.isMalformed {
			pending = append(pending, d.references()...)
		}
	}
	used := map[*declaration]bool{}
	for i := 0; i < len(pending); i++ {
		for _, d := range byName[pending[i]] {
			if _, replaced := given[d]; !used[d] && !replaced {
				pending = append(pending, d.references()...)
			} else if !used[d] {
				pending = append(pending, join(d.typ))
			}
			used[d] = true
		}
	}
	return used
}

// addVariable records the resource d, whose text will start at the given offset of Source.
func (s *Shader) addVariable(d *declaration, line, offset int) error {
	v := Variable{Name: d.name, TypeName: join(d.typ), Line: line, Uniform: d.space == "uniform", Writable: d.space == "storage,read_write"}
	if !v.Uniform && !strings.HasPrefix(d.space, "storage") {
		return fmt.Errorf("%s is a %s, and a launch can bind only buffers, not textures or samplers", d.name, v.TypeName)
	}
	s.visits = 0
	v.Binding, _ = s.evaluate(d.attributes["binding"])
	v.Type = s.layout(v.TypeName)
	v.Numbers = appendNumbers(nil, v.Type, Number{Path: v.Name})
	v.head = [2]int{offset, offset + d.rest[0].at - d.tokens[0].at}
	s.Variables = append(s.Variables, v)
	return nil
}

// FitsScalars reports whether v is a uniform that a launch can pass as its scalars.
func (v Variable) FitsScalars() bool {
	return v.Uniform && v.Type != nil && v.Type.Size <= 4*kernels.MaxScalars
}

// Rebound returns Source with the variables moved to the given bindings of group 0. Binding 0 is the
// uniform of a launch's scalars. Any other uniform becomes a read-only storage buffer, which has the
// same layout and can be a tensor.
func (s *Shader) Rebound(bindings []int) string {
	var out strings.Builder
	done := 0
	for i, v := range s.Variables {
		space := "storage, read"
		if bindings[i] == 0 {
			space = "uniform"
		} else if v.Writable {
			space = "storage, read_write"
		}
		fmt.Fprintf(&out, "%s%s@group(0) @binding(%d) var<%s> %s",
			s.Source[done:v.head[0]], onlyLineBreaks(s.Source[v.head[0]:v.head[1]]), bindings[i], space, v.Name)
		done = v.head[1]
	}
	return out.String() + s.Source[done:]
}
