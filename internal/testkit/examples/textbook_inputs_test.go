package examples

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/kernels"
)

// An exercise is a textbook kernel with its input.
type exercise struct {
	kernel any
	// input returns the extents of the launch, and the arguments.
	input func(size int) (grid []int, args []any)
	// inGo calls the kernel for each index, as plain Go would.
	inGo func(grid []int, args []any)
	// small is a size for tests, and large a size for benchmarks.
	small, large int
}

var textbook = []exercise{
	{tiledProduct, func(n int) ([]int, []any) {
		tiles := kernels.CeilDiv(n, tile)
		return []int{tiles, tiles}, []any{make([]float32, n*n), noise(n * n), noise(n*n + 1)[1:], n}
	}, func(grid []int, args []any) {
		c, a, b, n := args[0].([]float32), args[1].([]float32), args[2].([]float32), args[3].(int)
		for row := range grid[0] {
			for column := range grid[1] {
				tiledProduct(row, column, c, a, b, n)
			}
		}
	}, 37, 384},
	{blockSum, func(n int) ([]int, []any) {
		groups := kernels.CeilDiv(n, block)
		return []int{groups}, []any{make([]float32, groups), noise(n)}
	}, eachGroup(blockSum), 1000, 1 << 21},
	{prefixSum, func(n int) ([]int, []any) {
		return []int{n / block}, []any{make([]int32, n), randomSlice(n, func(r *rand.Rand) int32 { return r.Int32N(1000) })}
	}, eachGroup(prefixSum), 3 * block, 1 << 21},
	{sharedHistogram, func(n int) ([]int, []any) {
		return []int{kernels.CeilDiv(n, bytesPerGroup)}, []any{make([]int32, 256), randomBytes(n)}
	}, eachGroup(sharedHistogram), 2*bytesPerGroup + 99, 1 << 23},
	{bitonicSort, func(n int) ([]int, []any) {
		return []int{n / block}, []any{make([]uint32, n), randomSlice(n, (*rand.Rand).Uint32)}
	}, eachGroup(bitonicSort), 2 * block, 1 << 18},
	{expand, graph, searchInGo, 500, 1 << 19},
	{asianOption, func(n int) ([]int, []any) {
		return []int{n}, []any{make([]float32, 1), float32(100), float32(100), float32(0.05), float32(0.2), uint64(1)}
	}, func(grid []int, args []any) {
		total, seed := args[0].([]float32), args[5].(uint64)
		spot, strike, rate, volatility := args[1].(float32), args[2].(float32), args[3].(float32), args[4].(float32)
		for i := range grid[0] {
			asianOption(i, total, spot, strike, rate, volatility, seed)
		}
	}, 200, 1 << 14},
	{hash64, func(n int) ([]int, []any) {
		return []int{n}, []any{make([]uint64, n), randomSlice(n, (*rand.Rand).Uint64), uint64(1<<63 + 5)}
	}, func(grid []int, args []any) {
		hashes, keys, seed := args[0].([]uint64), args[1].([]uint64), args[2].(uint64)
		for i := range grid[0] {
			hash64(i, hashes, keys, seed)
		}
	}, 1000, 1 << 20},
	{blur, func(width int) ([]int, []any) {
		height := width * 3 / 4
		return []int{height, width}, []any{make([]uint8, height*width), randomBytes(height * width), height, width}
	}, func(grid []int, args []any) {
		blurred, image, height, width := args[0].([]uint8), args[1].([]uint8), args[2].(int), args[3].(int)
		for row := range grid[0] {
			for column := range grid[1] {
				blur(row, column, blurred, image, height, width)
			}
		}
	}, 45, 1024},
	{gravity, func(n int) ([]int, []any) {
		return []int{n}, []any{make([]particle, n), randomSlice(n, func(r *rand.Rand) particle {
			return particle{Position: vector{r.Float32(), r.Float32(), r.Float32()}, Mass: 1 / float32(n)}
		}), float32(0.01)}
	}, func(grid []int, args []any) {
		next, now, dt := args[0].([]particle), args[1].([]particle), args[2].(float32)
		for i := range grid[0] {
			gravity(i, next, now, dt)
		}
	}, 100, 2048},
}

// eachGroup returns the loop for a kernel whose groups do so much that the cost of calling it is negligible.
func eachGroup[Y, X any](f func(g int, y []Y, x []X)) func([]int, []any) {
	return func(grid []int, args []any) {
		for g := range grid[0] {
			f(g, args[0].([]Y), args[1].([]X))
		}
	}
}

func randomSlice[T any](n int, draw func(*rand.Rand) T) []T {
	x, random := make([]T, n), rand.New(rand.NewPCG(5, 6))
	for i := range x {
		x[i] = draw(random)
	}
	return x
}

// graph returns the slices that expand takes, for n vertices with 1 to 15 random neighbours each. A search
// makes one launch for each level, so it has no grid.
func graph(n int) (grid []int, args []any) {
	starts, neighbours, random := []int32{0}, []int32{}, rand.New(rand.NewPCG(7, 8))
	for range n {
		for range 1 + random.IntN(15) {
			neighbours = append(neighbours, random.Int32N(int32(n)))
		}
		starts = append(starts, int32(len(neighbours)))
	}
	return nil, []any{make([]int32, n), make([]int32, n), make([]int32, 1), starts, neighbours}
}

// searchInGo finds the distance of each vertex from vertex 0, which is the first in the queue.
func searchInGo(_ []int, args []any) {
	distances, queue, tail, starts, neighbours := args[0].([]int32), args[1].([]int32), args[2].([]int32), args[3].([]int32), args[4].([]int32)
	for i := range distances {
		distances[i] = -1
	}
	distances[0], tail[0] = 0, 1
	for head, level := 0, int32(1); head < int(tail[0]); level++ {
		end := int(tail[0])
		for i := range end - head {
			expand(i, distances, queue, tail, starts, neighbours, head, level)
		}
		head = end
	}
}

// searcher returns a function that does what searchInGo does, on tensors.
func searcher(s *gpukit.Session, k *kernel.Kernel, args []any) func(context.Context) error {
	distances, tail := args[0].(*gpukit.Tensor), args[2].(*gpukit.Tensor)
	unseen := slices.Repeat([]int32{-1}, distances.Len())
	unseen[0] = 0
	return func(ctx context.Context) error {
		length := []int32{1}
		err := errors.Join(distances.Write(ctx, 0, unseen), tail.Write(ctx, 0, length))
		for head, level := 0, 1; err == nil && head < int(length[0]); level++ {
			end := int(length[0])
			err = errors.Join(k.Run(ctx, s, end-head, append(args, head, level)...), s.Read(ctx, tail.Into(0, length)))
			head = end
		}
		return err
	}
}
