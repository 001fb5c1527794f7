package kernel

import (
	"context"
	"reflect"

	"github.com/gpukit-go/gpukit/gpukit"
)

// A columnTensor is a column, and the tensor that holds its numbers on a device.
type columnTensor struct {
	*column
	tensor *gpukit.Tensor
}

// newColumnTensor returns c with a tensor whose contents are unspecified.
func newColumnTensor(ctx context.Context, s *gpukit.Session, c *column, shape ...int) (columnTensor, error) {
	t, err := s.Empty(ctx, dtypes[c.number.Kind()], shape...)
	return columnTensor{c, t}, err
}

// pieceBytes is about how much of a set of columns is copied at a time. A piece stays in the processor's
// cache on its way between the structs and the tensors, and is large enough to be worth a wait for a GPU.
const pieceBytes = 2 << 20

// A piece is some consecutive elements of a column, and the place of their numbers in its tensor.
type piece struct {
	columnCopy
	tensor *gpukit.Tensor
	offset int
}

// eachPiece calls f with the pieces of all the columns for one range of elements after another. It does so
// at least once, and uses the pieces' numbers again.
func eachPiece(columns []columnTensor, f func([]piece) error) error {
	bytes, longest := 1, 1
	for _, c := range columns {
		bytes, longest = bytes+len(c.offsets)*c.tensor.DType().Size(), max(longest, c.elements.Len())
	}
	step := pieceBytes/bytes&^3 + 4 // a tensor of bytes is copied in whole words
	room := make([]reflect.Value, len(columns))
	for i, c := range columns {
		room[i] = reflect.ValueOf(makeSlice(c.tensor.DType(), min(step, c.elements.Len())*len(c.offsets)))
	}
	for first := 0; first < longest; first += step {
		var pieces []piece
		for i, c := range columns {
			if n := c.elements.Len(); first == 0 || first < n {
				part := &column{c.elements.Slice(first, min(first+step, n)), c.offsets, c.number}
				pieces = append(pieces, piece{columnCopy{part, room[i].Slice(0, part.len()).Interface()}, c.tensor, first * len(c.offsets)})
			}
		}
		if err := f(pieces); err != nil {
			return err
		}
	}
	return nil
}

func transferPieces(pieces []piece, gather bool) {
	copies := make([]columnCopy, len(pieces))
	for i, p := range pieces {
		copies[i] = p.columnCopy
	}
	transfer(copies, gather)
}

// writeColumns copies each column to its tensor.
func writeColumns(ctx context.Context, columns []columnTensor) error {
	if columns == nil {
		return nil
	}
	return eachPiece(columns, func(pieces []piece) error {
		transferPieces(pieces, true)
		for _, p := range pieces {
			if err := p.tensor.Write(ctx, p.offset, p.numbers); err != nil {
				return err
			}
		}
		return nil
	})
}

// readColumns copies each column's tensor to the column. It fills the other targets in its first read-back.
func readColumns(ctx context.Context, s *gpukit.Session, columns []columnTensor, others ...gpukit.Target) error {
	if columns == nil {
		return s.Read(ctx, others...)
	}
	return eachPiece(columns, func(pieces []piece) error {
		targets := others
		others = nil
		for _, p := range pieces {
			targets = append(targets, p.tensor.Into(p.offset, p.numbers))
		}
		if err := s.Read(ctx, targets...); err != nil {
			return err
		}
		transferPieces(pieces, false)
		return nil
	})
}
