package gofrontend

import (
	"go/types"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// numberAt returns number i of a slice that is a leaf, counting the numbers of nested arrays row by row.
func (l *lowerer) numberAt(leaf value, i ir.Reg) value {
	leaf.typ = types.NewSlice(types.Typ[numberKind(elementOf(leaf.typ))])
	return l.element(leaf, i)
}

// countNumbers returns how many numbers the first n elements of a slice that is a leaf have.
func (l *lowerer) countNumbers(leaf value, n ir.Reg) ir.Reg {
	_, width := l.flatten(elementOf(leaf.typ))
	return l.Do(ir.Mul, n, l.integer(width))
}

// copySlice lowers the built-in function copy, and returns the number of elements that it copies.
func (l *lowerer) copySlice(dst, src value) ir.Reg {
	n := l.Do(ir.Min, l.length(dst), l.length(src))
	sources := slices.Collect(src.leaves)
	for j, to := range slices.Collect(dst.leaves) {
		from, count := sources[j], l.countNumbers(to, n)
		l.For(l.integer(0), count, l.integer(1), func(i ir.Reg) {
			if sameContainer(to, from) { // the slices may overlap, and a move to the right must then start at the end
				mirrored := l.Do(ir.Sub, l.Do(ir.Sub, count, l.integer(1)), i)
				i = l.Do(ir.Select, l.Do(ir.Less, l.start(from), l.start(to)), mirrored, i)
			}
			l.assign(l.numberAt(to, i), l.numberAt(from, i))
		})
	}
	return n
}

// clearSlice lowers the built-in function clear.
func (l *lowerer) clearSlice(v value) {
	for leaf := range v.leaves {
		l.For(l.integer(0), l.countNumbers(leaf, leaf.reg), l.integer(1), func(i ir.Reg) {
			place := l.numberAt(leaf, i)
			l.assign(place, l.zero(place.typ))
		})
	}
}
