package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// mockCommand answers for a machine with a card and a software Vulkan adapter.
const mockCommand = `case "$*" in
"devices --json") echo '[{"device":"webgpu","usable":true,"software":true},{"device":"cuda","adapter":"a card","usable":'$USABLE',"problem":"no driver"}]' ;;
__complete*) printf 'align\tone\ngemm\ttwo\n:4\n' ;;
"compare gemm"*) echo "gemm ran"; exit $STATUS ;;
esac`

func TestReport(t *testing.T) {
	bundle := t.TempDir()
	for name, script := range map[string]string{
		"gpukit": mockCommand, "internal/driver/cuda/test": "", "internal/testkit/conformance/test": "echo suite on $GPUKIT_TEST_DEVICES",
	} {
		path := filepath.Join(bundle, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		usable, status string
		failures       int
		want           []string
	}{
		{"true", "0", 0, []string{"Every step passed. Hardware GPUs checked: cuda on a card.", "suite on cuda", "gemm ran", "unused  webgpu (software)"}},
		{"true", "3", 1, []string{"Steps that FAILED: 1.", "passed  cuda: compare align", "FAILED  cuda: compare gemm (exit status 3)"}},
		{"false", "0", 0, []string{"No hardware GPU was checked.", "absent  cuda: no driver"}},
		{"garbled", "0", 1, []string{"FAILED  read the list of devices"}},
	} {
		t.Setenv("USABLE", c.usable)
		t.Setenv("STATUS", c.status)
		run := &check{ctx: t.Context(), bundle: bundle}
		report := run.all() + run.details.String()
		for _, want := range c.want {
			if !strings.Contains(report, want) || run.failures != c.failures {
				t.Errorf("want %q and %d failures, got %d:\n%s", want, c.failures, run.failures, report)
			}
		}
	}
}
