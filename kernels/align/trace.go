package align

import "math/bits"

// A tracer follows all the paths of a batch back together. It keeps a bit mask
// of the lanes on each diagonal, so a row in which no lane turns costs a few
// vector operations, and the work for one lane is only its gaps.
type tracer struct {
	*batch
	low, high int            // the occupied diagonals, counted from lo
	lefts     [laneCount]int // each lane's left moves so far
}

// row returns the turns of row i, in a block that starts at row first, and the
// column that they begin with.
func (b *batch) row(first, i int) (cells []turns, column int) {
	return b.turns[(i-first)*b.width:], max(1, i+b.lo)
}

// startTrace takes each lane through its free gaps along the last row or column.
// The block from row first must have been filled last.
func (b *batch) startTrace(first int) tracer {
	t := tracer{batch: b, low: b.hi - b.lo}
	clear(b.at[:b.hi-b.lo+2])
	lastRow, column := b.row(first, b.n)
	for k := range b.lanes {
		l := &b.lanes[k]
		if l.lo == l.hi {
			continue // a band of one diagonal leaves no choice
		}
		corner := b.m - b.n
		ups, upGain := b.bestEnd(b.rows, b.rowCosts, k, b.n, l.hi-corner, nil, 0)
		lefts, leftGain := b.bestEnd(b.columns, b.columnCosts, k, b.m, corner-l.lo, lastRow, column)
		count, move, d := ups, uint32(up), corner-b.lo+ups
		if leftGain > upGain {
			count, move, d, t.lefts[k] = lefts, left, corner-b.lo-lefts, lefts
		}
		for step := range count {
			setField(l.path, step, move)
		}
		b.at[d] |= 1 << k
		t.low, t.high = min(t.low, d), max(t.high, d)
	}
	return t
}

// bestEnd finds how many free gaps, at most reach, lane k should take from the
// corner along the last column or row, and what they gain; −1 if none is as
// good as the corner. Ties go to more gaps, since a gap beats the diagonal. In
// the last row, whose turns are given, a cell that moves up wins its ties.
func (b *batch) bestEnd(sides, costs []side, k, last, reach int, lastRow []turns, column int) (count, gain int) {
	k &= laneCount - 1
	l := &b.lanes[k]
	penalty, most := int(-l.Gap), int(-min(l.Gap, l.HomoGap))
	gain, need, score := -1, 0, 0
	for n := 1; n <= reach && score+most*(reach-n+1) >= need; n++ {
		if b.runs {
			penalty = int(costs[last-n+1].letter[k])
		}
		if score += penalty - int(sides[last-n+1].step[k]); score >= need {
			count, gain, need = n, score, score
			if lastRow != nil && last-n >= column && lastRow[last-n-column].up>>k&1 != 0 {
				need++
			}
		}
	}
	return count, gain
}

// follow goes back through rows last to first, the block that was filled last.
// A lane that started up the last column waits beyond it until its row comes.
func (t *tracer) follow(first, last int) {
	for i := last; i >= first && t.low <= t.high; i-- {
		cells, column := t.row(first, i)
		floor := column - i - t.lo // the diagonal of cells[0]
		bottom, top := max(t.low, floor), min(t.high, t.m-i-t.lo)
		turned := false
		for top >= bottom {
			base := max(bottom, top-63)
			reached := base
			for hits := turning(cells[base-floor:], t.at[base:], top-base+1); hits != 0; turned = true {
				reached = t.turn(i, base+bits.Len64(hits)-1, floor, cells)
				hits &= 1<<max(reached-base, 0) - 1
			}
			top = min(base, reached) - 1
		}
		for turned && t.low <= t.high && t.at[t.low] == 0 {
			t.low++
		}
		for turned && t.low <= t.high && t.at[t.high] == 0 {
			t.high--
		}
	}
}

// turn moves the lanes that leave diagonal d in row i, and follows those that go
// left. Diagonals must come in falling order, as an up move lands on d + 1 of
// the next row; it returns the last that it dealt with. A lane that has reached
// its pads is done.
func (t *tracer) turn(i, d, floor int, cells []turns) int {
	for ; d >= floor; d-- {
		cell := cells[d-floor]
		moving := t.at[d] & (cell.up | cell.left)
		t.at[d] &^= moving
		// On a band's upper edge nothing lies above: a tie there is with left.
		ups := moving & cell.up &^ t.topEdge[d]
		for rest := moving; rest != 0; rest &= rest - 1 {
			k := bits.TrailingZeros64(rest) & (laneCount - 1)
			l := &t.lanes[k]
			if i <= l.padRows || i+d+t.lo <= l.padColumns {
				moving &^= 1 << k
				continue
			}
			isUp := int(ups >> k & 1)
			setField(l.path, t.n-i+t.lefts[k], uint32(left-isUp))
			t.lefts[k] += 1 - isUp
		}
		if ups &= moving; ups != 0 {
			t.at[d+1] |= ups
			t.high = max(t.high, d+1)
		}
		if moving == ups {
			break
		}
		t.at[d-1] |= moving &^ ups
		t.low = min(t.low, d-1)
	}
	return d
}
