package kernel

import (
	"context"
	"go/types"
	"math"
	"reflect"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels/gokernel"
)

// bufferTypes maps a tensor's element type to the element type of its buffer in a kernel.
var bufferTypes = map[gpukit.DType]ir.Type{
	gpukit.Float32: ir.Float32, gpukit.Float64: ir.Float64, gpukit.Int32: ir.Int32, gpukit.Int64: ir.Int64,
	gpukit.Uint8: ir.Uint8, gpukit.Uint32: ir.Uint32, gpukit.Uint64: ir.Uint64, gpukit.Bool: ir.Uint8,
}

// dtypes gives the element type of the tensor that holds each kind of Go's numbers.
var dtypes = map[reflect.Kind]gpukit.DType{
	reflect.Float32: gpukit.Float32, reflect.Float64: gpukit.Float64, reflect.Bool: gpukit.Bool,
	reflect.Int: gpukit.Int64, reflect.Int8: gpukit.Int32, reflect.Int16: gpukit.Int32, reflect.Int32: gpukit.Int32, reflect.Int64: gpukit.Int64,
	reflect.Uint: gpukit.Uint64, reflect.Uint8: gpukit.Uint8, reflect.Uint16: gpukit.Uint32, reflect.Uint32: gpukit.Uint32, reflect.Uint64: gpukit.Uint64,
}

var kinds = map[types.BasicKind]reflect.Kind{
	types.Float32: reflect.Float32, types.Float64: reflect.Float64, types.Bool: reflect.Bool,
	types.Int: reflect.Int, types.Int8: reflect.Int8, types.Int16: reflect.Int16, types.Int32: reflect.Int32, types.Int64: reflect.Int64,
	types.Uint: reflect.Uint, types.Uint8: reflect.Uint8, types.Uint16: reflect.Uint16, types.Uint32: reflect.Uint32, types.Uint64: reflect.Uint64,
}

// limits gives the least and the greatest value of each type that is narrower than a register.
var limits = map[string][2]int64{
	"bool": {0, 1}, "int8": {math.MinInt8, math.MaxInt8}, "int16": {math.MinInt16, math.MaxInt16}, "uint8": {0, math.MaxUint8}, "uint16": {0, math.MaxUint16},
}

func kindOf(p gofrontend.Param) reflect.Kind { return kinds[p.Kind] }

// dtypeOf returns the element type of the tensors that the slice parameter p accepts.
func dtypeOf(p gofrontend.Param) gpukit.DType { return dtypes[kindOf(p)] }

// isWidened reports whether p's numbers are narrower than the elements of any tensor that can hold them.
func isWidened(p gofrontend.Param) bool {
	return p.Kind == types.Int8 || p.Kind == types.Int16 || p.Kind == types.Uint16
}

// isIntegral reports whether d is a type of integers or bools.
func isIntegral(d gpukit.DType) bool { return !bufferTypes[d].IsFloat() }

// convertIntegers returns a copy of t that suits the parameter p. See copyIntegers.
func convertIntegers(ctx context.Context, s *gpukit.Session, t *gpukit.Tensor, p gofrontend.Param, name string) (*gpukit.Tensor, error) {
	converted, err := s.Empty(ctx, dtypeOf(p), t.Len())
	if err != nil {
		return nil, err
	}
	if err := copyIntegers(ctx, s, converted, t, kindOf(p).String(), name); err != nil {
		converted.Release()
		return nil, err
	}
	return converted, nil
}

// copyIntegers copies src to dst on the device. Both hold integers or bools. A value that the Go type
// goType cannot hold is an error that starts with name.
func copyIntegers(ctx context.Context, s *gpukit.Session, dst, src *gpukit.Tensor, goType, name string) error {
	var b ir.Builder
	to, from := bufferTypes[dst.DType()], bufferTypes[src.DType()]
	out, in, i := b.Buffer("converted", to), b.Buffer("given", from), b.Index()
	x := b.Load(in, i)
	y := b.Convert(to.RegisterType(), x)
	if limit, narrow := limits[goType]; narrow {
		y = b.Do(ir.Min, b.Do(ir.Max, y, b.Int(b.Type(y), limit[0])), b.Int(b.Type(y), limit[1]))
	}
	negative := func(r ir.Reg) ir.Reg { return b.Do(ir.Less, r, b.Int(b.Type(r), 0)) }
	same := b.Do(ir.And, b.Do(ir.Equal, b.Convert(ir.Int64, x), b.Convert(ir.Int64, y)), b.Do(ir.Equal, negative(x), negative(y)))
	b.Require(same, "element {0} is {1}, which "+goType+" cannot hold; give the tensor and the parameter the same type", i, x)
	b.Store(out, i, y)
	p := gokernel.Params{Name: name, Code: b.Program().Code(), Count: src.Len()}
	return s.Run(ctx, gokernel.Run.With(p), []*gpukit.Tensor{src}, []*gpukit.Tensor{dst})
}
