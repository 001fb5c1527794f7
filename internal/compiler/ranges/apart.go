package ranges

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// This file proves that different indices access different elements, by showing that an element's
// position determines the index that accesses it.

// A sum is a position written as the sum of its parts, such as row·width and column. The parts keep
// what their total forgets, above all that a guard holds the column below the width.
type sum []value

// maxParts limits the parts of a sum, and with them the time that a proof takes.
const maxParts = 12

// split returns register r as a sum, by undoing the additions and multiplications that computed it. It
// keeps a part whole if a guard has narrowed it, unless outermost is set: a bounds check narrows every
// position as a whole.
func (s *analysis) split(now state, r ir.Reg, outermost bool) sum {
	whole, in, t := sum{now[r].value}, now[r].from, s.Registers[r]
	if in == nil || !in.Op.IsALU() || !s.Registers[in.A].IsInteger() {
		return whole
	}
	computed := s.evaluate(in, now)
	if computed.Interval == limits(t) || !outermost && !computed.within(now[r].Interval) {
		return whole
	}
	var parts sum
	switch a, b := now[in.A], now[in.B]; {
	case in.Op == ir.Move, in.Op == ir.Convert:
		if _, same := a.convert(t, s.Registers[in.A]); same {
			parts = s.split(now, in.A, outermost)
		}
	case in.Op == ir.Add:
		parts = append(s.split(now, in.A, false), s.split(now, in.B, false)...)
	case in.Op == ir.Sub:
		parts = append(s.split(now, in.A, false), s.split(now, in.B, false).times(-1)...)
	case in.Op == ir.Mul && b.isPoint():
		parts = s.split(now, in.A, false).times(b.Lo)
	case in.Op == ir.Mul && a.isPoint():
		parts = s.split(now, in.B, false).times(a.Lo)
	}
	s.budget -= len(parts)
	if len(parts) == 0 || len(parts) > maxParts || s.budget < 0 {
		return whole
	}
	return parts
}

func (parts sum) times(factor int64) sum {
	for i, part := range parts {
		parts[i] = compute(ir.Mul, ir.Int64, part, between(point(factor)))
	}
	return parts
}

// joinTotals returns a value that includes the total of each of the sums.
func joinTotals(sums []sum) (all value) {
	for i, parts := range sums {
		total := between(point(0))
		for _, part := range parts {
			total = compute(ir.Add, ir.Int64, total, part)
		}
		if i > 0 {
			total = total.join(all)
		}
		all = total
	}
	return all
}

// stride returns a number that v is always a multiple of. It is 0 if v is 0.
func (v value) stride() uint64 {
	stride := v.form.multiple
	for _, t := range v.form.list() {
		stride = gcd(stride, magnitude(t.coefficient))
	}
	return stride
}

// An indexDigit is a digit of the index in a mixed radix: ⌊index/unit⌋ modulo next/unit. The highest
// digit has a next of 0.
type indexDigit struct{ unit, next int64 }

// digitsOfSums returns digits of the index that a position determines, given that the position is one
// of the sums. If some parts are multiples of a stride, and the total of the other parts varies by less
// than that stride, then the position determines both totals, as it does a row and a column.
func digitsOfSums(sums []sum, indices Interval) []indexDigit {
	digits := joinTotals(sums).form.digits(indices)
	var strides []uint64
	for _, part := range slices.Concat(sums...) {
		strides = append(strides, part.stride())
	}
	slices.Sort(strides)
	for _, stride := range slices.Backward(slices.Compact(strides)) {
		if stride < 2 {
			break
		}
		rows, columns, anyColumn := make([]sum, len(sums)), make([]sum, len(sums)), false
		for i, parts := range sums {
			for _, part := range parts {
				if part.stride()%stride == 0 {
					rows[i] = append(rows[i], part)
				} else {
					columns[i], anyColumn = append(columns[i], part), true
				}
			}
		}
		if column := joinTotals(columns); anyColumn && column.within(anyInt32) && uint64(column.Hi-column.Lo) < stride {
			return slices.Concat(digits, digitsOfSums(rows, indices), digitsOfSums(columns, indices))
		}
	}
	return digits
}

