package taxonomy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/files/inputlog"
	"github.com/gpukit-go/gpukit/internal/files/textio"
	"github.com/gpukit-go/gpukit/internal/files/usercache"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func emptyCache(t *testing.T) string {
	folder := filepath.Join(t.TempDir(), "cache")
	t.Setenv(usercache.Variable, folder)
	return folder
}

// A classification is what a user sees of reading a reference and classifying with it.
type classification struct {
	result  *taxonomy.Result
	notes   []string
	trained bool
}

func classifyFile(t *testing.T, s *gpukit.Session, o taxonomy.ReferenceOptions, path string, queries []string) (c classification) {
	t.Helper()
	ctx := progress.WithNotes(t.Context(), func(note string) { c.notes = append(c.notes, note) })
	ctx = progress.WithSteps(ctx, func(stage string, _, _ int) { c.trained = c.trained || stage == "training" })
	c.result = devtest.Must(devtest.Must(o.Read(ctx, path)).Classify(ctx, s, queries, taxonomy.Options{Seed: 1}))
	return c
}

func TestACachedModelGivesTheSameResultOnEveryDevice(t *testing.T) {
	emptyCache(t)
	fasta, queries := fixture()
	// No class has the words of the second list, and the third has no words.
	lists := [][]string{queries[:12], {strings.Repeat("A", 60)}, {"ACGT"}}
	path, options := write(t, fasta), taxonomy.Options{Seed: 1}
	fresh := trained(t, devtest.Shared(t, "cpu"), fasta)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		whole := trained(t, s, fasta)
		for _, list := range lists {
			want, got := devtest.Must(fresh.Classify(t.Context(), list, options)), classifyFile(t, s, taxonomy.ReferenceOptions{}, path, list)
			if got.trained || !reflect.DeepEqual(got.result, want) || !reflect.DeepEqual(devtest.Must(whole.Classify(t.Context(), list, options)), want) {
				t.Errorf("%d queries: the results differ, or the model was trained (%v)", len(list), got.trained)
			}
		}
	})
}

func TestADamagedModelIsTrainedAgain(t *testing.T) {
	folder, s := emptyCache(t), devtest.Shared(t, "cpu")
	fasta, queries := fixture()
	path := write(t, fasta)
	want := classifyFile(t, s, taxonomy.ReferenceOptions{}, path, queries)
	model := devtest.Must(filepath.Glob(filepath.Join(folder, "*.model")))[0]
	whole := devtest.Must(os.ReadFile(model))
	flipped := slices.Clone(whole)
	flipped[len(flipped)-2] ^= 1
	for name, data := range map[string][]byte{"empty": nil, "cut short": whole[:len(whole)/2], "one bit flipped": flipped} {
		if err := os.WriteFile(model, data, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, trains := range []bool{true, false} {
			if want.trained = trains; !reflect.DeepEqual(classifyFile(t, s, taxonomy.ReferenceOptions{}, path, queries), want) {
				t.Errorf("%s: want the first result, with trained = %v", name, trains)
			}
		}
	}
}

func TestTheCacheFollowsContentsAndOptions(t *testing.T) {
	emptyCache(t)
	s := devtest.Shared(t, "cpu")
	_, queries := fixture()
	fasta := fmt.Sprintf(">a\n%s\n>b\n%s\n>unlisted\n%s\n", queries[1], queries[2], queries[3])
	for _, c := range []struct {
		name, fasta, table string
		ranks              []string
		trains             bool
	}{
		{"the first run", fasta, "a\tK;A\nb\tK;B\n", nil, true},
		{"copies of the files", fasta, "a\tK;A\nb\tK;B\n", nil, false},
		{"another base", strings.Replace(fasta, "A", "C", 1), "a\tK;A\nb\tK;B\n", nil, true},
		{"another lineage", fasta, "a\tK;A\nb\tK;C\n", nil, true},
		{"other ranks", fasta, "a\tK;A\nb\tK;B\n", []string{"Upper", "Lower"}, true},
	} {
		log := filepath.Join(t.TempDir(), "log")
		t.Setenv(inputlog.Env, log)
		path, o := write(t, c.fasta), taxonomy.ReferenceOptions{Taxonomy: write(t, c.table), Ranks: c.ranks}
		got := classifyFile(t, s, o, path, queries[1:2])
		note := fmt.Sprintf(`%s: left out 1 of 3 sequences, such as "unlisted", which have no lineage in %s`, path, o.Taxonomy)
		if inputs := devtest.Must(textio.ReadInputLog(log)); got.trained != c.trains || !slices.Contains(got.notes, note) || len(inputs) != 2 {
			t.Errorf("%s: trained = %v, with the notes %q and the inputs %v", c.name, got.trained, got.notes, inputs)
		}
	}
}

func TestAddingToAReferenceLeavesItsCachedModelAlone(t *testing.T) {
	emptyCache(t)
	s := devtest.Shared(t, "cpu")
	fasta, queries := fixture()
	path := write(t, fasta)
	var classes []int
	for _, add := range []bool{true, false, true, false} {
		r := devtest.Must(taxonomy.ReadReference(t.Context(), path, taxonomy.Detect))
		if add {
			if err := r.Add(queries[1], "New"); err != nil {
				t.Fatal(err)
			}
		}
		c := devtest.Must(taxonomy.Train(t.Context(), s, r))
		classes = append(classes, c.Classes())
		c.Release()
	}
	if n := classes[1]; !slices.Equal(classes, []int{n + 1, n, n + 1, n}) {
		t.Errorf("the models have %v classes", classes)
	}
}

func TestAnUnusableCacheOnlyAddsANote(t *testing.T) {
	t.Setenv(usercache.Variable, write(t, "a file, not a folder"))
	fasta, queries := fixture()
	got := classifyFile(t, devtest.Shared(t, "cpu"), taxonomy.ReferenceOptions{}, write(t, fasta), queries[1:2])
	if len(got.notes) != 1 || !strings.Contains(got.notes[0], "could not be kept") || got.result.Assignments[0].Lineage[0] == "" {
		t.Errorf("got %v, with the notes %q", got.result, got.notes)
	}
}
