package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
)

// gpuNames lists the GPU devices, in the order in which they are checked.
var gpuNames = []string{"cuda", "webgpu"}

// minStep and maxStep bound a step's time limit. Within these bounds the limit is half of the
// remaining time, so that a step that hangs leaves time for the others.
const minStep, maxStep = 30 * time.Second, 20 * time.Minute

// A stepState says how far a step has got.
type stepState string

const (
	pending stepState = "not run"
	running stepState = "running"
	passed  stepState = "passed"
	failed  stepState = "FAILED"
	stopped stepState = "stopped"
	absent  stepState = "absent" // the step's device or tool is missing
)

// A checkStep is one program that the check runs.
type checkStep struct {
	title    string
	args     []string
	env      []string
	folder   string // the folder of the bundle to run in, where a test finds its data
	untimed  bool   // the step measures nothing, so it may run beside others
	absentIf string // if the step fails and prints this, its tool cannot work on this machine

	state  stepState
	remark string
	output string
}

// A check is one run of the steps.
type check struct {
	bundle, path    string
	kinds, required []string
	budget          time.Duration
	standIns        bool
	log             io.Writer

	version string
	gpus    []gpukit.Device // the GPUs being checked
	steps   []*checkStep
	mu      sync.Mutex // guards the steps' results and the report while steps run
}

// run runs the steps and records their results in the report. It returns an error only if the report
// cannot be written.
func (c *check) run(ctx context.Context) error {
	if err := c.save(); err != nil {
		return err
	}
	c.findDevices(ctx)
	if c.count(failed) > 0 {
		return c.save() // stop at once, so that time on a borrowed card can go to fixing the problem
	}
	for _, name := range c.kinds {
		for _, s := range kinds[slices.Index(kindNames(), name)].plan(ctx, c) {
			c.add(s)
		}
	}
	var untimed errgroup.Group
	untimed.SetLimit(runtime.NumCPU())
	for _, s := range c.steps {
		if s.untimed {
			untimed.Go(func() error { return c.perform(ctx, s) })
		} else if err := errors.Join(untimed.Wait(), c.perform(ctx, s)); err != nil {
			return err
		}
	}
	return errors.Join(untimed.Wait(), c.save())
}

func (c *check) add(s checkStep) {
	if s.state == "" {
		s.state = pending
	}
	c.steps = append(c.steps, &s)
}

// program returns the path of a program of the bundle.
func (c *check) program(name string) string { return filepath.Join(c.bundle, name) }

// command returns a command that runs in the bundle's folder.
func (c *check) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.WaitDelay = c.bundle, 2*time.Second
	cmd.Env = append(os.Environ(), "CI=", "NO_COLOR=1")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// perform runs a step unless it is absent or the check has been stopped.
func (c *check) perform(ctx context.Context, s *checkStep) error {
	if s.state != pending || ctx.Err() != nil {
		return nil
	}
	err := c.update(func() {
		fmt.Fprintln(c.log, "checking:", s.title)
		s.state = running
	})
	if err != nil {
		return err
	}
	allowed := maxStep
	if end, limited := ctx.Deadline(); limited {
		allowed = min(max(time.Until(end)/2, minStep), maxStep)
	}
	ctx, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	began := time.Now()
	cmd := c.command(ctx, s.args...)
	cmd.Dir, cmd.Env = c.program(s.folder), append(cmd.Env, s.env...)
	output, err := cmd.CombinedOutput()
	return c.update(func() {
		s.output, s.remark = string(output), time.Since(began).Round(100*time.Millisecond).String()
		switch {
		case err == nil:
			s.state = passed
		case s.absentIf != "" && strings.Contains(s.output, s.absentIf):
			s.state, s.remark = absent, filepath.Base(s.args[0])+" says: "+s.absentIf
		case ctx.Err() != nil && !strings.Contains(s.output, "--- FAIL"):
			s.state = stopped
		case cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == exitAbsent:
			s.state, s.remark = absent, strings.TrimSpace(s.output)
		default:
			s.state, s.remark = failed, s.remark+", "+err.Error()
		}
	})
}

// update changes a step's results, and saves the report.
func (c *check) update(change func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	return c.save()
}

// findDevices chooses the GPUs to check. Each GPU that cannot be used gets a line in the report, with
// the reason.
func (c *check) findDevices(ctx context.Context) {
	version, _ := c.command(ctx, c.program("gpukit"), "--version").Output()
	c.version = strings.TrimSpace(string(version))
	var devices []gpukit.Device
	list, err := c.command(ctx, c.program("gpukit"), "devices", "--json").Output()
	if err == nil {
		err = json.Unmarshal(list, &devices)
	}
	if err != nil {
		c.add(checkStep{title: "list the devices", state: failed, remark: err.Error(), output: string(list)})
		return
	}
	smi, _ := c.command(ctx, "nvidia-smi", "--format=csv", "--query-gpu=name,driver_version,memory.total,compute_cap").Output()
	c.add(checkStep{title: "list the devices", state: passed, output: string(list) + string(smi)})
	for _, name := range gpuNames {
		d := gpukit.Device{Problem: "this build does not know it"}
		if i := slices.IndexFunc(devices, func(d gpukit.Device) bool { return d.Device == name }); i >= 0 {
			d = devices[i]
		}
		if isStandIn(d.Info) && !c.standIns {
			d.Usable, d.Problem = false, d.Adapter+" is not hardware"
		}
		switch {
		case d.Usable:
			c.gpus = append(c.gpus, d)
		case slices.Contains(c.required, name):
			c.add(checkStep{title: name + " is required", state: failed, remark: d.Problem})
		default:
			c.add(checkStep{title: name, state: absent, remark: d.Problem})
		}
	}
}

func isStandIn(info gpukit.Info) bool { return info.Software || info.Emulated }
