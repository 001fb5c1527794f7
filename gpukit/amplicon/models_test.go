package amplicon

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// countsAt makes transitions with the given bases and errors at some qualities.
func countsAt(columns int, at map[int][2]int) (t Transitions) {
	for row := range t {
		t[row] = make([]int, columns)
		for q, n := range at {
			if t[row][q] = n[1]; isDiagonal(row) {
				t[row][q] = n[0] - 3*n[1]
			}
		}
	}
	return t
}

func TestBinnedModelDoesNotDip(t *testing.T) {
	// Between the bins lie the means of abundant sequences, which hold no errors.
	at := map[int][2]int{11: {20_000, 400}, 25: {50_000, 150}, 37: {900_000, 800}}
	for q := 31; q < 37; q++ {
		at[q] = [2]int{80_000, 0}
	}
	counts := countsAt(41, at)
	if smooth, _ := Loess.Fit(counts); smooth[1][33] > smooth[1][37]/3 {
		t.Fatalf("loess has no dip here, so this test shows nothing: %v", smooth[1])
	}
	e, err := Binned.Fit(counts)
	if err != nil {
		t.Fatal(err)
	}
	for q, want := range map[int]float64{0: 401.0 / 20_000, 11: 401.0 / 20_000, 25: 151.0 / 50_000, 37: 801.0 / 1_380_000} {
		if math.Abs(e[1][q]/want-1) > 1e-12 {
			t.Errorf("the rate at %d is %v, want %v", q, e[1][q], want)
		}
	}
}

func TestBinnedRatesNeverRise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := map[int][2]int{}
		for q, bases := range rapid.MapOf(rapid.IntRange(0, 93), rapid.IntRange(1, 1e9)).Draw(t, "bases") {
			at[q] = [2]int{bases, bases / (3 + q*q%17*1000)}
		}
		e, err := Binned.Fit(countsAt(94, at))
		if err != nil || e.check() != nil {
			t.Fatal(err, e.check())
		}
		if slices.Reverse(e[1]); !slices.IsSorted(e[1]) {
			t.Fatalf("from quality 93 down, the rates are %v", e[1])
		}
	})
}

func TestLoessNeedsThreeQualities(t *testing.T) {
	at := map[int][2]int{3: {1000, 10}, 30: {1000, 1}}
	if _, err := Loess.Fit(countsAt(41, at)); err == nil || !strings.Contains(err.Error(), "noqual") {
		t.Errorf("with two qualities: %v", err)
	}
	at[20] = [2]int{1000, 4}
	e, err := Loess.Fit(countsAt(41, at))
	if err != nil || math.Abs(e[1][20]-5.0/1000) > 1e-12 {
		t.Errorf("with three qualities: %v, %v", e[1], err)
	}
}

// exactTail sums the Poisson tail with 300 bits, leaving out the factor e^−mean.
func exactTail(k int, mean float64) *big.Float {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(300) }
	term, tail, all := number(1), number(0), number(1)
	for i := 1; term.MantExp(nil) > all.MantExp(nil)-1200; i++ { // beyond that float64 has nothing left
		term.Mul(term, number(mean)).Quo(term, number(float64(i)))
		if all.Add(all, term); i >= k {
			tail.Add(tail, term)
		}
	}
	return tail.Quo(tail, all)
}

func TestPoissonTail(t *testing.T) {
	for _, k := range []int{1, 2, 3, 10, 63, 64, 65, 1000, 20_000} {
		for _, ratio := range []float64{1e-320, 1e-150, 1e-20, 1e-3, 0.5, 0.9, 0.999, 1, 1.1, 3} {
			mean := ratio * float64(k)
			want, _ := exactTail(k, mean).Float64()
			if got := poissonTail(k, mean); math.Abs(got-want) > 1e-11*want+1e-322 || want == 0 && got != 0 {
				t.Errorf("P(X ≥ %d) with mean %g is %g, want %g", k, mean, got, want)
			}
		}
	}
}