// digits returns the digits of the index that the value of a determines, whatever its offset is.
//
// The divisors split an index into digits, such as a row and a column, and the offset is one more
// digit. The form is a weighted sum of those digits. The sum determines the digits that have a weight
// if each weight exceeds the largest total that the digits of smaller weight can contribute.
func (a affine) digits(indices Interval) (determined []indexDigit) {
	if !a.offset.within(anyInt32) {
		return nil
	}
	type weighted struct{ weight, span int64 } // span is the largest difference between two values of the digit
	var all []weighted
	if step := int64(min(a.multiple, math.MaxInt64)); step > 0 {
		all = append(all, weighted{step, (a.offset.Hi - a.offset.Lo) / step})
	}
	unit, weight := int64(1), int64(0) // of the current digit
	add := func(next, span int64) {
		if weight != 0 {
			all, determined = append(all, weighted{max(weight, -weight), span}), append(determined, indexDigit{unit, next})
		}
	}
	for _, t := range a.list() {
		if t.divisor%unit != 0 {
			return nil
		}
		radix, span := t.divisor/unit, indices.span(unit)
		if indices.span(t.divisor) > 0 { // the next digit changes, so this digit may take any value
			span = radix - 1
		}
		add(t.divisor, span)
		unit, weight = t.divisor, weight*radix+t.coefficient
		if magnitude(weight) > maxFactor {
			return nil
		}
	}
	add(0, indices.span(unit))
	slices.SortFunc(all, func(a, b weighted) int { return cmp.Compare(a.weight, b.weight) })
	reach := int64(0)
	for _, d := range all {
		if d.span > 0 && d.weight <= reach {
			return nil
		}
		reach += d.weight * d.span
	}
	return determined
}

// span returns by how much ⌊x/unit⌋ differs between the ends of a, which is not negative.
func (a Interval) span(unit int64) int64 { return a.Hi/unit - a.Lo/unit }

// determineIndex reports whether no two of the indices agree in all of the digits.
func determineIndex(digits []indexDigit, indices Interval) bool {
	slices.SortFunc(digits, func(a, b indexDigit) int { return cmp.Compare(a.unit, b.unit) })
	known := int64(1) // the index is known modulo this number
	for _, d := range digits {
		switch {
		case known%d.unit != 0:
		case d.next == 0:
			return true
		case d.next%known == 0:
			known = d.next
		}
	}
	return indices.Hi-indices.Lo < known
}

// An accessSet describes the positions at which some instructions access a buffer.
type accessSet struct {
	all  value // includes every position
	sums map[*ir.Instr]sum
}

// include adds the position of the instruction in to the set *to, which is nil while it is empty. A
// loop is analysed until its state covers every iteration, so an instruction's last sum replaces the
// earlier ones.
func (s *analysis) include(to **accessSet, in *ir.Instr, now state) {
	if *to == nil {
		*to = &accessSet{now[in.A].value, map[*ir.Instr]sum{}}
	}
	(*to).all = (*to).all.join(now[in.A].value)
	(*to).sums[in] = s.split(now, in.A, true)
}

// distinct reports whether it is proved that no two indices share a position of the set.
func (f *Facts) distinct(set *accessSet) bool {
	if set == nil {
		return true
	}
	digits := set.all.form.digits(f.indices)
	if determineIndex(digits, f.indices) {
		return true
	}
	var sums []sum
	ir.Walk(f.program.Body, func(in *ir.Instr) {
		if parts, ok := set.sums[in]; ok {
			sums = append(sums, parts)
		}
	})
	return determineIndex(append(digits, digitsOfSums(sums, f.indices)...), f.indices)
}
