package repl

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/files/arrayfile"
	"github.com/gpukit-go/gpukit/internal/numpyprocess"
)

// A programWriter describes a call of the shell's to Python.
type programWriter struct {
	*shell
	program   numpyprocess.Program
	inputs    []namedTensor
	functions []*starlark.Function // those that program.Functions describes
	// leftOut says, for each variable that Python cannot be given, why not. Python may never need it.
	leftOut map[string]error
}

// writeCall describes the call f(args...). w.inputs must hold every tensor that the call can reach.
func (w *programWriter) writeCall(f starlark.Value, args starlark.Tuple) (err error) {
	w.leftOut = map[string]error{}
	if w.program.Function, err = w.expression(f, maxDims); err != nil {
		return err
	}
	if w.program.Arguments, err = w.expression(args, maxDims); err != nil {
		return fmt.Errorf("an argument: %w", err)
	}
	return w.writeInputs()
}

// writeInputs adds each input as a view, so that in Python too it has its layout, and shares its
// elements with the same other inputs.
func (w *programWriter) writeInputs() error {
	var bases []*array.Handle
	w.program.Inputs = []numpyprocess.View{}
	for _, input := range w.inputs {
		a, err := input.forReading()
		if err != nil {
			return fmt.Errorf("%s: %w", input.name, err)
		}
		base := a.Base()
		if !slices.Contains(bases, base) {
			values, err := base.Read(0, base.Array().Len())
			if err != nil {
				return fmt.Errorf("%s: %w", input.name, err)
			}
			bases, w.program.Buffers = append(bases, base), append(w.program.Buffers, arrayfile.Array{Data: values, Shape: []int{base.Array().Len()}})
		}
		offset, strides := a.Layout()
		w.program.Inputs = append(w.program.Inputs, numpyprocess.View{
			Buffer: slices.Index(bases, base), Offset: offset, Shape: append([]int{}, input.shape...), Strides: append([]int{}, strides...), Scalar: input.scalar,
		})
	}
	return nil
}

// expression returns v as a Python expression (see numpyprocess.Program).
func (w *programWriter) expression(v starlark.Value, depth int) (string, error) {
	if depth == 0 {
		return "", errTooDeep
	}
	switch v := v.(type) {
	case scalar:
		number, err := w.expression(v.plain(), depth)
		return "__import__('numpy')." + v.Type() + "(" + number + ")", err
	case starlark.NoneType, starlark.Bool, starlark.Int:
		return v.String(), nil
	case starlark.Float:
		return "float('" + floatText(float64(v)) + "')", nil
	case starlark.String:
		return strconv.Quote(string(v)), nil
	case *tensor:
		return fmt.Sprintf("inputs[%d]", slices.IndexFunc(w.inputs, func(input namedTensor) bool { return input.tensor == v })), nil
	case starlark.Tuple:
		return w.sequence("(", v, ")", depth)
	case *starlark.List:
		return w.sequence("[", v, "]", depth)
	case *pythonSet:
		return w.sequence("set([", v, "])", depth)
	case *starlark.Dict:
		var items starlark.Tuple
		for _, item := range v.Items() {
			items = append(items, item)
		}
		return w.sequence("dict([", items, "])", depth+1)
	case *starlark.Function:
		return w.function(v)
	case dtypeValue:
		return "np.dtype('" + v.Name() + "').type", nil
	case *numpyModule:
		return v.name, nil
	case *numpyFunction:
		return v.name, nil
	}
	switch v.Type() {
	case "range":
		return v.String(), nil
	case "builtin_function_or_method":
		return "", fmt.Errorf("the shell's function %s does not exist in Python", v.(starlark.Callable).Name())
	}
	return "", fmt.Errorf("a value of type %s cannot be passed to Python", v.Type())
}

func (w *programWriter) sequence(opening string, items starlark.Iterable, closing string, depth int) (string, error) {
	var text strings.Builder
	for item := range starlark.Elements(items) {
		part, err := w.expression(item, depth-1)
		if err != nil {
			return "", err
		}
		text.WriteString(part + ",")
	}
	return opening + text.String() + closing, nil
}

// function adds f and its helpers to the program, and returns the expression for f.
func (w *programWriter) function(f *starlark.Function) (string, error) {
	if i := slices.Index(w.functions, f); i >= 0 {
		return fmt.Sprintf("functions[%d]", i), nil
	}
	source, ok := w.sourceOf(f)
	if !ok {
		return "", fmt.Errorf("the source of %s is not known", f.Name())
	}
	i := len(w.functions)
	w.functions, w.program.Functions = append(w.functions, f), append(w.program.Functions, numpyprocess.Function{})
	described := numpyprocess.Function{
		Source: source.Text, File: f.Position().Filename(), Line: int(f.Position().Line),
		Imports: []string{}, Variables: map[string]string{}, Defaults: map[string]string{},
	}
	for _, v := range w.variablesOf(f) {
		if statement, ok := w.importOf(v.name); ok && v.kind == globalVariable && !strings.Contains(statement, " gpukit") {
			described.Imports = append(described.Imports, statement)
			continue
		}
		switch text, err := w.expression(v.value, maxDims); {
		case err != nil && v.kind == defaultValue:
			return "", fmt.Errorf("the default of %s: %w", v.name, err)
		case err != nil:
			w.leftOut[v.name] = err
		case v.kind == defaultValue:
			described.Defaults[v.name] = text
		default:
			described.Variables[v.name] = text
		}
	}
	w.program.Functions[i] = described
	return fmt.Sprintf("functions[%d]", i), nil
}

var undefinedInPython = regexp.MustCompile(`NameError: name '(\w+)' is not defined`)

// explainError says that err comes from NumPy, and adds why a variable that it names was left out.
func (w *programWriter) explainError(err error) error {
	if err == nil {
		return nil
	}
	if m := undefinedInPython.FindStringSubmatch(err.Error()); m != nil && w.leftOut[m[1]] != nil {
		return fmt.Errorf("in NumPy: %w\n%w. Write the function with NumPy's names, or give a NumPy version of it as expect", err, w.leftOut[m[1]])
	}
	return fmt.Errorf("in NumPy: %w", err)
}
