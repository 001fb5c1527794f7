package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

const noFollow = 0

// isTaken locks f, and reports whether someone else has done so already. The locked
// byte lies beyond the text, which others may then still read.
func isTaken(f *os.File) bool {
	const how = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, &windows.Overlapped{Offset: 1 << 20})
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// release closes the file first. Removing it fails if another has opened it by then.
func release(f *os.File) {
	_ = f.Close()
	_ = os.Remove(f.Name())
}
