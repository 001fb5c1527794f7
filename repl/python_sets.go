package repl

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A pythonSet is a set with Python's operators, in which True and 1 are one item. It keeps its items in the
// order in which they were added.
type pythonSet struct{ *starlark.Set }

func newSet() *pythonSet { return &pythonSet{new(starlark.Set)} }

// setOf returns the items of x as a new set.
func setOf(x starlark.Value) (*pythonSet, error) {
	s := newSet()
	return s, s.update(x)
}

// asSet returns x if it is a set, and otherwise a set of its items.
func asSet(x starlark.Value) (*pythonSet, error) {
	if s, ok := x.(*pythonSet); ok {
		return s, nil
	}
	return setOf(x)
}

func isSetLike(x starlark.Value) bool {
	part, isPart := x.(*dictPart)
	_, isSet := x.(*pythonSet)
	return isSet || isPart && part.name != "values"
}

func (s *pythonSet) holds(item starlark.Value) bool {
	_, found, _ := findKey(s.Set, item) // an item that cannot be hashed is in no set
	return found
}

func (s *pythonSet) add(item starlark.Value) error {
	key, found, err := findKey(s.Set, item)
	if found || err != nil {
		return err
	}
	return s.Insert(key)
}

func (s *pythonSet) discard(item starlark.Value) (found bool, err error) {
	if item, found, err = findKey(s.Set, item); found {
		_, err = s.Delete(item)
	}
	return found, err
}

func (s *pythonSet) update(x starlark.Value) error {
	items, err := itemsOf(x)
	for i := 0; err == nil && i < len(items); i++ {
		err = s.add(items[i])
	}
	return err
}

func (s *pythonSet) pop() (starlark.Value, error) {
	first := s.Iterate()
	var item starlark.Value
	found := first.Next(&item)
	if first.Done(); !found {
		return nil, errors.New("pop: the set is empty")
	}
	_, err := s.Delete(item)
	return item, err
}

// combine returns "s op other" for one of the operators |, &, - and ^.
func (s *pythonSet) combine(op syntax.Token, other starlark.Value) (*pythonSet, error) {
	z, err := setOf(s)
	return z, errors.Join(err, z.assign(op, other))
}

// setOperation returns "x op y" if both are sets or the keys or items of a dict, and op applies to sets.
// Otherwise it returns nil.
func setOperation(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	if !isSetLike(x) || !isSetLike(y) || op != syntax.PIPE && op != syntax.AMP && op != syntax.MINUS && op != syntax.CIRCUMFLEX {
		return nil, nil
	}
	s, err := asSet(x)
	if err != nil {
		return nil, err
	}
	return s.combine(op, y)
}

func (s *pythonSet) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	return setOperationOnSide(op, s, other, side)
}

func (p *dictPart) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	return setOperationOnSide(op, p, other, side)
}

func setOperationOnSide(op syntax.Token, x, y starlark.Value, side starlark.Side) (starlark.Value, error) {
	if side == starlark.Right {
		x, y = y, x
	}
	return setOperation(op, x, y)
}

func (s *pythonSet) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	return compareSets(op, s, other)
}

// compareSets compares the items of x and y, where "less" means a subset.
func compareSets(op syntax.Token, x, y starlark.Value) (bool, error) {
	a, err := asSet(x)
	b, failure := asSet(y)
	if err = errors.Join(err, failure); err != nil {
		return false, err
	}
	if op == syntax.NEQ {
		equal, err := compareSets(syntax.EQL, a, b)
		return !equal, err
	} else if !ordered(op, int64(a.Len()), int64(b.Len())) {
		return false, nil
	}
	if a.Len() > b.Len() {
		a, b = b, a
	}
	for item := range a.Elements() {
		if !b.holds(item) {
			return false, nil
		}
	}
	return true, nil
}

func init() {
	definePython("set", 0, 1, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
		return setOf(optional(args, 0, starlark.Tuple{}))
	})
	method := func(name string, least, most int, f func(*pythonSet, starlark.Tuple) (starlark.Value, error)) {
		defineMethods("set."+name, least, most, func(_ *call, self starlark.Value, args starlark.Tuple) (starlark.Value, error) {
			return f(self.(*pythonSet), args)
		})
	}
	method("copy", 0, 0, func(s *pythonSet, _ starlark.Tuple) (starlark.Value, error) { return setOf(s) })
	method("pop", 0, 0, func(s *pythonSet, _ starlark.Tuple) (starlark.Value, error) { return s.pop() })
	method("add", 1, 1, func(s *pythonSet, args starlark.Tuple) (starlark.Value, error) { return starlark.None, s.add(args[0]) })
	method("clear", 0, 0, func(s *pythonSet, _ starlark.Tuple) (starlark.Value, error) { return starlark.None, s.Clear() })
	method("update", 0, anyNumber, func(s *pythonSet, args starlark.Tuple) (_ starlark.Value, err error) {
		for i := 0; err == nil && i < len(args); i++ {
			err = s.update(args[i])
		}
		return starlark.None, err
	})
	for _, name := range []string{"discard", "remove"} {
		method(name, 1, 1, func(s *pythonSet, args starlark.Tuple) (starlark.Value, error) {
			found, err := s.discard(args[0])
			if err == nil && !found && name == "remove" {
				err = fmt.Errorf("remove: %v is not in the set", args[0])
			}
			return starlark.None, err
		})
	}
	for name, op := range map[string]syntax.Token{"union": syntax.PIPE, "intersection": syntax.AMP, "difference": syntax.MINUS, "symmetric_difference": syntax.CIRCUMFLEX} {
		method(name, 0, anyNumber, func(s *pythonSet, args starlark.Tuple) (_ starlark.Value, err error) {
			if len(args) == 0 {
				return setOf(s)
			}
			for i := 0; err == nil && i < len(args); i++ {
				s, err = s.combine(op, args[i])
			}
			return s, err
		})
	}
	for name, op := range map[string]syntax.Token{"issubset": syntax.LE, "issuperset": syntax.GE} {
		method(name, 1, 1, func(s *pythonSet, args starlark.Tuple) (starlark.Value, error) {
			holds, err := compareSets(op, s, args[0])
			return starlark.Bool(holds), err
		})
	}
}

// assign does "s op= other".
func (s *pythonSet) assign(op syntax.Token, other starlark.Value) error {
	if op == syntax.PIPE {
		return s.update(other)
	}
	t, err := asSet(other)
	if err != nil {
		return err
	}
	items := slices.Collect(t.Elements())
	if op == syntax.AMP {
		items = slices.DeleteFunc(slices.Collect(s.Elements()), t.holds)
	}
	for i := 0; err == nil && i < len(items); i++ {
		var found bool
		if found, err = s.discard(items[i]); err == nil && !found && op == syntax.CIRCUMFLEX {
			err = s.add(items[i])
		}
	}
	return err
}
