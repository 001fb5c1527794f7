package array

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
	ops "github.com/gpukit-go/gpukit/kernels/array"
)

// A selection is what keys pick when some of them are arrays, which NumPy calls advanced indexing.
type selection struct {
	// from is the indexed array after the other keys have been applied. The axes that the arrays index
	// have been moved together, to first up to end, where the result has the axes of the picks.
	from       *Array
	first, end int
	picks      []pick
}

// A pick is one array among the keys.
type pick struct {
	index *Array
	axes  int // how many axes it indexes
	// marked lists the positions, in row-major order, at which a mask is true. If the mask is large and not in this
	// process's memory, positions holds them instead.
	marked    []int
	positions *Array
}

func (p *pick) isMask() bool { return p.index.kind.isBool() }

func (p *pick) shape() []int {
	switch {
	case p.positions != nil:
		return p.positions.shape
	case p.isMask():
		return []int{len(p.marked)}
	}
	return p.index.shape
}

func (a *Array) selection(keys []Key, rest int) (*selection, error) {
	from, err := a.sliced(keys, rest)
	if err != nil {
		return nil, err
	}
	// As in NumPy, the picks' axes take the place of the arrays and integers among the keys. If a slice
	// stands between two of those, the picks' axes come first.
	s := &selection{from: from, first: -1}
	indexed, d, last := make([]int, 0, usualDimensions), 0, -1
	for i := range keys {
		k := &keys[i]
		if k.Kind == ArrayKey || k.Kind == PositionKey {
			if last < 0 {
				s.first = d
			} else if last != i-1 {
				s.first = 0
			}
			last = i
		}
		switch k.Kind {
		case SpanKey, NewAxisKey:
			d++
		case EllipsisKey:
			d += rest
		case ArrayKey:
			if k.Array.scope != a.scope {
				return nil, a.scope.asArray(k.Array).err
			}
			p := pick{index: k.Array, axes: k.axes()}
			if p.axes == 0 {
				p = pick{index: k.Array.Reshape(1), axes: 1}
			}
			if covered := from.shape[d : d+p.axes]; p.isMask() && !slices.Equal(p.index.shape, covered) {
				return nil, fmt.Errorf("the mask %v does not match the axes that it indexes, %v", p.index, covered)
			}
			for end := d + p.axes; d < end; d++ {
				indexed = append(indexed, d)
			}
			s.picks = append(s.picks, p)
		}
	}
	if s.end = s.first + len(indexed); indexed[0] != s.first || indexed[len(indexed)-1] != s.end-1 {
		order := slices.Clone(indexed)
		for d := range from.shape {
			if !slices.Contains(indexed, d) {
				order = append(order, d)
			}
		}
		s.from = from.permuted(order)
	}
	return s, nil
}

// resolve reads the masks, and returns the shape to which the picks broadcast.
func (s *selection) resolve() (shape []int, err error) {
	for i := range s.picks {
		if p := &s.picks[i]; p.isMask() {
			if err = p.findMarked(); err != nil {
				return nil, err
			}
		}
	}
	if len(s.picks) == 1 {
		return s.picks[0].shape(), nil
	}
	shaped := make([]*Array, len(s.picks))
	for i := range s.picks {
		shaped[i] = &Array{shape: s.picks[i].shape()}
	}
	if shape, err = broadcastShape(shaped); err != nil {
		return nil, fmt.Errorf("arrays of indices: %w", err)
	}
	return shape, nil
}

// findMarked sets p.marked or p.positions.
func (p *pick) findMarked() error {
	whole := p.index.Eval()
	if whole.err != nil {
		return whole.err
	}
	mask := whole.storage.buffer.hostBytes(false)
	if mask == nil && whole.Len() > smallElements {
		p.positions = whole.FlatNonzero()
		return p.positions.err
	} else if mask == nil {
		flags, err := whole.Bools()
		if err != nil {
			return err
		}
		mask = kernels.Bytes(flags)
	}
	// Eight elements are tested at a time, so a sparse mask costs little.
	var list []int
	words := len(mask) &^ 7
	for i := 0; i < words; i += 8 {
		for word := binary.LittleEndian.Uint64(mask[i:]); word != 0; word &= word - 1 {
			list = append(list, i+bits.TrailingZeros64(word)/8)
		}
	}
	for i := words; i < len(mask); i++ {
		if mask[i] != 0 {
			list = append(list, i)
		}
	}
	p.marked = list
	return nil
}

// resultShape returns the shape of the selected elements, given the shape of the picks.
func (s *selection) resultShape(picks []int) []int {
	return slices.Concat(s.from.shape[:s.first], picks, s.from.shape[s.end:])
}

