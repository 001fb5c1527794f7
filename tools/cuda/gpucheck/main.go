// Command gpucheck tests and measures the hardware of this machine and writes
// one report. It runs the programs that `make gpu-check-bundle` puts beside it,
// and needs neither Go nor a network.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

// stepLimit ends a step that hangs, so that the report is still written.
const stepLimit = 20 * time.Minute

// A check gathers the report: a line for each step, and then their outputs.
type check struct {
	ctx              context.Context
	bundle           string
	budget           time.Duration
	standIns         bool
	summary, details bytes.Buffer
	failures         int
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	c := &check{ctx: ctx, bundle: filepath.Dir(self)}
	out := flag.String("out", "gpu-check.txt", "the report")
	flag.DurationVar(&c.budget, "budget", 15*time.Second, "time for each workload on each device")
	flag.BoolVar(&c.standIns, "stand-ins", false, "also check software adapters and the emulated driver")
	flag.Parse()

	// Finding out now that the report cannot be written saves the whole run.
	probe := *out + ".probe"
	if err := atomicfile.WriteBytes(probe, nil); err != nil {
		log.Fatal(err)
	}
	_ = os.Remove(probe)

	head := c.all()
	if err := atomicfile.WriteBytes(*out, append([]byte(head), c.details.Bytes()...)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\nThe report is %s.\n", head, *out)
	if c.failures > 0 {
		os.Exit(1)
	}
}

// command prepares a program of the bundle. Test binaries look for their data
// from their package's folder, so each runs where it lies.
func (c *check) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.bundle, program), args...)
	cmd.Dir, cmd.WaitDelay = filepath.Dir(cmd.Path), 5*time.Second
	cmd.Env = append(os.Environ(), "CI=", "NO_COLOR=1")
	return cmd
}

func (c *check) record(title string, output []byte, err error) {
	verdict := "passed"
	if err != nil {
		verdict, title = "FAILED", fmt.Sprintf("%s (%v)", title, err)
		c.failures++
	}
	fmt.Fprintf(&c.summary, "%s  %s\n", verdict, title)
	fmt.Fprintf(&c.details, "\n==== %s: %s\n%s", title, verdict, output)
}

func (c *check) step(title string, env []string, program string, args ...string) {
	log.Println("checking:", title)
	ctx, cancel := context.WithTimeout(c.ctx, stepLimit)
	defer cancel()
	cmd := c.command(ctx, program, args...)
	cmd.Env = append(cmd.Env, env...)
	output, err := cmd.CombinedOutput()
	c.record(title, output, err)
}

// all runs every step and returns the head of the report.
func (c *check) all() string {
	version, _ := c.command(c.ctx, "gpukit", "--version").Output()
	c.step("list the devices", nil, "gpukit", "devices")
	if smi, err := exec.CommandContext(c.ctx, "nvidia-smi", "--format=csv", "--query-gpu=name,driver_version,memory.total,compute_cap").Output(); err == nil {
		fmt.Fprintf(&c.details, "\n==== nvidia-smi\n%s", smi)
	}
	var devices []gpukit.Device
	list, err := c.command(c.ctx, "gpukit", "devices", "--json").Output()
	if err == nil {
		err = json.Unmarshal(list, &devices)
	}
	if err != nil {
		c.record("read the list of devices", list, err)
	}

	var cards []string
	for _, d := range devices {
		standIn := d.Software || d.Emulated
		switch {
		case d.Device == "reference":
		case !d.Usable:
			fmt.Fprintf(&c.summary, "absent  %s: %s\n", d.Device, d.Problem)
		case standIn && !c.standIns:
			fmt.Fprintf(&c.summary, "unused  %s: it is not hardware\n", d.Label())
		default:
			c.device(d)
			if !standIn && d.Device != "cpu" {
				cards = append(cards, d.Device+" on "+d.Adapter)
			}
		}
	}

	verdict, hardware := "Every step passed.", "No hardware GPU was checked."
	if c.failures > 0 {
		verdict = fmt.Sprintf("Steps that FAILED: %d.", c.failures)
	}
	if len(cards) > 0 {
		hardware = "Hardware GPUs checked: " + strings.Join(cards, "; ") + "."
	}
	return fmt.Sprintf("gpu-check, %s, %s/%s\n%s\n%s %s\n\n%s", time.Now().UTC().Format(time.DateOnly), runtime.GOOS, runtime.GOARCH,
		version, verdict, hardware, &c.summary)
}

func (c *check) device(d gpukit.Device) {
	if d.Device == "cuda" {
		c.step(d.Label()+": driver tests", nil, "internal/driver/cuda/test", "-test.v")
	}
	c.step(d.Label()+": conformance suite", []string{"GPUKIT_TEST_DEVICES=" + d.Device}, "internal/testkit/conformance/test", "-test.v")
	for _, w := range c.workloads() {
		c.step(d.Label()+": compare "+w, nil, "gpukit", "compare", w, "--device", d.Device, "--budget", c.budget.String())
	}
}

// workloads asks the command, by its shell completion, what it can compare.
func (c *check) workloads() (names []string) {
	lines, err := c.command(c.ctx, "gpukit", "__complete", "compare", "").Output()
	for line := range strings.Lines(string(lines)) {
		if name, _, described := strings.Cut(line, "\t"); described {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		c.record("list the workloads", lines, errors.Join(err, errors.New("there are none")))
	}
	return names
}
