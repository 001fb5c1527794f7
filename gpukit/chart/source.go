package chart

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"reflect"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/hostslice"
)

// A source gives the elements of an array in row-major order, a part at a time, so that a chart of a large tensor
// needs little memory.
type source struct {
	shape []int
	// read returns n elements from first on, as a slice of numbers or bools.
	read    func(first, n int) (reflect.Value, error)
	release func()
}

// sourceOf accepts the kinds of data that [Heatmap] lists. The caller must call release.
func sourceOf(ctx context.Context, data any) (source, error) {
	switch d := data.(type) {
	case *gpukit.Tensor:
		if d != nil {
			return tensorSource(ctx, d), nil
		}
	case interface {
		Tensor() (*gpukit.Tensor, error)
	}: // an array; importing its package would slow every notebook cell
		t, err := d.Tensor()
		if err != nil {
			return source{}, err
		}
		s := tensorSource(ctx, t)
		s.release = t.Release
		return s, nil
	case interface {
		Dims() (rows, columns int)
		At(i, j int) float64
	}:
		rows, columns := d.Dims()
		return computedSource([]int{rows, columns}, func(i int) float64 { return d.At(i/columns, i%columns) }), nil
	case image.Image:
		return imageSource(d), nil
	}
	return sliceSource(data)
}

func tensorSource(ctx context.Context, t *gpukit.Tensor) source {
	return source{t.Shape(), func(first, n int) (reflect.Value, error) {
		part := hostslice.Make(t.DType().String(), n)
		return part, t.Read(ctx, first, part.Interface())
	}, func() {}}
}

func computedSource(shape []int, at func(i int) float64) source {
	return source{shape, func(first, n int) (reflect.Value, error) {
		part := make([]float64, n)
		for i := range part {
			part[i] = at(first + i)
		}
		return reflect.ValueOf(part), nil
	}, func() {}}
}

// imageSource gives a grey picture's levels, or another picture's red, green, blue and opacity from 0 to 1.
func imageSource(picture image.Image) source {
	box := picture.Bounds()
	pixel := func(i int) color.Color { return picture.At(box.Min.X+i%box.Dx(), box.Min.Y+i/box.Dx()) }
	switch picture.ColorModel() {
	case color.GrayModel:
		return computedSource([]int{box.Dy(), box.Dx()}, func(i int) float64 { return float64(color.GrayModel.Convert(pixel(i)).(color.Gray).Y) })
	case color.Gray16Model:
		return computedSource([]int{box.Dy(), box.Dx()}, func(i int) float64 { return float64(color.Gray16Model.Convert(pixel(i)).(color.Gray16).Y) })
	}
	return computedSource([]int{box.Dy(), box.Dx(), 4}, func(i int) float64 {
		c := color.NRGBA64Model.Convert(pixel(i / 4)).(color.NRGBA64)
		return float64([]uint16{c.R, c.G, c.B, c.A}[i%4]) / 0xffff
	})
}

// sliceSource accepts a slice of numbers, or slices of such slices that all have the same length.
func sliceSource(data any) (source, error) {
	v := reflect.ValueOf(data)
	if !v.IsValid() || v.Kind() != reflect.Slice {
		return source{}, fmt.Errorf("cannot draw %T: give a tensor, an array, a matrix, an image or slices of numbers", data)
	}
	shape, rows, element := []int{v.Len()}, []reflect.Value{v}, v.Type().Elem()
	for ; element.Kind() == reflect.Slice; element = element.Elem() {
		var inner []reflect.Value
		length := 0
		for _, outer := range rows {
			for _, row := range outer.Seq2() {
				if inner == nil {
					length = row.Len()
				} else if row.Len() != length {
					return source{}, fmt.Errorf("row %d has %d values, and row 0 has %d", len(inner), row.Len(), length)
				}
				inner = append(inner, row)
			}
		}
		shape, rows = append(shape, length), inner
	}
	if x := reflect.Zero(element); !x.CanFloat() && !x.CanInt() && !x.CanUint() && x.Kind() != reflect.Bool {
		return source{}, fmt.Errorf("cannot draw %T, which does not hold numbers", data)
	}
	width := shape[len(shape)-1]
	return source{shape, func(first, n int) (reflect.Value, error) {
		part := reflect.MakeSlice(reflect.SliceOf(element), n, n)
		for done := 0; done < n; {
			done += reflect.Copy(part.Slice(done, n), rows[(first+done)/width].Slice((first+done)%width, width))
		}
		return part, nil
	}, func() {}}, nil
}

func (s source) size() int {
	n := 1
	for _, length := range s.shape {
		n *= length
	}
	return n
}

// partSize is the number of elements that are read at a time.
const partSize = 1 << 18

// each calls visit with the index and the value of every element.
func (s source) each(ctx context.Context, visit func(i int, v float64)) error {
	for first, size := 0, s.size(); first < size; first += partSize {
		part, err := s.read(first, min(partSize, size-first))
		if err != nil {
			return err
		}
		for i := range part.Len() {
			high, low := splitNumber(part.Index(i))
			visit(first+i, high+low)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// splitNumber returns two floats whose sum is x. Both are exact even for a 64-bit integer, which one float could not hold.
func splitNumber(x reflect.Value) (high, low float64) {
	const lowBits = 1<<12 - 1
	switch {
	case x.CanFloat():
		return x.Float(), 0
	case x.CanInt():
		return float64(x.Int() &^ lowBits), float64(x.Int() & lowBits)
	case x.CanUint():
		return float64(x.Uint() &^ lowBits), float64(x.Uint() & lowBits)
	case x.Bool():
		return 1, 0
	}
	return 0, 0
}
