package kernel

// The functions in this file are atomic in a kernel: any number of indices or threads may call them on one
// element, of a slice or of a group's shared memory. Their calls take effect in no fixed order. As plain Go
// they are ordinary reads and writes, which is all that a loop over the indices needs.

// Integer lists the types of the elements that every atomic function takes.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Number lists the types of the elements that can be added to and compared atomically.
type Number interface {
	Integer | ~float32 | ~float64
}

// Add adds x to an element atomically, as in kernel.Add(&sums[k], x), and returns the new value. If the
// result is not used, it means the same as sums[k] += x. Additions come in no fixed order, so the rounding
// of a sum of floats may differ from that of a plain loop.
func Add[T Number](element *T, x T) (sum T) {
	*element += x
	return *element
}

// Load reads an element atomically.
func Load[T Number](element *T) T { return *element }

// Store sets an element atomically.
func Store[T Number](element *T, x T) { *element = x }

// Swap sets an element atomically, and returns its old value.
func Swap[T Number](element *T, x T) (old T) {
	old, *element = *element, x
	return old
}

// Min lowers an element to x atomically, if x is less, and returns its old value. A NaN is kept, as by min.
func Min[T Number](element *T, x T) (old T) { return Swap(element, min(*element, x)) }

// Max raises an element to x atomically, if x is greater, and returns its old value. A NaN is kept, as by max.
func Max[T Number](element *T, x T) (old T) { return Swap(element, max(*element, x)) }

// And clears the bits of an element that mask lacks, atomically, and returns its old value.
func And[T Integer](element *T, mask T) (old T) { return Swap(element, *element&mask) }

// Or sets the bits of mask in an element, atomically, and returns its old value.
func Or[T Integer](element *T, mask T) (old T) { return Swap(element, *element|mask) }

// CompareAndSwap sets an element to x if it equals old, atomically, and reports whether it did.
func CompareAndSwap[T Integer](element *T, old, x T) (swapped bool) {
	if swapped = *element == old; swapped {
		*element = x
	}
	return swapped
}
