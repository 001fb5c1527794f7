package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

// figureMark is the prefix of the output lines that the report repeats in its summary.
const figureMark = "* "

func (c *check) count(states ...stepState) (n int) {
	for _, s := range c.steps {
		if slices.Contains(states, s.state) {
			n++
		}
	}
	return n
}

func (c *check) verdict() string {
	var parts, cards []string
	if n := c.count(failed); n > 0 {
		parts = append(parts, fmt.Sprintf("Steps that FAILED: %d.", n))
	}
	if n := c.count(pending, running, stopped); n > 0 {
		parts = append(parts, fmt.Sprintf("Steps that did not finish: %d.", n))
	}
	for _, d := range c.gpus {
		if !isStandIn(d.Info) {
			cards = append(cards, d.Device+" on "+d.Adapter)
		}
	}
	if cards == nil {
		return strings.Join(append(parts, "NO HARDWARE GPU WAS CHECKED."), " ")
	}
	if parts == nil {
		parts = []string{"Every step passed."}
	}
	return strings.Join(parts, " ") + " Hardware GPUs: " + strings.Join(cards, "; ") + "."
}

// head returns the report's summary: the verdict, and a line for each step with its figures.
func (c *check) head() string {
	var b strings.Builder
	fmt.Fprintf(&b, "gpu-check, %s, %s/%s\n%s\n%s\n\n", time.Now().UTC().Format(time.DateOnly), runtime.GOOS, runtime.GOARCH, c.version, c.verdict())
	for _, s := range c.steps {
		fmt.Fprintf(&b, "%-7s  %s\n", s.state, strings.TrimSuffix(s.title+": "+s.remark, ": "))
		for line := range strings.Lines(s.output) {
			if strings.HasPrefix(line, figureMark) {
				b.WriteString("           " + strings.TrimRight(line[len(figureMark):], " \n") + "\n")
			}
		}
	}
	return b.String()
}

// save replaces the report atomically, so the file is complete however the check ends.
func (c *check) save() error {
	text := c.head()
	for _, s := range c.steps {
		if s.output != "" {
			text += fmt.Sprintf("\n==== %s: %s\n%s", s.title, s.state, s.output)
		}
	}
	return atomicfile.WriteBytes(c.path, []byte(text))
}