// offsets returns the offset of each picked element, if the indexed axes have the given strides.
// shape is the result of resolve.
func (s *selection) offsets(shape, strides []int) ([]int, error) {
	var sums []int
	sizes := s.from.shape[s.first:s.end]
	for _, p := range s.picks {
		own, err := p.offsets(sizes[:p.axes], strides[:p.axes])
		if err != nil || len(s.picks) == 1 {
			return own, err
		}
		sizes, strides = sizes[p.axes:], strides[p.axes:]
		repeated := make([]int, ops.Count(shape))
		if len(repeated) > 0 {
			spread := appendBroadcastStrides(nil, p.shape(), ops.Dense(p.shape()).Strides, len(shape))
			copyStrided(repeated, own, 0, 0, ops.Dense(shape).Strides, spread, shape)
		}
		for i, sum := range sums {
			repeated[i] += sum
		}
		sums = repeated
	}
	return sums, nil
}

// offsets returns the offsets of the elements that p picks from axes with the given sizes and strides.
// It overwrites p.marked.
func (p *pick) offsets(sizes, strides []int) (_ []int, err error) {
	if p.positions != nil {
		if p.marked, err = p.positions.ints(); err != nil {
			return nil, err
		}
	}
	if p.isMask() {
		if isDense(sizes, strides) {
			return p.marked, nil
		}
		for i := range p.marked {
			rest, offset := p.marked[i], 0
			for d, size := range slices.Backward(sizes) {
				rest, offset = rest/size, offset+rest%size*strides[d]
			}
			p.marked[i] = offset
		}
		return p.marked, nil
	}
	list, err := p.index.ints()
	for i := 0; i < len(list) && err == nil; i++ {
		list[i], err = position(list[i], sizes[0])
		list[i] *= strides[0]
	}
	return list, err
}

// ints reads an array of integers back, in row-major order.
func (a *Array) ints() ([]int, error) {
	if t := a.kind.element(); t != ir.Uint64 && !a.pending() && a.storage.buffer.hostBytes(false) != nil {
		list, data := listOffsets(make([]int, 0, a.Len()), a.layout.Offset, a.shape, a.layout.Strides), a.storage.buffer.hostBytes(false)
		for i, offset := range list {
			list[i] = int(t.RegisterType().Int(t.Load(data, offset)))
		}
		return list, nil
	}
	wide, err := a.Int64s()
	list := make([]int, len(wide))
	for i, v := range wide {
		list[i] = int(v)
	}
	return list, err
}

// merged returns s.from with the indexed axes merged into one. It may be a copy.
func (s *selection) merged() *Array {
	return s.from.Reshape(s.resultShape([]int{ops.Count(s.from.shape[s.first:s.end])})...)
}

// gather returns a copy of the selected elements.
func (s *selection) gather() (*Array, error) {
	shape, err := s.resolve()
	if err != nil {
		return nil, err
	}
	sc, result := s.from.scope, s.resultShape(shape)
	if err := checkShape(result); err != nil {
		return nil, err
	}
	if sc.isSmall(result) {
		if err := s.from.storage.compute(); err != nil {
			return nil, err
		}
		if data := s.from.storage.buffer.hostBytes(false); data != nil {
			picked, out := sc.newHostArray(s.from.kind, result)
			return picked, s.copyOnHost(data, hostView{out, picked.layout}, shape, false)
		}
	}
	if ops.Count(shape) == 0 {
		return sc.Zeros(s.from.kind.dtype, result...), nil
	}
	picked := s.merged().Take(s.mergedIndex(), s.first)
	return picked, picked.err
}

// mergedIndex returns the positions that the picks select along the axis that merged makes. It reads
// nothing back.
func (s *selection) mergedIndex() *Array {
	sc, sizes := s.from.scope, s.from.shape[s.first:s.end]
	var sum *Array
	for _, p := range s.picks {
		index, n := p.index, ops.Count(sizes[:p.axes])
		if sizes = sizes[p.axes:]; p.positions != nil {
			index = p.positions
		} else if p.isMask() {
			index = sc.Upload(p.marked)
		} else if len(s.picks) > 1 { // Take checks the range, and counts a negative index from the end
			index = sc.Arange(gpukit.Int64, 0, float64(n), 1).Take(index, 0)
		}
		if sum != nil {
			index = sum.Mul(n).Add(index)
		}
		sum = index
	}
	return sum
}

