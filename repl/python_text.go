package repl

import (
	"math"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

// floatText writes x as Python does: with the fewest digits that identify it.
func floatText(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// quotedText writes a string literal as Python does, in single quotation marks if it can.
func quotedText(text string) string {
	quoted := strconv.Quote(text)
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return quoted
	}
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
}

// pythonText returns str(v), or repr(v) if quoted is set.
func pythonText(v starlark.Value, quoted bool) (string, error) {
	if text, ok := v.(starlark.String); ok && !quoted {
		return string(text), nil
	}
	w := textWriter{open: map[starlark.Value]bool{}}
	w.write(v)
	return w.String(), w.err
}

// joinStr joins str(v) for each of values.
func joinStr(values starlark.Tuple, separator string) (_ string, err error) {
	parts := make([]string, len(values))
	for i := 0; err == nil && i < len(values); i++ {
		parts[i], err = pythonText(values[i], false)
	}
	return strings.Join(parts, separator), err
}

// A textWriter writes the repr of nested values.
type textWriter struct {
	strings.Builder
	open map[starlark.Value]bool // the containers that are being written, which may contain themselves
	err  error
}

func (w *textWriter) write(v starlark.Value) {
	if w.err == nil {
		v, w.err = typedNumber(v)
	}
	if w.err != nil {
		return
	}
	if c, ok := classOf(v); ok {
		v = c
	}
	switch v := printable(v).(type) {
	case *dictPart:
		w.items(v.Type()+"([", v.items(), "])")
	case starlark.Float:
		w.WriteString(floatText(float64(v)))
	case starlark.String:
		w.WriteString(quotedText(string(v)))
	case *tensor:
		var text string
		text, w.err = v.numpyText()
		w.WriteString(text)
	case starlark.Tuple:
		w.items("(", v, map[bool]string{true: ",)", false: ")"}[len(v) == 1])
	case *starlark.List:
		w.items("[", v, "]")
	case *starlark.Dict:
		w.items("{", v, "}")
	case *pythonSet:
		if v.Len() == 0 {
			w.WriteString("set()")
		} else {
			w.items("{", v, "}")
		}
	default:
		w.WriteString(v.String())
	}
}

func (w *textWriter) items(opening string, container starlark.Iterable, closing string) {
	w.WriteString(opening)
	defer w.WriteString(closing)
	if _, isTuple := container.(starlark.Tuple); !isTuple {
		if w.open[container] {
			w.WriteString("...")
			return
		}
		w.open[container] = true
		defer delete(w.open, container)
	}
	separator := ""
	for item := range starlark.Elements(container) {
		w.WriteString(separator)
		w.write(item)
		if dict, ok := container.(*starlark.Dict); ok {
			v, _, _ := dict.Get(item)
			w.WriteString(": ")
			w.write(v)
		}
		separator = ", "
	}
}

func init() {
	for name, quoted := range map[string]bool{"str": false, "repr": true} {
		definePython(name, 0, 1, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
			text, err := pythonText(optional(args, 0, starlark.String("")), quoted)
			return starlark.String(text), err
		})
	}
	define(topicShell, `print(*values, sep=' ', end='\n', flush=False)`, "Print values as text, on one line.", printValues)
}

// printValues implements print. The shell's output is made of whole lines, so text waits for the end of its line.
func printValues(c *call, values starlark.Tuple, sep, end string, _ starlark.Value) (err error) {
	values = append(starlark.Tuple{}, values...)
	for i := 0; err == nil && i < len(values); i++ {
		values[i], err = typedNumber(values[i])
		values[i] = printable(values[i])
	}
	if err != nil {
		return err
	}
	wholeLine := end == "\n" && c.partialLine == ""
	if wholeLine && len(values) == 1 && !isSimple(values[0]) {
		return c.show(values[0])
	}
	text, err := joinStr(values, sep)
	if err != nil {
		return err
	} else if wholeLine {
		return c.showValues(text, sep, values...)
	}
	text = c.partialLine + text + end
	last := strings.LastIndexByte(text, '\n')
	if c.partialLine = text[last+1:]; last < 0 {
		return nil
	}
	return c.showText(text[:last])
}

// endLine shows the text that print has left without the end of a line.
func (c *call) endLine() error {
	if c.partialLine == "" {
		return nil
	}
	return printValues(c, nil, "", "\n", nil)
}
