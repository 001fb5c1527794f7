// Package sparse holds tables of counts by their non-zero cells.
package sparse

import (
	"iter"
	"slices"
)

// A Number is a count: whole in an ASV table, and any amount in a table of features.
type Number interface{ int | float64 }

// A Row lists its non-zero cells by rising column.
type Row[T Number] struct {
	Columns []int32
	Values  []T
}

// FromDense returns the non-zero cells of a row, in memory of their own.
func FromDense[T Number](cells []T) Row[T] {
	n := 0
	for _, x := range cells {
		if x != 0 {
			n++
		}
	}
	r := Row[T]{make([]int32, 0, n), make([]T, 0, n)}
	for column, x := range cells {
		r.Add(column, x)
	}
	return r
}

// Add adds x to a cell. Columns must come in rising order, but may repeat.
func (r *Row[T]) Add(column int, x T) {
	last := len(r.Columns) - 1
	switch {
	case x == 0:
	case last >= 0 && int(r.Columns[last]) == column:
		r.Values[last] += x
	default:
		r.Columns = append(r.Columns, int32(column))
		r.Values = append(r.Values, x)
	}
}

// At returns a cell.
func (r Row[T]) At(column int) T {
	k, found := slices.BinarySearch(r.Columns, int32(column))
	if !found {
		return 0
	}
	return r.Values[k]
}

// All yields the column and the value of each non-zero cell.
func (r Row[T]) All() iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for k, column := range r.Columns {
			if !yield(int(column), r.Values[k]) {
				return
			}
		}
	}
}

// Sum adds the cells from first to last.
func (r Row[T]) Sum() (sum T) {
	for _, x := range r.Values {
		sum += x
	}
	return sum
}

// Before returns the cells to the left of a column. It shares r's memory.
func (r Row[T]) Before(column int) Row[T] {
	k, _ := slices.BinarySearch(r.Columns, int32(column))
	return Row[T]{r.Columns[:k:k], r.Values[:k:k]}
}

// Fill writes the whole row, zeros included, and returns cells.
func (r Row[T]) Fill(cells []T) []T {
	clear(cells)
	for k, column := range r.Columns {
		cells[column] = r.Values[k]
	}
	return cells
}

// Dense returns rows with all their cells.
func Dense[T Number](rows []Row[T], width int) [][]T {
	cells := make([]T, len(rows)*width)
	dense := make([][]T, len(rows))
	for i, r := range rows {
		dense[i] = r.Fill(cells[i*width : (i+1)*width : (i+1)*width])
	}
	return dense
}

// Transpose returns the columns of rows that have the given width.
func Transpose[T Number](rows []Row[T], width int) []Row[T] {
	sizes, total := make([]int, width), 0
	for _, r := range rows {
		total += len(r.Columns)
		for _, column := range r.Columns {
			sizes[column]++
		}
	}
	indices, values := make([]int32, total), make([]T, total)
	columns := make([]Row[T], width)
	for j, size := range sizes {
		columns[j] = Row[T]{indices[:0:size], values[:0:size]}
		indices, values = indices[size:], values[size:]
	}
	for i, r := range rows {
		for k, column := range r.Columns {
			columns[column].Add(i, r.Values[k])
		}
	}
	return columns
}
