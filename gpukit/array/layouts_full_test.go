//go:build full

package array_test

func init() { exhaustive = true }
