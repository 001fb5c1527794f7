//go:build cuda

package devtest

import _ "github.com/gpukit-go/gpukit/gpukit/cuda" // links the driver
