// Package device opens the engine that a configuration asks for.
package device

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/engine/remote"
)

// Names lists the names of all devices except auto.
var Names = []string{"reference", "cpu", "webgpu", "cuda"}

// MaxThreads is the largest thread count allowed. Operations reserve memory for each thread, so a
// mistyped, huge count would exhaust the machine's memory.
const MaxThreads = 4096

// SessionVariable is the environment variable that names the socket on which a notebook's kernel
// serves its sessions.
const SessionVariable = "GPUKIT_SESSION"

// Open returns the engine that c describes. In a notebook it connects to the notebook's shared engine.
func Open(ctx context.Context, c engine.Config) (e engine.Engine, err error) {
	if socket := os.Getenv(SessionVariable); socket != "" && !c.InProcess {
		e, err = remote.Dial(ctx, socket, c)
	} else {
		e, err = openHere(ctx, c)
	}
	if err == nil && c.Intercept != nil {
		e = c.Intercept(e)
	}
	return e, err
}

func openHere(ctx context.Context, c engine.Config) (engine.Engine, error) {
	b, err := backend(ctx, c)
	if err != nil {
		return nil, err
	}
	return engine.New(b), nil
}

func backend(ctx context.Context, c engine.Config) (engine.Backend, error) {
	isGPU := driver.Info{Device: c.Device}.IsGPU()
	switch {
	case c.Device != "auto" && !slices.Contains(Names, c.Device):
		return nil, fmt.Errorf("no such device; choose auto, %s", strings.Join(Names, ", "))
	case c.Threads < 0 || c.Threads > MaxThreads:
		return nil, fmt.Errorf("the thread count %d is not between 0 and %d", c.Threads, MaxThreads)
	case c.Budget < 0:
		return nil, fmt.Errorf("the memory budget %d is negative", c.Budget)
	case c.Worker != "" && (isGPU || c.CPUInWorker):
		return engine.Supervise(ctx, func(ctx context.Context) (engine.Engine, error) { return remote.Spawn(ctx, c.Worker, c) })
	case isGPU:
		return engine.Supervise(ctx, func(context.Context) (engine.Engine, error) { return openDriver(c) })
	case c.Device == "auto":
		return engine.NewRouter(ctx, c, gpuLocator(ctx, c)), nil
	}
	return engine.NewHost(c), nil
}

var howToLink = map[string]string{
	"webgpu": "this program was built without WebGPU; build it with cgo and the import gpukit/webgpu, or use gpukit.GPUsInWorker",
	"cuda":   "this program was built without CUDA; build it with 'make build-cuda' (the build tag cuda)",
}

func openDriver(c engine.Config) (engine.Engine, error) {
	open := driver.Linked(c.Device)
	if open == nil {
		return nil, fmt.Errorf("%w: %s", driver.ErrUnavailable, howToLink[c.Device])
	}
	d, err := open()
	if err != nil {
		return nil, err
	}
	b, err := engine.NewGPU(d, c)
	if err != nil {
		return nil, err
	}
	return engine.New(b), nil
}
