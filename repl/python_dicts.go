package repl

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// In Python True and 1 are one key of a dict or a set, and in Starlark they are two. A key is therefore
// replaced by the equal one that is already stored, before Starlark sees it.

// findKey returns the key of container, a dict or a set, that equals key. If there is none, it returns the
// form in which key is to be stored: a tensor with no dimensions, such as a sum, counts as its number.
func findKey(container, key starlark.Value) (stored starlark.Value, found bool, err error) {
	if key, err = plainKey(key); err != nil {
		return nil, false, err
	}
	if found, err = hasKey(container, key); found || err != nil {
		return key, found, err
	}
	if others, few := equalKeys(key, starlark.Len(container)); few {
		for _, other := range others {
			if found, _ = hasKey(container, other); found {
				return other, true, nil
			}
		}
		return key, false, nil
	}
	for other := range starlark.Elements(container.(starlark.Iterable)) {
		if found, _ = sameElement(other, key, starlark.CompareLimit); found {
			return other, true, nil
		}
	}
	return key, false, nil
}

func hasKey(container, key starlark.Value) (found bool, err error) {
	if set, ok := container.(*starlark.Set); ok {
		return set.Has(key)
	}
	_, found, err = container.(*starlark.Dict).Get(key)
	return found, err
}

// plainKey is plainNumber, applied also to the items of a tuple.
func plainKey(key starlark.Value) (_ starlark.Value, err error) {
	items, ok := key.(starlark.Tuple)
	if !ok || !slices.ContainsFunc(items, func(v starlark.Value) bool { return isScalar(v) || v.Type() == "tensor" || v.Type() == "tuple" }) {
		return plainNumber(key)
	}
	items = slices.Clone(items)
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = plainKey(items[i])
	}
	return items, err
}

// equalKeys lists the other keys that equal key in Python: those with True for 1 or False for 0, or the
// reverse. It reports false instead if a tuple has more of them than limit.
func equalKeys(key starlark.Value, limit int) (others []starlark.Value, few bool) {
	switch key := key.(type) {
	case starlark.Bool:
		return []starlark.Value{boolAsInt(key)}, true
	case starlark.Tuple:
		for i, item := range key {
			replacements, few := equalKeys(item, limit)
			if !few || (len(others)+1)*len(replacements) > limit {
				return nil, false
			}
			earlier := others
			for _, replacement := range replacements {
				for _, form := range append([]starlark.Value{key}, earlier...) {
					other := slices.Clone(form.(starlark.Tuple))
					other[i], others = replacement, append(others, other)
				}
			}
		}
		return others, true
	}
	if x, ok := smallNumber(key); ok && (x == 0 || x == 1) {
		return []starlark.Value{starlark.Bool(x == 1)}, true
	}
	return nil, true
}

// A dictView gives a dict Python's keys.
type dictView struct{ *starlark.Dict }

func (v dictView) Get(key starlark.Value) (starlark.Value, bool, error) {
	if value, found, _ := v.Dict.Get(key); found {
		return value, true, nil
	}
	key, _, err := findKey(v.Dict, key)
	if err != nil {
		return nil, false, err
	}
	return v.Dict.Get(key)
}

func (v dictView) SetKey(key, value starlark.Value) error {
	key, _, err := findKey(v.Dict, key)
	if err != nil {
		return err
	}
	return v.Dict.SetKey(key, value)
}

func (v dictView) delete(key starlark.Value) error {
	key, found, err := findKey(v.Dict, key)
	if found {
		_, _, err = v.Delete(key)
	} else if err == nil {
		err = fmt.Errorf("key %v not in dict", key)
	}
	return err
}

// update adds the entries that the arguments of dict or of its method update give.
func (v dictView) update(args starlark.Tuple, kwargs []starlark.Tuple) error {
	var pairs []starlark.Tuple
	source := optional(args, 0, starlark.Tuple{})
	if len(args) > 1 {
		return fmt.Errorf("got %d arguments, want at most 1", len(args))
	} else if mapping, ok := source.(starlark.IterableMapping); ok {
		pairs, source = mapping.Items(), starlark.Tuple{}
	}
	items, err := itemsOf(source)
	for i := 0; err == nil && i < len(items); i++ {
		pair, ok := items[i].(starlark.Tuple)
		if !ok {
			pair, err = itemsOf(items[i])
		}
		if pairs = append(pairs, pair); err == nil && len(pair) != 2 {
			err = fmt.Errorf("item %d has %d values, want a key and a value", i, len(pair))
		}
	}
	pairs = append(pairs, kwargs...)
	for i := 0; err == nil && i < len(pairs); i++ {
		err = v.SetKey(pairs[i][0], pairs[i][1])
	}
	return err
}

