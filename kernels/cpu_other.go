//go:build !amd64 || purego

package kernels

// This build has no assembly.
var AVX2, AVX512 bool
