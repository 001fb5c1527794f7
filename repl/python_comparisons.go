package repl

import (
	"errors"
	"math"
	"reflect"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func ordered[T int64 | float64](op syntax.Token, a, b T) bool {
	switch op {
	case syntax.LT:
		return a < b
	case syntax.LE:
		return a <= b
	case syntax.GT:
		return a > b
	case syntax.GE:
		return a >= b
	}
	return (a == b) == (op == syntax.EQL)
}

// smallNumber returns a float, or an int that a float holds exactly.
func smallNumber(v starlark.Value) (float64, bool) {
	switch v := v.(type) {
	case starlark.Float:
		return float64(v), true
	case scalar:
		return v.float(), isFloat(v.dtype) || math.Abs(v.float()) < 1<<53
	case starlark.Int:
		n, ok := v.Int64()
		return float64(n), ok && -1<<53 <= n && n <= 1<<53
	}
	return 0, false
}

// compareNumbers compares x and y if both are small numbers. A NaN is neither less than, equal to nor
// greater than anything, where Starlark makes it the greatest number and equal to itself.
func compareNumbers(op syntax.Token, x, y starlark.Value) (result, ok bool) {
	a, ok := smallNumber(x)
	if !ok {
		return false, false
	}
	b, ok := smallNumber(y)
	return ordered(op, besideScalar(a, x, y), besideScalar(b, y, x)), ok
}

func isNaN(v starlark.Value) bool {
	x, ok := v.(starlark.Float)
	return ok && math.IsNaN(float64(x))
}

// pythonCompare returns the truth of "x op y" as Python has it. depth limits the nesting of lists.
func pythonCompare(op syntax.Token, x, y starlark.Value, depth int) (bool, error) {
	if result, ok := compareNumbers(op, x, y); ok {
		return result, nil
	}
	if appliesToArrays(x, y) { // they may be elements of a list, so neither is a temporary
		z, err := tensorAmong(x, y).shell.active.evaluate(operators[op], x, y, operatorUse{})
		return err == nil && bool(z.Truth()), err
	}
	equality := op == syntax.EQL || op == syntax.NEQ
	switch x, y = plainTuple(boolAsInt(untyped(x))), plainTuple(boolAsInt(untyped(y))); {
	case depth == 0:
		return false, errTooDeep
	case isNaN(x) || isNaN(y):
		return op == syntax.NEQ, nil
	case equality && (isTypeName(x, y) || isTypeName(y, x)):
		return false, errors.New("a type is never equal to its name; write type(x) == int, or type(x).__name__")
	case equality && (isSameClass(x, y) || isSameClass(y, x) || namesDType(x, y) || namesDType(y, x)):
		return op == syntax.EQL, nil
	case isSetLike(x) && isSetLike(y):
		return compareSets(op, x, y)
	case equality && x.Type() == "dict" && y.Type() == "dict":
		same, err := sameEntries(x.(*starlark.Dict), y.(*starlark.Dict), depth-1)
		return same == (op == syntax.EQL), err
	case x.Type() != y.Type() || x.Type() != "list" && x.Type() != "tuple":
		return starlark.Compare(op, x, y)
	}
	a, b := x.(starlark.Indexable), y.(starlark.Indexable)
	for i := range min(a.Len(), b.Len()) {
		if same, err := sameElement(a.Index(i), b.Index(i), depth-1); err != nil {
			return false, err
		} else if !same && equality {
			return op == syntax.NEQ, nil
		} else if !same {
			return pythonCompare(op, a.Index(i), b.Index(i), depth-1)
		}
	}
	return ordered(op, int64(a.Len()), int64(b.Len())), nil
}

// sameElement reports whether a container takes x and y for the same: they are identical, or equal.
func sameElement(x, y starlark.Value, depth int) (bool, error) {
	if identical(x, y) {
		return true, nil
	}
	return pythonCompare(syntax.EQL, x, y, depth)
}

// identical implements "is". Equal numbers and equal strings are identical.
func identical(x, y starlark.Value) bool {
	switch x := x.(type) {
	case starlark.Int:
		y, ok := y.(starlark.Int)
		return ok && x.Sub(y).Sign() == 0
	case starlark.Float:
		return x == y || isNaN(x) && isNaN(y)
	case starlark.Tuple:
		y, ok := y.(starlark.Tuple)
		return ok && len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0])
	}
	return reflect.TypeOf(x).Comparable() && x == y || isSameClass(x, y) || isSameClass(y, x)
}

// contains implements "x in container".
func contains(container, x starlark.Value) (bool, error) {
	switch container := container.(type) {
	case *tensor:
		equal, err := operateOnTensors(operators[syntax.EQL], container, x, false)
		if t, ok := equal.(*tensor); ok {
			equal, err = starlark.Call(t.shell.active.thread, method(t, "any"), nil, nil)
		}
		return err == nil && equal != nil && bool(equal.Truth()), err
	case *pythonSet:
		return contains(container.Set, x)
	case *starlark.Dict, *starlark.Set:
		_, found, err := findKey(container, x)
		return found, err
	case *dictPart:
		if container.name == "keys" {
			return contains(container.dict, x)
		}
		return contains(container.items(), x)
	case *starlark.List, starlark.Tuple, *iterator:
		for item := range starlark.Elements(container.(starlark.Iterable)) {
			if same, err := sameElement(item, x, starlark.CompareLimit); same || err != nil {
				return same, err
			}
		}
		return false, nil
	}
	x, err := plainNumber(x)
	if err == nil {
		x, err = starlark.Binary(syntax.IN, x, container)
	}
	return x == starlark.True, err
}
