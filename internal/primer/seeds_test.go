package primer

import (
	"math/rand/v2"
	"testing"
)

func TestNoSeedEndsBeforeTheFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	letters := func(n int, from string) []byte {
		text := make([]byte, n)
		for i := range text {
			text[i] = from[r.IntN(len(from))]
		}
		return text
	}
	seedless := 0
	for range 300 {
		codes, pieces := letters(Shortest+r.IntN(20), "AAACCCGGGTTTNRYB"), 1+r.IntN(3)
		p := Compile(string(codes), Start, 0)
		var s seeds
		s.cut(p.sets, pieces)
		for range 30 {
			read := letters(r.IntN(150), "AAAACCCCGGGGTTTTNW")
			at := r.IntN(len(read) + 20)
			for i := r.IntN(len(codes)); i < len(codes) && at < len(read); i, at = i+1, at+1 {
				read[at] = BasesOf(codes[i])[0]
			}
			want := len(read)
			for piece := range pieces {
				seed := Pattern{sets: p.sets[piece*len(codes)/pieces : (piece+1)*len(codes)/pieces]}
				for end := range want {
					if seed.endsExactly(read, end+1) {
						want = min(want, end)
					}
				}
			}
			got := s.first(read)
			if got > want || want < len(read) && got+stride <= want {
				t.Fatalf("%d seeds of %s in %s: got %d, want %d", pieces, codes, read, got, want)
			}
			if got == len(read) {
				seedless++
			}
		}
	}
	if seedless < 1000 {
		t.Errorf("only %d reads were cleared", seedless)
	}
}
