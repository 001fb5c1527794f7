package repl

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/internal/hostslice"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// A tensor is the shell's array value.
type tensor struct {
	unhashable
	shell *shell
	// value is the array as it was made. Its elements may since have moved to another device, so get an
	// array to work with from arrayOn, forReading or forWriting.
	value *array.Handle
	dtype gpukit.DType
	shape []int
	size  int // in elements
	// scalar marks a result without dimensions, such as a sum, which acts as a number.
	scalar bool
	lent   *lentCopies
}

var dtypes = map[string]gpukit.DType{
	"float32": gpukit.Float32, "float64": gpukit.Float64, "int32": gpukit.Int32, "int64": gpukit.Int64,
	"uint8": gpukit.Uint8, "uint32": gpukit.Uint32, "uint64": gpukit.Uint64, "bool": gpukit.Bool,
}

// makeSlice returns a zeroed Go slice of n elements of the given dtype.
func makeSlice(dtype gpukit.DType, n int) reflect.Value {
	return hostslice.Make(dtype.String(), n)
}

// elementValue converts an element of a tensor to the float, int or bool that equals it.
func elementValue(x reflect.Value) starlark.Value {
	if x.CanFloat() {
		return starlark.Float(x.Float())
	}
	return toStarlark(x.Interface())
}

// elementNumber is like elementValue, but gives 1 or 0 for a bool.
func elementNumber(x reflect.Value) starlark.Value { return boolAsInt(elementValue(x)) }

// shownElement is like elementNumber, but gives a float32 only the digits that identify it.
func shownElement(x reflect.Value) starlark.Value {
	if x.Kind() == reflect.Float32 {
		return float32Value(float32(x.Float()))
	}
	return elementNumber(x)
}

// setElement sets an element of a tensor to a number, or to True or False, which count as 1 and 0. For an
// element of type bool, any number but zero is true.
func setElement(x reflect.Value, v starlark.Value) error {
	if _, isNumber := asFloat(v); isNumber && x.Kind() == reflect.Bool {
		v = v.Truth()
	} else if truth, isBool := v.(starlark.Bool); isBool && x.Kind() != reflect.Bool {
		v = boolAsInt(truth)
	}
	return setScalar(x, v)
}

// float32Value widens x through its shortest decimal form, so that 0.1 stays 0.1. A whole number
// stays exact.
func float32Value(x float32) starlark.Value {
	if wide := float64(x); wide == math.Trunc(wide) {
		return starlark.Float(wide)
	}
	return toStarlark(x)
}

// wrap returns a as a value of the shell, or a's error.
func (sh *shell) wrap(a *array.Array) (*tensor, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	h := (*array.Handle)(a)
	return &tensor{shell: sh, value: h, dtype: a.DType(), shape: h.Shape(), size: a.Len()}, nil
}

// adopt wraps a tensor of the current session as a shell value, which then owns it.
func (sh *shell) adopt(t *gpukit.Tensor) *tensor {
	v, _ := sh.wrap(array.Adopt(sh.scopeOf(sh.current), t, false).Array()) // a new array has no error
	return v
}

// view returns the result of f, which makes a view, without moving t to the current device.
func (t *tensor) view(f func(arr) arr) (starlark.Value, error) {
	a, err := t.forReading()
	if err != nil {
		return nil, err
	}
	v, err := t.shell.wrap(f(a.Array()))
	if err != nil {
		return nil, err
	}
	v.scalar = t.scalar && len(v.shape) == 0
	return v, nil
}

// read returns n elements, starting at element offset, as a Go slice.
func (t *tensor) read(offset, n int) (reflect.Value, error) {
	a, err := t.forReading()
	if err = cmp.Or(err, checkHostSize(n)); err != nil {
		return reflect.Value{}, err
	}
	values, err := a.Read(offset, n)
	return reflect.ValueOf(values), err
}

// list reads the tensor as nested lists, or as a number if it has no dimensions.
func (t *tensor) list(convert func(reflect.Value) starlark.Value) (starlark.Value, error) {
	n := 1
	for _, dimension := range t.shape { // check at every level: a shape such as (1e9, 0) has no values but many lists
		n *= min(dimension, maxElements+1)
		if err := checkHostSize(n); err != nil {
			return nil, err
		}
	}
	data, err := t.read(0, n)
	if err != nil {
		return nil, err
	}
	return nest(data, t.shape, convert), nil
}

