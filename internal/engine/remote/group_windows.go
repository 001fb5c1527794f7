package remote

import (
	"os/exec"
	"syscall"
)

// ownProcessGroup keeps a console's Ctrl-C away from the worker.
func ownProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
