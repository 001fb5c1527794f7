// Package nb shows gpukit's values in a notebook that runs on the kernel of
// `gpukit notebook`. A cell usually reads:
//
//	%%
//	ctx, s := nb.Start()
//	w := nb.Must(s.Upload(ctx, weights, 2, 2))
//	nb.Show(w, s.Stats())
//
// Each cell is a program of its own, so a failure here ends that program: the
// cell fails, and the session and the earlier cells' variables stay. Outside a notebook
// values are printed as text and a failure is a panic.
package nb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/notebook/cell"
)

// Context returns the cell's context, which Jupyter's interrupt button cancels. Calls that are
// given this context show a progress bar for long work, and print their notes in the cell's
// output.
func Context() context.Context { return cellContext() }

var cellContext = sync.OnceValue(func() context.Context {
	if !gonbui.IsNotebook {
		return gpukit.WithNotes(context.Background(), func(text string) { fmt.Fprintln(os.Stderr, "note:", text) })
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the cell at once
	ctx = gpukit.WithNotes(ctx, showNote)
	if interactive() {
		ctx = gpukit.WithProgress(ctx, cellProgress.update)
	}
	return ctx
})

// interactive reports whether a browser may be showing the notebook.
func interactive() bool {
	return gonbui.IsNotebook && !cell.Headless() && kernelID() != ""
}

// kernelID is the kernel's id in its Jupyter server, or "" if no server started it.
func kernelID() string { return os.Getenv("GONB_JUPYTER_KERNEL_ID") }

// Start returns [Context] and the notebook's session. The session outlives the cell and need
// not be closed. Unless the options say otherwise, it uses the --device and --threads given to
// `gpukit notebook` or `gpukit report`.
func Start(options ...gpukit.Option) (context.Context, *gpukit.Session) {
	settings := cell.Current()
	s, err := gpukit.Open(Context(), append([]gpukit.Option{gpukit.On(settings.Device), gpukit.Threads(settings.Threads)}, options...)...)
	failOn(err)
	return Context(), s
}

// Seed returns the --seed given to `gpukit notebook` or `gpukit report`, which
// is 1 by default.
func Seed() uint64 { return cell.Current().Seed }

// Must returns value, or fails the cell if err is not nil.
func Must[T any](value T, err error) T {
	failOn(err)
	return value
}

// Check fails the cell if err is not nil.
func Check(err error) { failOn(err) }

// measuring counts the explorer's measurements that are under way. While there is one, [Must] and
// [Check] panic in place of ending the cell, so that only the measurement fails.
var measuring atomic.Int32

// failOn ends the cell if err is not nil. Only exported functions may call it, because it
// reports the position two frames up, in the user's code.
func failOn(err error) {
	if err == nil {
		return
	}
	if !gonbui.IsNotebook || measuring.Load() > 0 {
		panic(err)
	}
	cellProgress.clear()
	if errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "interrupted")
	} else {
		_, file, line, _ := runtime.Caller(2)
		fmt.Fprintln(os.Stderr, "error:", cellsource.Locate(err, file, line))
	}
	os.Exit(1)
}
