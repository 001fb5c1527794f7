//go:build full

package kernel_test

func init() { randomOnCPU, randomOnGPU = 600, 40 }
