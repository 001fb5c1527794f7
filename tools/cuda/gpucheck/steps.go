package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
)

// exitAbsent is the exit status of a step that lacks a tool. The step's output names the tool.
const exitAbsent = 77

// driverTests is the package of the CUDA driver's tests, and suites are the packages whose tests run on
// any device. The bundle holds each package's tests as the program tests/PACKAGE/test.
const driverTests = "internal/driver/cuda"

var suites = []struct{ title, pkg string }{
	{"built-in operations", "internal/testkit/conformance"},
	{"generated code's arithmetic", "internal/compiler/gpu"},
	{"arrays", "gpukit/array"},
	{"Go kernels", "gpukit/kernel"},
}

// A stepKind is a group of steps, under the name that the flag -steps takes.
type stepKind struct {
	name string
	plan func(context.Context, *check) []checkStep
}

// kinds lists the groups of steps in their default order: first the correctness checks, then the
// measurements at sizes that fill a card, then the steps that are slow or need other tools.
var kinds = []stepKind{
	{"tests", perGPU(testSteps)},
	{"cpu", func(_ context.Context, c *check) []checkStep { return testSteps(c, cpu) }},
	{"kernels", perGPU(measured("kernels", "kernels at sizes that fill the card, against its peaks"))},
	{"cublas", perGPU(cublasSteps)},
	{"own", perGPU(measured("own", "arrays and a Go kernel, with device time (and wall time)"))},
	{"study", perGPU(measured("study", "a long-read study, against cpu"))},
	{"auto", autoSteps},
	{"compare", compareSteps},
	{"sanitizer", perGPU(sanitizerSteps)},
}

var cpu = gpukit.Device{Info: gpukit.Info{Device: "cpu"}}

func kindNames() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

func perGPU(plan func(*check, gpukit.Device) []checkStep) func(context.Context, *check) []checkStep {
	return func(_ context.Context, c *check) (steps []checkStep) {
		for _, d := range c.gpus {
			steps = append(steps, plan(c, d)...)
		}
		return steps
	}
}

func testSteps(c *check, d gpukit.Device) (steps []checkStep) {
	if d.Device == "cuda" {
		steps = append(steps, c.testStep(d, "tests of the driver", driverTests))
		older := c.testStep(d, "tests of the kernels for cards before Hopper", suites[0].pkg)
		older.args, older.env = append(older.args, "-test.run", "Align"), []string{"GPUKIT_TEST_DEVICES=cuda+older"}
		steps = append(steps, older)
	}
	for _, s := range suites {
		steps = append(steps, c.testStep(d, "tests of "+s.title, s.pkg))
	}
	return steps
}

// testStep plans the tests of one package on a device, optionally under a tool with its arguments.
func (c *check) testStep(d gpukit.Device, title, pkg string, tool ...string) checkStep {
	folder := "tests/" + pkg
	return checkStep{
		title: d.Label() + ": " + title, folder: folder, untimed: true,
		args: append(tool, c.program(folder+"/test"), "-test.v"), env: []string{"GPUKIT_TEST_DEVICES=" + d.Device},
	}
}

// measured returns a function that plans one step for a device. The step runs this program's measure
// subcommand for the measurement named by the parameter what.
func measured(what, title string) func(*check, gpukit.Device) []checkStep {
	return func(c *check, d gpukit.Device) []checkStep {
		return []checkStep{{title: d.Label() + ": " + title, args: []string{c.program("gpu-check"), measureCommand, what, d.Device, scaleOf(d)}}}
	}
}

func scaleOf(d gpukit.Device) string {
	if isStandIn(d.Info) {
		return smallScale
	}
	return "full"
}

func autoSteps(_ context.Context, c *check) []checkStep {
	if c.gpus == nil {
		return nil
	}
	return []checkStep{{title: "auto against cpu", args: []string{c.program("gpu-check"), measureCommand, "auto", "auto", scaleOf(c.gpus[0])}}}
}

// withTool returns s, marked as absent if its program is not on the PATH.
func withTool(s checkStep) checkStep {
	if _, err := exec.LookPath(s.args[0]); err != nil {
		s.state, s.remark = absent, s.args[0]+" is not on the PATH"
	}
	return s
}

func cublasSteps(_ *check, d gpukit.Device) []checkStep {
	if d.Device != "cuda" || d.Emulated {
		return nil
	}
	args := []string{"python3", "-c", peersScript, "cublas"}
	for _, n := range fullScale.gemm {
		args = append(args, fmt.Sprint(n))
	}
	return []checkStep{withTool(checkStep{title: "cuBLAS through PyTorch, with TF32 off", args: args})}
}

func sanitizerSteps(c *check, d gpukit.Device) (steps []checkStep) {
	if d.Device != "cuda" || d.Emulated {
		return nil
	}
	for _, tool := range []string{"memcheck", "racecheck"} {
		for _, suite := range suites {
			s := c.testStep(d, tool+" of "+suite.title, suite.pkg, "compute-sanitizer", "--tool", tool, "--error-exitcode", "1")
			s.args = append(s.args, "-test.short")
			s.absentIf = "Device not supported" // what the tool says under gVisor
			steps = append(steps, withTool(s))
		}
	}
	return steps
}

// compareSteps plans a step for each workload of `gpukit compare`. It gets their names from the
// command's shell completion.
func compareSteps(ctx context.Context, c *check) (steps []checkStep) {
	lines, err := c.command(ctx, c.program("gpukit"), "__complete", "compare", "").Output()
	var names []string
	for line := range strings.Lines(string(lines)) {
		if name, _, described := strings.Cut(line, "\t"); described {
			names = append(names, name)
		}
	}
	if names == nil {
		return []checkStep{{title: "list the workloads", state: failed, remark: errors.Join(err, errors.New("there are none")).Error(), output: string(lines)}}
	}
	devices := slices.Clone(c.gpus)
	if devices == nil {
		devices = []gpukit.Device{cpu}
	}
	for _, d := range devices {
		for _, name := range names {
			args := []string{c.program("gpukit"), "compare", name, "--device", d.Device, "--budget", c.budget.String(), "--parity-budget", c.budget.String()}
			steps = append(steps, checkStep{title: d.Label() + ": compare " + name, args: args})
		}
	}
	return steps
}
