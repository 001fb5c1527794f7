package display

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
)

// contentOf returns the data to hash for a struct that cannot be hashed field by field,
// because its fields hold measured times, caches or device state. v must be addressable. known
// is false for any other struct.
func contentOf(v reflect.Value) (content any, known bool, err error) {
	pointer := v.Addr().Interface()
	switch p := pointer.(type) {
	case *gpukit.Profile, *gpukit.Part, *gpukit.WeakPoint:
		return nil, true, nil
	case *gpukit.Stats:
		// The pool's and the queue's counters are left out, because they can depend on how goroutines
		// were scheduled.
		return []int64{p.Operations, p.PipelinesCompiled, p.BytesUploaded, p.BytesRead, p.Fallbacks}, true, nil
	case *gpukit.Session:
		text, _ := describeHandle(p)
		return text, true, nil
	}
	if content, known := resultContent(pointer); known {
		return content, true, nil
	}
	if content, known, err := chartContent(v); known {
		return content, true, err
	}
	if embeds(v.Type()) {
		return nil, false, nil
	}
	switch p := pointer.(type) {
	case matrix:
		return matrixDigest(p), true, nil
	case error, fmt.Stringer:
		if opaque(v.Type()) {
			return fmt.Sprint(p), true, nil
		}
	}
	return nil, false, nil
}

// embeds reports whether the struct type t has an exported embedded field. If so, t's methods may
// be promoted from that field, and may then ignore t's other fields.
func embeds(t reflect.Type) bool {
	for field := range t.Fields() {
		if field.Anonymous && field.IsExported() && field.Type.Kind() != reflect.Interface {
			return true
		}
	}
	return false
}

// opaque reports whether t is a struct of gpukit or of Go's standard library without exported
// fields, such as a compiled kernel, a big.Int or a context. Such a value is hashed by its
// printed text.
func opaque(t reflect.Type) bool {
	for field := range t.Fields() {
		if field.IsExported() && !field.Anonymous {
			return false
		}
	}
	root, _, _ := strings.Cut(t.PkgPath(), "/")
	standard := root != "" && root != "main" && !strings.Contains(root, ".")
	return standard || strings.HasPrefix(t.PkgPath(), publicPackages)
}
