package wgsl

import (
	"maps"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/fuzztest"
)

const sample = `@group(0) @binding(0) var<uniform> p: u32; // @group(0) @binding(5) var<storage> no: u32;
@binding( 1u )
@group(0) var < storage > a: u32; /* /* */ @group(0) @binding(6) var<storage> no: u32; */
@group(0)@binding(3)var<storage,read_write>b: u32; var<workgroup> c: u32;`

func TestStorage(t *testing.T) {
	if got, err := Storage(sample); err != nil || !maps.Equal(got, map[int]bool{1: false, 3: true}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Storage(strings.Replace(sample, "(3)", "(0)", 1)); err == nil || !strings.HasPrefix(err.Error(), "line 4:") {
		t.Errorf("storage at binding 0: %v", err)
	}
}

func FuzzStorage(plain *testing.F) {
	f := fuzztest.Mutating(plain)
	f.Add(sample)
	f.Add("/*/")
	f.Fuzz(func(t *testing.T, source string) {
		if blank := blankComments(source); len(blank) != len(source) || strings.Count(blank, "\n") != strings.Count(source, "\n") {
			t.Error("blanking moved the text")
		}
		writable, _ := Storage(source)
		for binding := range writable {
			if binding < 1 {
				t.Errorf("accepted binding %d", binding)
			}
		}
	})
}