func nest(data reflect.Value, shape []int, convert func(reflect.Value) starlark.Value) starlark.Value {
	if len(shape) == 0 {
		return convert(data.Index(0))
	}
	items := make([]starlark.Value, shape[0])
	for i := range items {
		stride := data.Len() / shape[0]
		items[i] = nest(data.Slice(i*stride, (i+1)*stride), shape[1:], convert)
	}
	return starlark.NewList(items)
}

func (t *tensor) Type() string   { return "tensor" }
func (t *tensor) String() string { return fmt.Sprintf("<tensor: %v%v>", t.dtype, t.shape) }

var tensorFields = []string{"T", "device", "dtype", "itemsize", "nbytes", "ndim", "shape", "size"}

// AttrNames lists the tensor's attributes, except the transpose T. Since t.T.T.T… never ends,
// listing T would trap a script that follows dir() recursively.
func (t *tensor) AttrNames() []string { return slices.Concat(tensorFields[1:], methodNames("tensor")) }

func (t *tensor) Attr(name string) (starlark.Value, error) {
	switch name {
	case "T":
		return t.view(arr.T)
	case "mT":
		return t.view(func(a arr) arr { return a.SwapAxes(-1, -2) })
	case "device":
		return starlark.String(t.home().Info().Device), nil
	case "dtype":
		return dtypeValue(t.dtype), nil
	case "shape":
		return intTuple(t.shape), nil
	case "ndim":
		return starlark.MakeInt(len(t.shape)), nil
	case "itemsize":
		return starlark.MakeInt(t.dtype.Size()), nil
	case "nbytes":
		return starlark.MakeInt(t.size * t.dtype.Size()), nil
	case "size":
		return starlark.MakeInt(t.size), nil
	}
	return method(t, name), nil
}

// For an axis longer than fullAxis, only edgeItems elements at each end are printed.
const (
	fullAxis  = 8
	edgeItems = 3
)

// text formats the tensor for the screen. It shows the first and last rows and columns of the first
// matrix in the tensor, and reads back only those elements.
func (t *tensor) text() (string, error) {
	title := fmt.Sprintf("%v%v on %s", t.dtype, t.shape, t.home().Info().Device)
	if t.size == 0 {
		return title, nil
	}
	dimensions := slices.Concat([]int{1, 1}, t.shape)
	rows, width := dimensions[len(dimensions)-2], dimensions[len(dimensions)-1]
	if rows*width < t.size {
		title += fmt.Sprintf(", the first of %d matrices", t.size/(rows*width))
	}
	full := fullAxis
	if rows == 1 {
		full *= 2
	}
	a, err := t.forReading()
	if err != nil {
		return "", err
	}
	matrix := a.Array().Reshape(slices.Concat([]int{1, 1}, t.shape)...).At(slices.Repeat([]any{0}, len(t.shape))...)
	var grid [][]string
	for _, i := range edgeIndices(rows, fullAxis, edgeItems) {
		var line []string
		for _, run := range runs(edgeIndices(width, full, full/2-1)) {
			if i < 0 || run[0] < 0 {
				line = append(line, slices.Repeat([]string{ellipsis}, len(run))...)
				continue
			}
			data, err := (*array.Handle)(matrix.At(i, array.Between(run[0], run[0]+len(run)))).Read(0, len(run))
			if err != nil {
				return "", err
			}
			for _, x := range reflect.ValueOf(data).Seq2() {
				line = append(line, cellText(shownElement(x)))
			}
		}
		grid = append(grid, line)
	}
	return layout.Table{Title: title, Rows: grid, Indent: "  "}.Text(), nil
}

// runs splits the result of edgeIndices into three slices: the indices before the gap, the gap
// marker (-1), and the indices after the gap.
func runs(indices []int) [][]int {
	if gap := slices.Index(indices, -1); gap >= 0 {
		return [][]int{indices[:gap], indices[gap : gap+1], indices[gap+1:]}
	}
	return [][]int{indices}
}
