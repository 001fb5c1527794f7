//go:build cuda

package main

import _ "github.com/gpukit-go/gpukit/gpukit/cuda" // links the driver
