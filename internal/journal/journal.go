// Package journal tells `gpukit report` which files a run reads. A notebook's
// cells are processes of their own, so the list is a file that all append to.
package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env is the environment variable that names the journal. Without it nothing is
// recorded.
const Env = "GPUKIT_JOURNAL"

// Input records that path is being read.
func Input(path string) error {
	name := os.Getenv(Env)
	if name == "" {
		return nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	// No path holds a NUL, and one appending write is never interleaved.
	if _, err := f.WriteString(path + "\x00"); err != nil {
		_ = f.Close()
		return err
	}
	return f.Close()
}

// Inputs returns the absolute paths in a journal, sorted and each once.
func Inputs(journal string) ([]string, error) {
	data, err := os.ReadFile(journal)
	paths := strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
	slices.Sort(paths)
	return slices.Compact(paths), err
}
