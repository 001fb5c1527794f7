package conformance

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/aligntest"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// alignEach checks that every device's answers equal the reference's.
func alignEach[T any](t *testing.T, answers func(t *testing.T, s *gpukit.Session) []T) {
	want := answers(t, devtest.Shared(t, "reference"))
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if s.Info().Device == "reference" {
			return
		}
		got := answers(t, s)
		for i := range want {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Fatalf("answer %d:\n got %.2000s\nwant %.2000s", i, fmt.Sprintf("%+v", got[i]), fmt.Sprintf("%+v", want[i]))
			}
		}
	})
}

func alignSize(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

func TestAlignWorkedExamples(t *testing.T) {
	cases := []struct {
		band          int
		centre, query string
	}{
		{16, "ACGTTTTACG", "ACGTTT-ACG"},
		{16, "GGCATCACACTTGA", "GGCATCAC--TTGA"},
		{16, "ACGTACGT", "--GTAC--"},
		{16, "----AAAA", "CCCC----"},
		{16, "TTGACCAGTA--", "--GACCAGTACC"},
		{1, "-TTGACCAGTA", "GACCAGTACC-"},
		{16, "ACGTNNACGTRA", "ACGTN-ACGTRA"},
		{-1, "A", "A"},
	}
	var pairs []gpukit.Pair
	for _, c := range cases {
		p := gpukit.Pair{Centre: strings.ReplaceAll(c.centre, "-", ""), Query: strings.ReplaceAll(c.query, "-", ""), Scoring: gpukit.DefaultScoring()}
		p.Scoring.Band = c.band
		pairs = append(pairs, p)
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		for i, got := range devtest.Must(s.AlignPairs(t.Context(), pairs)) {
			if got.Centre != cases[i].centre || got.Query != cases[i].query {
				t.Errorf("got %v, want %v", got, cases[i])
			}
		}
	})
}

func TestAlignPairs(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) []gpukit.Alignment {
		src := aligntest.New(1)
		var pairs []gpukit.Pair
		for range alignSize(30, 400) {
			pairs = append(pairs, src.Pair(1+src.IntN(12), src.Scoring()), src.Pair(1+src.IntN(130), src.Scoring()), src.Pair(1+src.IntN(70), src.AnyScoring()))
		}
		for range alignSize(2, 70) {
			pairs = append(pairs, src.Pair(240, gpukit.DefaultScoring()))
		}
		return devtest.Must(s.AlignPairs(t.Context(), withThreadEach(s, pairs)))[:len(pairs)]
	})
}

// The widest band of a batch picks a GPU's kernel, and so does the number of its
// pairs. The widths here lie on both sides of each such choice.
func TestAlignWidths(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) (all []gpukit.Alignment) {
		src := aligntest.New(7)
		for _, width := range []int{1, 33, 36, 37, 48, 49, 96, 97, 128} {
			var pairs []gpukit.Pair
			for k := range alignSize(10, 24) {
				scoring, centre := gpukit.DefaultScoring(), src.Random(width+50)
				if k%3 == 2 {
					scoring, centre = src.Scoring(), src.Repetitive(width+50)
				}
				scoring.Band = (width - 1) / 2
				query := (src.Mutate(centre, 4, 3, 1+width/3) + src.Random(len(centre)))[:len(centre)-(width-1)%2]
				if k%2 == 1 {
					centre, query = query, centre
				}
				pairs = append(pairs, gpukit.Pair{Centre: centre, Query: query, Scoring: scoring})
			}
			all = slices.Concat(all, devtest.Must(s.AlignPairs(t.Context(), withThreadEach(s, pairs)))[:len(pairs)], devtest.Must(s.AlignPairs(t.Context(), pairs[:3])))
		}
		return all
	})
}

// The best and the worst alignment, with scores just within and just beyond 16 bits.
func TestAlignScoresAtTheEdgeOfSixteenBits(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) []gpukit.Alignment {
		var pairs []gpukit.Pair
		// The first four lengths straddle the limit of CUDA's cells, and the others that of the CPU's.
		for _, n := range []int{40, 41, 42, 43, 87, 88, 89, 90, 91, 92} {
			scoring := gpukit.Scoring{Match: 100, Mismatch: -80, Gap: -160, HomopolymerGap: -160, Band: 16}
			centre := strings.Repeat("AC", n)[:n]
			for _, query := range []string{centre, centre[1:], strings.Repeat("G", n)} {
				pairs = append(pairs, gpukit.Pair{Centre: centre, Query: query, Scoring: scoring})
			}
		}
		return devtest.Must(s.AlignPairs(t.Context(), withThreadEach(s, pairs)))[:len(pairs)]
	})
}

