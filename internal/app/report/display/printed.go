package display

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A printedForm finds a struct in what fmt printed. It has a group for each field that
// is newer than the first release. Text is all there is to go by, since a cell may print
// the struct itself.
type printedForm struct {
	of      reflect.Type
	pattern *regexp.Regexp
	// vague marks a form that a user's own struct could well have, such as {true false}.
	vague bool
}

// minScalars is how many numbers and booleans tell a struct without its fields' names.
const minScalars = 4

// printedForms holds the forms, under %v and %+v, of each struct that has gained a field.
var printedForms = sync.OnceValue(func() (forms []printedForm) {
	for t := range releasedFields {
		for _, named := range []bool{false, true} {
			b := formBuilder{named: named}
			pattern := b.structPattern(t, true)
			if b.groups > 0 {
				forms = append(forms, printedForm{t, regexp.MustCompile(pattern), !named && b.scalars < minScalars})
			}
		}
	}
	slices.SortStableFunc(forms, func(a, b printedForm) int { return strings.Compare(a.of.String(), b.of.String()) })
	return forms
})

type formBuilder struct {
	named           bool
	groups, scalars int
}

// structPattern puts groups only in the outer struct. An inner one has its own form.
func (b *formBuilder) structPattern(t reflect.Type, outer bool) string {
	var pattern strings.Builder
	for field := range t.Fields() {
		part := b.valuePattern(field.Type)
		first := field.Index[0] == 0
		if first && field.Type.Kind() == reflect.String {
			part = `(?s:.*?)` // a kernel's source has braces and lines
		}
		if b.named {
			part = field.Name + ":" + part
		}
		if !first {
			part = " " + part
		}
		if outer && addedSince(t, field.Index) {
			part = "(" + part + ")"
			b.groups++
		}
		pattern.WriteString(part)
	}
	return `\{` + pattern.String() + `\}`
}

func (b *formBuilder) valuePattern(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch {
	case printsItself(zero):
		return `[^ {}\n]+`
	case t.Kind() == reflect.Struct:
		return b.structPattern(t, false)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return `\[.*?\]`
	case t.Kind() == reflect.Bool:
		b.scalars++
		return `(?:true|false)`
	case zero.CanInt() || zero.CanUint():
		b.scalars++
		return `-?\d+`
	case zero.CanFloat():
		b.scalars++
		return `[-+.\deInfNa]+`
	}
	return `[^{}\n]*?`
}

// cut removes the added fields wherever text has the form.
func (f printedForm) cut(text string) string {
	var kept strings.Builder
	done := 0
	for _, at := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(at[2:], 2) {
			kept.WriteString(text[done:group[0]])
			done = group[1]
		}
	}
	return kept.String() + text[done:]
}

// asReleased makes the structs in text read as they did in the first release. A vague form
// is cut only if it is that of known, the type that text was printed from, or nil.
func asReleased(text string, known reflect.Type) string {
	if !strings.Contains(text, "}") {
		return text
	}
	for known != nil && (known.Kind() == reflect.Pointer || known.Kind() == reflect.Slice) {
		known = known.Elem()
	}
	for _, form := range printedForms() {
		if !form.vague || form.of == known {
			text = form.cut(text)
		}
	}
	return text
}

func printsItself(v reflect.Value) bool {
	return v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}
