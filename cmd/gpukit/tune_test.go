package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine/tuning"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestTuneStoresWhatItMeasures(t *testing.T) {
	gpu := devtest.Open(t, "webgpu").Info()
	path := filepath.Join(t.TempDir(), "tuning.json")
	t.Setenv("GPUKIT_TUNING", path)
	if got := runCLI(t, "", "tune", "--device", "webgpu", "--limit", "1ns"); got.status != 0 || !strings.Contains(got.stdout, gpu.Label()) {
		t.Fatalf("%+v", got)
	}
	if stored, err := tuning.Crossovers(driver.Info(gpu)); err != nil || stored["gemm.multiply"] <= 0 || stored["align.compare"] <= 0 {
		t.Errorf("stored %v, %v", stored, err)
	}

	if err := os.WriteFile(path, []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	if got := runCLI(t, "", "tune"); got.status != exitFailure || !strings.Contains(got.stderr, "--reset") {
		t.Errorf("with a damaged file: %+v", got)
	}
	got := runCLI(t, "", "tune", "--reset")
	if stored, err := tuning.Crossovers(driver.Info(gpu)); got.status != 0 || stored != nil || err != nil {
		t.Errorf("after --reset: %v, %v, %+v", stored, err, got)
	}
}
