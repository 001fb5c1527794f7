package repl

import (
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

// inOrder returns the items in a new slice.
func (s *pythonSet) inOrder() starlark.Tuple {
	items := slices.Collect(s.Set.Elements())
	table := make([]starlark.Value, s.slots)
	for _, item := range items {
		hash, ok := pythonHash(item)
		if !ok {
			return items
		}
		table[freeSlot(table, hash)] = item
	}
	return slices.DeleteFunc(table, func(item starlark.Value) bool { return item == nil })
}

func freeSlot(table []starlark.Value, hash uint64) uint64 {
	size := uint64(len(table))
	for start := hash % size; ; start = (5*start + 1 + hash) % size {
		run := table[start : start+1]
		if start+runLength <= size {
			run = table[start : start+runLength]
		}
		if i := slices.Index(run, nil); i >= 0 {
			return start + uint64(i)
		}
		hash >>= 5
	}
}

// isCrowded reports whether n items would fill three fifths of the table.
func (s *pythonSet) isCrowded(n int) bool { return 5*n >= 3*(s.slots-1) }

func (s *pythonSet) growAfterAdding() error {
	switch n := s.Len(); {
	case !s.isCrowded(n):
		return nil
	case n > 50000:
		return s.resize(2 * n)
	default:
		return s.resize(4 * n)
	}
}

// makeRoomFor prepares for a known number of new items.
func (s *pythonSet) makeRoomFor(more int) error {
	if n := s.Len() + more; s.isCrowded(n) {
		return s.resize(2 * n)
	}
	return nil
}

// resize moves the items to the smallest table with more than n slots.
func (s *pythonSet) resize(n int) error {
	items := s.inOrder()
	err := s.Clear()
	for i := 0; err == nil && i < len(items); i++ {
		err = s.Insert(items[i])
	}
	s.slots = 1 << bits.Len(uint(n))
	return err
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
