package gpukit_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/testkit/aligntest"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestAlignmentMistakesAreErrors(t *testing.T) {
	ctx, s, src := t.Context(), devtest.Open(t, "cpu"), aligntest.New(1)
	q, matrix := devtest.Must(s.UploadQueries(ctx, src.Queries("ACGTACGTAC", 3))), src.Rates(2, 3)
	rates, scoring := devtest.Must(s.UploadErrorRates(ctx, matrix)), gpukit.DefaultScoring()
	pair := func(centre string) error {
		_, err := s.AlignPairs(ctx, []gpukit.Pair{{Centre: "A", Query: "A"}, {Centre: centre, Query: "A"}})
		return err
	}
	upload := func(query gpukit.Query) error { _, err := s.UploadQueries(ctx, []gpukit.Query{query}); return err }
	uploadRates := func(row ...float64) error {
		bad := matrix
		bad[6] = row
		_, err := s.UploadErrorRates(ctx, bad)
		return err
	}
	compare := func(c gpukit.Centre, o gpukit.CentreOptions) error {
		return s.CompareCentre(ctx, q, rates, c, o, new(gpukit.Comparison))
	}
	count := func(centres ...int32) error { _, err := s.CountTransitions(ctx, q, centres, scoring); return err }
	other := devtest.Shared(t, "reference").CompareCentre(ctx, q, nil, gpukit.Centre{}, gpukit.CentreOptions{}, new(gpukit.Comparison))
	long := strings.Repeat("ACGT", 20)

	for want, err := range map[string]error{
		"pair 2: the centre has 0 letters": pair(""),
		"'@' at position 1;":               pair("@" + long),
		"'[' at position 41":               pair(long[:40] + "[" + long),
		"'a' at position 81":               pair(long + "a"),
		"query 1: the sequence has 'N'":    upload(gpukit.Query{Sequence: "AN", Quality: []uint8{1, 2}}),
		"2 bases have 1 qualities":         upload(gpukit.Query{Sequence: "AC", Quality: []uint8{1}}),
		"-1 reads":                         upload(gpukit.Query{Sequence: "A", Quality: []uint8{1}, Reads: -1}),
		"row C2G has 1 columns":            uploadRates(0.1),
		"row C2G has NaN at quality 1":     uploadRates(0.1, math.NaN()),
		"row C2G has 1.5 at quality 0":     uploadRates(1.5, 0),
		"index is 3, but there are 3":      compare(gpukit.Centre{Index: 3}, gpukit.CentreOptions{}),
		"the centre has 'U' at position 2": compare(gpukit.Centre{Sequence: "AU"}, gpukit.CentreOptions{}),
		"3 queries have 1 skip marks":      compare(gpukit.Centre{}, gpukit.CentreOptions{Skip: []bool{true}}),
		"cutoff is NaN":                    compare(gpukit.Centre{}, gpukit.CentreOptions{KmerCutoff: math.NaN()}),
		"one of Keep and List":             compare(gpukit.Centre{}, gpukit.CentreOptions{List: true, Keep: new(gpukit.Substitutions)}),
		"must lie within ±50000":           compare(gpukit.Centre{}, gpukit.CentreOptions{Scoring: gpukit.Scoring{Gap: -50001}}),
		"3 queries have 2 centres":         count(0, 0),
		"centres[2] is 3, but there are 3": count(0, 0, 3),
		"belongs to another session":       other,
		"the queries or the result is nil": s.CompareCentre(ctx, nil, nil, gpukit.Centre{}, gpukit.CentreOptions{}, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	stopped, stop := context.WithCancel(ctx)
	stop()
	if _, err := s.AlignPairs(stopped, []gpukit.Pair{{Centre: "A", Query: "A"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	q.Release()
	rates.Release()
	if err := compare(gpukit.Centre{}, gpukit.CentreOptions{}); !errors.Is(err, gpukit.ErrReleased) {
		t.Errorf("after Release: %v", err)
	}
	if held := s.Stats().BytesInUse; held != 0 {
		t.Errorf("failed calls left %d bytes in use", held)
	}
}

func TestAlignmentStreamReusesEverything(t *testing.T) {
	for _, device := range []string{"cpu", "webgpu"} {
		ctx, s, src := t.Context(), devtest.Open(t, device, gpukit.Threads(1)), aligntest.New(2)
		q, rates := devtest.Must(s.UploadQueries(ctx, src.Amplicons(60, 100))), devtest.Must(s.UploadErrorRates(ctx, src.Rates(41, 3)))
		var result gpukit.Comparison
		var first gpukit.Stats
		for batch := range 100 {
			if err := s.CompareCentre(ctx, q, rates, gpukit.Centre{Index: batch}, gpukit.DefaultCentreOptions(), &result); err != nil {
				t.Fatal(err)
			}
			if batch == 0 {
				first = s.Stats()
			}
		}
		last := s.Stats()
		if last.ReuseRate() <= 0.95 || last.PipelinesCompiled != first.PipelinesCompiled || last.BytesReserved != first.BytesReserved {
			t.Errorf("%s: after one batch %v, and after all %v", device, first, last)
		}
	}
}

// One long sequence makes every row of substitutions long, so that the set is
// compared, kept and counted in several calls.
func TestAlignmentOfALargeSet(t *testing.T) {
	ctx, s, src := t.Context(), devtest.Shared(t, "cpu"), aligntest.New(3)
	const kinds, copies = 7, 10000
	few := src.Queries(src.Random(30), kinds)
	var many []gpukit.Query
	for range copies {
		many = append(many, few...)
	}
	many = append(many, src.Queries(src.Random(2000), 1)...)
	small, large := devtest.Must(s.UploadQueries(ctx, few)), devtest.Must(s.UploadQueries(ctx, many))
	rates, o := devtest.Must(s.UploadErrorRates(ctx, src.Rates(94, 3))), gpukit.DefaultCentreOptions()
	var want, got gpukit.Comparison
	err := s.CompareCentre(ctx, small, rates, gpukit.Centre{}, o, &want)
	o.Keep = new(gpukit.Substitutions)
	defer func() { small.Release(); large.Release(); rates.Release(); o.Keep.Release() }()
	for round := range 2 {
		if err := errors.Join(err, s.CompareCentre(ctx, large, rates, gpukit.Centre{}, o, &got)); err != nil || got.Reused != round*len(many) {
			t.Fatalf("round %d reused %d: %v", round, got.Reused, err)
		}
		for i := range kinds * copies {
			if k := i % kinds; got.Lambda[i] != want.Lambda[k] || got.Hamming[i] != want.Hamming[k] || got.Outcome[i] != want.Outcome[k] {
				t.Fatalf("round %d: query %d differs from its copy %d", round, i, k)
			}
		}
	}
	centres := make([]int32, len(many))
	centres[len(many)-1] = -1
	one, all := devtest.Must(s.CountTransitions(ctx, small, centres[:kinds], o.Scoring)), devtest.Must(s.CountTransitions(ctx, large, centres, o.Scoring))
	for row, counts := range one.Counts {
		for quality, n := range counts {
			if all.Counts[row][quality] != copies*n {
				t.Fatalf("row %d, quality %d: %d, want %d", row, quality, all.Counts[row][quality], copies*n)
			}
		}
	}
}
