package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// A File is one of several outputs that belong together.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// WriteAll writes files into dir. It replaces nothing until all are complete,
// so a full disk or an interruption leaves an earlier set as it was.
func WriteAll(ctx context.Context, dir string, files ...File) error {
	staging, err := stage(dir)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	var g errgroup.Group // most of the time goes to waiting for the disk
	for _, f := range files {
		g.Go(func() error {
			path := filepath.Join(dir, f.Name)
			old, _ := os.Stat(path)
			if old != nil && old.IsDir() { // which would stop the renaming halfway
				return fmt.Errorf("write %s: a folder has that name", path)
			}
			if err := write(filepath.Join(staging, f.Name), old, f.Write); err != nil {
				return fmt.Errorf("write %s: %w", path, err)
			}
			return ctx.Err()
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.Rename(filepath.Join(staging, f.Name), filepath.Join(dir, f.Name)); err != nil {
			return err
		}
	}
	return nil
}

// Probe finds out before any long work whether dir can be made and written to.
// It does not make dir, so that a run that fails leaves nothing.
func Probe(dir string) error {
	nearest := filepath.Clean(dir)
	for ; nearest != filepath.Dir(nearest); nearest = filepath.Dir(nearest) {
		if _, err := os.Lstat(nearest); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	staging, err := os.MkdirTemp(nearest, stagingName)
	if err != nil {
		return unwritable(dir, err)
	}
	return os.Remove(staging)
}

const stagingName = ".*.partial"

// stage makes a hidden folder in dir.
func stage(dir string) (staging string, err error) {
	if err = os.MkdirAll(filepath.Clean(dir), 0o777); err == nil {
		staging, err = os.MkdirTemp(filepath.Clean(dir), stagingName)
	}
	return staging, unwritable(dir, err)
}

func unwritable(dir string, err error) error {
	if pe, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to the folder %s: %w", dir, pe.Err)
	}
	return err
}
