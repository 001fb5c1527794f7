package engine

import (
	"syscall"
	"time"
)

// pause sleeps for d. An idle Go runtime on Linux rounds time.Sleep up to a
// millisecond, which is longer than many kernels.
func pause(d time.Duration) {
	span := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&span, nil)
}
