package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/internal/files/textio"
)

// A File is one of several outputs that belong together.
type File struct {
	Name string
	// Write is nil for a file of the earlier set that must not stay beside the new one.
	Write func(io.Writer) error
}

// writing keeps this process to one set at a time, since its runs share their locks.
var writing sync.Mutex

// WriteAll writes files into dir. It replaces nothing until all are complete,
// so a full disk or an interruption leaves an earlier set as it was.
//
// The old files all go before any new one appears. The first of the list goes first
// and appears last. So a process that is killed leaves files of one set only, and
// all of them if the first is there.
func WriteAll(ctx context.Context, dir string, files ...File) error {
	return Replace(ctx, dir, files)
}

// Replace is WriteAll for a set beside which a user may have put files of their own.
// If the first file changes, those named in stale get the suffix ".old".
func Replace(ctx context.Context, dir string, files []File, stale ...string) error {
	writing.Lock()
	defer writing.Unlock()
	unlock, err := lockBriefly(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	clearStaging(dir)
	staging, err := os.MkdirTemp(filepath.Clean(dir), stagingName)
	if err != nil {
		return unwritable(dir, err)
	}
	defer func() { _ = os.RemoveAll(staging) }()
	if err := stage(ctx, dir, staging, files); err != nil {
		return err
	}
	if len(stale) > 0 && sameBytes(filepath.Join(dir, files[0].Name), filepath.Join(staging, files[0].Name)) {
		stale = nil
	}
	return moveAll(plan(dir, staging, files, stale))
}

func stage(ctx context.Context, dir, staging string, files []File) error {
	var g errgroup.Group // most of the time goes to waiting for the disk
	for _, f := range files {
		if f.Write == nil {
			continue
		}
		g.Go(func() error {
			path := filepath.Join(dir, f.Name)
			old, _ := os.Stat(path)
			if old != nil && old.IsDir() {
				return fmt.Errorf("write %s: a folder has that name", path)
			}
			if err := write(filepath.Join(staging, f.Name), old, f.Write); err != nil {
				return fmt.Errorf("write %s: %w", path, err)
			}
			return ctx.Err()
		})
	}
	return g.Wait()
}

func sameBytes(a, b string) bool {
	first, _ := textio.SHA256(a)
	second, _ := textio.SHA256(b)
	return first == second && first != ""
}

type move struct{ from, to string }

// plan lists the renamings that take the old files away and put the new ones in place.
func plan(dir, staging string, files []File, stale []string) (moves []move) {
	for i, f := range files {
		path := filepath.Join(dir, f.Name)
		old, err := os.Lstat(path)
		replacedAtOnce := len(files) == 1 && f.Write != nil
		if err == nil && !old.IsDir() && !replacedAtOnce {
			moves = append(moves, move{path, filepath.Join(staging, fmt.Sprint(".old", i))})
		}
	}
	for _, name := range stale {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			moves = append(moves, move{path, path + ".old"})
		}
	}
	for _, f := range slices.Backward(files) {
		if f.Write != nil {
			moves = append(moves, move{filepath.Join(staging, f.Name), filepath.Join(dir, f.Name)})
		}
	}
	return moves
}

// rename is a variable so that a test can look at the folder between any two moves.
var rename = os.Rename

// moveAll undoes its moves if one fails.
func moveAll(moves []move) error {
	for done, m := range moves {
		if err := rename(m.from, m.to); err != nil {
			for _, m := range slices.Backward(moves[:done]) {
				err = errors.Join(err, os.Rename(m.to, m.from))
			}
			return err
		}
	}
	return nil
}

// Probe finds out before any long work whether dir can be made and written to.
// It does not make dir, so that a run that fails leaves nothing.
func Probe(dir string) error {
	nearest := filepath.Clean(dir)
	if missing := missingFolders(dir); len(missing) > 0 {
		nearest = filepath.Dir(missing[len(missing)-1])
	}
	probe, err := os.MkdirTemp(nearest, ".gpukit-*.probe")
	if err != nil {
		return unwritable(dir, err)
	}
	return os.Remove(probe)
}

const stagingName = ".gpukit-*.partial"

func unwritable(dir string, err error) error {
	if pe, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to the folder %s: %w", dir, pe.Err)
	}
	return err
}
