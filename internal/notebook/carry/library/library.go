// Package library is the carry.Host of a cell that loads contexts or values of gpukit, or uses named
// tensors. It is apart from package carry so that other cells need not link gpukit.
package library

import (
	"context"

	"github.com/gpukit-go/gpukit/gpukit/nb"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

func init() { snapshot.Copier = Host{} }

// Host implements carry.Host.
type Host struct{}

// Context returns the cell's context.
func (Host) Context() context.Context { return nb.Context() }
