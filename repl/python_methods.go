package repl

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// pythonMethods holds the methods that Starlark's types lack or define differently, under names such
// as "list.sort". A method gets its receiver as its first argument.
var pythonMethods = map[string]func(c *call, self starlark.Value, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error){}

// withPythonMethods returns what stands for x in x.name.
func withPythonMethods(x starlark.Value) starlark.Value {
	switch x := x.(type) {
	case *starlark.List:
		return listView{x}
	case starlark.String, starlark.Tuple, starlark.Int, starlark.Float, starlark.Bool, *starlark.Dict, *pythonSet, *starlark.Function, *starlark.Builtin, class:
		return methodView{x}
	}
	return x
}

// A methodView adds Python's attributes to those of a value.
type methodView struct{ starlark.Value }

func (v listView) Attr(name string) (starlark.Value, error) {
	if name == "append" { // the one that loops call
		return v.List.Attr(name)
	}
	return methodView{v.List}.Attr(name)
}

func (v methodView) AttrNames() []string {
	if own, ok := v.Value.(starlark.HasAttrs); ok {
		return own.AttrNames()
	}
	return nil
}

func (v methodView) Attr(name string) (starlark.Value, error) {
	if f := pythonMethods[v.Type()+"."+name]; f != nil {
		return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			return f(callOn(thread), v.Value, args, kwargs)
		}), nil
	}
	switch x := v.Value.(type) {
	case starlark.Int, starlark.Float, starlark.Bool:
		return numberAttribute(x, name), nil
	case *starlark.Function:
		return map[string]starlark.Value{"__name__": starlark.String(x.Name()), "__doc__": starlark.String(x.Doc())}[name], nil
	case class, *starlark.Builtin:
		if name == "__name__" {
			return starlark.String(className(x)), nil
		}
	}
	own, ok := v.Value.(starlark.HasAttrs)
	if !ok {
		return nil, nil
	}
	attribute, err := own.Attr(name)
	if f, ok := attribute.(*starlark.Builtin); ok && v.Type() == "string" {
		return withUntypedArguments(f), nil
	}
	return attribute, err
}

// withUntypedArguments returns a function that calls f with the plain numbers of any scalars.
func withUntypedArguments(f *starlark.Builtin) *starlark.Builtin {
	return starlark.NewBuiltin(f.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		for i, arg := range args {
			args[i] = untyped(arg)
		}
		return f.CallInternal(thread, args, kwargs)
	})
}

// numberDTypes gives the element type that holds a number, by the number's type.
var numberDTypes = map[string]string{"bool": "bool", "int": "int64", "float": "float64"}

// numberAttribute returns an attribute of a number, or nil. Like a scalar, a plain number
// has the methods of an array with no dimensions.
func numberAttribute(x starlark.Value, name string) starlark.Value {
	switch name {
	case "real", "T":
		return x
	case "shape":
		return starlark.Tuple{}
	case "ndim", "imag":
		return starlark.MakeInt(0)
	case "size":
		return starlark.MakeInt(1)
	}
	if builtins["tensor."+name] == nil {
		return nil
	}
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if name == "item" || name == "copy" {
			return x, nil
		}
		t, err := starlark.Call(thread, builtins["tensor"], starlark.Tuple{x, starlark.String(numberDTypes[x.Type()])}, nil)
		if err != nil {
			return nil, err
		}
		return starlark.Call(thread, method(t, name), args, kwargs)
	})
}

// defineMethods registers a method of positional arguments under each of several names.
func defineMethods(names string, least, most int, f func(c *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error)) {
	for name := range strings.FieldsSeq(names) {
		pythonMethods[name] = func(c *call, self starlark.Value, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			if len(kwargs) > 0 || len(args) < least || len(args) > most {
				return nil, fmt.Errorf("%s takes from %d to %d positional arguments", name, least, most)
			}
			return f(c, self, args)
		}
	}
}

// search calls a method such as find, with positions in characters where Starlark's has them in bytes.
func (c *call) search(text starlark.String, name string, args starlark.Tuple) (starlark.Value, error) {
	runes := []rune(string(text))
	start, stop, _, err := stridedRange(&sliceValue{optional(args, 1, starlark.None), optional(args, 2, starlark.None), starlark.None}, len(runes))
	if err != nil {
		return nil, err
	}
	part := string(runes[start:stop])
	own, _ := starlark.String(part).Attr(name)
	found, err := c.callFunction(own, args[0])
	if err != nil {
		return nil, err
	}
	at, _ := starlark.AsInt32(found)
	if at >= 0 {
		at = start + len([]rune(part[:at]))
	}
	return starlark.MakeInt(at), nil
}

