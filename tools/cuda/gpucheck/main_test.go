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
	scripts := map[string]string{
		"gpukit": mockCommand, "gpu-check": measure, "tests/" + driverTests + "/test": "",
		"python3": "echo PyTorch is not installed; exit 77",
	}
	for _, s := range suites {
		scripts["tests/"+s.pkg+"/test"] = "test -x ./test && echo " + s.pkg + " on $GPUKIT_TEST_DEVICES"
	}
	for name, script := range scripts {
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
			"cuda: tests of built-in", "kernels on cuda at full", "PyTorch is not installed", "auto on auto", "compute-sanitizer is not on the PATH", "conformance on cuda", "gpukit/array on cuda", "gpukit/kernel on cuda", "gemm ran"}},
		{"true", "0", "-stand-ins -steps tests,study", 0, []string{"cuda: tests of built-in", "webgpu (software): tests of built-in", "study on cuda at full", "study on webgpu at small\n\n===="}},
		{"true", "3", "", exitFailed, []string{"Steps that FAILED: 1.", "passed   cuda: compare align", "FAILED   cuda: compare gemm: ", "exit status 3"}},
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
				wantInOrder(t, report, "did not finish", "passed   cuda: tests of built-in", "running  cuda: kernels", "conformance on cuda", "gpukit/array on cuda", "gpukit/kernel on cuda")
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if got := checkMain(ctx, bundle, []string{"-out", report}, io.Discard); got != exitUnfinished {
		t.Errorf("status %d", got)
	}
	wantInOrder(t, report, "passed   cuda: tests of built-in", "stopped  cuda: kernels", "half of it", "not run  auto")
}

func TestAWrongProductFailsTheStep(t *testing.T) {
	s := devtest.Open(t, "cpu")
	for roundoff, wrong := range map[float64]bool{0x1p-24: false, 0x1p-53: true} {
		b := &bench{scale: standInScale, ctx: t.Context(), out: io.Discard}
		if err := b.try(func(*bench) { multiply[float32](b, s, 48, roundoff) }); (err != nil) != wrong {
			t.Errorf("held to a roundoff of %g: %v", roundoff, err)
		}
	}
}

func TestASanitizerThatRefusesTheCardIsAbsent(t *testing.T) {
	bundle, report := mockBundle(t, "")
	for says, want := range map[string]string{"Error: Device not supported": "absent ", "Invalid __global__ write": "FAILED "} {
		if err := os.WriteFile(filepath.Join(bundle, "compute-sanitizer"), []byte("#!/bin/sh\necho "+says+"; exit 1\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		checkMain(t.Context(), bundle, []string{"-steps", "sanitizer", "-out", report}, io.Discard)
		wantInOrder(t, report, want+"  cuda: memcheck of arrays", want+"  cuda: racecheck of Go kernels")
	}
}

func TestSharesUseTheDevicesTimeAndWrongAnswersFail(t *testing.T) {
	for _, wrong := range []bool{false, true} {
		var out strings.Builder
		b := &bench{scale: standInScale, device: "cuda", out: &out}
		err := b.try(func(b *bench) {
			b.tabulate([]caseTiming{
				{By: "cuda", Case: "sum", timing: timing{Wall: 8e-6, Device: 2e-6}, Bytes: 1000, Wrong: wrong},
				{By: "CuPy", Case: "sum", timing: timing{Wall: 5e-6, Device: 3e-6}},
			}, 1e9)
		})
		if row := strings.Join(strings.Fields(out.String()), " "); (err != nil) != wrong || !strings.Contains(row, "sum 2 8 50% 3 (5)") {
			t.Errorf("with wrong=%v: %v\n%s", wrong, err, &out)
		}
	}
}