// copyOnHost copies the selected elements from data, the memory of s.from, to other. If toData is set,
// it copies the other way. other has the shape s.resultShape(shape).
func (s *selection) copyOnHost(data []byte, other hostView, shape []int, toData bool) error {
	from, t := s.from, s.from.kind.element()
	offsets, err := s.offsets(shape, from.layout.Strides[s.first:s.end])
	if err != nil {
		return err
	}
	end := s.first + len(shape)
	places := listOffsets(make([]int, 0, len(offsets)), 0, shape, other.Strides[s.first:end])
	own := hostView{data, ops.View{Offset: from.layout.Offset, Strides: slices.Concat(from.layout.Strides[:s.first], from.layout.Strides[s.end:])}}
	other.Strides = slices.Concat(other.Strides[:s.first], other.Strides[end:])
	slab := s.resultShape(nil)
	return from.scope.perform(len(offsets)*ops.Count(slab), func() {
		if toData {
			copySlabs(t, &own, &other, offsets, places, slab)
		} else {
			copySlabs(t, &other, &own, places, offsets, slab)
		}
	}, func() observation {
		lines := ops.Lines{Type: t, Outer: 1, Length: ops.Count(from.shape[s.first:s.end]), Inner: ops.Count(slab)}
		call := ops.Take.With(ops.TakeParams{Lines: lines, Count: len(offsets), IndexType: int64Kind.element()})
		return observation{call, [][]byte{data, kernels.Bytes(offsets)}, len(offsets) * lines.Inner * t.Size()}
	})
}

// scatter assigns value, which has the array's type, to the selected elements. If an element is picked
// several times, it gets the last of its values.
func (s *selection) scatter(value *Array) error {
	if done, err := s.assignUnderMask(value); done {
		return err
	}
	shape, err := s.resolve()
	if err != nil {
		return err
	}
	result := s.resultShape(shape)
	if value, err = value.fitted(result); err != nil || ops.Count(result) == 0 {
		return err
	}
	if st := s.from.storage; s.from.scope.direct != nil && !st.isShared() {
		if value.pending() || value.storage == st {
			if value = value.copied(); value.err != nil {
				return value.err
			}
			defer value.discard()
		}
		if err := st.makeWritable(0); err != nil {
			return err
		}
		if values := value.storage.buffer.hostBytes(false); values != nil && st.buffer.hostBytes(false) != nil {
			return s.copyOnHost(st.buffer.hostBytes(true), hostView{values, value.repeated(result).layout}, shape, true)
		}
	}
	return s.scatterByGathering(value.repeated(result), shape)
}

// assignUnderMask does a scatter as one elementwise operation, if the only pick is a mask and the same
// value goes to every picked element. It reports whether that was so.
func (s *selection) assignUnderMask(value *Array) (done bool, err error) {
	if len(s.picks) > 1 || !s.picks[0].isMask() {
		return false, nil
	}
	if value, err = value.fitted(s.resultShape([]int{1})); err != nil {
		return false, nil
	}
	mask, trailing := s.picks[0].index, len(s.from.shape)-s.end
	if own := len(value.shape) - trailing; own > 0 {
		value = value.Reshape(slices.Concat(value.shape[:own], slices.Repeat([]int{1}, len(mask.shape)-1), value.shape[own:])...)
	}
	mask = mask.Reshape(slices.Concat(mask.shape, slices.Repeat([]int{1}, trailing))...)
	return true, s.from.assign(mask.Where(value, s.from), true)
}

// checkRanges returns an error if an array of integers has an index out of range. It reads back only the least
// and the greatest index of each.
func (s *selection) checkRanges() error {
	sizes := s.from.shape[s.first:s.end]
	for _, p := range s.picks {
		if !p.isMask() {
			extremes := pick{index: Stack(0, p.index.Min(), p.index.Max())}
			if _, err := extremes.offsets(sizes, []int{1}); err != nil {
				return err
			}
		}
		sizes = sizes[p.axes:]
	}
	return nil
}

// scatterByGathering does a scatter on any device. It finds the last value for each element, and then gathers those
// values. value has the shape s.resultShape(shape). The indices are checked first, so that a wrong one leaves the
// array as it was.
func (s *selection) scatterByGathering(value *Array, shape []int) error {
	sc, sizes := s.from.scope, s.from.shape[s.first:s.end]
	picks := ops.LastPickParams{Count: ops.Count(shape), Length: ops.Count(sizes)}
	if n := max(picks.Count, picks.Length); n > math.MaxInt32 {
		return fmt.Errorf("%d elements are over the limit of %d", n, math.MaxInt32)
	} else if err := s.checkRanges(); err != nil {
		return err
	}
	index := s.mergedIndex().as(gpukit.Int32).Eval()
	if index.err != nil {
		return index.err
	}
	source := sc.run(ops.LastPick.With(picks), elementKind{dtype: gpukit.Int32}, sizes, index)
	values := value.Reshape(s.resultShape([]int{picks.Count})...).Take(source, s.first)
	picked := source.GreaterEqual(0).Reshape(slices.Concat(sizes, slices.Repeat([]int{1}, len(s.from.shape)-s.end))...)
	return s.from.assign(picked.Where(values, s.from), true)
}
