package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

var (
	//go:embed cases.star
	casesScript string
	//go:embed own.star
	ownScript string
	//go:embed peers.py
	peersScript string
)

// A caseTiming is a line of the output of own.star or peers.py.
type caseTiming struct {
	By, Case string // By is a device or a peer
	timing
	Bytes float64
	Wrong bool // the answer differs from cpu's
}

// own times users' own computations, which are array expressions and a Go kernel. It compares them with
// cpu and, on cuda, with CuPy and PyTorch if they are installed.
func (b *bench) own() {
	dir := must(os.MkdirTemp("", "gpu-check-"))
	defer func() { _ = os.RemoveAll(dir) }()
	script := filepath.Join(dir, "own.star")
	rows, cols := b.values/b.width, b.width
	ok(os.WriteFile(script, fmt.Appendf(nil, "gpu, rows, cols, runs = %q, %d, %d, %d\n%s%s", b.device, rows, cols, b.runs, casesScript, ownScript), 0o600))
	timings := b.timings(b.gpukit, "run", "--device", "cpu", script)
	if _, err := exec.LookPath("python3"); err == nil && b.peers {
		timings = append(timings, b.timings("python3", "-c", peersScript, "arrays", casesScript, fmt.Sprint(rows), fmt.Sprint(cols), fmt.Sprint(b.runs))...)
	}
	s := b.open(b.device)
	defer func() { _ = s.Close() }()
	b.tabulate(timings, b.peaks(s).bandwidth)
}

// timings runs a program that prints a caseTiming on each line. If the program fails, so does the step,
// but the timings that it has printed are kept.
func (b *bench) timings(program string, args ...string) (timings []caseTiming) {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Stderr = b.out
	output, err := cmd.Output()
	if err != nil {
		b.wrong("%s: %v", filepath.Base(program), err)
	}
	for line := range bytes.Lines(output) {
		var t caseTiming
		ok(json.Unmarshal(line, &t))
		timings = append(timings, t)
	}
	return timings
}

// tabulate reports a row for each case that ran on the device.
func (b *bench) tabulate(timings []caseTiming, bandwidth float64) {
	table := layout.Table{Header: []string{"on " + units.Count(b.values) + " float32", "device µs", "wall µs", "of bandwidth"}}
	var rivals []string
	for _, t := range timings {
		if t.By != b.device && !slices.Contains(rivals, t.By) {
			rivals = append(rivals, t.By)
			table.Header = append(table.Header, t.By+" µs")
		}
	}
	for _, t := range timings {
		if t.By != b.device {
			continue
		}
		if t.Wrong {
			b.wrong("%s differs from cpu's answer", t.Case)
		}
		row := []string{t.Case, microseconds(t.Device), microseconds(t.Wall), ""}
		if bandwidth > 0 {
			row[3] = units.Percent(t.Bytes / t.seconds() / bandwidth)
		}
		for _, rival := range rivals {
			cell := ""
			if i := slices.IndexFunc(timings, func(r caseTiming) bool { return r.By == rival && r.Case == t.Case }); i >= 0 {
				cell = timings[i].String()
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	for line := range strings.Lines(table.Text()) {
		b.figure("%s", strings.TrimRight(line, "\n"))
	}
}
