// Package device opens the engine that a configuration asks for.
package device

import (
	"context"
	"fmt"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
)

// Names lists the devices besides auto.
var Names = []string{"reference", "cpu", "webgpu", "cuda"}

// Open returns the engine for c.
func Open(_ context.Context, c engine.Config) (engine.Engine, error) {
	if c.Device == "auto" {
		c.Device = "cpu"
	}
	if c.Device != "cpu" && c.Device != "reference" {
		return nil, fmt.Errorf("%w: its driver is not linked", driver.ErrUnavailable)
	}
	return engine.New(engine.NewHost(c)), nil
}
