package display

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/kernels"
)

// readChunk is the number of a tensor's elements that are read back to the host at a time.
const readChunk = 1 << 20

// lazyArray is an interface that *array.Array satisfies. Importing package array instead would link
// it into every notebook cell.
type lazyArray interface {
	Err() error
	Tensor() (*gpukit.Tensor, error)
}

// arrayOutput computes an array, and shows it as a tensor.
func arrayOutput(ctx context.Context, a lazyArray) (Output, error) {
	t, err := a.Tensor()
	if err != nil {
		return Output{}, err
	}
	defer t.Release()
	return tensorOutput(ctx, t)
}

func tensorOutput(ctx context.Context, t *gpukit.Tensor) (Output, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, t)
	table, err := summariseTensor(ctx, t, sum)
	facts := Facts{Kind: "tensor", Title: t.String(), Digest: hex.EncodeToString(sum.Sum(nil))}
	if err == nil && len(t.Shape()) == 0 { // a single number, such as a sum
		return Output{Text: fmt.Sprintf("%v (%v)", table.Rows[0][1], t.DType()), Facts: facts}, nil
	}
	return table.render(facts), err
}

// summariseTensor returns a table that previews t. It also writes the raw bytes of all elements to
// bits, so that a caller can hash t without reading it again.
func summariseTensor(ctx context.Context, t *gpukit.Tensor, bits io.Writer) (Table, error) {
	switch t.DType() {
	case gpukit.Float32:
		return summarise(ctx, t, bits, asFloat[float32])
	case gpukit.Float64:
		return summarise(ctx, t, bits, asFloat[float64])
	case gpukit.Int32:
		return summarise(ctx, t, bits, asFloat[int32])
	case gpukit.Uint32:
		return summarise(ctx, t, bits, asFloat[uint32])
	case gpukit.Int64:
		return summarise(ctx, t, bits, asFloat[int64])
	case gpukit.Uint64:
		return summarise(ctx, t, bits, asFloat[uint64])
	case gpukit.Bool:
		return summarise(ctx, t, bits, zeroOrOne)
	default:
		return summarise(ctx, t, bits, asFloat[uint8])
	}
}

func asFloat[T float32 | float64 | int32 | int64 | uint8 | uint32 | uint64](x T) float64 {
	return float64(x)
}

func zeroOrOne(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// summarise shows a tensor's range and its first rows and columns. All axes but
// the last count as rows.
func summarise[T any](ctx context.Context, t *gpukit.Tensor, bits io.Writer, number func(T) float64) (Table, error) {
	n, width := t.Len(), 1
	if shape := t.Shape(); len(shape) > 0 {
		width = max(1, shape[len(shape)-1])
	}
	var first [previewSize][previewSize]T
	lo, hi, sum, numbers := math.Inf(1), math.Inf(-1), 0.0, 0
	chunk := make([]T, min(n, readChunk))
	for offset := 0; offset < n; offset += len(chunk) {
		chunk = chunk[:min(len(chunk), n-offset)]
		if err := t.Read(ctx, offset, chunk); err != nil {
			return Table{}, err
		}
		_, _ = bits.Write(kernels.Bytes(chunk))
		for i, value := range chunk {
			if at := offset + i; at < previewSize*width && at%width < previewSize {
				first[at/width][at%width] = value
			}
			if x := number(value); !math.IsNaN(x) {
				lo, hi, sum, numbers = min(lo, x), max(hi, x), sum+x, numbers+1
			}
		}
	}
	title := t.String()
	if numbers > 0 {
		title += fmt.Sprintf(", from %.6g to %.6g, mean %.6g", lo, hi, sum/float64(numbers))
	}
	if numbers < n {
		title += fmt.Sprintf(", %d NaN", n-numbers)
	}
	return matrixTable(title, n/width, min(n, width), func(i, j int) any { return first[i][j] }), nil
}
