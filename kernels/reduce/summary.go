package reduce

import (
	"math"
	"sync"

	"github.com/gpukit-go/gpukit/kernels"
)

// Summarize reduces each row x of non-negative numbers to four numbers of x's type. With p = x/Σx over
// the positive elements, they are
//
//	Σx,  the count of positive elements,  −Σ p·ln p  and  1 − Σp².
//
// A row without a positive element gives four zeros. If Σx overflows it is +Inf, and the other three
// numbers are still right.
var Summarize = kernels.Define(kernels.Op[Matrix]{
	Name:      "reduce.summarize",
	Reference: byType(summarizeWith(summarizeGo[float32]), summarizeWith(summarizeGo[float64])),
	CPU:       byType(summarizeWith(summarizeFast[float32]), summarizeWith(summarizeFast[float64])),
	WebGPU:    planSummarize,
	Programs: func(c kernels.Caps) []kernels.Program {
		list := []kernels.Program{program(c, "summarize", false)}
		if c.F64 {
			list = append(list, program(c, "summarize", true))
		}
		return list
	},
	Work:      Matrix.work,
	Crossover: 1 << 26,
	StartUp:   1 << 31,
})

// SummaryWidth is the number of outputs per row of Summarize.
const SummaryWidth = 4

type summary struct{ sum, observed, shannon, simpson float64 }

func summarizeWith[T Float](fold func([]T) summary) func(*kernels.Host, Matrix) error {
	return func(h *kernels.Host, m Matrix) error {
		out := kernels.As[[SummaryWidth]T](h.Out[0])
		return eachRow(h, m, func(i int, row []T) {
			s := fold(row)
			out[i] = [...]T{T(s.sum), T(s.observed), T(s.shannon), T(s.simpson)}
		})
	}
}

func summarizeGo[T Float](row []T) (s summary) {
	for _, x := range row {
		if x > 0 {
			s.sum += float64(x)
			s.observed++
		}
	}
	scale, total := 1.0, s.sum
	if math.IsInf(total, 1) {
		scale, total = Shrink, 0
		for _, x := range row {
			if x > 0 {
				total += scale * float64(x)
			}
		}
	}
	for _, x := range row {
		p := scale * float64(x) / total
		if x > 0 && p > 0 {
			s.shannon -= float64(p * math.Log(p))
			s.simpson += float64(p * (1 - p)) // adds up to 1 − Σp², and to 0 for an empty row
		}
	}
	return s
}

// xLogX holds x·ln x for the small whole numbers that make up most count tables.
var xLogX = sync.OnceValue(func() *[4096]float64 {
	var table [4096]float64
	for x := 1; x < len(table); x++ {
		table[x] = float64(x) * math.Log(float64(x))
	}
	return &table
})

// summarizeFast needs only one pass, because −Σ p·ln p = ln S − (Σ x·ln x)/S with S = Σx. For small
// counts, including zeros, it looks x·ln x up in a table, which avoids a logarithm and an
// unpredictable branch.
func summarizeFast[T Float](row []T) summary {
	table := xLogX()
	var sum, logs, squares float64
	var observed uint64
	for _, v := range row {
		x := float64(v)
		if n := uint64(int64(x)); n < uint64(len(table)) && float64(int64(n)) == x {
			logs += table[n]
			observed += -n >> 63
		} else if x > 0 {
			logs += float64(x * math.Log(x))
			observed++
		} else {
			continue
		}
		sum += x
		squares += float64(x * x)
	}
	switch {
	case observed < 2:
		return summary{sum: sum, observed: float64(observed)}
	case sum < 1e-20 || sum > 1e20: // the subtraction would lose precision, or x² would overflow or underflow
		return summarizeGo(row)
	}
	return summary{sum, float64(observed), max(0, math.Log(sum)-logs/sum), max(0, 1-squares/(sum*sum))}
}
