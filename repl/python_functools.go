package repl

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"
)

// This file has the modules functools and copy.

type directFunction = func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error)

// withFixedArguments returns f with some arguments given, as functools.partial does.
func withFixedArguments(f starlark.Value, fixed starlark.Tuple, defaults []starlark.Tuple) directFunction {
	return func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		kept := slices.DeleteFunc(slices.Clone(defaults), func(pair starlark.Tuple) bool {
			return slices.ContainsFunc(kwargs, func(given starlark.Tuple) bool { return given[0] == pair[0] })
		})
		return starlark.Call(thread, f, slices.Concat(fixed, args), append(kept, kwargs...))
	}
}

// memoized returns f with a cache of its results, which has no limit.
func memoized(f starlark.Value) directFunction {
	results := new(starlark.Dict)
	return func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		key := starlark.Tuple{args, slices.Concat(kwargs...)}
		v, found, err := results.Get(key)
		if found || err != nil {
			return v, err
		}
		if v, err = starlark.Call(thread, f, args, kwargs); err != nil {
			return nil, err
		}
		return v, results.SetKey(key, v)
	}
}

// copyOf returns a copy of a container or a tensor, and any other value as it is. If copies is not nil,
// the copy is deep, and copies holds those made so far.
func (c *call) copyOf(v starlark.Value, copies map[starlark.Value]starlark.Value) (_ starlark.Value, err error) {
	var own starlark.Value
	switch v := v.(type) {
	case starlark.Tuple:
		parts := slices.Clone(v)
		for i := 0; copies != nil && err == nil && i < len(parts); i++ {
			parts[i], err = c.copyOf(parts[i], copies)
		}
		return parts, err
	case *tensor:
		own = method(v, "copy")
	case *starlark.List, *starlark.Dict, *pythonSet:
		own, _ = methodView{v}.Attr("copy")
	default:
		return v, nil
	}
	if copies[v] != nil {
		return copies[v], nil
	}
	if own, err = c.callFunction(own); err != nil || copies == nil {
		return own, err
	}
	copies[v] = own
	var keys []starlark.Value
	switch own := own.(type) {
	case *starlark.Dict:
		keys = own.Keys()
	case *starlark.List:
		for i := range own.Len() {
			keys = append(keys, starlark.MakeInt(i))
		}
	}
	for _, key := range keys {
		container := subscripted(own).(starlark.HasSetKey)
		part, _, _ := container.Get(key)
		if part, err = c.copyOf(part, copies); err != nil {
			return nil, err
		}
		err = container.SetKey(key, part)
	}
	return own, err
}

func init() {
	definePython("copy.copy", 1, 1, func(c *call, args starlark.Tuple) (starlark.Value, error) { return c.copyOf(args[0], nil) })
	definePython("copy.deepcopy", 1, 1, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		return c.copyOf(args[0], map[starlark.Value]starlark.Value{})
	})
	definePython("functools.reduce", 2, 3, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		items, err := itemsOf(args[1])
		if items = slices.Concat(args[2:], items); err != nil {
			return nil, err
		} else if len(items) == 0 {
			return nil, errors.New("the sequence is empty")
		}
		total := items[0]
		for i := 1; err == nil && i < len(items); i++ {
			total, err = c.callFunction(args[0], total, items[i])
		}
		return total, err
	})
	defineWithKeywords("functools.partial", func(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) == 0 {
			return nil, errors.New("give a function")
		}
		return starlark.NewBuiltin(className(args[0]), withFixedArguments(args[0], args[1:], kwargs)), nil
	})
	cache := definePython("functools.cache", 1, 1, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
		return starlark.NewBuiltin(className(args[0]), memoized(args[0])), nil
	})
	defineWithKeywords("functools.lru_cache", func(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		if f, ok := optional(args, 0, nil).(starlark.Callable); ok {
			return c.callFunction(cache, f)
		}
		return cache, nil
	})
}
