//go:build cgo

package webgpu_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver/webgpu"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// mappedBytes returns the size of the process's address space.
func mappedBytes() (pages int) {
	devtest.Must(fmt.Sscan(string(devtest.Must(os.ReadFile("/proc/self/statm"))), &pages))
	return pages * os.Getpagesize()
}

func TestReclaimGivesBackAFreedBuffer(t *testing.T) {
	d, err := webgpu.Open()
	if err != nil {
		devtest.Missing(t, "%v", err)
	}
	defer func() { _ = d.Close() }()
	if !d.Info().Software {
		t.Skip("only a software adapter's buffers lie in the process's memory")
	}
	const size = 128 << 20
	m := devtest.Must(d.Alloc(size))
	held := mappedBytes()
	d.Free(m)
	if idle := d.Reclaim(); !idle || held-mappedBytes() < size/2 {
		t.Errorf("Reclaim returned %t, and %d bytes came back", idle, held-mappedBytes())
	}
}
