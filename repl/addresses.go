package repl

import "github.com/gpukit-go/gpukit/internal/app/addresses"

func init() { addresses.Restore() }
