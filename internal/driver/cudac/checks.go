package cudac

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// This package understands only part of C++, and a parameter that it laid out wrongly would give a wrong
// result. So the source is followed by assertions with which the compiler confirms every size, offset and
// kind of number.

//go:embed checks.cuh
var checksHeader string

// checks returns the assertions about the parameters of k. first is the number of parameters that were
// added before them.
func (u *unit) checks(k *Kernel, first int) string {
	var b strings.Builder
	assert := func(path, condition string, args ...any) {
		fmt.Fprintf(&b, "static_assert(%s, \"gpukit has misread the type of %s; declare it with plain types\");\n", fmt.Sprintf(condition, args...), path)
	}
	var check func(path, typ string, t *datatype.Type)
	check = func(path, typ string, t *datatype.Type) {
		switch {
		case t.Pointer || t.Number != "":
			assert(path, "decltype(gpukit_kind_of(gpukit_value<%s>()))::gpukit_code == %d", typ, kindCode(t))
			if t.Pointer && t.Element != nil && t.Element.Number != "" { // A tensor's type is checked against it.
				assert(path, "decltype(gpukit_target(gpukit_value<%s>()))::gpukit_code == %d", typ, kindCode(t.Element))
			}
		case t.Element != nil:
			assert(path, "sizeof(%s) == %d", typ, t.Size)
			check(path+"[0]", "gpukit_element<"+typ+">", t.Element)
		default:
			assert(path, "sizeof(%s) == %d", typ, t.Size)
			for _, f := range t.Fields {
				if !u.private[t] {
					assert(path+"."+f.Name, "__INTADDR__(&((%s *)0)->%s) == %d", typ, f.Name, f.Offset)
					check(path+"."+f.Name, fmt.Sprintf("decltype(gpukit_value<%s>().%s)", typ, f.Name), f.Type)
				}
			}
		}
	}
	assert("the kernel", "decltype(gpukit_count(&%s))::gpukit_code == %d", k.Entry, first+len(k.Parameters))
	for i, p := range k.Parameters {
		fmt.Fprintf(&b, "typedef decltype(gpukit_parameter<%d>(&%s)) gpukit_parameter%[1]d;\n", first+i, k.Entry)
		check(p.Name, fmt.Sprintf("gpukit_parameter%d", first+i), p.Type)
	}
	return "\n#ifdef __CUDACC_RTC__\n#line 1 \"checks.cu\"\n" + b.String() + "#endif\n"
}

// kindCode is the code that checks.cuh gives to a number or a pointer.
func kindCode(t *datatype.Type) int {
	switch {
	case t.Pointer && t.Const:
		return -2
	case t.Pointer:
		return -1
	case datatype.IsFloat(t.Number):
		return 100 + t.Size
	}
	return t.Size
}
