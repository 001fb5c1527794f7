package main

import (
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m) }

// An outcome is what one command line did.
type outcome struct {
	stdout, stderr string
	status         int
}

// runCLI runs a command line in this process.
func runCLI(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := execute(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{stdout.String(), stderr.String(), status}
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	for _, args := range [][]string{{"--no-such-flag"}, {"devices", "--threads", "-1"}, {"devices", "--threads", "100000000"}} {
		if got := runCLI(t, "", args...); got.status != exitUsage || !strings.Contains(got.stderr, "--help") {
			t.Errorf("%v: %+v", args, got)
		}
	}
}
