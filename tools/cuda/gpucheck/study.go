package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

var longReadFlags = strings.Fields("--error-model pacbio --band 32 --keep-phix --max-ee 4 --pool pooled")

// command runs gpukit as a user would, and returns how long that took.
func (b *bench) command(args ...string) time.Duration {
	cmd := exec.CommandContext(b.ctx, b.gpukit, args...)
	cmd.Stdout, cmd.Stderr = b.out, b.out
	began := time.Now()
	if err := cmd.Run(); err != nil {
		ok(fmt.Errorf("gpukit %s: %w", strings.Join(args, " "), err))
	}
	return time.Since(began)
}

// against denoises a simulated study on the device and on cpu, checks that the tables are equal, and
// compares the times. The times include start-up.
func (b *bench) against(title string, community *sample.Community, reads int, flags []string) {
	dir := must(os.MkdirTemp("", "gpu-check-"))
	defer func() { _ = os.RemoveAll(dir) }()
	ok(community.WriteFolder(dir, b.samples, reads))
	on := func(device string) ([]byte, time.Duration) {
		out := filepath.Join(dir, device)
		took := b.command(slices.Concat([]string{"amplicon", dir, "--device", device, "--out", out}, flags)...)
		return must(os.ReadFile(filepath.Join(out, "table.tsv"))), took
	}
	got, took := on(b.device)
	want, cpuTook := on("cpu")
	if !bytes.Equal(got, want) {
		b.wrong("%s: the table differs from cpu's", title)
		return
	}
	b.figure("%s, %s of %s: the same table in %s, %s than cpu", title, units.Of(b.samples, "samples"), units.Of(reads, "reads"),
		units.Duration(took), units.Factor(cpuTook.Seconds()/took.Seconds()))
}

func (b *bench) study() { b.against("PacBio", sample.PacBio(1), b.longReads, longReadFlags) }

// auto times the device named auto against cpu, to show whether automatic device selection is ever
// slower than staying on the CPU.
func (b *bench) auto() {
	b.against("MiSeq", sample.MiSeq(1), b.shortReads, nil)
	b.study()
}
