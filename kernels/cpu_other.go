//go:build !amd64 || purego

package kernels

// This build has no assembly for x86.
var AVX2, AVX512 bool
