package display

import (
	"fmt"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/diversity"
)

func TestOnlyAddedFieldsAreCutFromPrintedStructs(t *testing.T) {
	work := amplicon.Work{Skipped: 1, Reused: 5, Launches: 9}
	for text, want := range map[string]string{
		fmt.Sprint("done: ", work, &work):                          "done: {1 0 0 0 5 0s 0s} &{1 0 0 0 5 0s 0s}",
		fmt.Sprintf("%+v", diversity.ReadOptions{Transpose: true}): "{Transpose:true}",
		fmt.Sprintf("%+v", gpukit.Kernel{Source: "f() {\n}"}):      "{Source:f() {\n} Entry: Groups:[] Params:[] In:[] Out:[]}",
		fmt.Sprint(amplicon.DefaultOptions()):                      "{5 -4 -8 0 16 0.42 true true true 1e-40 0.0001 1e-40 1 1 1 0 false [] none 2 0 loess 100000000 10 536870912}",
		"{true false} {a 1 [] [] [] [] 2 []} {1 2 3}":              "{true false} {a 1 [] [] [] [] 2 []} {1 2 3}",
	} {
		if got := asReleased(text, nil); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if digestOf(diversity.ReadOptions{Transpose: true}) != digestOf("{true}") {
		t.Error("a value's own type did not settle a vague form")
	}
	if digestOf(work) == digestOf(amplicon.Work{Skipped: 1, Reused: 6}) {
		t.Error("a released field is not covered")
	}
}
