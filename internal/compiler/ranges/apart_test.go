package ranges_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/ranges"
)

// apart runs a kernel whose indices are the tiles of a grid that is w tiles wide, and n elements wide. It
// reports whether the analysis proves that the tiles write apart, and whether they really do.
func apart(t *testing.T, body string, tiles, w, n int) (proved, really bool) {
	t.Helper()
	k, err := gofrontend.FromText("func k(i int, y []uint8, w, n int) {\ngy, gx := i/w, i%w\n_, _ = gy, gx\n" + body + "\n}")
	if err != nil {
		t.Fatalf("%v\n%s", err, body)
	}
	m, owners := interpreter.New(t.Context(), k.Program), map[int]int{}
	m.Buffers, m.Scalars, really = [][]byte{make([]byte, 1<<16)}, []uint64{1 << 16, uint64(w), uint64(n)}, true
	for i := range tiles {
		m.OnAccess = func(_ *ir.Instr, element int) error {
			owner, used := owners[element]
			owners[element], really = i, really && (!used || owner == i)
			return nil
		}
		if err := m.Run(i); err != nil {
			t.Fatalf("%v\n%s", err, body)
		}
	}
	return ranges.Analyse(k.Program, m.Scalars, 0, tiles).Apart(0), really
}

func TestTilesAreProvedApart(t *testing.T) {
	const tile = "for t := range 16 { row, column := gy*4+t/4, gx*4+t%4; "
	for _, test := range []struct {
		body string
		n    int
		want bool
	}{
		{tile + "y[row*n+column] = 1 }", 12, true},
		{tile + "y[row*n+column] = 1 }", 10, false},
		{tile + "if row < n && column < n { y[row*n+column] = 1 } }", 10, true},
		{tile + "if row >= n || column >= n { continue }; y[row*n+column] = 1 }", 10, true},
		{tile + "if column <= n { y[row*n+column] = 1 } }", 10, false},
		{tile + "y[column*n+row] = 1 }", 12, true},
		{tile + "y[(row+1)*(n+2)+column+1] = 1 }", 12, true},
		{tile + "for c := range 3 { y[(row*n+column)*3+c] = 1 } }", 12, true},
		{tile + "y[row*n+column] = 1; y[row*n+column+1] = 1 }", 13, false},
		{"for t := range 4 { at := gy*4*n + gx*4 + t; for j := range 4 { y[at+j*n] = 1 } }", 12, true},
		{"if x := i % w; x < n { y[i/w*n+x] = 1 }", 2, true},
	} {
		if proved, really := apart(t, test.body, 9, 3, test.n); proved != test.want || really != test.want {
			t.Errorf("%s with n = %d: proved %v, and really %v", test.body, test.n, proved, really)
		}
	}
}

func TestRandomTilesAreProvedApartOnlyIfTheyAre(t *testing.T) {
	const kernelCount = 400
	provedCount := 0
	for seed := range uint64(kernelCount) {
		random := rand.New(rand.NewPCG(seed, 27))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		body := fmt.Sprintf("for t := range %s { row, column := %s, %s\nif %s { y[%s] = 1; y[%s] = 1 } }",
			pick("4", "4", "5", "6"), pick("gy*2+t/2", "gy*2+t/2", "gy*3+t/2", "gy+t/2", "gy%2*2+t/2"), pick("gx*2+t%2", "gx*2+t%2", "gx*2+t%3", "gx+t%2*w", "gx*2+1-t%2"),
			pick("row >= 0", "column < n", "column < n", "column <= n", "row < n"),
			pick("row*n+column", "row*n+column", "column*n+row", "(row*n+column)*2+1"), pick("row*n+column", "row*n+column", "(row*n+column)*2", "999-row*n-column"))
		tiles, w, n := 2+random.IntN(12), 1+random.IntN(4), 1+random.IntN(9)
		proved, really := apart(t, body, tiles, w, n)
		if proved && !really {
			t.Fatalf("%d tiles with w = %d and n = %d share an element:\n%s", tiles, w, n, body)
		}
		if proved {
			provedCount++
		}
	}
	if provedCount < kernelCount/20 {
		t.Errorf("only %d kernels were proved to write apart", provedCount)
	}
}
