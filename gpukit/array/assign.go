package array

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	ops "github.com/gpukit-go/gpukit/kernels/array"
)

// Set overwrites a's elements with value, which is broadcast to a's shape and converted to a's type.
// The change shows in every view that shares those elements, but not in a result that was formed
// earlier. value may overlap a, and is read before anything is written.
//
//	b.At("1:-1").Set(a.At(":-2").Add(a.At("2:")).Div(2))
//
// If Set fails, a and its views hold the error from then on, so it is enough to check when you read.
func (a *Array) Set(value any) error {
	if a != nil && a.err == nil && a.storage != nil && a.storage.picked && a.storage.base == a {
		return a.keepError(errors.New("set: indexing by an array gives a copy; write x.SetAt(value, index), or Copy it first"))
	}
	return a.SetAt(value)
}

// SetAt is NumPy's a[indices] = value, for any indices that [Array.At] takes. If an array of integers
// picks an element several times, the last value stays. On a GPU the range of such an array is read back, and so
// is a mask's count, unless value is the same for all that it picks.
func (a *Array) SetAt(value any, indices ...any) error {
	if err := a.Err(); err != nil {
		return a.keepError(err)
	}
	if a.kind.weak {
		return errors.New("set: a plain number cannot be changed")
	}
	keys, err := a.scope.keysOf(indices)
	if err == nil {
		err = a.assignAt(keys, a.scope.asArray(value), false)
	}
	return a.keepError(err)
}

// keepError makes err, if it is not nil, the error of a and of its views. It returns err.
func (a *Array) keepError(err error) error {
	if err != nil && a != nil && a.storage != nil && a.storage.err == nil {
		a.storage.fail(err)
	}
	return err
}

// Copy returns an array with a's values that does not change when a does.
func (a *Array) Copy() *Array {
	if a = a.typedOrFailed(); a.err != nil {
		return a
	}
	switch {
	case a.pending():
		return a.scope.deferred(a.kind, a.shape, a.lazy)
	case a.isContiguous() && !a.storage.isShared(): // the first write to either array makes the copy
		return a.scope.stored(a.storage.buffer, a.shape)
	}
	return a.copied()
}

// assignAt assigns value to the part of a that the keys select. If temporary is set, it discards value.
func (a *Array) assignAt(keys []Key, value *Array, temporary bool) error {
	if value.err != nil {
		return value.err
	}
	rest, hasArray, err := checkKeys(keys, a.shape)
	switch err = cmp.Or(err, a.checkWritable()); {
	case err != nil:
	case hasArray:
		var s *selection
		if value, temporary, err = a.converted(value, temporary); err == nil {
			s, err = a.selection(keys, rest)
		}
		if err == nil {
			err = s.scatter(value)
		}
		if temporary {
			value.discard()
		}
	default:
		var part *Array
		if part, err = a.sliced(keys, rest); err == nil {
			err = part.assign(value, temporary)
		}
	}
	if err != nil {
		return fmt.Errorf("assignment to %v: %w", a, err)
	}
	return nil
}

// checkWritable returns an error if a is read-only, or repeats its elements along an axis, so that a write
// to one would change others.
func (a *Array) checkWritable() error {
	if a.readOnly {
		return errors.New("a diagonal, a window or a broadcast view is read-only; copy it first")
	}
	for d, size := range a.shape {
		if size > 1 && a.layout.Strides[d] == 0 && a.Len() > 0 {
			return errors.New("a broadcast view is read-only; copy it first")
		}
	}
	return nil
}

// converted converts a value that is about to be assigned to a's type. It returns whether the result
// is a temporary, and discards a temporary value that it replaces.
func (a *Array) converted(value *Array, temporary bool) (_ *Array, isTemporary bool, err error) {
	if err := a.checkWritable(); err != nil {
		return value, temporary, err
	}
	switch {
	case value.err != nil || value.kind == a.kind:
		return value, temporary, value.err
	case value.kind.weak:
		n, err := value.number.assignable(a.kind)
		if err != nil {
			return value, false, err
		}
		return a.scope.full(a.kind.dtype, n, nil), true, nil
	}
	result := value.AsType(a.kind.dtype)
	if temporary {
		value.discard()
	}
	return result, true, result.err
}

// assignable returns the number that an element of kind k takes when n is assigned to it.
func (n plainNumber) assignable(k elementKind) (plainNumber, error) {
	if n.kind.IsFloat() && !k.isFloat() && !k.isBool() {
		n = floatNumber(math.Trunc(n.float()))
	}
	return n, n.checkRange(k)
}

// fitted checks that a can be assigned to an array of the given shape. It returns a without the leading
// axes of size 1 for which shape has no room.
func (a *Array) fitted(shape []int) (*Array, error) {
	for d, size := range a.shape {
		if at := d + len(shape) - len(a.shape); size != 1 && (at < 0 || size != shape[at]) {
			return nil, fmt.Errorf("%v does not broadcast to the shape %v", a, shape)
		}
	}
	if extra := len(a.shape) - len(shape); extra > 0 {
		return a.Reshape(a.shape[extra:]...), nil
	}
	return a, nil
}

