package atomicfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestFailuresKeepEarlierFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	file := func(name, text string, err error) File {
		return File{name, func(w io.Writer) error {
			_, _ = io.WriteString(w, text)
			return err
		}}
	}
	if err := WriteAll(t.Context(), dir, file("a", "old", nil), file("b", "old", nil)); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "folder"), 0o777); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	a, b, full := file("a", "new", nil), filepath.Join(dir, "b"), file("b", "ne", syscall.ENOSPC)
	for _, c := range []struct {
		err  error
		want string
	}{
		{Write(b, full.Write), "write " + b + ": " + syscall.ENOSPC.Error()},
		{WriteAll(t.Context(), dir, a, full), "write " + b + ": " + syscall.ENOSPC.Error()},
		{WriteAll(t.Context(), dir, a, file("folder", "new", nil)), "a folder has that name"},
		{WriteAll(cancelled, dir, a), context.Canceled.Error()},
		{Probe(b), "cannot write to the folder " + b},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v; want %q", c.err, c.want)
		}
	}
	if err := errors.Join(Probe(dir), os.Remove(filepath.Join(dir, "folder"))); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(dir)
	if len(entries) != 2 {
		t.Fatalf("the folder holds %v: %v", entries, err)
	}
	for _, e := range entries {
		if text, _ := os.ReadFile(filepath.Join(dir, e.Name())); string(text) != "old" {
			t.Errorf("%s holds %q", e.Name(), text)
		}
	}
}
