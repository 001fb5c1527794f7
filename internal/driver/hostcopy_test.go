package driver

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestCopyBytesIsCopy(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(maxCopyThreads))
	src := make([]byte, 9*minCopyPart+3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for _, n := range []int{0, 5, 2 * minCopyPart, 3*minCopyPart + 1, len(src), len(src) + 7} {
		got, want := make([]byte, n+9), make([]byte, n+9)
		if copied := CopyBytes(got[:n], src); copied != copy(want[:n], src) || !bytes.Equal(got, want) {
			t.Errorf("copying into %d bytes differs", n)
		}
	}
}
