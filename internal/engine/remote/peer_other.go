//go:build !linux

package remote

import "net"

// peerUser knows nothing here; the socket's private folder keeps others out.
func peerUser(net.Conn) (uid int, known bool) { return -1, false }
