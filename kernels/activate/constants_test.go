package activate

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A function without a case of its own would silently act as the identity.
func TestEveryFunctionHasCode(t *testing.T) {
	for f, define := range definitions {
		if define == nil {
			t.Errorf("function %d has no definition", f)
		}
	}
	// The functions are the first constants of the file.
	constants := regexp.MustCompile(`const (\w+) =`).FindAllStringSubmatch(wgslConstants, Functions)
	for _, file := range []string{"functions.wgsl", "functions.cuh"} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range constants {
			if !strings.Contains(string(source), "case "+c[1]+":") {
				t.Errorf("%s has no case for %s", file, c[1])
			}
		}
	}
}

func TestScheduleHoldsEveryFunctionNumber(t *testing.T) {
	for f := range Function(functionMask + 1) {
		e := entry(MaxNodes-1) | entry(f)<<nodeBits
		if e.node() != MaxNodes-1 || e.function() != f {
			t.Fatalf("function %d decodes as node %d, function %d", f, e.node(), e.function())
		}
	}
}
