package tuning

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver"
)

func TestWinnersAreKeptByAdapterAndDriverVersion(t *testing.T) {
	t.Setenv("GPUKIT_TUNING", filepath.Join(t.TempDir(), "new", "tuning.json"))
	card := driver.Info{Device: "webgpu", Adapter: "Card", Driver: "Vulkan", DriverVersion: "550.1"}
	cpu := driver.Info{Device: "cpu", Adapter: "Processor", Driver: "AVX2"}
	for tile, device := range []driver.Info{card, card, cpu} {
		if err := Keep(device, "blur", "hash", map[string]int{"TILE": 1 + tile}); err != nil {
			t.Fatal(err)
		}
	}
	for device, want := range map[driver.Info]int{
		card: 2, cpu: 3,
		{Device: "webgpu", Adapter: "Card", Driver: "Vulkan", DriverVersion: "560.2"}:           0,
		{Device: "webgpu", Adapter: "Other", Driver: "Vulkan", DriverVersion: "550.1"}:          0,
		{Device: "auto", Adapter: "Processor", Driver: "AVX2"}:                                  3,
		{Device: "auto", Adapter: "Processor and Card", Driver: "AVX2", DriverVersion: "550.1"}: 2,
		{Device: "auto", Adapter: "Processor and Card", Driver: "AVX2", DriverVersion: "560.2"}: 3,
	} {
		if got, err := Best(device, "hash"); got["TILE"] != want || err != nil {
			t.Errorf("%+v: %v, %v; want %d", device, got, err, want)
		}
	}
	if all, _ := Winners(); len(all) != 2 {
		t.Errorf("stored %+v", all)
	}
}

func TestFormatOneOfTheWinnersIsRead(t *testing.T) {
	t.Setenv("GPUKIT_TUNING", samplePath)
	if got, err := Best(example, strings.Repeat("ab", 32)); got["TILE"] != 16 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDamagedWinnersAreNamedAndKept(t *testing.T) {
	t.Setenv("GPUKIT_TUNING", filepath.Join(t.TempDir(), "tuning.json"))
	path, _ := WinnersPath()
	for content, cause := range map[string]string{`{"format": 2}`: "format 2", `{"format": 1, "winners": [{"constants": {"N": 0.5}}]}`: "want a whole number"} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		err := Keep(example, "", "", nil)
		if kept, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) || string(kept) != content {
			t.Errorf("%s: %v", cause, err)
		}
	}
}
