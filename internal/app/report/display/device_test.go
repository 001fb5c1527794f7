package display

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
)

func TestDevicesKeepTheirFirstDigests(t *testing.T) {
	info := gpukit.Info{Device: "webgpu", Adapter: "card", Driver: "Vulkan", DriverVersion: "1.2", F64: true, MaxBinding: 4096}
	if digests(t, info) != digests(t, "{webgpu card Vulkan false false true 0}") {
		t.Error("the digest of an Info changed")
	}
	for verb, first := range map[string]string{
		"%v":  "{webgpu card Vulkan false false true 0}",
		"%+v": "{Device:webgpu Adapter:card Driver:Vulkan Software:false Emulated:false F64:true Threads:0}",
	} {
		if digestOf(fmt.Sprintf(verb, info)) != digestOf(first) {
			t.Errorf("the digest of an Info printed with %s changed", verb)
		}
	}
	list := []gpukit.Device{{Info: info, Usable: true}}
	first := Table{
		Header: strings.Fields("Device Adapter Driver Software Emulated F64 Threads Usable Problem"),
		Rows:   [][]any{{"webgpu", "card", "Vulkan", false, false, true, 0, true, ""}},
	}
	if digests(t, list) != digests(t, first) {
		t.Error("the digest of a list of devices changed")
	}
	if shown := plainOutput(list).Text; !strings.Contains(shown, "MaxBinding") {
		t.Errorf("the limits are not shown:\n%s", shown)
	}
}