// CUDA shifts a band's 16-bit scores every 256 rows, and relies on a bound on how far apart they are.
// These pairs rise or fall at the greatest rate, on one diagonal or on all, and end near a shift.
func TestAlignScoresThatDriftBeyondSixteenBits(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) (all []gpukit.Alignment) {
		src := aligntest.New(8)
		for _, c := range []struct{ band, scale int }{{16, 2}, {22, 1}, {47, 1}, {1, 3}} {
			scoring := gpukit.Scoring{Match: 5 * c.scale, Mismatch: -4 * c.scale, Gap: -8 * c.scale, Band: c.band}
			var pairs []gpukit.Pair
			for k, n := range []int{255, 256, 257, 258, 256 + c.band, 513, alignSize(600, 2000)} {
				scoring.HomopolymerGap = scoring.Gap / (1 + k%2)
				centre, as, cs := src.Random(n), strings.Repeat("A", n), strings.Repeat("C", n)
				for _, p := range [][2]string{
					{centre, centre}, {as, cs}, {centre, centre[c.band:] + cs[:c.band]}, {centre, cs[:c.band] + centre[:n-c.band]},
					{centre, src.Mutate(centre, n/20, 4, 2)}, {as[:n/2] + centre[n/2:], cs[:n/2] + centre[n/2:]},
				} {
					pairs = append(pairs, gpukit.Pair{Centre: p[0], Query: p[1], Scoring: scoring})
				}
			}
			all = append(all, devtest.Must(s.AlignPairs(t.Context(), withThreadEach(s, pairs)))[:len(pairs)]...)
		}
		return all
	})
}

// withThreadEach pads a batch with short pairs, so that CUDA gives each pair a thread and not a warp,
// even on a card with 256 multiprocessors.
func withThreadEach(s *gpukit.Session, pairs []gpukit.Pair) []gpukit.Pair {
	if info := s.Info(); info.Device != "cuda" || info.Emulated {
		return pairs
	}
	return slices.Concat(pairs, slices.Repeat([]gpukit.Pair{{Centre: "A", Query: "A", Scoring: gpukit.DefaultScoring()}}, 8*256))
}

// These take many launches each, and far more loop iterations than lavapipe
// allows one. The longest also reaches the greatest score.
func TestAlignLongPairs(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) []gpukit.Alignment {
		src := aligntest.New(2)
		var pairs []gpukit.Pair
		add := func(n, band, scale int) {
			centre := src.Random(n)
			pairs = append(pairs, gpukit.Pair{Centre: centre, Query: src.Mutate(centre, n/20, 12, 3),
				Scoring: gpukit.Scoring{Match: 5 * scale, Mismatch: -4 * scale, Gap: -8 * scale, HomopolymerGap: -8 * scale, Band: band}})
		}
		add(1500, 32, 1)
		add(alignSize(280, 700), -1, 1)
		if !testing.Short() {
			add(1500, 70, 1)
			add(gpukit.MaxSequenceLength, 8, 1)
			add(gpukit.MaxSequenceLength, 8, 6250)
			pairs[len(pairs)-1].Scoring.Match = 50000
			pairs = append(pairs, gpukit.Pair{Centre: pairs[3].Centre[5000:5020], Query: pairs[3].Centre, Scoring: gpukit.DefaultScoring()})
			add(1100, -1, 1) // several launches of CUDA's wide kernel
		}
		return devtest.Must(s.AlignPairs(t.Context(), pairs))
	})
}

// An alignAnswer holds everything that a comparison reports about one query.
type alignAnswer struct {
	Lambda        uint64
	Hamming       int32
	Outcome       gpukit.Outcome
	Substitutions []uint16
}

