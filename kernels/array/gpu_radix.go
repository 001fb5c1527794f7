package array

import (
	"math/bits"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// A digit has as many values as a workgroup has threads, so that each thread can look after one value.
	digitBits = 8
	digits    = 1 << digitBits
	// A workgroup moves a batch of radixDepth keys for each thread at a time. One word of each key fills shared memory.
	radixDepth   = 16
	radixBatch   = radixDepth * ir.GroupSize
	warpsInGroup = ir.GroupSize / warpSize
)

// A radixJob describes a stable sort of each row of a matrix of keys. Each key may carry a payload along.
type radixJob struct {
	SortParams     // Indices makes each key's index in its row its payload
	bits       int // the number of low bits in which the sort keys may differ
	// payloadType is the type of the sorted payload. A region that is not needed is empty.
	payloadType                              ir.Type
	keys, payload, sortedKeys, sortedPayload kernels.Region
}

// queueRadixSort queues a radix sort that starts with the lowest digit. Each row is divided into parts, one for each
// workgroup. A pass has two launches: the first counts each part's digits, and the second moves the keys.
//
// To find where its keys go, a workgroup must add up the counts of all other parts. So that this takes few loads, the
// first launch also adds up the counts of each bundle of neighbouring parts.
func queueRadixSort(g kernels.GPU, job radixJob) {
	n, passes := job.Rows*job.Length, kernels.CeilDiv(job.bits, digitBits)
	r := radixPlan{g: g, shape: []int{job.Rows, job.Length, job.Length}}
	// A tile is cut at a power of two that is at least MaxBinding/16, and so between two parts.
	r.partLength = max(radixBatch, min(powerOfTwoBelow(2*n/fullGroups-1), g.Caps().MaxBinding/16))
	r.parts = kernels.CeilDiv(job.Length, r.partLength)
	r.partsPerBundle = 1 << (bits.Len(uint(r.parts)) / 2)
	r.bundles = kernels.CeilDiv(r.parts, r.partsPerBundle)
	bundleBytes := 4 * job.Rows * r.bundles * digits
	r.partCounts = g.Scratch(4 * job.Rows * r.parts * digits)
	bundleCounts := g.Scratch(passes * bundleBytes)
	g.Zero(bundleCounts)

	// The passes write to two places by turns, and the last one writes the result.
	key := scatterKey{element: job.Type, fromIndices: job.Indices, writesKeys: true}
	carried := ir.Uint32
	if job.payload.Size > 0 {
		carried = rawType(job.payloadType)
	}
	var keys, payload [2]kernels.Region
	keys[0] = job.sortedKeys
	if job.Indices || job.payload.Size > 0 {
		key.payload, key.sortedPayload = carried, carried
		payload[0] = job.sortedPayload // narrower indices fit there too
	}
	from := [2]kernels.Region{job.keys, job.payload}
	for pass := range passes {
		turn := (passes - 1 - pass) % 2
		if pass == passes-1 {
			key.writesKeys = job.sortedKeys.Size > 0
			if job.Indices {
				key.sortedPayload = job.payloadType
			}
		}
		if key.writesKeys && keys[turn].Size == 0 {
			keys[turn] = g.Scratch(n * job.Type.Size())
		}
		if key.hasPayload() && payload[turn].Size == 0 {
			payload[turn] = g.Scratch(n * carried.Size())
		}
		to := [2]kernels.Region{keys[turn], payload[turn]}
		r.bundleCounts = bundleCounts.Slice(pass*bundleBytes, bundleBytes)
		r.pass(key, pass*digitBits, from, to)
		from, key.fromIndices = to, false
	}
}

// A radixPlan holds what the passes of a radix sort have in common.
type radixPlan struct {
	g kernels.GPU
	// shape has the rows, the places in a row that are read, and those that are written.
	shape                                      []int
	partLength, parts, partsPerBundle, bundles int
	partCounts, bundleCounts                   kernels.Region
}

