package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestOnlyOurOwnStaleChartsAreRemoved(t *testing.T) {
	for _, released := range []bool{false, true} {
		dir := t.TempDir()
		write := func(name, content string) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		charts := map[string][]byte{"timing.png": []byte("t"), "errors.png": []byte("e"), "errors-b.png": []byte("b"), "parity.png": []byte("p")}
		first := New("first")
		if released { // which embedded its charts, and listed none
			for name, png := range charts {
				first.PNG(name, png)
				write(name, string(png))
			}
			charts = nil
		}
		if err := first.SaveIn(t.Context(), dir, charts); err != nil {
			t.Fatal(err)
		}
		for name, content := range map[string]string{"result.json": "", "result-b.json": "", "errors-kept.png": "e", "parity.png": "edited", "phases.png": "mine"} {
			write(name, content)
		}
		if err := New("second").SaveIn(t.Context(), dir, map[string][]byte{"timing.png": []byte("t")}); err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, entry := range devtest.Must(os.ReadDir(dir)) {
			names = append(names, entry.Name())
		}
		if want := strings.Fields("errors-kept.png parity.png phases.png report.html result-b.json result.json timing.png"); !slices.Equal(names, want) {
			t.Errorf("released %v: left %v", released, names)
		}
	}
}

func TestAPageCarriesItsCommandAndWarnings(t *testing.T) {
	var terminal []string
	ctx := Record(progress.WithNotes(t.Context(), func(note string) { terminal = append(terminal, note) }), []string{"compare", "it's $HOME.fq", "--out=a"})
	for _, note := range []string{"100% lost", "shown below", "100% lost"} {
		progress.Note(ctx, "%s", note)
	}
	p := New("title")
	p.Warnings(ctx)
	p.Notes("shown below")
	var page strings.Builder
	if err := p.Write(&page); err != nil {
		t.Fatal(err)
	}
	if len(terminal) != 3 || strings.Count(page.String(), "100% lost") != 1 || strings.Count(page.String(), "shown below") != 1 {
		t.Errorf("the terminal got %q", terminal)
	}
	if got := Command(ctx); got != `gpukit compare 'it'\''s $HOME.fq' --out=a` {
		t.Error(got)
	}
}