func alignCompare(t *testing.T, s *gpukit.Session, q *gpukit.Queries, rates *gpukit.ErrorRates, c gpukit.Centre, o gpukit.CentreOptions) ([]alignAnswer, *gpukit.Comparison) {
	t.Helper()
	var r gpukit.Comparison
	if err := s.CompareCentre(t.Context(), q, rates, c, o, &r); err != nil {
		t.Fatal(err)
	}
	answers, counts := make([]alignAnswer, q.Len()), [4]int{}
	for i := range answers {
		answers[i] = alignAnswer{math.Float64bits(r.Lambda[i]), r.Hamming[i], r.Outcome[i], r.Substitutions(i)}
		counts[r.Outcome[i]]++
	}
	if counts != r.Counts {
		t.Fatalf("Counts = %v, but the outcomes add up to %v", r.Counts, counts)
	}
	return answers, &r
}

func alignUpload(t *testing.T, s *gpukit.Session, queries []gpukit.Query, matrix [16][]float64) (*gpukit.Queries, *gpukit.ErrorRates) {
	q, rates := devtest.Must(s.UploadQueries(t.Context(), queries)), devtest.Must(s.UploadErrorRates(t.Context(), matrix))
	t.Cleanup(q.Release)
	t.Cleanup(rates.Release)
	return q, rates
}

func TestAlignCompareCentre(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) (all []alignAnswer) {
		src := aligntest.New(3)
		for _, centre := range []string{src.Random(alignSize(90, 240)), src.Repetitive(97), src.Random(6)} {
			q, rates := alignUpload(t, s, src.Queries(centre, alignSize(17, 203)), src.Rates(41, 4))
			for variant := range alignSize(3, 7) {
				o, c, rates := gpukit.DefaultCentreOptions(), gpukit.Centre{}, rates
				switch variant {
				case 1:
					o.KmerScreen, o.List, rates = false, true, nil
				case 2:
					o.KmerCutoff, o.Scoring.HomopolymerGap, o.List = 1, -1, true
				case 3:
					o.Scoring.Band, o.MaxReads = 0, 50
				case 4:
					o.GaplessScreen, o.Scoring.Band, c.Sequence = false, 3, src.Mutate(centre, 2, 1, 2)
				case 5:
					o.KmerCutoff, c.Index = 0.2, 7
				case 6:
					o.Scoring = gpukit.Scoring{Match: 500, Mismatch: -400, Gap: -800, HomopolymerGap: -800, Band: 5}
				}
				answers, r := alignCompare(t, s, q, rates, c, o)
				if variant == 0 && len(centre) == 240 && slices.Contains(r.Counts[1:], 0) {
					t.Fatalf("the outcomes %v leave a rule untested", r.Counts)
				}
				all = append(all, answers...)
			}
		}
		return all
	})
}

// With 100 5-mers of which 58 are shared, 1 − 0.58 rounds to just over 0.42.
func TestAlignKmerCutoffRounding(t *testing.T) {
	src := aligntest.New(4)
	centre := strings.NewReplacer("T", "A").Replace(src.Random(104))
	var queries []gpukit.Query
	for _, shared := range []int{58, 59} {
		queries = append(queries, gpukit.Query{Sequence: centre[:shared+4] + strings.Repeat("T", 100-shared), Quality: make([]uint8, 104)})
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		q, rates := alignUpload(t, s, queries, src.Rates(1, 3))
		_, r := alignCompare(t, s, q, rates, gpukit.Centre{Sequence: centre}, gpukit.DefaultCentreOptions())
		if want := []gpukit.Outcome{gpukit.Rejected, gpukit.Gapless}; !slices.Equal(r.Outcome, want) {
			t.Errorf("got %v, want %v", r.Outcome, want)
		}
	})
}

