//go:build !linux

package remote

import "net"

// Elsewhere than on Linux, every payload goes through the socket.

func offerMemory(conn *net.UnixConn, greeting []byte) []byte {
	_, _ = conn.Write(greeting) // the reply, or its absence, tells of a broken connection
	return nil
}

func acceptMemory(net.Conn) (first, memory []byte) { return nil, nil }

func unmapMemory([]byte) {}
