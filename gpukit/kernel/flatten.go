package kernel

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
)

// flatten takes the caller's arguments apart into one value for each of the program's parameters: a
// number, a tensor, an array, a Go slice of numbers or a *column.
func (k *Kernel) flatten(args []any) ([]any, error) {
	if len(args) != len(k.lowered.Arguments) {
		return nil, fmt.Errorf("%v takes %d arguments after the count of indices, not %d%s", k, len(k.lowered.Arguments), len(args), k.gridAdvice(len(args)))
	}
	flat := make([]any, len(k.lowered.Params))
	for i, p := range k.lowered.Params {
		var err error
		flat[i] = args[p.Argument]
		for _, step := range p.Path {
			if err == nil {
				flat[i], err = partOf(flat[i], step)
			}
		}
		if err == nil && p.Slice {
			flat[i], err = k.numbersFor(p, flat[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %v: %w", k.Name(), k.lowered.Arguments[p.Argument], err)
		}
	}
	return flat, nil
}

// partOf returns the element or the field of v that step selects.
func partOf(v any, step gofrontend.Step) (any, error) {
	switch list := reflect.ValueOf(v); {
	case step.Len == 0:
		return fieldOf(v, step.Field)
	case list.Kind() != reflect.Array && list.Kind() != reflect.Slice:
		return nil, fmt.Errorf("got %T; want an array or a list of %d values", v, step.Len)
	case list.Len() != step.Len:
		return nil, fmt.Errorf("got %d values; want %d", list.Len(), step.Len)
	default:
		return list.Index(step.Index).Interface(), nil
	}
}

// fieldOf returns the named field of a struct or of Fields.
func fieldOf(v any, name string) (any, error) {
	whole := reflect.ValueOf(v)
	if isFields(v) {
		if field := whole.MapIndex(reflect.ValueOf(name)); field.IsValid() {
			return field.Interface(), nil
		}
		return nil, fmt.Errorf("the field %s is missing", name)
	}
	if whole.Kind() != reflect.Struct {
		return nil, fmt.Errorf("got %T; want a struct, or its fields by name, with the field %s", v, name)
	}
	if field, ok := whole.Type().FieldByName(name); !ok || len(field.Index) > 1 {
		return nil, fmt.Errorf("%T has no field %s", v, name)
	}
	return exposed(addressable(whole).FieldByName(name)).Interface(), nil
}

func isFields(v any) bool {
	t := reflect.TypeOf(v)
	return t != nil && t.Kind() == reflect.Map && t.Key() == reflect.TypeFor[string]()
}

// addressable returns a copy of v that can be changed.
func addressable(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	return clone
}

// exposed returns a field of an addressable struct in a form that can be read and set, even if its name is
// not exported.
func exposed(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// numbersFor returns the numbers that the slice parameter p takes from the caller's value for its slice.
func (k *Kernel) numbersFor(p gofrontend.Param, slice any) (_ any, err error) {
	field := p.Field
	for ; len(field) > 0 && isFields(slice); field = field[1:] {
		if slice, err = fieldOf(slice, field[0]); err != nil {
			return nil, err
		}
	}
	v := reflect.ValueOf(slice)
	if a, ok := slice.(*array.Array); ok && len(field) > 0 {
		return k.columnsOfArray(p, p.Field[:len(p.Field)-len(field)], a)
	}
	switch {
	case v.Kind() != reflect.Slice && len(field) > 0:
		return nil, fmt.Errorf("got %T; want a slice of structs, its fields by name, or an array with a row for each struct", slice)
	case v.Kind() != reflect.Slice, len(field) == 0 && v.Type() == sliceTypes[dtypeOf(p)] && !isWidened(p):
		return slice, nil
	case v.Type().Elem().Kind() == reflect.Interface:
		return nil, errors.New("got a list; want a tensor")
	}
	c, err := newColumn(v, field)
	switch {
	case err != nil:
		return nil, err
	case c.offsets == nil || !holdsSameNumbers(c.number.Kind(), kindOf(p)):
		return nil, fmt.Errorf("got %T; want a tensor or a slice of %v for %s", slice, kindOf(p), p.Name)
	case len(c.offsets) != p.Width && (len(c.offsets) > 1 || len(field) > 0):
		return nil, fmt.Errorf("each element has %d numbers for %s, and the kernel wants %d", len(c.offsets), p.Name, p.Width)
	case v.Type() == reflect.TypeFor[[]int](), v.Type() == reflect.TypeFor[[]uint]():
		return slice, nil
	}
	return c, nil
}

// holdsSameNumbers reports whether two kinds are the same, counting int as int64 and uint as uint64.
func holdsSameNumbers(a, b reflect.Kind) bool {
	d, isNumber := dtypes[a]
	return a == b || isNumber && d == dtypes[b] && d.Size() == 8
}

// columnsOfArray returns the columns of a that hold p. Each row of a holds the numbers of one struct, in
// order. That struct is the part of the slice's element that the names in prefix lead to.
func (k *Kernel) columnsOfArray(p gofrontend.Param, prefix []string, a *array.Array) (*array.Array, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	first, width := 0, 0
	for _, other := range k.lowered.Params {
		if !other.Slice || other.Scalar != p.Scalar || len(other.Field) < len(prefix) || !slices.Equal(other.Field[:len(prefix)], prefix) {
			continue
		}
		if other.Interleaved {
			return nil, fmt.Errorf("%s lies in an array of structs, so it must be passed by name", other.Name)
		}
		if other.Name == p.Name {
			first = width
		}
		width += other.Width
	}
	if shape := a.Shape(); len(shape) != 2 || shape[1] != width {
		return nil, fmt.Errorf("the array is %v; want a row of %d numbers for each struct, or the fields by name", a, width)
	}
	return a.Slice(1, first, first+p.Width), nil
}