// pass queues the sorting of keys and payloads by the digit that starts at the given bit. If a row exceeds a binding, each
// piece of it is read once for each piece that is written.
func (r *radixPlan) pass(key scatterKey, shift int, from, to [2]kernels.Region) {
	c, length := r.g.Caps(), r.shape[1]
	read, written := View{Strides: []int{length, 1, 0}}, View{Strides: []int{length, 0, 1}}
	views := []gpuView{{read, key.element, from[0]}}
	tooLarge := func(size []int) int { return dimensionOverLimit(size[:2], maxLaunchElements(c, indexedCost)) }
	launch := func(key programKey, views []gpuView) func(tile) {
		return func(t tile) {
			regions, firsts := t.bindAll(c, views)
			firstPart, parts := t.start[1]/r.partLength, kernels.CeilDiv(t.size[1], r.partLength)
			boundPart := firstPart - firstPart%r.partsPerBundle // the counts are bound from the start of a bundle
			countRows := func(counts kernels.Region, first, n int) kernels.Region {
				return counts.Slice(4*digits*first, 4*digits*n)
			}
			regions = append(regions,
				countRows(r.partCounts, t.start[0]*r.parts+boundPart, (t.size[0]-1)*r.parts+firstPart+parts-boundPart),
				countRows(r.bundleCounts, t.start[0]*r.bundles, t.size[0]*r.bundles))
			scalars := []int{shift, length, t.size[1], r.partLength, firstPart, parts, boundPart, r.partsPerBundle, r.bundles, t.start[2], t.size[2]}
			launchGroups(r.g, "", key, t.size[0]*parts, append(firsts, scalars...), regions...)
		}
	}
	eachTile(c, r.shape, views, tooLarge, launch(digitCountKey{key.element}, views))
	if key.hasPayload() && !key.fromIndices {
		views = append(views, gpuView{read, key.payload, from[1]})
	}
	if key.writesKeys {
		views = append(views, gpuView{written, key.element, to[0]})
	}
	if key.hasPayload() {
		views = append(views, gpuView{written, key.sortedPayload, to[1]})
	}
	eachTile(c, r.shape, views, tooLarge, launch(key, views))
}

// A boundView is a buffer of a program, and the index in it of a tile's first element.
type boundView struct {
	buffer int
	first  ir.Reg
}

func (b indexBuilder) boundView(name string, t ir.Type) boundView {
	return boundView{b.Buffer(name, t), b.argument()}
}

// A radixBuilder emits what the two programs of a pass have in common.
type radixBuilder struct {
	indexBuilder
	element                  ir.Type
	partCounts, bundleCounts int
	shift, thread            ir.Reg
	// The workgroup reads the places from start up to end of a row. They are counted from the tile's first place, which is
	// place tileStart of the row. It writes only the windowLength places from windowStart on.
	rowStart, tileStart, start, end, windowStart, windowLength ir.Reg
	// These number the rows of the two tables of counts.
	ownPart, firstPartOfBundle, ownBundle, firstBundle, bundles ir.Reg
}

// newRadixBuilder declares the buffers and the scalars that follow those of the views.
func newRadixBuilder(b indexBuilder, element ir.Type) radixBuilder {
	r := radixBuilder{indexBuilder: b, element: element, partCounts: b.Buffer("parts", ir.Uint32), bundleCounts: b.Buffer("bundles", ir.Uint32)}
	r.shift = b.argument()
	length, tileLength, partLength := b.argument(), b.argument(), b.argument()
	firstPart, parts, boundPart, partsPerBundle := b.argument(), b.argument(), b.argument(), b.argument()
	r.bundles, r.windowStart, r.windowLength = b.argument(), b.argument(), b.argument()

	group, thread := b.place()
	row, part := b.divide(group, parts)
	r.thread, r.rowStart, r.tileStart, r.start = thread, b.mul(row, length), b.mul(firstPart, partLength), b.mul(part, partLength)
	r.end = b.min(b.add(r.start, partLength), tileLength)
	bundle, inBundle := b.divide(b.add(firstPart, part), partsPerBundle)
	r.ownPart, r.firstBundle = b.add(group, b.sub(firstPart, boundPart)), b.mul(row, r.bundles)
	r.firstPartOfBundle, r.ownBundle = b.sub(r.ownPart, inBundle), b.add(r.firstBundle, bundle)
	return r
}

