//go:build !purego

package align

import "github.com/gpukit-go/gpukit/kernels"

// A fillFunc is fillGo for rows i to last of 32 or 64 lanes. Each pointer is to
// the first such lane of its array. rowData is the rows' costs or, for a shared
// centre, its bases; stride is the bytes of a row's turns.
type fillFunc func(rows, columns, rowData, columnCosts, band, scores, turns *byte, i, last, lo, hi, m, stride int)

// fillFuncs has a routine for each amount of care that a cell can need.
type fillFuncs struct{ plain, banded, padded, runs, shared, sharedBanded fillFunc }

var (
	fillAVX2   = fillFuncs{fillPlainAVX2, fillBandedAVX2, fillPaddedAVX2, fillRunsAVX2, fillSharedAVX2, fillSharedBandedAVX2}
	fillAVX512 = fillFuncs{fillPlainAVX512, fillBandedAVX512, fillPaddedAVX512, fillRunsAVX512, fillSharedAVX512, fillSharedBandedAVX512}
)

// choose returns the routine for row i, and the last row that it is best for.
func (b *batch) choose(f *fillFuncs, i int) (fillFunc, int) {
	switch {
	case b.runs:
		return f.runs, b.n
	case b.shared && b.banded:
		return f.sharedBanded, b.n
	case b.shared:
		return f.shared, b.n
	case i <= b.paddedRows:
		return f.padded, b.paddedRows
	case b.banded:
		return f.banded, b.n
	}
	return f.plain, b.n
}

func (b *batch) fill(first, last int) {
	if !kernels.AVX2 {
		b.fillGo(first, last)
		return
	}
	funcs, lanes := &fillAVX2, 32
	if kernels.AVX512 && len(b.lanes) > 32 {
		funcs, lanes = &fillAVX512, 64
	}
	// Both halves pass over a few rows while those are in the first-level cache.
	together := max(4, 512/b.width)
	for i := first; i <= last; {
		fill, end := b.choose(funcs, i)
		end = min(end, last, i+together*(lanes/32)*(lanes/32))
		cells, _ := b.row(first, i)
		for k := 0; k < len(b.lanes); k += lanes {
			rowData := &b.rowCosts[0].letter[k]
			if b.shared && !b.runs {
				rowData = &b.lanes[0].c[0]
			}
			fill(&b.rows[0].letter[k], &b.columns[0].letter[k], rowData, &b.columnCosts[0].letter[k], &b.band[0][k], &b.scores[0][k],
				&kernels.Bytes(cells)[k/8], i, end, b.lo, b.hi, b.m, 16*b.width)
		}
		i = end + 1
	}
}

func transpose(dst []side, src []byte, stride, n, lanes int) {
	if !kernels.AVX2 {
		transposeGo(dst, src, stride, n, lanes)
		return
	}
	for k := 0; k < lanes; k += 32 {
		transposeAVX2(&dst[0].letter[k], &src[k*stride], stride, n)
	}
}

func turning(row []turns, at []uint64, n int) uint64 {
	if !kernels.AVX2 || n <= 4 {
		return turningGo(row, at, n)
	}
	return turningAVX2(&kernels.Bytes(row)[0], &at[0], n)
}

func inPlace(c, u []byte) int {
	if !kernels.AVX2 {
		return inPlaceGo(c, u)
	}
	return inPlaceAVX2(&c[0], &u[0], min(len(c), len(u))-(kmerLen-1))
}

func differences(subs []uint32, x, u []byte) int {
	if !kernels.AVX2 {
		return differencesGo(subs, x, u)
	}
	return differencesAVX2(&subs[0], &x[0], &u[0], len(x))
}

func cells(dst []uint16, u, quality []byte, subs []uint32) {
	if !kernels.AVX2 {
		cellsGo(dst, u, quality, subs)
		return
	}
	cellsAVX2(&dst[0], &u[0], &quality[0], &subs[0], len(u))
}
