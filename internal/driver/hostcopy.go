package driver

import (
	"runtime"
	"sync"
)

const (
	// One core copies about 10 GB/s, and the bus to a card carries up to 55 GB/s.
	maxCopyThreads = 8
	// minCopyPart is the fewest bytes that are worth waking another thread for.
	minCopyPart = 512 << 10
)

// CopyBytes is like the built-in copy, for slices that do not overlap. It shares a large copy among
// several threads.
func CopyBytes(dst, src []byte) int {
	n := min(len(dst), len(src))
	if n < 2*minCopyPart {
		return copy(dst, src)
	}
	threads := min(n/minCopyPart, maxCopyThreads, runtime.GOMAXPROCS(0))
	part := (n/threads + 4096) &^ 4095
	var others sync.WaitGroup
	for at := part; at < n; at += part {
		others.Go(func() { copy(dst[at:min(at+part, n)], src[at:]) })
	}
	copy(dst[:min(part, n)], src)
	others.Wait()
	return n
}
