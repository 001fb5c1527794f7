//go:build !purego

package kernels

// NEON is part of every arm64 processor. It is a variable so that tests can hide it.
var NEON = true
