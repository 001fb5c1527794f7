package repl

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/internal/python"
)

// An iterator computes its values as they are asked for, and gives each once. A generator
// expression is one, and so is the result of map.
type iterator struct {
	unhashable
	shell *shell
	next  func() (starlark.Value, error) // gives nil at the end
}

func (c *call) newIterator(next func() (starlark.Value, error)) *iterator {
	return &iterator{shell: c.shell, next: next}
}

func (it *iterator) Type() string               { return "iterator" }
func (it *iterator) String() string             { return "<iterator>" }
func (it *iterator) Iterate() starlark.Iterator { return it }
func (it *iterator) Done()                      {}

// An iterationFailure is the panic by which an iterator reports an error, since Starlark's Next
// cannot return one. recoverInto turns it back into the error.
type iterationFailure struct{ error }

func (it *iterator) Next(p *starlark.Value) bool {
	v, err := it.next()
	if err == nil {
		err = it.shell.active.ctx.Err()
	}
	if err != nil {
		panic(iterationFailure{err})
	}
	if v != nil {
		*p = v
	}
	return v != nil
}

// callFunction calls f on the thread that is running now, which may be later than the one that made an iterator.
func (sh *shell) callFunction(f starlark.Value, args ...starlark.Value) (starlark.Value, error) {
	return starlark.Call(sh.active.thread, f, args, nil)
}

func characters(text starlark.String) (all starlark.Tuple) {
	for _, r := range string(text) {
		all = append(all, starlark.String(string(r)))
	}
	return all
}

// iterated returns what a loop over x runs over. Unlike Starlark, Python iterates over a string, and
// lets a loop change its list or the values of its dict.
func iterated(x starlark.Value) starlark.Value {
	switch x := x.(type) {
	case starlark.String:
		return characters(x)
	case *starlark.List:
		return listView{x}
	case *starlark.Dict:
		return &dictPart{dict: x, name: "keys"}
	}
	return x
}

func (v listView) Iterate() starlark.Iterator { return &listCursor{list: v.List} }

type listCursor struct {
	list *starlark.List
	at   int
}

func (c *listCursor) Done() {}

func (c *listCursor) Next(p *starlark.Value) bool {
	if c.at >= c.list.Len() {
		return false
	}
	*p = c.list.Index(c.at)
	c.at++
	return true
}

// cursorOver returns a function that gives the next item of x, or nil at the end.
func cursorOver(x starlark.Value) (func() starlark.Value, error) {
	if set, ok := x.(*pythonSet); ok { // a set stays locked until its iterator is done
		x = starlark.Tuple(slices.Collect(set.Elements()))
	}
	it := starlark.Iterate(iterated(x))
	if it == nil {
		return nil, fmt.Errorf("%s value is not iterable", x.Type())
	}
	var item starlark.Value
	return func() starlark.Value {
		if it.Next(&item) {
			return item
		}
		return nil
	}, nil
}

// itemsOf returns the items of x in a new slice.
func itemsOf(x starlark.Value) (items []starlark.Value, err error) {
	next, err := cursorOver(x)
	if err == nil {
		err = checkHostSize(starlark.Len(x))
	}
	for err == nil {
		item := next()
		if item == nil {
			break
		}
		items, err = append(items, item), checkHostSize(len(items))
	}
	return items, err
}

// flatMap returns an iterator over the elements of expand(item), for each item of x.
func (c *call) flatMap(x starlark.Value, expand func(item starlark.Value) (starlark.Value, error)) (starlark.Value, error) {
	outer, err := cursorOver(x)
	inner := func() starlark.Value { return nil }
	return c.newIterator(func() (starlark.Value, error) {
		for {
			if v := inner(); v != nil {
				return v, nil
			}
			item := outer()
			if item == nil {
				return nil, nil
			}
			elements, err := expand(item)
			if err == nil {
				inner, err = cursorOver(elements)
			}
			if err != nil {
				return nil, err
			}
		}
	}), err
}