func init() {
	pythonMethods["string.format"] = func(_ *call, self starlark.Value, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		text, err := (&fieldSource{args: args, kwargs: kwargs}).fill(plainString(self))
		return starlark.String(text), err
	}
	defineMethods("string.join", 1, 1, func(c *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
		items, err := itemsOf(args[0])
		if err != nil {
			return nil, err
		}
		join, _ := self.(starlark.String).Attr("join")
		return c.callFunction(join, starlark.Tuple(items))
	})
	for name, caser := range map[string]func(language.Tag, ...cases.Option) cases.Caser{"upper": cases.Upper, "lower": cases.Lower} {
		defineMethods("string."+name, 0, 0, func(_ *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
			return starlark.String(caser(language.Und).String(plainString(self))), nil
		})
	}
	for _, name := range []string{"find", "rfind", "index", "rindex"} {
		defineMethods("string."+name, 1, 3, func(c *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
			return c.search(self.(starlark.String), name, args)
		})
	}
	for name, align := range map[string]string{"ljust": "<", "rjust": ">", "center": "^", "zfill": "="} {
		defineMethods("string."+name, 1, 2, func(_ *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
			f, sign, text := formatSpec{align: align, fill: plainString(optional(args, 1, starlark.String(" ")))}, "", plainString(self)
			if err := starlark.AsInt(untyped(args[0]), &f.width); err != nil || checkHostSize(f.width) != nil {
				return nil, fmt.Errorf("%s: %v is not a width", name, args[0])
			}
			if name == "zfill" {
				if f.fill = "0"; strings.IndexAny(text, "+-") == 0 {
					sign, text = text[:1], text[1:]
				}
			} else if n := len([]rune(text)); name == "center" && f.width > n && (f.width-n)&f.width&1 == 1 {
				text = f.fill + text // with an odd width, Python puts the odd space on the left
			}
			return starlark.String(f.pad(sign, text, align)), nil
		})
	}
	pythonMethods["list.sort"] = func(c *call, self starlark.Value, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		sorted, err := starlark.Call(c.thread, pythonBuiltins["sorted"], append(starlark.Tuple{self}, args...), kwargs)
		if err != nil {
			return nil, err
		}
		return starlark.None, listView{self.(*starlark.List)}.replace(slices.Collect(sorted.(*starlark.List).Elements()))
	}
	defineMethods("list.reverse", 0, 0, func(_ *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
		items := slices.Collect(self.(*starlark.List).Elements())
		slices.Reverse(items)
		return starlark.None, listView{self.(*starlark.List)}.replace(items)
	})
	defineMethods("list.copy dict.copy", 0, 0, func(c *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
		return c.callFunction(starlark.Universe[self.Type()], self)
	})
	defineMethods("list.count tuple.count", 1, 1, func(_ *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
		n := 0
		for item := range starlark.Elements(self.(starlark.Iterable)) {
			if same, err := sameElement(item, args[0], starlark.CompareLimit); err != nil {
				return nil, err
			} else if same {
				n++
			}
		}
		return starlark.MakeInt(n), nil
	})
	defineMethods("list.index tuple.index", 1, 3, func(_ *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
		items := self.(starlark.Indexable)
		start, stop, _, err := stridedRange(&sliceValue{optional(args, 1, starlark.None), optional(args, 2, starlark.None), starlark.None}, items.Len())
		for i := start; err == nil && i < stop; i++ {
			var same bool
			if same, err = sameElement(items.Index(i), args[0], starlark.CompareLimit); same {
				return starlark.MakeInt(i), nil
			}
		}
		return nil, cmp.Or(err, fmt.Errorf("index: %v is not in the %s", args[0], self.Type()))
	})
	adaptMethods("list", []string{"insert", "pop"}, 1, func(_, index starlark.Value) (starlark.Value, error) { return scalarOf(index) })
	defineMethods("list.remove", 1, 1, func(c *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
		at, err := pythonMethods["list.index"](c, self, args, nil)
		if err != nil {
			return nil, fmt.Errorf("remove: %v is not in the list", args[0])
		}
		return starlark.None, listView{self.(*starlark.List)}.delete(at)
	})
	defineMethods("int.bit_length", 0, 0, func(_ *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
		return starlark.MakeInt(self.(starlark.Int).BigInt().BitLen()), nil
	})
	defineMethods("float.is_integer int.is_integer", 0, 0, func(_ *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
		x, _ := starlark.AsFloat(self)
		return starlark.Bool(math.Mod(x, 1) == 0), nil
	})
}
