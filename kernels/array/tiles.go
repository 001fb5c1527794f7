package array

import (
	"math/bits"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

// indexedCost estimates how many simple operations it takes to move one element by its
// index.
const indexedCost = 32

// maxLaunchElements returns the most elements for one launch, if each takes cost simple
// operations. The limit also keeps element numbers within an Int32.
func maxLaunchElements(c kernels.Caps, cost int) int { return max(1, min(c.LaunchWork()/cost, 1<<30)) }

// A gpuView is a view of a tensor on a GPU.
type gpuView struct {
	View
	kind   ir.Type
	region kernels.Region
}

// A tile is a rectangular part of a shape.
type tile struct{ start, size []int }

// offset returns the offset of the tile's first element in a view.
func (t tile) offset(v View) int {
	offset := v.Offset
	for d, start := range t.start {
		offset += start * v.Strides[d]
	}
	return offset
}

// bytes returns the range of w's tensor that the tile touches. The start is rounded down to
// an address that the device can bind.
func (t tile) bytes(c kernels.Caps, w gpuView) (from, to int) {
	low, high := View{t.offset(w.View), w.Strides}.extent(t.size)
	from = low * w.kind.Size()
	return from - from%max(c.Align, 8), high * w.kind.Size()
}

// bind returns the region to bind for the tile, and the index of the tile's first element
// within that region.
func (t tile) bind(c kernels.Caps, w gpuView) (kernels.Region, int) {
	from, to := t.bytes(c, w)
	return w.region.Slice(from, to-from), t.offset(w.View) - from/w.kind.Size()
}

// bindAll calls bind for each view.
func (t tile) bindAll(c kernels.Caps, views []gpuView) (regions []kernels.Region, firsts []int) {
	for _, w := range views {
		region, first := t.bind(c, w)
		regions, firsts = append(regions, region), append(firsts, first)
	}
	return regions, firsts
}

// eachTile divides shape into tiles, so that each view's part of a tile fits in one binding,
// and calls visit for each tile. tooLarge returns a dimension that must be cut for another
// reason, or -1. Along each dimension, tiles are visited in ascending order.
func eachTile(c kernels.Caps, shape []int, views []gpuView, tooLarge func(size []int) int, visit func(tile)) {
	var cover func(t tile)
	cover = func(t tile) {
		cut := tooLarge(t.size)
		for _, w := range views {
			if from, to := t.bytes(c, w); to-from > c.MaxBinding {
				cut = longest(t.size, w.Strides)
				break
			}
		}
		if cut < 0 {
			visit(t)
			return
		}
		// Cutting at a power of two keeps most tiles within one of a tensor's buffers.
		half := powerOfTwoBelow(t.size[cut] - 1)
		lower, upper := tile{t.start, slices.Clone(t.size)}, tile{slices.Clone(t.start), slices.Clone(t.size)}
		lower.size[cut] = half
		upper.start[cut] += half
		upper.size[cut] -= half
		cover(lower)
		cover(upper)
	}
	cover(tile{make([]int, len(shape)), shape})
}

// longest returns the dimension that spans the most memory.
func longest(size, strides []int) (best int) {
	for d := range size {
		if (size[d]-1)*abs(strides[d]) > (size[best]-1)*abs(strides[best]) {
			best = d
		}
	}
	return best
}

// dimensionOverLimit returns -1 if a tile of the given size has at most limit elements. Otherwise it
// returns the first dimension longer than 1, which the caller should cut.
func dimensionOverLimit(size []int, limit int) int {
	if Count(size) <= limit {
		return -1
	}
	return slices.IndexFunc(size, func(n int) bool { return n > 1 })
}

// words converts integers to the scalars of a launch.
func words(values ...int) []uint64 {
	list := make([]uint64, len(values))
	for i, v := range values {
		list[i] = uint64(uint32(v))
	}
	return list
}

// rawType returns the unsigned type that has the size of t. A kernel that only moves elements, or compares
// their bits, binds them as that type.
func rawType(t ir.Type) ir.Type {
	switch t.Size() {
	case 1:
		return ir.Uint8
	case 4:
		return ir.Uint32
	}
	return ir.Uint64
}

// powerOfTwoBelow returns the greatest power of two that is at most n, or 1 if there is none.
func powerOfTwoBelow(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }
