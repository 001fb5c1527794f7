package repl

import (
	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
)

func init() {
	define(topicMatrices, "gemm(a, b, transpose_a=False, transpose_b=False)", `Multiply two matrices, or batches of them, on the device.
As in NumPy's matmul, types are promoted and either may be a vector. At least one holds floats.
A tensor with three dimensions is a batch.`,
		gemm)
	define(topicMatrices, "argmax(x)", `Find the largest element of each row, as two tensors: index and value.
The lowest index wins a tie, and a NaN counts as the largest, as in NumPy.
    index, value = argmax(gemm(a, b))`, func(c *call, s *gpukit.Session, x *gpukit.Tensor) (starlark.Value, error) {
		return c.winners(s.Argmax(c.ctx, x))
	})
	define(topicMatrices, "gemm_argmax(a, b, transpose_a=False, transpose_b=False)", `Do argmax(gemm(a, b)) without ever holding the whole product.`,
		func(c *call, s *gpukit.Session, a, b *gpukit.Tensor, ta, tb bool) (starlark.Value, error) {
			return c.winners(s.GEMMArgmax(c.ctx, a, b, transposes(ta, tb)))
		})
	define(topicMatrices, "summarize(x)", "Reduce each row of counts to its sum, observed richness, Shannon index and Simpson index.",
		func(c *call, s *gpukit.Session, x *gpukit.Tensor) (*gpukit.Tensor, error) {
			return s.Summarize(c.ctx, x)
		})
	define(topicMatrices, "bray_curtis(x)", "Give the Bray-Curtis dissimilarity between all rows of a tensor.",
		func(c *call, s *gpukit.Session, x *gpukit.Tensor) (*gpukit.Tensor, error) {
			return s.BrayCurtis(c.ctx, x)
		})
}

func gemm(c *call, a, b operand, ta, tb bool) (starlark.Value, error) {
	return c.result(a.GEMM(b.Array, transposes(ta, tb)))
}

func transposes(a, b bool) (t gpukit.Transpose) {
	if a {
		t |= gpukit.TransposeA
	}
	if b {
		t |= gpukit.TransposeB
	}
	return t
}

func (c *call) winners(w *gpukit.Winners, err error) (starlark.Value, error) {
	if err != nil {
		return nil, err
	}
	return starlark.Tuple{c.adopt(w.Index), c.adopt(w.Value)}, nil
}
