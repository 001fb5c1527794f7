package repl

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists, in order, what the shell adds to Starlark: variables, attributes
// as "kind.name", and the functions, methods and workloads with their parameters.
// A change that can break a script changes a line; any other only adds lines.
func Names() []string {
	names := []string{"argv", "gpukit", "json", "math"}
	for name, b := range builtins {
		if !hidden(name) {
			names = append(names, b.promises(name+"(")...)
		}
	}
	for _, w := range workloads() {
		head, _ := w.asCompare()
		names = append(names, w.promises(head)...)
	}
	for _, k := range allKinds() {
		for _, f := range k.fields {
			names = append(names, k.name+"."+f)
		}
	}
	slices.Sort(names)
	return names
}

// promises gives a line for the parameters that a call needs, as "gemm(a, b)", and
// one for each of the others, with its position if it has one: "gemm(3: transpose_a=False)".
func (b *builtin) promises(head string) (lines []string) {
	fn := b.binder().fn
	named := fn.NumParams()
	for stars, has := range map[string]bool{"*": fn.HasVarargs(), "**": fn.HasKwargs()} {
		if has {
			lines, named = append(lines, head+stars+")"), named-1
		}
	}
	var required []string
	for i := range named {
		switch name, _ := fn.Param(i); {
		case fn.ParamDefault(i) == nil:
			required = append(required, name)
		case i < named-fn.NumKwonlyParams():
			lines = append(lines, fmt.Sprintf("%s%d: %s=%v)", head, i+1, name, fn.ParamDefault(i)))
		default:
			lines = append(lines, fmt.Sprintf("%s%s=%v)", head, name, fn.ParamDefault(i)))
		}
	}
	return append(lines, strings.TrimSuffix(head+strings.Join(required, ", "), ", ")+")")
}
