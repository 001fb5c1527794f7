package remote

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestOnlyItsOwnUserIsAdmitted(t *testing.T) {
	socket, _ := serve(t)
	dir := filepath.Dir(socket)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the socket's folder: %v, %v", info, err)
	}
	if os.Geteuid() != 0 {
		t.Skip("acting as a second user needs root")
	}
	// Even with the folder opened up, the server itself refuses.
	for _, path := range []string{dir, socket} {
		if err := os.Chmod(path, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		runtime.LockOSThread() // never unlocked, so the thread and its user end here
		const keep, nobody = ^uintptr(0), 65534
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, keep, nobody, keep); errno != 0 {
			answer <- errno.Error()
			return
		}
		defer func() { _, _, _ = syscall.RawSyscall(syscall.SYS_SETRESUID, keep, 0, keep) }()
		answer <- converse(t, socket, hello())
	}()
	if got := <-answer; !strings.Contains(got, "belongs to user 0, not 65534") {
		t.Errorf("another user got %q", got)
	}
}
