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

func TestVulkanVersion(t *testing.T) {
	if mesa, nvidia := vulkanVersion(0x1002, 22<<22|3<<12|6), vulkanVersion(0x10DE, 550<<22|54<<14|15<<6); mesa != "22.3.6" || nvidia != "550.54.15" {
		t.Errorf("got %s and %s", mesa, nvidia)
	}
}
