package study

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestRunWritesAndResumes(t *testing.T) {
	s, community, out := devtest.Open(t, "cpu"), sample.MiSeq(1), t.TempDir()
	folder, done := devtest.SimulatedFolder(community, 2, 400)
	defer done()
	ref := filepath.Join(t.TempDir(), "train.fa")
	if err := community.WriteReference(ref); err != nil {
		t.Fatal(err)
	}
	options := Options{"ref": ref, "seed": 7, "min_overlap": 20}
	first := devtest.Must(Run(t.Context(), s, folder, out, options))
	again := devtest.Must(Run(t.Context(), s, folder, out, options))
	if first.Resumed != 0 || again.Resumed != 2 || !reflect.DeepEqual(first.Table, again.Table) {
		t.Errorf("resumed %d and then %d samples:\n%v\n%v", first.Resumed, again.Resumed, first, again)
	}
	if n := len(first.Table.Sequences); n == 0 || len(first.Taxonomy.Assignments) != n || len(first.Diversity.Alpha) != 2 {
		t.Errorf("%d ASVs, %d assignments and %d diversities", n, len(first.Taxonomy.Assignments), len(first.Diversity.Alpha))
	}
	for _, f := range first.Figures() {
		if _, err := f.SVG(); err != nil {
			t.Errorf("%s: %v", f.Name, err)
		}
	}
	if page := string(devtest.Must(os.ReadFile(filepath.Join(out, "report.html")))); !regexp.MustCompile(`min_overlap&#34;</td><td[^>]*>20<`).MatchString(page) {
		t.Error("the report's settings lack the overlap")
	}

	for want, options := range map[string]Options{
		`"max_mismatch": -1 must be at least 0`:             {"max_mismatch": -1},
		`there is no option "truncLen"`:                     {"truncLen": 240},
		`"trunc_len": 260 is longer than the forward reads`: {"trunc_len": []int{260, 160}},
	} {
		if _, err := Run(t.Context(), s, folder, "", options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", options, err, want)
		}
	}
}
