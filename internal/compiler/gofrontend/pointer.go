package gofrontend

import (
	"go/types"
	"slices"
)

// The IR has no pointers. Every helper is inlined, so lowering knows which variable or slice each pointer
// points into, and only the position within it is left for run time.

func pointerTo(place value) value { return value{typ: types.NewPointer(place.typ), target: &place} }

// inMemory reports whether a leaf is a number or an array that is found by its offset.
func (v value) inMemory() bool { return v.location != inRegister && !isSlice(v.typ) }

// dereference returns the place that p points to now, even if p is assigned later.
func (l *lowerer) dereference(p value) value {
	return l.mapLeaves(*p.target, func(leaf value) value {
		if leaf.inMemory() {
			leaf.offset = l.snapshotReg(leaf.offset)
		}
		return leaf
	})
}

// throughPointer returns what v points to if it is a pointer, and otherwise v.
func (l *lowerer) throughPointer(v value) value {
	if v.target != nil {
		return l.dereference(v)
	}
	return v
}

// newPointerVariable returns a copy of p that can be moved to another element of the same array or slice.
func (l *lowerer) newPointerVariable(p value) value {
	return pointerTo(l.mapLeaves(*p.target, func(leaf value) value {
		if leaf.inMemory() {
			leaf.offset = l.changeable(l.start(leaf))
		}
		return leaf
	}))
}

func (l *lowerer) assignPointer(place, p value) {
	from := slices.Collect(p.target.leaves)
	for i, to := range slices.Collect(place.target.leaves) {
		if !sameContainer(to, from[i]) || !to.inMemory() && (to.reg != from[i].reg || to.target != from[i].target) {
			l.refuse("a pointer stays within one variable, field or slice; %s", choiceAdvice)
		}
		if to.inMemory() {
			l.Assign(to.offset, l.start(from[i]))
		}
	}
}