// load emits a load of place i of the workgroup's row, or of its last place if i is beyond that.
func (r radixBuilder) load(v boundView, i ir.Reg) ir.Reg {
	return r.Load(v.buffer, r.add(r.add(v.first, r.rowStart), r.clamp(i, r.end)))
}

// digit emits the digit of an element by which this pass sorts.
func (r radixBuilder) digit(element ir.Reg) ir.Reg {
	key := r.sortKey(r.element, element)
	return r.and(r.Convert(ir.Uint32, r.Do(ir.Shr, key, r.Convert(r.Type(key), r.shift))), r.number(digits-1))
}

// ownCount emits the index of the thread's digit in a row of a table of counts.
func (r radixBuilder) ownCount(row ir.Reg) ir.Reg { return r.add(r.times(row, digits), r.thread) }

// clearShared emits the setting of the first n elements of a shared array of Uint32 to zero.
func (b indexBuilder) clearShared(shared, n int, thread ir.Reg) {
	for i := 0; i < n; i += ir.GroupSize {
		b.Set(shared, b.plus(thread, i), b.number(0))
	}
	b.barrier()
}

func (b indexBuilder) addShared(shared int, i, x ir.Reg) {
	b.AtomicShared(ir.FetchAdd, shared, i, x, x)
}

type digitCountKey struct{ element ir.Type }

func (f digitCountKey) build() *ir.Program {
	b := newIndexBuilder()
	keys := b.boundView("keys", rawType(f.element))
	r := newRadixBuilder(b, f.element)
	// Each warp has its own counts, so that warps do not wait for each other.
	counts, warp := b.Shared("counts", ir.Uint32, warpsInGroup*digits), b.Do(ir.Div, r.thread, b.number(warpSize))
	b.clearShared(counts, warpsInGroup*digits, r.thread)
	b.For(b.add(r.start, r.thread), r.end, b.number(termsAtOnce*ir.GroupSize), func(first ir.Reg) {
		for j, element := range collect(termsAtOnce, func(j int) ir.Reg { return r.load(keys, b.plus(first, j*ir.GroupSize)) }) {
			b.when(b.less(b.plus(first, j*ir.GroupSize), r.end), func() {
				b.addShared(counts, b.add(b.times(warp, digits), r.digit(element)), b.number(1))
			})
		}
	})
	b.barrier()
	total := b.number(0)
	for w := range warpsInGroup {
		total = b.add(total, b.Get(counts, b.plus(r.thread, w*digits)))
	}
	b.Store(r.partCounts, r.ownCount(r.ownPart), total)
	b.AtomicAdd(r.bundleCounts, r.ownCount(r.ownBundle), total)
	return b.Program()
}

// A scatterKey describes the program that moves the keys in one pass.
type scatterKey struct {
	element ir.Type
	// The payload's types as it is read and as it is written. They are Bool if there is none.
	payload, sortedPayload  ir.Type
	fromIndices, writesKeys bool
}

func (f scatterKey) hasPayload() bool { return f.payload != ir.Bool }

