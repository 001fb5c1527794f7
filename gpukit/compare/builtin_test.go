package compare

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/internal/app/workload/preset"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestEveryBuiltinIsDocumentedWithItsKnobs(t *testing.T) {
	if built := slices.Sorted(maps.Keys(builders())); !slices.Equal(built, preset.Names()) {
		t.Errorf("%v can be built, and %v have knobs", built, preset.Names())
	}
	source := devtest.Must(os.ReadFile("builtin.go"))
	for name, knobs := range preset.Knobs {
		row := "//\t" + name + " +" + Builtin(name, 1, nil).Unit + " +"
		for _, k := range knobs {
			row += fmt.Sprintf(" %s=%d", k.Name, k.Default)
		}
		if !regexp.MustCompile(row + "\n").Match(source) {
			t.Errorf("the table of Builtin lacks %q", row)
		}
	}
}
