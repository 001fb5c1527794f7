package atomicfile

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// writingEarly returns a writer that starts a large file on its way to the disk
// as it grows, so that the final Sync has little to wait for.
func writingEarly(f *os.File) io.Writer { return &earlyWriter{file: f} }

type earlyWriter struct {
	file             *os.File
	started, written int64
}

func (w *earlyWriter) Write(p []byte) (int, error) {
	const stretch = 2 << 20
	n, err := w.file.Write(p)
	w.written += int64(n)
	whole := w.written / stretch * stretch
	if whole > w.started {
		// This is only advice. Sync reports what fails.
		_ = unix.SyncFileRange(int(w.file.Fd()), w.started, whole-w.started, unix.SYNC_FILE_RANGE_WRITE)
		w.started = whole
	}
	return n, err
}
