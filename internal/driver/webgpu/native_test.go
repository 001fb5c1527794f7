//go:build cgo

package webgpu

import (
	"reflect"
	"testing"

	"github.com/cogentcore/webgpu/wgpu"
)

func TestMirrorsMatchTheBinding(t *testing.T) {
	for theirs, ours := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[wgpu.Instance](): reflect.TypeFor[instanceFields](),
		reflect.TypeFor[wgpu.Buffer]():   reflect.TypeFor[bufferFields](),
	} {
		if theirs.Size() != ours.Size() || theirs.NumField() != ours.NumField() {
			t.Fatalf("%v has changed", theirs)
		}
		for i := range ours.NumField() {
			if a, b := theirs.Field(i), ours.Field(i); a.Name != b.Name || a.Offset != b.Offset {
				t.Errorf("field %d of %v is %s at %d", i, theirs, a.Name, a.Offset)
			}
		}
	}
}
