package repl

import (
	"iter"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"go.starlark.net/starlark"
)

// Python leaves the order of a set unspecified, but programs come to rely on it: list({3, 1, 2}) is [1, 2, 3].
// It is the order of the slots of a hash table, which this file works out. The hash of a string differs from one
// run of Python to the next, so a set that holds anything but numbers and tuples of them keeps its items as they came.

const (
	fewestSlots = 8
	runLength   = 10 // the slots that are tried in a row, before a jump to another part of the table
)

// A slotTable holds the places of a set's items. It does not decide which items the set has.
type slotTable struct {
	slots   []slot
	filled  int  // the slots that hold or have held an item
	nextPop int  // the slot from which pop searches
	unused  bool // an item had no fixed hash
}

type slot struct {
	item    starlark.Value
	hash    uint64
	vacated bool
}

func (s slot) isNew() bool { return s.item == nil && !s.vacated }

// probe yields the slots that may hold an item with that hash, up to and including the first that was never used.
func (t *slotTable) probe(hash uint64) iter.Seq[*slot] {
	return func(yield func(*slot) bool) {
		size := uint64(len(t.slots))
		for start, rest := hash%size, hash>>5; ; start, rest = (5*start+1+rest)%size, rest>>5 {
			end := start + runLength
			if end > size {
				end = start + 1
			}
			for i := start; i < end; i++ {
				if last := t.slots[i].isNew(); !yield(&t.slots[i]) || last {
					return
				}
			}
		}
	}
}

// place puts a new item in the last vacated slot on its way, or else in a new one.
func (t *slotTable) place(item starlark.Value, hash uint64) {
	var chosen *slot
	for s := range t.probe(hash) {
		if s.vacated || s.isNew() && chosen == nil {
			chosen = s
		}
	}
	if chosen.isNew() {
		t.filled++
	}
	*chosen = slot{item: item, hash: hash}
}

// added places an item that the set has gained. It now has n.
func (t *slotTable) added(item starlark.Value, n int) {
	hash, fixed := pythonHash(item)
	if t.unused = t.unused || !fixed; !t.unused {
		if t.place(item, hash); t.isCrowded(0) {
			t.resizeFor(n)
		}
	}
}

func (t *slotTable) removed(item starlark.Value) {
	if hash, _ := pythonHash(item); !t.unused {
		for s := range t.probe(hash) {
			if s.item != nil && s.hash == hash {
				if same, _ := starlark.Equal(s.item, item); same {
					*s = slot{vacated: true}
				}
			}
		}
	}
}

// isCrowded reports whether that many more items would fill three fifths of the table.
func (t *slotTable) isCrowded(more int) bool { return 5*(t.filled+more) >= 3*(len(t.slots)-1) }

// resizeFor leaves room for a set of n items to grow.
func (t *slotTable) resizeFor(n int) {
	if n > 50000 {
		t.resize(2 * n)
	} else {
		t.resize(4 * n)
	}
}

// resize moves the items to the smallest table with more than n slots.
func (t *slotTable) resize(n int) {
	old := t.slots
	t.slots, t.filled = make([]slot, max(fewestSlots, 1<<bits.Len(uint(n)))), 0
	for _, s := range old {
		if s.item != nil {
			t.place(s.item, s.hash)
		}
	}
}

// inOrder returns the items in a new slice.
func (s *pythonSet) inOrder() (items starlark.Tuple) {
	if s.table.unused {
		return slices.Collect(s.Set.Elements())
	}
	for _, slot := range s.table.slots {
		if slot.item != nil {
			items = append(items, slot.item)
		}
	}
	return items
}

// itemToPop returns the item that pop takes from a set that is not empty.
func (s *pythonSet) itemToPop() starlark.Value {
	if s.table.unused {
		for item := range s.Set.Elements() {
			return item
		}
	}
	for t := &s.table; ; {
		i := t.nextPop % len(t.slots)
		if t.nextPop = i + 1; t.slots[i].item != nil {
			return t.slots[i].item
		}
	}
}

// hashModulus is the prime modulo which Python hashes a number.
const hashModulus = 1<<61 - 1

// pythonHash returns Python's hash of a number or of a tuple of them, and false for any other value.
func pythonHash(v starlark.Value) (uint64, bool) {
	var remainder int64
	switch v := boolAsInt(v).(type) {
	case starlark.Int:
		n, fits := v.Int64()
		if remainder = n % hashModulus; !fits {
			remainder = new(big.Int).Rem(v.BigInt(), big.NewInt(hashModulus)).Int64()
		}
	case starlark.Float:
		if !isFinite(float64(v)) {
			return uint64(int64(math.Copysign(314159, float64(v)))), !isNaN(v)
		}
		// Multiplying by a power of two rotates the 61 bits.
		fraction, exponent := math.Frexp(math.Abs(float64(v)))
		mantissa, shift := uint64(fraction*(1<<53)), ((exponent-53)%61+61)%61
		if remainder = int64(mantissa<<shift&hashModulus | mantissa>>(61-shift)); v < 0 {
			remainder = -remainder
		}
	case starlark.Tuple:
		return tupleHash(v)
	default:
		return 0, false
	}
	if remainder == -1 {
		remainder = -2
	}
	return uint64(remainder), true
}

// tupleHash combines the items' hashes by the round of xxHash64.
func tupleHash(items starlark.Tuple) (uint64, bool) {
	const prime1, prime2, prime5 = 11400714785074694791, 14029467366897019727, 2870177450012600261
	sum := uint64(prime5)
	for _, item := range items {
		hash, ok := pythonHash(item)
		if !ok {
			return 0, false
		}
		sum = bits.RotateLeft64(sum+hash*prime2, 31) * prime1
	}
	return sum + (uint64(len(items)) ^ prime5 ^ 3527539), true
}
