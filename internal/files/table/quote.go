package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errStrayQuote = errors.New("the quotation mark opens nothing")

// isStray reports whether a quotation mark that text leaves open is part of a
// cell, as in the lineage `"Candidatus X`, and not the start of a cell of several
// lines. It is if both this line and the next are whole rows without it.
func (r *Reader) isStray(text string) bool {
	cells, _ := split(nil, text, r.sep, nil)
	if len(cells) < max(2, r.lastWidth) || r.lastWidth < 2 || slices.Contains(cells, `"`) {
		return false
	}
	next, _ := split(nil, r.peekLine(), r.sep, nil)
	if len(next) == 0 || strings.Count(next[0], `"`)%2 == 1 && strings.HasSuffix(next[0], `"`) {
		return false // the cell ends where the next line's first cell would
	}
	if numbers := countNumbers(cells); numbers > 0 {
		return len(next) >= len(cells)-1 && countNumbers(next) >= numbers
	}
	return r.sep == '\t' && len(next) == len(cells) && countNumbers(next) == 0
}

// peekLine returns the next line that is neither blank nor a remark, or "".
func (r *Reader) peekLine() string {
	const farthest = 100
	for i := range farthest {
		if i == len(r.lines) {
			l, err := r.readLine()
			if err != nil {
				break // the file gives its error again
			}
			r.lines = append(r.lines, l)
		}
		if text := trimCell(r.lines[i].text); text != "" && text[0] != '#' {
			return r.lines[i].text
		}
	}
	return ""
}

// splitLine splits a line, with any further lines that its quoted cells take.
func (r *Reader) splitLine(cells []string, l line, remark bool) ([]string, error) {
	joined := false
	cells, err := split(cells[:0], l.text, r.sep, func() (string, error) {
		switch {
		case remark: // its quotation marks need not pair up
			return `"`, nil
		case !joined && r.isStray(l.text):
			return "", errStrayQuote
		}
		joined = true
		more, err := r.nextLine()
		return more.text, err
	})
	if !errors.Is(err, errStrayQuote) {
		return cells, err
	}
	if !r.sawStray {
		r.sawStray = true
		r.notes = append(r.notes, fmt.Sprintf("%s: row %d has a quotation mark that is not closed; it and any others like it were read as text", r.Name(), l.number))
	}
	return split(cells[:0], l.text, r.sep, nil)
}

// isClosed reports whether the quoted cell that text starts with ends within it.
func isClosed(text string) bool {
	budget := 0
	_, _, err := unquote(text[1:], func() (string, error) { return "", nil }, &budget)
	return err == nil
}

// quotedNAs lists the columns in which a line has "NA" within quotation marks.
func quotedNAs(text string, sep byte) (columns []int) {
	if !strings.Contains(text, `"NA"`) {
		return nil
	}
	const marked = "NA\x00"
	cells, _ := split(nil, strings.ReplaceAll(text, `"NA"`, `"`+marked+`"`), sep, nil)
	for column, cell := range cells {
		if cell == marked {
			columns = append(columns, column)
		}
	}
	return columns
}

// IsNA reports whether a cell is R's missing value. In quotation marks, NA is text.
func (r *Reader) IsNA(column int) bool {
	_, quoted := slices.BinarySearch(r.row.quotedNAs, r.margin+column)
	return r.Text(column) == "NA" && !quoted
}
