package neat

import "iter"

// A pile is a list that grows without moving, and so leaves no garbage.
type pile[T any] struct {
	blocks [][]T
	len    int
}

func (p *pile[T]) add(item T) {
	last := len(p.blocks) - 1
	if last < 0 || len(p.blocks[last]) == cap(p.blocks[last]) {
		p.blocks = append(p.blocks, make([]T, 0, min(max(16, p.len), 1<<14)))
		last++
	}
	p.blocks[last] = append(p.blocks[last], item)
	p.len++
}

func (p *pile[T]) all() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		i := 0
		for _, block := range p.blocks {
			for k := range block {
				if !yield(i, &block[k]) {
					return
				}
				i++
			}
		}
	}
}
