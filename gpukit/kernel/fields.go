package kernel

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
)

// Fields passes a struct, or a slice of structs, to a kernel as one value for each field's name. For a
// slice of structs, each value is a tensor, an array or a Go slice that holds that field of every element.
// A field that is itself a struct has Fields as its value.
type Fields map[string]any

// Upload copies a slice of structs to the device, as a tensor for each field. Passing the result to
// [Kernel.Run] in place of the slice keeps the data on the device between launches.
func Upload(ctx context.Context, s *gpukit.Session, structs any) (Fields, error) {
	fields := Fields{}
	var columns []columnTensor
	err := eachColumn(structs, func(path []string, c *column) error {
		holder := fields
		for _, name := range path[:len(path)-1] {
			if holder[name] == nil {
				holder[name] = Fields{}
			}
			holder = holder[name].(Fields)
		}
		shape := []int{c.elements.Len()}
		if len(c.offsets) > 1 {
			shape = append(shape, len(c.offsets))
		}
		own, err := newColumnTensor(ctx, s, c, shape...)
		holder[path[len(path)-1]], columns = own.tensor, append(columns, own)
		return err
	})
	if err == nil {
		err = writeColumns(ctx, columns)
	}
	if err != nil {
		fields.Release()
		return nil, fmt.Errorf("kernel.Upload: %w", err)
	}
	return fields, nil
}

// Read copies the tensors of f into a slice of structs of the same length.
func (f Fields) Read(ctx context.Context, structs any) error {
	var copies []columnCopy
	err := eachColumn(structs, func(path []string, c *column) error {
		var field any = f
		for _, name := range path {
			field, _ = fieldOf(field, name) // a missing field is nil, and is reported below
		}
		t, _ := field.(*gpukit.Tensor)
		if t == nil || t.Len() != c.len() || t.DType() != dtypes[c.number.Kind()] {
			return fmt.Errorf("the field %s is not a tensor of %d %v", path[len(path)-1], c.len(), dtypes[c.number.Kind()])
		}
		own := c.withNumbers()
		copies = append(copies, own)
		return t.Read(ctx, 0, own.numbers)
	})
	if err != nil {
		return fmt.Errorf("read fields: %w", err)
	}
	transfer(copies, false)
	return nil
}

// Release frees the tensors in f.
func (f Fields) Release() {
	for _, field := range f {
		switch field := field.(type) {
		case *gpukit.Tensor:
			field.Release()
		case Fields:
			field.Release()
		}
	}
}

// eachColumn calls f with each column of a slice of structs, and the names of the fields that lead to it.
func eachColumn(structs any, f func(path []string, c *column) error) error {
	elements := reflect.ValueOf(structs)
	if elements.Kind() != reflect.Slice || innermost(elements.Type().Elem()).Kind() != reflect.Struct {
		return fmt.Errorf("got %T; want a slice of structs", structs)
	}
	var visit func(t reflect.Type, path []string) error
	visit = func(t reflect.Type, path []string) error {
		if t.Kind() != reflect.Struct {
			c, err := newColumn(elements, path)
			if _, ok := dtypes[t.Kind()]; err != nil || !ok || c.offsets == nil {
				return fmt.Errorf("the field %s is not a number, a bool, or an array or a struct of them", path[len(path)-1])
			}
			return f(path, c)
		}
		for field := range t.Fields() {
			if field.Name == "_" {
				continue
			}
			if err := visit(innermost(field.Type), append(slices.Clip(path), field.Name)); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(innermost(elements.Type().Elem()), nil)
}

// innermost returns the elements' type of a possibly nested array, and any other type as it is.
func innermost(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return t
}