// repeated returns the view of a that is broadcast to shape. The shapes must be compatible.
func (a *Array) repeated(shape []int) *Array {
	if slices.Equal(a.shape, shape) {
		return a
	}
	return a.view(shape, func(v ops.View) ops.View {
		return ops.View{Offset: v.Offset, Strides: appendBroadcastStrides(make([]int, 0, len(shape)), a.shape, v.Strides, len(shape))}
	})
}

// sameElements reports whether two views of the given shape have the same element at each position.
func sameElements(shape []int, a, b *ops.View) bool {
	for d, size := range shape {
		if size != 1 && a.Strides[d] != b.Strides[d] {
			return false
		}
	}
	return a.Offset == b.Offset
}

// extent returns the lowest and the highest offset of a view that is not empty.
func extent(shape []int, v *ops.View) (low, high int) {
	low, high = v.Offset, v.Offset
	for d, size := range shape {
		low, high = low+min(0, (size-1)*v.Strides[d]), high+max(0, (size-1)*v.Strides[d])
	}
	return low, high
}

// apart reports whether one of two views, which are not empty, lies wholly before the other.
func apart(shape []int, v *ops.View, otherShape []int, other *ops.View) bool {
	low, high := extent(shape, v)
	otherLow, otherHigh := extent(otherShape, other)
	return high < otherLow || otherHigh < low
}

// isSameView reports whether a and other are the same elements in the same shape.
func (a *Array) isSameView(other *Array) bool {
	return a.storage == other.storage && slices.Equal(a.shape, other.shape) && sameElements(a.shape, &a.layout, &other.layout)
}

// assign overwrites a's elements with value. If temporary is set, it discards value.
func (a *Array) assign(value *Array, temporary bool) error {
	value, temporary, err := a.converted(value, temporary)
	if temporary {
		defer value.discard()
	}
	if err == nil {
		value, err = value.fitted(a.shape)
	}
	if err != nil || a.Len() == 0 || a.isSameView(value) {
		return err
	}
	st := a.storage
	if st.isShared() { // the session must see the write, and may have to copy what value reads
		return a.writeCopyOf(value.repeated(a.shape))
	}
	own := 0 // the references to a's buffer that end with this assignment
	if temporary && value.pending() {
		own = value.storage.base.lazy.reads(st.buffer)
	}
	if a.coversStorage() {
		switch {
		case temporary && value.Len() == a.Len() && value.isContiguous():
			st.replace(value.storage.buffer)
			return nil
		case !st.isWritable(own) || a.overlaps(value) && a.scope.direct == nil:
			return st.take(value.repeated(a.shape).copied())
		}
	}
	if err := st.makeWritable(own); err != nil {
		return err
	}
	if done, err := a.assignAtOnce(value); done {
		return err
	}
	value = value.repeated(a.shape)
	if !a.overlaps(value) {
		return a.write(value)
	}
	if done, err := a.writeInPlace(value); done {
		return err
	}
	if a.coversStorage() {
		return st.take(value.copied())
	}
	return a.writeCopyOf(value)
}

// overlaps reports whether value reads the buffer that holds a.
func (a *Array) overlaps(value *Array) bool {
	if value.pending() {
		return value.lazy.reads(a.storage.buffer) > 0
	}
	return value.storage.buffer == a.storage.buffer
}

// write evaluates value into a. The two have the same shape and type, and do not overlap.
func (a *Array) write(value *Array) error {
	e := value.expression()
	call, in := e.call(ops.Expression{Shape: a.shape, Out: a.layout, OutType: a.kind.element()}, a.kind.element().RegisterType())
	return a.scope.runInto(call, in, a.storage.buffer)
}

// writeCopyOf is write for a value that may overlap a.
func (a *Array) writeCopyOf(value *Array) error {
	if value = value.copied(); value.err != nil {
		return value.err
	}
	defer value.discard()
	return a.write(value)
}

// writeInPlace is write for a value that overlaps a. It works on this process's CPU, if each element of
// a depends on no other element of a. It reports whether that was so.
func (a *Array) writeInPlace(value *Array) (done bool, err error) {
	e := value.expression()
	for i := range e.operands {
		o := &e.operands[i]
		if o.buffer == a.storage.buffer && !sameElements(a.shape, &o.View, &a.layout) && !apart(a.shape, &o.View, a.shape, &a.layout) {
			return false, nil
		}
	}
	call, in := e.call(ops.Expression{Shape: a.shape, Out: a.layout, OutType: a.kind.element()}, a.kind.element().RegisterType())
	return a.scope.runOnHost(call, in, a.storage.buffer)
}

// Update calls f with a tensor that holds a's values, and keeps what f writes to it. That lets a kernel
// change an array, or a slice or a transpose of one. f must not keep or release the tensor.
//
//	x.At(":", 0).Update(func(column *gpukit.Tensor) error { return double.Run(ctx, s, column.Len(), column) })
func (a *Array) Update(f func(t *gpukit.Tensor) error) error {
	if a = a.typedOrFailed(); a.err != nil {
		return a.err
	}
	if err := a.checkWritable(); err != nil {
		return err
	}
	if a.coversStorage() {
		if err := a.storage.makeWritable(0); err != nil {
			return err
		}
		return a.withTensor(f)
	}
	part := a.copied()
	if err := part.withTensor(f); err != nil {
		return err
	}
	return a.assign(part, true)
}
