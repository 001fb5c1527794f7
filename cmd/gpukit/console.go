package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gpukit-go/gpukit/gpukit"
)

// A console writes notes to standard error, and a progress bar if that is a
// terminal.
type console struct {
	w        io.Writer
	terminal bool

	mu    sync.Mutex
	stage string
	bar   *progressbar.ProgressBar
}

func newConsole(w io.Writer) *console { return &console{w: w, terminal: isTerminal(w)} }

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (c *console) attach(ctx context.Context) context.Context {
	ctx = gpukit.WithNotes(ctx, c.note)
	if c.terminal {
		ctx = gpukit.WithProgress(ctx, c.step)
	}
	return ctx
}

func (c *console) note(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropBar()
	_, _ = fmt.Fprintln(c.w, "note:", text)
}

func (c *console) step(stage string, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if done >= total || stage != c.stage || c.bar != nil && c.bar.GetMax() != total {
		c.dropBar()
	}
	if done >= total {
		return
	}
	if c.bar == nil {
		c.stage = stage
		c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(c.w), progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWidth(30), progressbar.OptionShowCount(), progressbar.OptionThrottle(80*time.Millisecond))
	}
	_ = c.bar.Set(done)
}

func (c *console) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropBar()
}

func (c *console) dropBar() {
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}
