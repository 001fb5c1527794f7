package remote

import (
	"net"

	"golang.org/x/sys/unix"
)

// The two ends share maxPayload bytes, through a file without a name whose
// descriptor travels with the greeting. Only the pages that are used take memory.

// offerMemory sends the greeting, and returns the memory offered with it, or nil.
// A server from before shared memory drops the descriptor.
func offerMemory(conn *net.UnixConn, greeting []byte) (memory []byte) {
	var rights []byte
	fd, err := unix.MemfdCreate("gpukit", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
		_ = unix.Ftruncate(fd, maxPayload) // mapMemory checks both
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
		memory = mapMemory(fd)
	}
	if memory != nil {
		rights = unix.UnixRights(fd)
	}
	// The reply, or its absence, tells of a broken connection.
	sent, _, _ := conn.WriteMsgUnix(greeting, rights, nil)
	_, _ = conn.Write(greeting[max(sent, 0):])
	return memory
}

// acceptMemory reads the first byte of a connection, and the memory that came with it, or nil.
func acceptMemory(conn net.Conn) (first, memory []byte) {
	socket, isUnix := conn.(*net.UnixConn)
	if !isUnix {
		return nil, nil
	}
	first, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	n, controlBytes, _, _, err := socket.ReadMsgUnix(first, control)
	if err != nil {
		return nil, nil
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlBytes])
	for i := range messages {
		fds, _ := unix.ParseUnixRights(&messages[i])
		for _, fd := range fds {
			if memory == nil {
				memory = mapMemory(fd)
			}
			_ = unix.Close(fd)
		}
	}
	return first[:max(n, 0)], memory
}

// mapMemory refuses a file that is or could become too short, since touching it would end the process.
func mapMemory(fd int) []byte {
	var stat unix.Stat_t
	seals, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	if err != nil || seals&unix.F_SEAL_SHRINK == 0 || unix.Fstat(fd, &stat) != nil || stat.Size < maxPayload {
		return nil
	}
	memory, err := unix.Mmap(fd, 0, maxPayload, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return memory
}

func unmapMemory(memory []byte) {
	if memory != nil {
		_ = unix.Munmap(memory)
	}
}