// build returns a program that sorts each batch in shared memory, and then stores it. Neighbouring threads thus
// store neighbouring keys, as far as those have the same digit.
func (f scatterKey) build() *ir.Program {
	b := newIndexBuilder()
	var payload, sortedKeys, sortedPayload boundView
	keys := b.boundView("keys", rawType(f.element))
	if f.hasPayload() && !f.fromIndices {
		payload = b.boundView("payload", f.payload)
	}
	if f.writesKeys {
		sortedKeys = b.boundView("sorted keys", rawType(f.element))
	}
	if f.hasPayload() {
		sortedPayload = b.boundView("sorted payload", f.sortedPayload)
	}
	r := scatterBuilder{newRadixBuilder(b, f.element), b.Shared("batch", ir.Uint32, radixBatch)}

	next := r.firstPlace()
	warp, lane := b.divide(r.thread, b.number(warpSize))
	b.For(r.start, r.end, b.number(radixBatch), func(batch ir.Reg) {
		// A warp's keys follow each other. The places beyond the end get the last digit, and so stay last.
		first := b.add(b.add(batch, lane), b.times(warp, radixDepth*warpSize))
		own := collect(radixDepth, func(j int) ir.Reg { return b.plus(first, j*warpSize) })
		elements := collect(radixDepth, func(j int) ir.Reg { return r.load(keys, own[j]) })
		ranks, start, count := r.rank(warp, lane, func(j int) ir.Reg {
			return b.choose(b.less(own[j], r.end), r.digit(elements[j]), b.number(digits-1))
		})
		elements = r.permute(elements, ranks)

		b.Set(r.shared, r.thread, b.sub(b.sub(next, start), r.windowStart))
		b.Assign(next, b.add(next, count))
		b.barrier()
		places := collect(radixDepth, func(j int) ir.Reg {
			rank := b.plus(r.thread, j*ir.GroupSize)
			return b.choose(b.less(b.add(batch, rank), r.end), b.add(b.Get(r.shared, r.digit(elements[j])), rank), r.windowLength)
		})
		b.barrier()
		store := func(to boundView, t ir.Type, values []ir.Reg) {
			for j, place := range places {
				b.when(b.less(place, r.windowLength), func() {
					b.Store(to.buffer, b.add(b.add(to.first, r.rowStart), place), b.Convert(t.RegisterType(), values[j]))
				})
			}
		}
		if f.writesKeys {
			store(sortedKeys, rawType(f.element), elements)
		}
		if f.hasPayload() {
			store(sortedPayload, f.sortedPayload, r.permute(collect(radixDepth, func(j int) ir.Reg {
				if f.fromIndices {
					return b.add(r.tileStart, own[j])
				}
				return r.load(payload, own[j])
			}), ranks))
		}
	})
	return b.Program()
}

// A scatterBuilder emits the steps of a scatterKey's program. Each step ends with a barrier, after which the next
// one may use the shared array for its own purpose.
type scatterBuilder struct {
	radixBuilder
	shared int
}

// countsBefore emits the sum of count over the threads before this one. It uses the start of the shared array.
func (r scatterBuilder) countsBefore(count ir.Reg) ir.Reg {
	always := func(ir.Reg) ir.Reg { return r.Const(ir.Bool, 1) }
	sums := r.scan(threadScan{ir.Add, r.shared, r.thread, r.number(1), always}, count)
	before := r.sub(r.Get(r.shared, r.add(sums, r.thread)), count)
	r.barrier()
	return before
}

// firstPlace emits the place in the sorted row of the part's first key that has the thread's digit.
func (r scatterBuilder) firstPlace() ir.Reg {
	total, earlier, one := r.number(0), r.number(0), r.number(1)
	r.For(r.firstBundle, r.add(r.firstBundle, r.bundles), one, func(bundle ir.Reg) {
		count := r.Load(r.bundleCounts, r.ownCount(bundle))
		r.Assign(total, r.add(total, count))
		r.Assign(earlier, r.add(earlier, r.choose(r.less(bundle, r.ownBundle), count, r.number(0))))
	})
	r.For(r.firstPartOfBundle, r.ownPart, one, func(part ir.Reg) {
		r.Assign(earlier, r.add(earlier, r.Load(r.partCounts, r.ownCount(part))))
	})
	return r.add(r.countsBefore(total), earlier)
}

