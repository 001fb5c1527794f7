package conformance

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/kernels"
)

// D3D12 has its own shaders for products and transitions, and keeps networks' values in device memory.
func TestShadersForD3D12(t *testing.T) {
	if !slices.Contains(devtest.Variants(), "webgpu") {
		t.Skip("a case for the device webgpu")
	}
	t.Setenv("GPUKIT_TEST_DEVICES", "webgpu+fxc")
	t.Run("GEMM", TestGEMMIsExactOnWholeNumbers)
	t.Run("Transitions", TestAlignTransitionsPass32Bits)
	t.Run("Activate", TestActivateUnusualWiring)
}

// plainStorage matches a writable binding whose elements are not atomic.
var plainStorage = regexp.MustCompile(`read_write> (\w+): array<\w+>`)

// incoherentReads returns the bindings that a shader may expect a storage barrier to order, although
// they are not atomic. wgpu does not mark buffers as coherent, so one invocation may then miss what
// another has written.
func incoherentReads(source string) (names []string) {
	if !strings.Contains(source, "storageBarrier()") {
		return nil
	}
	for _, m := range plainStorage.FindAllStringSubmatch(source, -1) {
		uses := regexp.MustCompile(`\b`+m[1]+`\[`).FindAllString(source, -1)
		stores := regexp.MustCompile(`\b`+m[1]+`\[[^\]]*\] = `).FindAllString(source, -1)
		if len(uses) > len(stores) {
			names = append(names, m[1])
		}
	}
	return names
}

func TestShadersShareStorageOnlyThroughAtomics(t *testing.T) {
	const wrong = "var<storage, read_write> x: array<f32>; x[i] = 1.0; storageBarrier(); let y = x[0];"
	if incoherentReads(wrong) == nil {
		t.Error("a plain read after a storage barrier passed")
	}
	for _, op := range kernels.Names() {
		for _, c := range []kernels.Caps{{F64: true}, {FXC: true}} {
			for _, p := range kernels.Programs(op, c) {
				if names := incoherentReads(p.Source); names != nil {
					t.Errorf("%s: %s has a storage barrier, and reads %v without atomics", op, p.Entry, names)
				}
			}
		}
	}
}
