//go:build !linux

package remote

import (
	"io"
	"net"
)

func spinning(conn net.Conn) io.Reader { return conn }
