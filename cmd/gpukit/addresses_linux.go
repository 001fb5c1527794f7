package main

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"syscall"
)

// Under ulimit -v, the garbage collector is told how much room there is. It would
// otherwise let the heap double past the limit, which ends the process.
func init() {
	var limit syscall.Rlimit
	if os.Getenv("GOMEMLIMIT") != "" || syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return
	}
	var pages int64
	status, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(status), &pages); err != nil {
		return
	}
	// Half is left for the stacks and arenas of threads, and for gaps in the heap.
	const least = 64 << 20
	debug.SetMemoryLimit(max(least, (int64(limit.Cur)-pages*int64(os.Getpagesize()))/2))
}