// Products run down through the subnormal numbers to zero.
func TestAlignLambdaUnderflow(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) (all []alignAnswer) {
		src := aligntest.New(5)
		o := gpukit.DefaultCentreOptions()
		o.KmerScreen, o.Scoring.Band = false, 0
		queries := src.Queries(src.Random(40), 2000)
		ties := src.Rates(94, 3)
		for _, row := range ties {
			for i := range row {
				row[i] = []float64{1, 1, 1, 0.5, 0.75, 0.625, 1 - 0x1p-53, 0x1.8p-70}[src.IntN(8)]
			}
			row[0], row[1] = 0x1.0000000000001p-1000, 0x3p-1060
		}
		ties[1][2] = 0
		for _, matrix := range [][16][]float64{src.Rates(94, 21), ties} {
			q, rates := alignUpload(t, s, queries, matrix)
			answers, r := alignCompare(t, s, q, rates, gpukit.Centre{}, o)
			if !slices.Contains(r.Lambda, 0) || !slices.ContainsFunc(r.Lambda, func(x float64) bool { return x > 0 && x < 0x1p-1022 }) {
				t.Fatal("no product is zero, or none is subnormal")
			}
			all = append(all, answers...)
		}
		return all
	})
}

func TestAlignKeptSubstitutions(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		src, reference := aligntest.New(6), devtest.Shared(t, "reference")
		queries := src.Queries(src.Random(120), alignSize(30, 400))
		q, _ := alignUpload(t, s, queries, src.Rates(1, 3))
		var kept gpukit.Substitutions
		defer kept.Release()
		seen := make([]bool, len(queries))
		for round, centre := range []int{0, 0, 0, 3} {
			o, reused := gpukit.DefaultCentreOptions(), 0
			for i := range queries {
				o.Skip = append(o.Skip, src.IntN(3) == 0)
				if seen[i] && !o.Skip[i] && centre == 0 {
					reused++
				}
				seen[i] = seen[i] || !o.Skip[i]
			}
			matrix := src.Rates(94, 5)
			plain, plainRates := alignUpload(t, reference, queries, matrix)
			want, _ := alignCompare(t, reference, plain, plainRates, gpukit.Centre{Index: centre}, o)
			_, rates := alignUpload(t, s, nil, matrix)
			o.Keep = &kept
			got, r := alignCompare(t, s, q, rates, gpukit.Centre{Index: centre}, o)
			if !reflect.DeepEqual(got, want) || r.Reused != reused {
				t.Fatalf("round %d reused %d, want %d; got %v, want %v", round, r.Reused, reused, got, want)
			}
		}
		if size := kept.Bytes(); size < 4*len(queries) || size > 120*len(queries) {
			t.Errorf("%d queries keep %d bytes", len(queries), size)
		}
	})
}

func TestAlignTransitions(t *testing.T) {
	alignEach(t, func(t *testing.T, s *gpukit.Session) (all []gpukit.Transitions) {
		src := aligntest.New(7)
		n := alignSize(12, 130)
		queries := append(src.Queries(src.Random(150), n), src.Queries(src.Repetitive(75), n)...)
		centres := make([]int32, len(queries))
		for i := range centres {
			centres[i] = []int32{int32(i / n * n), int32(i / n * n), -1, int32(src.IntN(2 * n))}[src.IntN(4)]
		}
		q, _ := alignUpload(t, s, queries, src.Rates(1, 3))
		for _, band := range []int{16, 0} {
			scoring := gpukit.DefaultScoring()
			scoring.Band = band
			all = append(all, *devtest.Must(s.CountTransitions(t.Context(), q, centres, scoring)))
		}
		return all
	})
}

func TestAlignTransitionsPass32Bits(t *testing.T) {
	const reads = math.MaxInt32
	quality := bytes.Repeat([]byte{2}, 12)
	queries := []gpukit.Query{{Sequence: "AAAAACAAAAGT", Quality: quality, Reads: reads}}
	for range 69 {
		queries = append(queries, gpukit.Query{Sequence: "AAAAAGAAAAGT", Quality: quality, Reads: reads})
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		q, _ := alignUpload(t, s, queries, aligntest.New(0).Rates(1, 3))
		got := devtest.Must(s.CountTransitions(t.Context(), q, make([]int32, 70), gpukit.DefaultScoring()))
		for row, columns := range [16]int64{0: 9 * 70, 5: 1, 6: 69, 10: 70, 15: 70} {
			if want := []int64{0, 0, columns * reads}; !slices.Equal(got.Counts[row], want) {
				t.Errorf("row %d is %v, want %v", row, got.Counts[row], want)
			}
		}
		if got.Hamming[0] != 0 || got.Hamming[69] != 1 {
			t.Errorf("Hamming = %v", got.Hamming)
		}
	})
}
