package align

import "math/bits"

// A tracer follows all the paths of a batch back together. It keeps a bit mask
// of the lanes on each diagonal, so a row in which no lane turns costs a few
// vector operations, and the work for one lane is only its gaps.
type tracer struct {
	position
	*batch
}

// The assembly knows the layout of a position.
type position struct {
	// Diagonals outside low to high, counted from lo, hold no lane.
	low, high int
	// A lane's move out of row i goes to bit cursors[k] + 2·(n − i) of paths, so a
	// left move adds 2 to its cursor.
	cursors [laneCount]int
	// A lane is done at i + lo ≤ rowEnds[k] or in a column ≤ columnEnds[k].
	rowEnds, columnEnds [laneCount]int
}

// row returns the turns of row i, in a block that starts at row first, and the
// column that they begin with.
func (b *batch) row(first, i int) (cells []turns, column int) {
	return b.turns[(i-first)*b.width:], max(1, i+b.lo)
}

// A border is the last column or the last row. Each slice ends at the corner.
type border struct {
	lines, costs []line
	turns        []turns // of the last row only
	// A gap along the border changes the diagonal by direction, and the band
	// allows reach of them.
	direction, reach int
}

// An end is a number of free gaps from the corner, and what they gain.
type (
	end  struct{ count, gain int32 }
	ends [laneCount]end
)

// bestEndsGo finds each lane's best end along a border; its gain is −1 if none is
// as good as the corner. Ties go to more gaps, since a gap beats the diagonal,
// except that in the last row a cell that moves up wins its ties.
func (b *batch) bestEndsGo(e *ends, along *border) {
	corner := b.m - b.n
	for k := range b.lanes {
		reach := b.lanes[k].hi - corner
		if along.direction < 0 {
			reach = corner - b.lanes[k].lo
		}
		e[k] = end{0, -1}
		penalty, need, score := int(b.penalties[k]), 0, 0
		for n := 1; n <= reach && score+b.maxPenalty*(reach-n+1) >= need; n++ {
			if b.runs {
				penalty = int(along.costs[len(along.costs)-n].letter[k])
			}
			if score += penalty - int(along.lines[len(along.lines)-n].step[k]); score >= need {
				e[k], need = end{int32(n), int32(score)}, score
				if at := len(along.turns) - 1 - n; at >= 0 {
					need += int(along.turns[at].up >> k & 1)
				}
			}
		}
	}
}

// startTrace takes each lane through its free gaps along the last row or column.
// The block from row first must have been filled last.
func (b *batch) startTrace(first int) tracer {
	var ups, lefts ends
	corner := b.m - b.n - b.lo
	lastRow, column := b.row(first, b.n)
	b.bestEnds(&ups, &border{b.rows[:b.n+1], b.rowCosts[:b.n+1], nil, 1, b.hi - b.lo - corner})
	b.bestEnds(&lefts, &border{b.columns[:b.m+1], b.columnCosts[:b.m+1], lastRow[:b.m-column+1], -1, corner})

	t := tracer{position{low: b.hi - b.lo}, b}
	clear(b.at[:b.hi-b.lo+2])
	for k := range b.lanes {
		if b.lanes[k].lo == b.lanes[k].hi {
			continue // a band of one diagonal leaves no choice
		}
		isLeft := flag(lefts[k].gain > ups[k].gain)
		leftCount, upCount := int(lefts[k].count)*isLeft, int(ups[k].count)*(1-isLeft)
		moves, word, count := uint32(0x55555555)<<(isLeft&1), k*b.stride, leftCount+upCount
		for ; count > 16; count, word = count-16, word+1 {
			b.paths[word] = moves
		}
		b.paths[word] = moves & uint32(uint64(1)<<(2*count&63)-1)
		t.rowEnds[k], t.columnEnds[k] = b.lanes[k].padRows+b.lo, b.lanes[k].padColumns
		d := corner + upCount - leftCount
		b.at[d] |= 1 << (k & 63)
		t.low, t.high, t.cursors[k] = min(t.low, d), max(t.high, d), 32*k*b.stride+2*leftCount
	}
	return t
}

// followGo goes back through rows last to first of the block that was filled
// last. A lane that started up the last column waits beyond it until its row
// comes. Diagonals go in falling order, as a left move stays in the row and an
// up move lands on the next higher diagonal of the next.
func (t *tracer) followGo(first, last int) {
	for i := last; i >= first && t.low <= t.high; i-- {
		cells, column := t.row(first, i)
		floor := column - i - t.lo // the diagonal of cells[0]
		for d := min(t.high, t.m-i-t.lo); d >= max(t.low, floor); d-- {
			if cell := cells[d-floor]; t.at[d]&(cell.up|cell.left) != 0 {
				t.turn(i, d, cell)
			}
		}
		t.low, t.high = t.low+flag(t.at[t.low] == 0), t.high-flag(t.at[t.high] == 0)
	}
}

// turn records and moves the lanes that leave diagonal d in row i. One that has
// reached its pads is done.
func (t *tracer) turn(i, d int, cell turns) {
	moving := t.at[d] & (cell.up | cell.left)
	t.at[d] &^= moving
	// On a band's upper edge nothing lies above: a tie there is with left.
	ups := cell.up &^ t.topEdge[d]
	for ; moving != 0; moving &= moving - 1 {
		k := bits.TrailingZeros64(moving)
		if i+t.lo <= t.rowEnds[k] || i+t.lo+d <= t.columnEnds[k] {
			continue
		}
		isLeft := int(^ups >> k & 1)
		bit, to := t.cursors[k]+2*(t.n-i)+isLeft, d+1-2*isLeft
		t.paths[bit>>5] |= 1 << (bit & 31)
		t.cursors[k] += 2 * isLeft
		t.at[to] |= 1 << k
		t.low, t.high = min(t.low, to), max(t.high, to)
	}
}
