package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// mockCommand answers for a machine with a card and a software Vulkan adapter.
const mockCommand = `case "$*" in
"devices --json") echo '[{"device":"webgpu","adapter":"lavapipe","usable":true,"software":true},{"device":"cuda","adapter":"a card","usable":'$USABLE',"problem":"no driver"}]' ;;
__complete*) printf 'align\tone\ngemm\ttwo\n:4\n' ;;
"compare gemm"*) echo "gemm ran"; exit $STATUS ;;
esac`

// mockBundle returns a folder of scripts in place of programs, which is all of the PATH.
func mockBundle(t *testing.T, measure string) (bundle, report string) {
	bundle = t.TempDir()
	for name, script := range map[string]string{
		"gpukit": mockCommand, "gpu-check": measure, driverTests: "", conformance: "echo suite on $GPUKIT_TEST_DEVICES",
		"python3": "echo PyTorch is not installed; exit 77",
	} {
		path := filepath.Join(bundle, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bundle)
	t.Setenv("USABLE", "true")
	return bundle, filepath.Join(t.TempDir(), "report.txt")
}

// wantInOrder fails unless the report holds the texts one after another.
func wantInOrder(t *testing.T, path string, texts ...string) {
	t.Helper()
	report := string(devtest.Must(os.ReadFile(path)))
	rest := report
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Errorf("%q is missing or out of order in:\n%s", text, report)
			return
		}
	}
}

func TestReport(t *testing.T) {
	bundle, report := mockBundle(t, `echo "* $2 on $3 at $4"`)
	for _, c := range []struct {
		usable, status, flags string
		exit                  int
		want                  []string
	}{
		{"true", "0", "-require cuda", 0, []string{"Every step passed. Hardware GPUs: cuda on a card.", "absent   webgpu: lavapipe is not hardware",
			"cuda: conformance", "kernels on cuda at full", "PyTorch is not installed", "auto on auto", "compute-sanitizer is not on the PATH", "suite on cuda", "gemm ran"}},
		{"true", "0", "-stand-ins -steps tests,study", 0, []string{"cuda: conformance", "webgpu (software): conformance", "study on cuda at full", "study on webgpu at small\n\n===="}},
		{"true", "3", "", exitFailed, []string{"Steps that FAILED: 1.", "passed   cuda: compare align", "FAILED   cuda: compare gemm: exit status 3"}},
		{"false", "0", "", 0, []string{"\nNO HARDWARE GPU WAS CHECKED.", "absent   cuda: no driver", "cpu: compare gemm"}},
		{"true", "0", "-require cuda,webgpu", exitFailed, []string{"FAILED   webgpu is required: lavapipe is not hardware"}},
		{"garbled", "0", "", exitFailed, []string{"FAILED   list the devices"}},
		{"true", "0", "-steps all", exitUsage, nil},
	} {
		t.Setenv("USABLE", c.usable)
		t.Setenv("STATUS", c.status)
		if got := checkMain(t.Context(), bundle, append(strings.Fields(c.flags), "-out", report), io.Discard); got != c.exit {
			t.Errorf("%+v: status %d", c, got)
		}
		wantInOrder(t, report, c.want...)
	}
}

func TestAStoppedCheckLeavesItsReport(t *testing.T) {
	bundle, report := mockBundle(t, `echo "* half of it"; : >started; exec /bin/sleep 600`)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(bundle, "started")); err == nil {
				// This is what kill -9 would leave.
				wantInOrder(t, report, "did not finish", "passed   cuda: conformance", "running  cuda: kernels", "suite on cuda")
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if got := checkMain(ctx, bundle, []string{"-out", report}, io.Discard); got != exitUnfinished {
		t.Errorf("status %d", got)
	}
	wantInOrder(t, report, "passed   cuda: conformance", "stopped  cuda: kernels", "half of it", "not run  auto")
}

func TestAWrongProductFailsTheStep(t *testing.T) {
	s, b := devtest.Open(t, "cpu"), &bench{scale: standInScale, ctx: t.Context(), out: io.Discard}
	for roundoff, wrong := range map[float64]bool{0x1p-24: false, 0x1p-53: true} {
		if err := b.try(func(*bench) { multiply[float32](b, s, 48, roundoff) }); (err != nil) != wrong {
			t.Errorf("held to a roundoff of %g: %v", roundoff, err)
		}
	}
}