// zip returns an iterator over combine(items), for one item of each sequence at a time.
func (c *call) zip(sequences starlark.Tuple, strict bool, combine func(starlark.Tuple) (starlark.Value, error)) (_ starlark.Value, err error) {
	cursors := make([]func() starlark.Value, len(sequences))
	for i, sequence := range sequences {
		if cursors[i], err = cursorOver(sequence); err != nil {
			return nil, err
		}
	}
	return c.newIterator(func() (starlark.Value, error) {
		items := make(starlark.Tuple, 0, len(cursors))
		for _, next := range cursors {
			if item := next(); item != nil {
				items = append(items, item)
			} else if !strict {
				return nil, nil
			}
		}
		switch len(items) {
		case 0:
			return nil, nil
		case len(cursors):
			return combine(items)
		}
		return nil, errors.New("zip: the sequences differ in length")
	}), nil
}

func init() {
	definePython(python.Generator, 2, 2, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		return c.flatMap(args[0], func(item starlark.Value) (starlark.Value, error) { return c.callFunction(args[1], item) })
	})
	definePython(python.Unpack, 3, 3, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
		before, _ := starlark.AsInt32(args[1])
		after, _ := starlark.AsInt32(args[2])
		items, err := itemsOf(args[0])
		if err != nil {
			return nil, err
		} else if len(items) < before+after {
			return nil, fmt.Errorf("too few values to unpack (got %d, want at least %d)", len(items), before+after)
		}
		end := len(items) - after
		return starlark.Tuple(slices.Concat(items[:before], []starlark.Value{starlark.NewList(items[before:end])}, items[end:])), nil
	})
	defineWithKeywords("enumerate", func(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var x starlark.Value
		var start starlark.Value = starlark.MakeInt(0)
		if err := starlark.UnpackArgs("enumerate", args, kwargs, "iterable", &x, "start?", &start); err != nil {
			return nil, err
		}
		n, err := indexOf(start)
		if err != nil {
			return nil, err
		}
		return c.zip(starlark.Tuple{x}, false, func(item starlark.Tuple) (starlark.Value, error) {
			n++
			return starlark.Tuple{starlark.MakeInt(n - 1), item[0]}, nil
		})
	})
	defineWithKeywords("zip", func(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		strict := false
		if err := starlark.UnpackArgs("zip", nil, kwargs, "strict?", &strict); err != nil {
			return nil, err
		}
		return c.zip(args, strict, func(items starlark.Tuple) (starlark.Value, error) { return items, nil })
	})
	definePython("reversed", 1, 1, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		sequence, ok := iterated(args[0]).(starlark.Indexable)
		if !ok {
			items, err := itemsOf(args[0])
			if sequence = starlark.Tuple(items); err != nil {
				return nil, err
			}
		}
		at := sequence.Len()
		return c.newIterator(func() (starlark.Value, error) {
			if at--; at < 0 || at >= sequence.Len() {
				return nil, nil
			}
			return sequence.Index(at), nil
		}), nil
	})
	definePython("map", 2, anyNumber, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		return c.zip(args[1:], false, func(items starlark.Tuple) (starlark.Value, error) { return c.callFunction(args[0], items...) })
	})
	definePython("filter", 2, 2, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		return c.flatMap(args[1], func(item starlark.Value) (keep starlark.Value, err error) {
			if keep = item; args[0] != starlark.None {
				keep, err = c.callFunction(args[0], item)
			}
			if err != nil || !keep.Truth() {
				return starlark.Tuple{}, err
			}
			return starlark.Tuple{item}, nil
		})
	})
	definePython("iter", 1, 1, func(c *call, args starlark.Tuple) (starlark.Value, error) {
		next, err := cursorOver(args[0])
		return c.newIterator(func() (starlark.Value, error) { return next(), nil }), err
	})
	definePython("next", 1, 2, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
		it, ok := args[0].(*iterator)
		if !ok {
			return nil, fmt.Errorf("got %s, want an iterator, which iter(x) makes", args[0].Type())
		}
		item := optional(args, 1, nil)
		if it.Next(&item); item == nil {
			return nil, errors.New("the iterator has no more values")
		}
		return item, nil
	})
}
