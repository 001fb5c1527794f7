//go:build full

package repl

func init() { gpuStride = 2 }
