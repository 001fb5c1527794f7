package table

import (
	"regexp"
	"strconv"
)

// unnamed matches the heading of a column without a name: none, or what pandas
// and readr call such a column when they have read it and write it again.
var unnamed = regexp.MustCompile(`^(|Unnamed: [0-9.]+|\.\.\.1)$`)

// IsUnnamed reports whether a heading is that of the row names which pandas and R write.
func IsUnnamed(heading string) bool { return unnamed.MatchString(heading) }

// A RowCounter finds out whether a column numbers the rows, from 0 or from 1.
type RowCounter struct {
	rows, first int
	broken      bool
}

// Add takes the column's next cell, and reports whether all so far number the rows.
func (c *RowCounter) Add(cell string) bool {
	if c.rows == 0 && cell == "1" {
		c.first = 1
	}
	c.broken = c.broken || cell != strconv.Itoa(c.first+c.rows)
	c.rows++
	return !c.broken
}

// startWithNames reports whether rows start with R's row names: words, or rising whole numbers.
func startWithNames(rows []row) bool {
	last, words := 0.0, 0
	rising := true
	for _, w := range rows {
		x, whole := smallInteger(w.cells[0])
		rising = rising && whole && x > last
		last = x
		if !IsNumber(w.cells[0]) && !IsMissing(w.cells[0]) {
			words++
		}
	}
	return rising || words == len(rows)
}

// Peek returns a cell of a row that Next has yet to give, where 0 is the next, and
// whether that row is among the first ones, which were read ahead. Remarks count as rows.
func (r *Reader) Peek(row, column int) (cell string, ok bool) {
	if row >= len(r.pending) {
		return "", false
	}
	if cells := r.pending[row].cells; r.margin+column < len(cells) && !r.isComment(r.pending[row]) {
		cell = cells[r.margin+column]
	}
	return cell, true
}
