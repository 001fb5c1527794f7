//go:build full

package repl

func init() { gpuStride, gpuSteps = 2, 10000 }