// sameEntries implements == on two dicts.
func sameEntries(a, b *starlark.Dict, depth int) (same bool, err error) {
	same = a.Len() == b.Len()
	for entries := a.Items(); same && len(entries) > 0; entries = entries[1:] {
		var other starlark.Value
		if other, same, err = (dictView{b}).Get(entries[0][0]); same {
			same, err = sameElement(entries[0][1], other, depth)
		}
	}
	return same, err
}

// A dictPart is the result of a dict's method keys, values or items. It follows later changes to the dict.
type dictPart struct {
	unhashable
	dict *starlark.Dict
	name string
}

func (p *dictPart) Type() string { return "dict_" + p.name }
func (p *dictPart) String() string {
	return fmt.Sprintf("%s(%v)", p.Type(), starlark.NewList(p.items()))
}
func (p *dictPart) Len() int                   { return p.dict.Len() }
func (p *dictPart) Truth() starlark.Bool       { return p.dict.Truth() }
func (p *dictPart) Iterate() starlark.Iterator { return &entryCursor{part: p, keys: p.dict.Keys()} }
func (p *dictPart) items() starlark.Tuple      { return slices.Collect(starlark.Elements(p)) }

// An entryCursor reads each value when its turn comes, since a loop may change the values of its dict. As in
// Python, a change to the keys is an error.
type entryCursor struct {
	part *dictPart
	keys []starlark.Value
	at   int
}

func (c *entryCursor) Done() {}

func (c *entryCursor) Next(p *starlark.Value) bool {
	dict, ended := c.part.dict, c.at == len(c.keys)
	var value starlark.Value
	intact := dict.Len() == len(c.keys)
	if intact && ended {
		intact = slices.EqualFunc(c.keys, dict.Keys(), func(a, b starlark.Value) bool {
			same, _ := starlark.Equal(a, b)
			return same
		})
	} else if intact {
		value, intact, _ = dict.Get(c.keys[c.at])
	}
	if !intact {
		panic(iterationFailure{errors.New("the keys of a dict changed during a loop over it; loop over list(d) instead")})
	} else if ended {
		return false
	}
	switch key := c.keys[c.at]; c.part.name {
	case "keys":
		*p = key
	case "items":
		*p = starlark.Tuple{key, value}
	default:
		*p = value
	}
	c.at++
	return true
}

// adaptMethods registers Starlark's own methods of the given names, with convert applied to their first
// few arguments.
func adaptMethods(typeName string, names []string, few int, convert func(self, arg starlark.Value) (starlark.Value, error)) {
	for _, name := range names {
		defineMethods(typeName+"."+name, 0, anyNumber, func(c *call, self starlark.Value, args starlark.Tuple) (_ starlark.Value, err error) {
			args = slices.Clone(args)
			for i := range min(few, len(args)) {
				if args[i], err = convert(self, args[i]); err != nil {
					return nil, err
				}
			}
			own, _ := self.(starlark.HasAttrs).Attr(name)
			return c.callFunction(own, args...)
		})
	}
}

func init() {
	defineWithKeywords("dict", func(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		dict := new(starlark.Dict)
		return dict, dictView{dict}.update(args, kwargs)
	})
	pythonMethods["dict.update"] = func(_ *call, self starlark.Value, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return starlark.None, dictView{self.(*starlark.Dict)}.update(args, kwargs)
	}
	for _, name := range []string{"keys", "values", "items"} {
		defineMethods("dict."+name, 0, 0, func(_ *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
			return &dictPart{dict: self.(*starlark.Dict), name: name}, nil
		})
	}
	defineMethods("dict.popitem", 0, 0, func(_ *call, self starlark.Value, _ starlark.Tuple) (starlark.Value, error) {
		keys := self.(*starlark.Dict).Keys()
		if len(keys) == 0 {
			return nil, errors.New("popitem: the dict is empty")
		}
		last := keys[len(keys)-1] // Starlark takes the first
		value, _, err := self.(*starlark.Dict).Delete(last)
		return starlark.Tuple{last, value}, err
	})
	asKey := func(self, arg starlark.Value) (starlark.Value, error) {
		key, _, err := findKey(self, arg)
		return key, err
	}
	adaptMethods("dict", []string{"get", "pop", "setdefault"}, 1, asKey)
}
