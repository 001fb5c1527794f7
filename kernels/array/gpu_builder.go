package array

import "github.com/gpukit-go/gpukit/internal/compiler/ir"

const (
	// warpSize is the number of neighbouring threads whose loads a card serves together. It is fastest if
	// they read neighbouring elements.
	warpSize = 32
	// sharedBytes is the shared memory that a workgroup may have on every adapter.
	sharedBytes = 16 << 10
	// fullGroups is about as many workgroups as a large card runs at once. A plan that may choose how to
	// divide its work aims at this number.
	fullGroups = 1024
)

// An indexBuilder adds shorthands to a Builder: for index arithmetic, in Uint32, and for the threads of a
// workgroup.
type indexBuilder struct{ *ir.Builder }

func newIndexBuilder() indexBuilder { return indexBuilder{new(ir.Builder)} }

func (b indexBuilder) number(n int) ir.Reg          { return b.Const(ir.Uint32, float64(n)) }
func (b indexBuilder) argument() ir.Reg             { return b.Scalar(ir.Uint32) }
func (b indexBuilder) add(x, y ir.Reg) ir.Reg       { return b.Do(ir.Add, x, y) }
func (b indexBuilder) sub(x, y ir.Reg) ir.Reg       { return b.Do(ir.Sub, x, y) }
func (b indexBuilder) mul(x, y ir.Reg) ir.Reg       { return b.Do(ir.Mul, x, y) }
func (b indexBuilder) min(x, y ir.Reg) ir.Reg       { return b.Do(ir.Min, x, y) }
func (b indexBuilder) and(x, y ir.Reg) ir.Reg       { return b.Do(ir.And, x, y) }
func (b indexBuilder) less(x, y ir.Reg) ir.Reg      { return b.Do(ir.Less, x, y) }
func (b indexBuilder) equal(x, y ir.Reg) ir.Reg     { return b.Do(ir.Equal, x, y) }
func (b indexBuilder) isZero(x ir.Reg) ir.Reg       { return b.equal(x, b.Const(b.Type(x), 0)) }
func (b indexBuilder) choose(c, x, y ir.Reg) ir.Reg { return b.Do(ir.Select, c, x, y) }
func (b indexBuilder) variable(x ir.Reg) ir.Reg     { return b.Do(ir.Move, x) }
func (b indexBuilder) when(c ir.Reg, then func())   { b.If(c, then, nil) }
func (b indexBuilder) barrier()                     { b.Emit(ir.Instr{Op: ir.Barrier}) }
func (b indexBuilder) invocation() ir.Reg           { return b.Convert(ir.Uint32, b.Index()) }

func (b indexBuilder) plus(x ir.Reg, n int) ir.Reg {
	if n == 0 {
		return x
	}
	return b.add(x, b.number(n))
}

func (b indexBuilder) times(x ir.Reg, n int) ir.Reg {
	if n == 1 {
		return x
	}
	return b.mul(x, b.number(n))
}

// clamp emits min(i, n−1). A thread that is past the end loads the last element again, and stores
// nothing. Its loads then need no branch, so that a card can have all of them under way at once.
func (b indexBuilder) clamp(i, n ir.Reg) ir.Reg { return b.min(i, b.sub(n, b.number(1))) }

// shiftRight emits x >> n for an unsigned x of either size.
func (b indexBuilder) shiftRight(x ir.Reg, n int) ir.Reg {
	return b.Do(ir.Shr, x, b.Const(b.Type(x), float64(n)))
}

// bits emits the constant of type t that has the given bits.
func (b indexBuilder) bits(t ir.Type, bits uint64) ir.Reg {
	r := b.Register(t)
	b.Emit(ir.Instr{Op: ir.Const, Dst: r, Imm: bits})
	return r
}

// divide emits x / y and x % y.
func (b indexBuilder) divide(x, y ir.Reg) (q, r ir.Reg) {
	q = b.Do(ir.Div, x, y)
	return q, b.sub(x, b.mul(q, y))
}

// divideUp emits x / y, rounded up.
func (b indexBuilder) divideUp(x, y ir.Reg) ir.Reg {
	return b.Do(ir.Div, b.add(x, b.sub(y, b.number(1))), y)
}

// place emits the number of the invocation's workgroup, and its number among that group's threads.
func (b indexBuilder) place() (group, thread ir.Reg) {
	group = b.Register(ir.Uint32)
	b.Emit(ir.Instr{Op: ir.Group, Dst: group})
	return group, b.sub(b.invocation(), b.times(group, ir.GroupSize))
}

// items emits the numbers of the n items that an invocation handles, if each workgroup takes n items for
// each of its threads. Neighbouring threads get neighbouring items.
func (b indexBuilder) items(n int) []ir.Reg {
	if n == 1 {
		return []ir.Reg{b.invocation()}
	}
	group, thread := b.place()
	first := b.add(b.times(group, n*ir.GroupSize), thread)
	return collect(n, func(j int) ir.Reg { return b.plus(first, j*ir.GroupSize) })
}

// collect returns f(0) to f(n−1). A program that is built with it has its loop unrolled, and keeps the
// results in registers.
func collect[T any](n int, f func(j int) T) []T {
	list := make([]T, n)
	for j := range list {
		list[j] = f(j)
	}
	return list
}

// loadVector emits a load of width neighbouring elements, of which the first has an index that is a multiple
// of width.
func (b indexBuilder) loadVector(buffer int, i ir.Reg, width int) []ir.Reg {
	if width == 1 {
		return []ir.Reg{b.Load(buffer, i)}
	}
	return b.LoadVector(buffer, i, width)
}

// storeVector is the counterpart of loadVector.
func (b indexBuilder) storeVector(buffer int, i ir.Reg, values []ir.Reg) {
	if len(values) == 1 {
		b.Store(buffer, i, values[0])
	} else {
		b.StoreVector(buffer, i, values)
	}
}

// A threadScan describes a prefix sum over one value from each of a workgroup's threads.
type threadScan struct {
	op ir.Op
	// The scan uses the first 2·GroupSize elements of a shared array. No thread may still be reading those.
	shared int
	thread ir.Reg
	// A thread's predecessor is the thread whose number is less by stride.
	stride ir.Reg
	// joins emits whether the thread's sum extends at least as far back as the given number of predecessors.
	joins func(distance ir.Reg) ir.Reg
}

// scan emits the prefix sums of value, by the method of Hillis and Steele. It leaves each thread's inclusive sum
// in the shared array, at the returned offset plus the thread's number.
func (b indexBuilder) scan(s threadScan, value ir.Reg) (offset ir.Reg) {
	sum, distance, offset := b.variable(value), b.number(1), b.number(0)
	b.Loop(func() {
		own, back := b.add(offset, s.thread), b.mul(distance, s.stride)
		b.Set(s.shared, own, sum)
		b.barrier()
		b.While(b.less(back, b.number(ir.GroupSize)))
		b.when(b.Do(ir.LessEqual, back, s.thread), func() {
			b.Assign(sum, b.choose(s.joins(distance), b.Do(s.op, b.Get(s.shared, b.sub(own, back)), sum), sum))
		})
	}, func() {
		// The two halves of the array take turns, which saves a second barrier.
		b.Assign(offset, b.sub(b.number(ir.GroupSize), offset))
		b.Assign(distance, b.add(distance, distance))
	})
	return offset
}
