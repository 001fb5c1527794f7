//go:build !linux

package atomicfile

import (
	"io"
	"os"
)

func writingEarly(f *os.File) io.Writer { return f }
