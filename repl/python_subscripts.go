package repl

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gpukit-go/gpukit/internal/python"
)

// subscripted returns what stands for x in x[key]. For a sequence, that is a view which also takes a
// slice, a bool or a tensor with no dimensions as its key.
func subscripted(x starlark.Value) starlark.Value {
	switch x := x.(type) {
	case *tensor:
		return x
	case *starlark.List:
		return listView{x}
	case *starlark.Dict:
		return dictView{x}
	case starlark.Indexable:
		return sequenceView{x}
	}
	return x
}

// sequenceIndex returns the position that key stands for in x, whose length is n.
func sequenceIndex(x, key starlark.Value, n int) (int, error) {
	whole, ok := key.(starlark.Int)
	if !ok {
		number, err := scalarOf(key)
		if err != nil {
			return 0, err
		}
		if whole, ok = number.(starlark.Int); !ok {
			return 0, fmt.Errorf("%s index: got %s, want int", x.Type(), number.Type())
		}
	}
	i, ok := whole.Int64()
	switch {
	case !ok || i < -int64(n) || i >= int64(n):
		return 0, fmt.Errorf("%s index %v is out of range for a length of %d", x.Type(), whole, n)
	case i < 0:
		return int(i) + n, nil
	}
	return int(i), nil
}

// stridedRange returns the start, stop and step of s in a sequence of length n, as slice.indices does.
func stridedRange(s *sliceValue, n int) (start, stop, step int, err error) {
	bound := func(v starlark.Value, missing int) int {
		v, failed := scalarOf(v)
		x, _ := starlark.AsFloat(v)
		switch {
		case failed != nil:
			err = failed
		case v == starlark.None:
		case v.Type() != "int":
			err = fmt.Errorf("slice: got %s, want int", v.Type())
		default:
			return int(max(-1<<53, min(x, 1<<53)))
		}
		return missing
	}
	if step = bound(s.step, 1); step == 0 {
		return 0, 0, 0, errors.New("the step of a slice cannot be zero")
	}
	start, stop, low := -n, n, 0
	if step < 0 {
		start, stop, low = n, -n-1, -1
	}
	clamp := func(i int) int {
		if i < 0 {
			i += n
		}
		return max(low, min(i, n+low))
	}
	start, stop = clamp(bound(s.start, start)), clamp(bound(s.stop, stop))
	if (stop-start < 0) != (step < 0) {
		stop = start
	}
	return start, stop, step, err
}

// positionsOf lists the positions that s selects in a sequence of length n.
func positionsOf(s *sliceValue, n int) (positions []int, err error) {
	start, stop, step, err := stridedRange(s, n)
	for i := start; err == nil && (step > 0 && i < stop || step < 0 && i > stop); i += step {
		positions = append(positions, i)
	}
	return positions, err
}

// A sequenceView indexes and slices any sequence. A string is a sequence of characters, not of bytes.
type sequenceView struct{ starlark.Indexable }

func (v sequenceView) Get(key starlark.Value) (starlark.Value, bool, error) {
	s, isSlice := key.(*sliceValue)
	if text, ok := v.Indexable.(starlark.String); ok && utf8.RuneCountInString(string(text)) < len(text) {
		part, _, err := sequenceView{characters(text)}.Get(key)
		if several, ok := part.(starlark.Tuple); ok {
			joined, _ := joinStr(several, "")
			part = starlark.String(joined)
		}
		return part, true, err
	}
	if sliceable, ok := v.Indexable.(starlark.Sliceable); ok && isSlice {
		start, stop, step, err := stridedRange(s, v.Len())
		if err != nil {
			return nil, false, err
		}
		return sliceable.Slice(start, stop, step), true, nil
	}
	if mapping, ok := v.Indexable.(starlark.Mapping); ok {
		return mapping.Get(key)
	}
	i, err := sequenceIndex(v, key, v.Len())
	if err != nil {
		return nil, false, err
	}
	if data, ok := v.Indexable.(starlark.Bytes); ok {
		return starlark.MakeInt(int(data[i])), true, nil
	}
	return v.Index(i), true, nil
}

// A listView adds assignment to the items and slices of a list.
type listView struct{ *starlark.List }

func (v listView) Get(key starlark.Value) (starlark.Value, bool, error) {
	if _, isSlice := key.(*sliceValue); isSlice {
		return sequenceView{v.List}.Get(key)
	}
	i, err := sequenceIndex(v, key, v.Len())
	if err != nil {
		return nil, false, err
	}
	return v.Index(i), true, nil
}

func (v listView) SetKey(key, value starlark.Value) error {
	s, isSlice := key.(*sliceValue)
	if !isSlice {
		i, err := sequenceIndex(v, key, v.Len())
		if err != nil {
			return err
		}
		return v.SetIndex(i, value)
	}
	values, err := itemsOf(value)
	if err != nil {
		return err
	}
	items := slices.Collect(v.Elements())
	start, stop, step, err := stridedRange(s, len(items))
	if err != nil {
		return err
	} else if step == 1 {
		return v.replace(slices.Replace(items, start, stop, values...))
	}
	positions, _ := positionsOf(s, len(items))
	if len(positions) != len(values) {
		return fmt.Errorf("%d values cannot be assigned to a slice of %d with a step", len(values), len(positions))
	}
	for i, at := range positions {
		items[at] = values[i]
	}
	return v.replace(items)
}

// replace makes items the contents of the list.
func (v listView) replace(items []starlark.Value) error {
	err := v.Clear()
	for i := 0; err == nil && i < len(items); i++ {
		err = v.Append(items[i])
	}
	return err
}

func (v listView) delete(key starlark.Value) (err error) {
	positions := []int{0}
	if s, isSlice := key.(*sliceValue); isSlice {
		positions, err = positionsOf(s, v.Len())
	} else {
		positions[0], err = sequenceIndex(v, key, v.Len())
	}
	if err != nil {
		return err
	}
	items := slices.Collect(v.Elements())
	for _, at := range positions {
		items[at] = nil
	}
	return v.replace(slices.DeleteFunc(items, func(item starlark.Value) bool { return item == nil }))
}

// updated returns what stands for x in "x[key] *= y" and the like.
func updated(x starlark.Value) starlark.Value {
	switch x.(type) {
	case *starlark.List, *starlark.Dict:
		return updatedView{subscripted(x).(starlark.HasSetKey)}
	}
	return subscripted(x)
}

// An updatedView gives an item in a form on which an operator works in place.
type updatedView struct{ starlark.HasSetKey }

func (v updatedView) Get(key starlark.Value) (starlark.Value, bool, error) {
	item, found, err := v.HasSetKey.Get(key)
	switch item.(type) {
	case *starlark.List, *pythonSet, *starlark.Dict, starlark.Bool:
		item = updatedItem{item}
	}
	return item, found, err
}

type updatedItem struct{ starlark.Value }

func (x updatedItem) Binary(op syntax.Token, y starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return update(op, x.Value, y)
}

func init() {
	definePython(python.DeleteItem, 2, 2, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
		switch container := args[0].(type) {
		case listView:
			return starlark.None, container.delete(args[1])
		case dictView:
			return starlark.None, container.delete(args[1])
		}
		return nil, fmt.Errorf("an item of a %s cannot be deleted", args[0].Type())
	})
	definePython("slice", 1, 3, func(_ *call, args starlark.Tuple) (starlark.Value, error) {
		if len(args) == 1 {
			return &sliceValue{starlark.None, args[0], starlark.None}, nil
		}
		return &sliceValue{args[0], args[1], optional(args, 2, starlark.None)}, nil
	})
}
