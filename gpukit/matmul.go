package gpukit

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"
)

// Multiply is [Session.GEMM] for row-major slices: it uploads a, m×k, and b,
// k×n, and reads their product back. To chain operations, or to use one operand
// many times, upload it and call GEMM.
func Multiply[T float32 | float64](ctx context.Context, s *Session, a, b []T, m, k, n int, transpose ...Transpose) ([]T, error) {
	shapes := [2][]int{{m, k}, {k, n}}
	transA, transB := transposes(transpose)
	if transA {
		shapes[0] = []int{k, m}
	}
	if transB {
		shapes[1] = []int{n, k}
	}
	once := func() ([]T, error) {
		var operands [2]*Tensor
		for i, data := range [2][]T{a, b} {
			t, err := s.Upload(ctx, data, shapes[i]...)
			if err != nil {
				return nil, err
			}
			defer t.Release()
			operands[i] = t
		}
		c, err := s.GEMM(ctx, operands[0], operands[1], transpose...)
		if err != nil {
			return nil, err
		}
		defer c.Release()
		return readAll[T](ctx, c)
	}
	c, err := once()
	if errors.Is(err, ErrDeviceLost) && s.Info().Device == "auto" {
		return once()
	}
	return c, err
}

// MatMul is [Multiply] for gonum matrices.
func (s *Session) MatMul(ctx context.Context, a, b mat.Matrix) (*mat.Dense, error) {
	if a == nil || b == nil {
		return nil, s.fail("matmul", errors.New("a matrix is nil"))
	}
	m, k := a.Dims()
	rows, n := b.Dims()
	if k != rows {
		return nil, s.fail("matmul", innerSidesError(m, k, rows, n))
	}
	if m == 0 || k == 0 || n == 0 {
		return &mat.Dense{}, nil // gonum's only empty matrix
	}
	dataA, transA := rowMajor(a, TransposeA)
	dataB, transB := rowMajor(b, TransposeB)
	c, err := Multiply(ctx, s, dataA, dataB, m, k, n, transA, transB)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(m, n, c), nil
}

// rowMajor returns the elements of m, or those of its transpose and the given
// flag. It copies only what is not stored that way already.
func rowMajor(m mat.Matrix, flag Transpose) ([]float64, Transpose) {
	if t, ok := m.(mat.Untransposer); ok {
		m = t.Untranspose()
	} else {
		flag = 0
	}
	if dense, ok := m.(mat.RawMatrixer); ok {
		if raw := dense.RawMatrix(); raw.Stride == raw.Cols {
			return raw.Data[:raw.Rows*raw.Cols], flag
		}
	}
	return mat.DenseCopyOf(m).RawMatrix().Data, flag
}
