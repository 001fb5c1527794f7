//go:build !linux

package repl

// machineMemory is unknown here, so programs grow without a limit.
func machineMemory() int64 { return 0 }