// rank emits the position of each of the thread's keys in the sorted batch. It also returns where the keys that
// have the thread's own digit start in that batch, and their number.
//
// The lanes of a warp rank one key each at a time. Each sets its bit in a mask for its digit, and then counts the
// bits below its own. The last of those lanes clears the mask, and adds to the warp's count of that digit.
func (r scatterBuilder) rank(warp, lane ir.Reg, digit func(j int) ir.Reg) (ranks []ir.Reg, start, count ir.Reg) {
	const counts = warpsInGroup * digits // where the counts start; the masks come first
	r.clearShared(r.shared, 2*counts, r.thread)
	bit := r.Do(ir.Shl, r.number(1), lane)
	entries := collect(radixDepth, func(j int) ir.Reg { return r.add(r.times(warp, digits), digit(j)) })
	ranks = collect(radixDepth, func(j int) ir.Reg {
		r.addShared(r.shared, entries[j], bit)
		r.barrier()
		mask := r.Get(r.shared, entries[j])
		below := r.and(mask, r.sub(bit, r.number(1)))
		rank := r.add(r.Get(r.shared, r.plus(entries[j], counts)), r.onesCount(below))
		r.barrier()
		r.when(r.equal(r.add(below, bit), mask), func() {
			r.addShared(r.shared, entries[j], r.Do(ir.Neg, mask)) // other lanes may already be setting their next bits
			r.Set(r.shared, r.plus(entries[j], counts), r.plus(rank, 1))
		})
		return rank
	})
	r.barrier()

	count = r.number(0)
	own := func(w int) ir.Reg { return r.plus(r.thread, counts+w*digits) }
	earlier := collect(warpsInGroup, func(w int) (earlier ir.Reg) {
		earlier, count = count, r.add(count, r.Get(r.shared, own(w)))
		return earlier
	})
	start = r.countsBefore(count)
	for w := range warpsInGroup {
		r.Set(r.shared, own(w), r.add(start, earlier[w]))
	}
	r.barrier()
	for j := range ranks {
		ranks[j] = r.add(ranks[j], r.Get(r.shared, r.plus(entries[j], counts)))
	}
	r.barrier()
	return ranks, start, count
}

// permute moves each value to its rank, and returns those whose ranks are the thread's number plus a multiple of
// GroupSize. A 64-bit value moves as two words.
func (r scatterBuilder) permute(values, ranks []ir.Reg) []ir.Reg {
	t := r.Type(values[0])
	word := func(shift int) []ir.Reg {
		for j, v := range values {
			r.Set(r.shared, ranks[j], r.Convert(ir.Uint32, r.shiftRight(v, shift)))
		}
		r.barrier()
		moved := collect(radixDepth, func(j int) ir.Reg { return r.Convert(t, r.Get(r.shared, r.plus(r.thread, j*ir.GroupSize))) })
		r.barrier()
		return moved
	}
	moved := word(0)
	if t.IsInteger64() {
		for j, high := range word(32) {
			moved[j] = r.Do(ir.Or, moved[j], r.Do(ir.Shl, high, r.Const(t, 32)))
		}
	}
	return moved
}

// onesCount emits the number of bits that are set in a Uint32, by adding neighbouring fields of 1, 2 and 4 bits.
func (b indexBuilder) onesCount(x ir.Reg) ir.Reg {
	masked := func(x ir.Reg, mask uint64) ir.Reg { return b.and(x, b.bits(ir.Uint32, mask)) }
	x = b.sub(x, masked(b.shiftRight(x, 1), 0x55555555))
	x = b.add(masked(x, 0x33333333), masked(b.shiftRight(x, 2), 0x33333333))
	return b.shiftRight(b.times(masked(b.add(x, b.shiftRight(x, 4)), 0x0f0f0f0f), 0x01010101), 24)
}
