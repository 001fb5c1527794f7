package main

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// asCommand makes the test binary run main with the arguments after its flags.
var asCommand = flag.Bool("as-command", false, "be the gpukit command")

func TestAsCommand(t *testing.T) {
	if *asCommand {
		os.Args = append(os.Args[:1], flag.Args()...)
		main()
	}
	if got := finish(t, inShell(t, `gpukit --version`)); got.status != 0 || !strings.HasPrefix(got.stdout, "gpukit version") {
		t.Errorf("%+v", got)
	}
}

// inShell returns a script in which gpukit is a real process, on two CPU threads.
func inShell(t *testing.T, script string) *exec.Cmd {
	const define = `gpukit() { GOMAXPROCS=2 "$0" -test.run='^TestAsCommand$' -as-command -- --device cpu "$@"; }; `
	return exec.CommandContext(t.Context(), "sh", "-c", define+script, devtest.Must(os.Executable()))
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
