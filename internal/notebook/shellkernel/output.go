package shellkernel

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gpukit-go/gpukit/internal/files/inputlog"
	"github.com/gpukit-go/gpukit/internal/notebook/cell"
	"github.com/gpukit-go/gpukit/internal/notebook/wire"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/report/display"
	"github.com/gpukit-go/gpukit/repl"
)

const (
	stdout, stderr = "stdout", "stderr"

	// Text is collected for up to flushInterval, because Jupyter drops the output of a kernel that
	// sends more than 1,000 messages a second.
	flushInterval = 50 * time.Millisecond
)

// An output publishes what the running cell shows. Notes and progress can come from any goroutine.
type output struct {
	send func(wire.Channel, wire.Message)
	// forReport is set while `gpukit report` runs the notebook. Outputs then carry the digests of
	// their data.
	forReport bool

	mu           sync.Mutex
	ctx          context.Context // of the running cell
	request      *wire.Message   // nil between cells, and for a silent cell
	stream       string          // the stream that text belongs to
	text         strings.Builder // written, and not yet published
	notes        map[string]bool // each note is shown once in a cell
	shownFailure bool            // the cell has shown a comparison that failed

	barID    string    // the display that holds the progress bar, or "" if none is shown
	barDrawn time.Time // when the bar was last drawn, or its stage began
}

func newOutput(send func(wire.Channel, wire.Message)) *output {
	return &output{send: send, forReport: os.Getenv(inputlog.Env) != "", notes: map[string]bool{}}
}

// begin directs the output to the cell of request, and returns the context for that cell.
func (o *output) begin(ctx context.Context, request wire.Message, silent bool) context.Context {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !cell.Headless() {
		ctx = progress.WithSteps(ctx, o.step)
	}
	o.ctx, o.shownFailure = ctx, false
	clear(o.notes)
	if !silent {
		o.request = &request
	}
	return ctx
}

func (o *output) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	o.request, o.barID, o.barDrawn = nil, "", time.Time{}
}

// show is the shell's Config.Display.
func (o *output) show(value any) error {
	if formatted, ok := value.(display.Formatted); ok && !o.forReport {
		value = formatted.Shown // its Data serves only the digest, and hashing it would read whole tensors
	}
	if text, ok := value.(string); ok {
		o.write(stdout, text+"\n")
		return nil
	}
	outputs, err := display.Of(o.ctx, value)
	for _, shown := range outputs {
		o.shownFailure = o.shownFailure || shown.Facts.Failure != ""
		o.publish("display_data", displayData(shown))
	}
	return err
}

func displayData(shown display.Output) wire.Object {
	data, metadata := display.Bundle[string](shown)
	return wire.Object{"data": data, "metadata": metadata}
}

// recordVerdict makes a report fail if a comparison failed in a cell that did not show it.
func (o *output) recordVerdict(cell int, verdict error) {
	if verdict != nil && o.forReport && !o.shownFailure {
		facts := display.Facts{Kind: "verdict", Failure: fmt.Sprintf("cell %d: %v", cell, verdict), ParityFailed: errors.Is(verdict, repl.ErrParity)}
		o.publish("display_data", displayData(display.Output{Text: facts.Failure, Facts: facts}))
	}
}

func (o *output) note(text string) {
	o.mu.Lock()
	shown := o.notes[text]
	o.notes[text] = true
	o.mu.Unlock()
	if !shown {
		o.write(stderr, "note: "+text+"\n")
	}
}

// write adds text to a stream. It is published soon, and before any other output.
func (o *output) write(stream, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.request == nil {
		return
	}
	if stream != o.stream {
		o.flush()
	}
	if o.text.Len() == 0 {
		time.AfterFunc(flushInterval, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.flush()
		})
	}
	o.stream = stream
	o.text.WriteString(text)
}

// publish sends a message about the running cell.
func (o *output) publish(kind string, content wire.Object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	o.sendToCell(kind, content)
}

// flush publishes the text that has been written. The caller holds mu.
func (o *output) flush() {
	if o.text.Len() > 0 {
		o.sendToCell("stream", wire.Object{"name": o.stream, "text": o.text.String()})
		o.text.Reset()
	}
}

func (o *output) sendToCell(kind string, content wire.Object) {
	if o.request != nil {
		o.send(wire.IOPub, o.request.Response(kind, content))
	}
}

// step draws the cell's progress bar, or empties it when a stage is finished.
func (o *output) step(stage string, done, total int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case done >= total:
		if o.barID != "" && !o.barDrawn.IsZero() {
			o.drawBar("")
		}
		o.barDrawn = time.Time{}
	case o.barDrawn.IsZero():
		o.barDrawn = time.Now()
	case time.Since(o.barDrawn) >= display.BarInterval:
		o.drawBar(display.ProgressBar(stage, done, total))
		o.barDrawn = time.Now()
	}
}

func (o *output) drawBar(markup string) {
	kind := "update_display_data"
	if o.barID == "" {
		kind, o.barID = "display_data", rand.Text()
	}
	content := displayData(display.Output{HTML: markup, Facts: display.Facts{Kind: "widget"}})
	content["transient"] = wire.Object{"display_id": o.barID}
	o.flush()
	o.sendToCell(kind, content)
}
