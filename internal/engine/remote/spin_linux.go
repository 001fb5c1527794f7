package remote

import (
	"errors"
	"io"
	"net"
	"runtime"
	"syscall"
	"time"
)

// maxSpin is how long a spinningReader polls before it lets its thread sleep.
const maxSpin = 300 * time.Microsecond

// A spinningReader polls its socket for a short while before it blocks. Waking a sleeping thread at each
// end takes several times as long as a small read-back from a card.
type spinningReader struct {
	conn net.Conn
	raw  syscall.RawConn
}

// spinning returns a reader of conn that is quick to notice data.
func spinning(conn net.Conn) io.Reader {
	if socket, ok := conn.(syscall.Conn); ok && runtime.GOMAXPROCS(0) > 1 {
		if raw, err := socket.SyscallConn(); err == nil {
			return spinningReader{conn, raw}
		}
	}
	return conn
}

func (r spinningReader) Read(p []byte) (n int, err error) {
	for start := time.Now(); time.Since(start) < maxSpin; runtime.Gosched() {
		if r.raw.Read(func(fd uintptr) bool { n, err = syscall.Read(int(fd), p); return true }) != nil || !errors.Is(err, syscall.EAGAIN) {
			break
		}
	}
	if n > 0 {
		return n, nil
	}
	return r.conn.Read(p) // which also reports the end of the connection, or its failure
}
