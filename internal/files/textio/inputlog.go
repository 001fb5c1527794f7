package textio

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/gpukit-go/gpukit/internal/files/inputlog"
)

// An Input records the path of a file and its digest at the time it was opened.
type Input struct {
	Path   string `json:"path"` // as the program gave it
	SHA256 string `json:"sha256"`
}

// SHA256 returns the hexadecimal digest of a file's stored bytes, as sha256sum prints it. It
// returns "" for a pipe, which can be read only once.
func SHA256(path string) (string, error) {
	if path == "-" {
		return "", nil
	}
	path, _ = SplitSheet(path)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return "", nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", fileError(path, err)
	}
	defer func() { _ = f.Close() }()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "", fileError(path, err)
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// NoteInput adds path to the input log, if there is one. Open calls it.
func NoteInput(path string) error {
	log := os.Getenv(inputlog.Env)
	if log == "" {
		return nil
	}
	sum, err := SHA256(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		// Encode makes one write, so the lines of several processes do not mix.
		err = errors.Join(json.NewEncoder(f).Encode(Input{path, sum}), f.Close())
	}
	if err != nil {
		return fmt.Errorf("record the input %s: %w", path, err)
	}
	return nil
}

// ReadInputLog returns the distinct inputs in a log, sorted by path. A log
// that does not exist is empty.
func ReadInputLog(log string) ([]Input, error) {
	data, err := os.ReadFile(log)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var inputs []Input
	for line := range bytes.Lines(data) {
		var in Input
		if err := json.Unmarshal(line, &in); err != nil {
			return nil, fileError(log, err)
		}
		inputs = append(inputs, in)
	}
	slices.SortFunc(inputs, func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.SHA256, b.SHA256))
	})
	return slices.Compact(inputs), nil
}
