//go:build unix

package jupyter

import (
	"errors"
	"os"
	"syscall"
)

// lockFile holds f until it is closed or the process ends. Unless wait is set,
// a file that another holds is an error.
func lockFile(f *os.File, wait bool) error {
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		if err := syscall.Flock(int(f.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func ownedByUser(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
