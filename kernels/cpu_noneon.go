//go:build !arm64 || purego

package kernels

// NEON reports whether the tuned paths may use arm64's vector unit.
var NEON bool
