//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"syscall"
)

const noFollow = syscall.O_NOFOLLOW

// isTaken locks f, and reports whether someone else has done so already.
func isTaken(f *os.File) bool {
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EINTR) {
			return errors.Is(err, syscall.EWOULDBLOCK)
		}
	}
}

// release removes the file while it is still locked, so that nobody else holds it.
func release(f *os.File) {
	_ = os.Remove(f.Name())
	_ = f.Close()
}
